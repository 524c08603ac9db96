"""Times the nodes from the publishing of a step's pictures to its detections."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import rclpy
from crossview import msg
from ruamel.yaml import YAML

from crossview_core.errors import InputError
from crossview_core.inputs.image_messages import stamp_seconds
from crossview_core.inputs.recording import Recording
from crossview_core.message_types import header_message, serialised
from crossview_core.ros.camera_inputs import PICTURES, QUEUE
from crossview_core.ros.process import ros_context
from crossview_lab.benchmark.library import Figures, delay_figures
from crossview_tools.ros.play import picture_message
from wearer_id.settings import WearerSettings

PATIENCE_S = 120.0
QUIET_S = 3.0


def bench_live(
    path: Path, rig: Path | None, steps: int, settings: WearerSettings, raw: bool
) -> dict[str, Figures]:
    """First with each step sent once the last is answered, and then at the recording's rate."""
    recording = Recording(path, rig)
    if not all(camera.video or camera.topic for camera in recording.rig.cameras.values()):
        raise InputError("timing the nodes takes pictures from every camera")
    sent = [
        (step.t, {name: picture_message(shot, None, raw) for name, shot in step.shots.items()})
        for step in islice(recording.steps(), steps)
    ]
    topics = {name: f"camera{index}" for index, name in enumerate(recording.rig.cameras)}
    cameras = {
        name: camera.model_dump(include={"role", "hfov_deg", "lens"}) | {"topic": topics[name]}
        for name, camera in recording.rig.cameras.items()
    }
    # These pictures are for the nodes that start here, and for nobody else on the network.
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    namespace = ["--ros-args", "-r", f"__ns:=/bench{os.getpid()}"]
    with ros_context(namespace), _nodes(cameras, settings, namespace) as process:
        sender = _Sender(topics, sent[0][1], process)
        return {"in turn": sender.in_turn(sent), "at its rate": sender.at_its_rate(sent)}
    raise SystemExit(130)


@contextmanager
def _nodes(
    cameras: dict[str, Any], settings: WearerSettings, ros_args: list[str]
) -> Iterator[subprocess.Popen]:
    with TemporaryDirectory() as folder:
        rig, parameters = Path(folder) / "rig.yaml", Path(folder) / "parameters.yaml"
        YAML().dump({"cameras": cameras}, rig)
        YAML().dump({"/**/wearer_id": {"ros__parameters": settings.model_dump()}}, parameters)
        options = ["--rig", str(rig), "--params-file", str(parameters), "--", *ros_args]
        command = [sys.executable, "-m", "crossview_tools", "live", *options]
        with subprocess.Popen(command, stdout=sys.stderr) as process:
            try:
                yield process
            finally:
                process.terminate()


class _Sender:
    def __init__(
        self, topics: dict[str, str], first: dict[str, Any], process: subprocess.Popen
    ) -> None:
        self._node, self._process = rclpy.create_node("bench"), process
        kind = PICTURES[next(iter(first.values())).__msgtype__]
        self._publishers = {
            n: self._node.create_publisher(kind, t, QUEUE) for n, t in topics.items()
        }
        self._node.create_subscription(msg.CoInterests, "co_interest/detections", self._hear, 100)
        self._sent_at: dict[float, float] = {}
        self._delays_s: list[float] = []
        self._t = 1.0
        while not self._delays_s:
            self._send(self._t + 1, first)
            self._listen(time.monotonic() + 1, answers=1)
        self._listen(time.monotonic() + QUIET_S)

    def in_turn(self, steps: list[tuple[float, dict[str, Any]]]) -> Figures:
        self._delays_s, start, started = [], self._t + 0.1 - steps[0][0], time.monotonic()
        for count, (t, messages) in enumerate(steps, start=1):
            self._send(start + t, messages)
            self._listen(time.monotonic() + PATIENCE_S, count)
        return self._figures(started)

    def at_its_rate(self, steps: list[tuple[float, dict[str, Any]]]) -> Figures:
        self._delays_s, start, started = [], self._t + 0.1 - steps[0][0], time.monotonic()
        for t, messages in steps:
            self._listen(started + t - steps[0][0])
            self._send(start + t, messages)
        self._listen(time.monotonic() + QUIET_S)
        return self._figures(started)

    def _figures(self, started: float) -> Figures:
        if not self._delays_s:
            raise InputError("the nodes gave no answer in that time; try more --steps")
        return delay_figures(self._delays_s, self._heard_at - started)

    def _send(self, t: float, messages: dict[str, Any]) -> None:
        self._t = t = round(t, 3)
        self._sent_at[t] = time.monotonic()
        for name, message in messages.items():
            message.header = header_message(t, name)
            self._publishers[name].publish(serialised(message))

    def _listen(self, until: float, answers: float = inf) -> None:
        while len(self._delays_s) < answers and (left := until - time.monotonic()) > 0:
            if self._process.poll() is not None:
                raise InputError("the nodes ended; their last lines say why")
            rclpy.spin_once(self._node, timeout_sec=min(left, 1))

    def _hear(self, detections: Any) -> None:
        self._heard_at, t = time.monotonic(), round(stamp_seconds(detections.header.stamp), 3)
        self._delays_s.append(self._heard_at - self._sent_at[t])
