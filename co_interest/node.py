"""The co_interest node: scenes in, look directions and co-interest persons out."""

from typing import Any

from crossview import msg
from rclpy.node import Node

from co_interest.pipeline import InterestPipeline
from co_interest.settings import InterestSettings
from crossview_core.ros.messages import detections_message, looks_message, read_scene
from crossview_core.ros.parameters import declare_settings
from crossview_core.ros.process import spin


class InterestNode(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("co_interest", **options)
        self._pipeline = InterestPipeline(declare_settings(self, InterestSettings), live=True)
        self._looks = self.create_publisher(msg.Looks, "~/looks", 10)
        self._detections = self.create_publisher(msg.CoInterests, "~/detections", 10)
        self.create_subscription(msg.Scene, "wearer_id/scene", self._process, 10)

    def _process(self, scene: msg.Scene) -> None:
        [attention] = self._pipeline.update(read_scene(scene))
        self._looks.publish(looks_message(attention, scene))
        self._detections.publish(detections_message(attention, scene))


def main() -> None:
    spin([InterestNode])
