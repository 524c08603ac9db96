"""The perception node: runs beside one camera, and sends its people in place of its pictures."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from crossview import msg
from pydantic import Field
from sensor_msgs.msg import CompressedImage

from crossview_core.errors import InputError
from crossview_core.message_types import serialised
from crossview_core.messages import sightings_message
from crossview_core.rig import Rig
from crossview_core.ros.on_demand import OnDemand
from crossview_core.ros.process import spin
from crossview_core.step import Step
from crossview_core.topics import people_topic, preview_topic
from wearer_id.ros.camera_node import CameraNode, CameraParameters
from wearer_id.ros.view_outputs import preview_message
from wearer_id.tracking.tracker import COASTING_SCORE
from wearer_id.tracking.views import Perception


class Parameters(CameraParameters):
    camera: str = Field(default="", description="Its camera's name in the rig.")


class PerceptionNode(CameraNode[Parameters]):
    def __init__(self, name: str = "perception", **options: Any) -> None:
        super().__init__(name, Parameters, **options)

    def load(self, settings: Parameters, stack: ExitStack) -> None:
        name, cameras = settings.camera, settings.load_rig().cameras
        remote = [name for name, c in cameras.items() if c.remote and (c.topic or c.video)]
        if name not in remote:
            raise InputError(
                f"'{name}' is none of the cameras with pictures that the rig marks 'remote: true', "
                f"which are: {', '.join(remote) or 'none'}"
            )
        own = Rig(cameras={name: cameras[name].model_copy(update={"remote": False})})
        self._perception = Perception(self.listen_to(own, settings, stack), settings, live=True)
        stack.callback(delattr, self, "_perception")
        self._people = self.publisher(stack, msg.Sightings, people_topic(name), depth=5)
        self._preview = OnDemand(self, stack, CompressedImage, preview_topic(name))

    def device(self) -> str:
        return self._perception.device

    def process(self, step: Step, headers: dict[str, Any]) -> None:
        for name, view in self._perception.update(step.shots).items():
            self._preview.offer(preview_message, step.shots[name], headers[name])
            # The ground station carries on those whom the detector missed.
            seen = replace(view, people=[p for p in view.people if p.score != COASTING_SCORE])
            self._people.publish(serialised(sightings_message(name, seen, headers[name])))


def main() -> None:
    spin([PerceptionNode])
