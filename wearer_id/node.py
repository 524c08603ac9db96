"""The wearer_id node: pictures in, scenes and wearers out."""

from contextlib import ExitStack
from typing import Any

from crossview import msg
from sensor_msgs.msg import CompressedImage

from crossview_core.errors import InputError
from crossview_core.message_types import serialised
from crossview_core.messages import scene_message, step_header, wearers_message
from crossview_core.ros.on_demand import OnDemand
from crossview_core.ros.process import spin
from crossview_core.step import Step
from crossview_core.topics import preview_topic
from wearer_id.pipeline import WearerPipeline
from wearer_id.registration.clock_drift import ClockDrift
from wearer_id.ros.camera_node import CameraNode, CameraParameters
from wearer_id.ros.view_outputs import ViewOutputs, preview_message


class WearerNode(CameraNode[CameraParameters]):
    def __init__(self, **options: Any) -> None:
        super().__init__("wearer_id", CameraParameters, **options)

    def load(self, settings: CameraParameters, stack: ExitStack) -> None:
        if settings.line_matches:
            raise InputError("stored line matches go with a recording; live, leave them out")
        rig = self.listen_to(settings.load_rig(), settings, stack)
        self._pipeline = WearerPipeline(rig, settings, live=True)
        stack.callback(delattr, self, "_pipeline")
        self._pipeline.warm_up()
        self._drift, self._offset_s = ClockDrift(rig), rig.cameras[rig.ranked[0]].offset_s
        self._scenes = self.publisher(stack, msg.Scene, "~/scene")
        self._wearers = self.publisher(stack, msg.Wearers, "~/wearers")
        self._outputs = {name: ViewOutputs(self, stack, name) for name in rig.cameras}
        self._previews = {
            name: OnDemand(self, stack, CompressedImage, preview_topic(name))
            for name, camera in rig.cameras.items()
            if not camera.people
        }

    def device(self) -> str:
        return self._pipeline.device

    def process(self, step: Step, headers: dict[str, Any]) -> None:
        for name in step.shots.keys() & self._previews.keys():
            self._previews[name].offer(preview_message, step.shots[name], headers[name])
        scene = self._pipeline.update(step)
        self.correct_clocks(self._drift.update(scene))
        header = step_header(step.t - self._offset_s, next(iter(headers.values())))
        message = scene_message(scene, header, headers)
        self._scenes.publish(serialised(message))
        self._wearers.publish(serialised(wearers_message(scene, message)))
        for name, view in scene.views.items():
            self._outputs[name].offer(view, headers[name])


def main() -> None:
    spin([WearerNode])
