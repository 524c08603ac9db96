"""Both nodes in one process."""

from functools import partial
from pathlib import Path

from rclpy.parameter import Parameter

from co_interest.node import InterestNode
from crossview_core.errors import InputError
from crossview_core.ros.process import spin
from wearer_id.node import WearerNode


def run_nodes(rig: Path, params_file: Path | None, device: str | None) -> None:
    if params_file and not params_file.is_file():
        raise InputError(f"no parameter file at {params_file}; config/parameters.yaml is one")
    overrides = [Parameter("rig", value=str(rig))]
    if device:
        overrides.append(Parameter("device", value=device))
    arguments = ["--ros-args", "--params-file", str(params_file)] if params_file else []
    spin([partial(WearerNode, parameter_overrides=overrides), InterestNode], arguments)
