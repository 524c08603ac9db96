"""The nodes in one process."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from rclpy.parameter import Parameter

from co_interest.node import InterestNode
from crossview_core.errors import InputError
from crossview_core.ros.managed_node import ManagedNode
from crossview_core.ros.process import spin
from crossview_core.topics import token
from wearer_id.node import WearerNode
from wearer_id.ros.perception_node import PerceptionNode


def run_nodes(
    rig: Path, params_file: Path | None, device: str | None, camera: str | None, ros_args: list[str]
) -> None:
    if params_file and not params_file.is_file():
        raise InputError(f"no parameter file at {params_file}; config/parameters.yaml is one")
    values = {"rig": str(rig), "device": device, "camera": camera}
    overrides = [Parameter(name, value=value) for name, value in values.items() if value]
    nodes: list[Callable[[], ManagedNode]] = [
        partial(WearerNode, parameter_overrides=overrides),
        InterestNode,
    ]
    if camera:
        nodes = [
            partial(PerceptionNode, f"perception_{token(camera)}", parameter_overrides=overrides)
        ]
    from_file = ["--ros-args", "--params-file", str(params_file)] if params_file else []
    spin(nodes, from_file + ros_args)
