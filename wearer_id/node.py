"""The wearer_id node: pictures in, scenes and wearers out."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from crossview import msg
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from pydantic import Field
from rclpy.node import Node

from crossview_core.allocator import keep_large_buffers
from crossview_core.errors import InputError
from crossview_core.image_messages import message_picture
from crossview_core.rig import load_rig
from crossview_core.ros.camera_inputs import CameraInputs, steady_clock
from crossview_core.ros.messages import scene_message, wearers_message
from crossview_core.ros.parameters import declare_settings
from crossview_core.ros.process import spin
from crossview_core.step import Frame, Shot, StepDecoder
from wearer_id.pipeline import WearerPipeline
from wearer_id.settings import WearerSettings

IDLE_S = 0.005


class Parameters(WearerSettings):
    rig: str = Field(default="", description="The rig file that lists the cameras.")


class WearerNode(Node):
    def __init__(self, **options: Any) -> None:
        # Inference has its own thread, so that pictures keep arriving and the newest win.
        self._pool, self._stopping, self._step_s = ThreadPoolExecutor(1), Event(), 0.0
        super().__init__("wearer_id", **options)
        keep_large_buffers()
        parameters = declare_settings(self, Parameters)
        if not parameters.rig:
            raise InputError("wearer_id needs a rig file; pass rig:=FILE")
        rig = load_rig(Path(parameters.rig).expanduser())
        self._inputs = CameraInputs(self, rig)
        self._decoder = StepDecoder()
        self._pipeline = WearerPipeline(rig, parameters)
        self._scenes = self.create_publisher(msg.Scene, "~/scene", 10)
        self._wearers = self.create_publisher(msg.Wearers, "~/wearers", 10)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_timer(1.0, self._report, clock=steady_clock())
        self._worker = self._pool.submit(self._work)

    def destroy_node(self) -> None:
        self._stopping.set()
        self._pool.shutdown()
        super().destroy_node()

    def _work(self) -> None:
        while not self._stopping.wait(IDLE_S):
            started = time.monotonic()
            if images := self._inputs.sync.take(started):
                self._process(images)
                self._step_s = time.monotonic() - started

    def _process(self, images: dict[str, tuple[float, Any]]) -> None:
        frames = {name: Frame(t, partial(_shot, t, image)) for name, (t, image) in images.items()}
        headers = {name: image.header for name, (_, image) in images.items()}
        t, lead = next(iter(images.values()))
        scene = self._pipeline.update(self._decoder.decode(t, frames))
        message = scene_message(scene, lead.header, headers)
        self._scenes.publish(message)
        self._wearers.publish(wearers_message(scene, message))

    def _report(self) -> None:
        if self._worker.done():
            self._worker.result()
        values = {"step_ms": round(1000 * self._step_s), "unreadable": self._decoder.unreadable}
        own = DiagnosticStatus(
            name=f"{self.get_name()}: inference",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[own, *self._inputs.statuses()])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)


def _shot(t: float, image: Any) -> Shot:
    return Shot.of(t, message_picture(image))


def main() -> None:
    spin([WearerNode])
