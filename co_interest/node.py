"""The co_interest node: scenes in; look directions, co-interest persons and displays out."""

import logging
import time
from contextlib import ExitStack
from typing import Any

from crossview import msg
from diagnostic_msgs.msg import DiagnosticStatus

from co_interest.episodes import Episodes
from co_interest.pipeline import InterestPipeline
from co_interest.ros.ground_map import GroundMap
from co_interest.ros.overlays import Overlays
from co_interest.settings import InterestSettings
from crossview_core.errors import InputError
from crossview_core.message_types import serialised
from crossview_core.messages import detections_message, episode_message, looks_message, read_scene
from crossview_core.ros.managed_node import QUEUE, ManagedNode, status
from crossview_core.ros.process import spin
from crossview_core.scene import Episode
from crossview_core.step import is_worth_saying

SCENES = "wearer_id/scene"
QUIET_S = 5.0

log = logging.getLogger("crossview")


class InterestNode(ManagedNode[InterestSettings]):
    def __init__(self, **options: Any) -> None:
        super().__init__("co_interest", InterestSettings, **options)

    def load(self, settings: InterestSettings, stack: ExitStack) -> None:
        self._pipeline, self._episodes = InterestPipeline(settings, live=True), Episodes()
        self._looks = self.publisher(stack, msg.Looks, "~/looks")
        self._detections = self.publisher(stack, msg.CoInterests, "~/detections")
        self._news = self.publisher(stack, msg.Episode, "~/episodes")
        self._map = GroundMap(self, stack)

    def run(self, stack: ExitStack) -> None:
        self._overlays = Overlays(self, stack)
        self._header: Any = None
        self._unreadable = 0
        self._t, self._heard_at, self._step_s = 0.0, -float("inf"), 0.0
        subscription = self.create_subscription(msg.Scene, SCENES, self._process, QUEUE)
        stack.callback(self.destroy_subscription, subscription)
        stack.callback(self._forget)

    def statuses(self) -> list[DiagnosticStatus]:
        age = time.monotonic() - self._heard_at
        if age > QUIET_S:
            self._forget()
            return [
                status(
                    "scenes", DiagnosticStatus.STALE, f"none on {self.resolve_topic_name(SCENES)}"
                )
            ]
        values = {
            "age_s": f"{age:.2f}",
            "step_ms": round(1000 * self._step_s, 1),
            "unreadable": self._unreadable,
        }
        return [status("scenes", DiagnosticStatus.OK, "receiving", **values)]

    def _process(self, message: msg.Scene) -> None:
        self._heard_at = time.monotonic()
        try:
            scene = read_scene(message)
        except InputError as error:
            self._unreadable += 1
            if is_worth_saying(self._unreadable):
                log.warning("%s: %s (%d so far)", SCENES, error, self._unreadable)
            return
        if scene.t < self._t:
            log.info("Time went back; co_interest starts afresh")
        self._t, self._header = scene.t, message.header
        [attention] = self._pipeline.update(scene)
        self._looks.publish(serialised(looks_message(attention, message)))
        self._detections.publish(serialised(detections_message(attention, message)))
        self._announce(self._episodes.update(attention))
        self._map.show(attention, message.header)
        self._overlays.show(attention, message)
        self._step_s = time.monotonic() - self._heard_at

    def _forget(self) -> None:
        """A wearer_id node that starts again numbers its people anew."""
        self._pipeline.flush()
        if self.context.ok():
            self._announce(self._episodes.flush())

    def _announce(self, episodes: list[Episode]) -> None:
        for episode in episodes:
            self._news.publish(serialised(episode_message(episode, self._header)))


def main() -> None:
    spin([InterestNode])
