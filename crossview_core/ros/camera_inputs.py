"""Subscribes to a rig's cameras, and reports on their health."""

import logging
import time
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import CompressedImage, Image

from crossview_core.errors import InputError
from crossview_core.image_messages import IMAGE_TYPES, absent_topic, stamp_seconds
from crossview_core.live_sync import LiveSync
from crossview_core.rig import Rig

MESSAGE_CLASSES = dict(zip(IMAGE_TYPES, (Image, CompressedImage), strict=True))
DISCOVERY_S = 5.0
CHECK_S = 0.25
QUEUE = 5

log = logging.getLogger("crossview")


class CameraInputs:
    def __init__(self, node: Node, rig: Rig) -> None:
        self._node = node
        self._topics = {name: _topic(node, name, rig) for name in rig.cameras}
        self.sync: LiveSync[Any] = LiveSync(rig)
        self._subscriptions: dict[str, Subscription] = {}
        self._reported_quiet: set[str] = set()
        self._started: float | None = None
        node.create_timer(CHECK_S, self._check, clock=steady_clock())

    def statuses(self) -> list[DiagnosticStatus]:
        now, statuses = time.monotonic(), []
        with self.sync.lock:
            for camera, feed in self.sync.feeds.items():
                alive = feed.alive(now)
                values = {
                    "rate_hz": f"{1 / feed.period if alive and feed.period else 0:.1f}",
                    "age_s": f"{feed.age(now):.2f}",
                    "received": str(feed.received),
                    "dropped": str(feed.received - feed.used),
                }
                status = DiagnosticStatus(
                    name=f"{self._node.get_name()}: {camera}",
                    level=DiagnosticStatus.OK if alive else DiagnosticStatus.STALE,
                    message="receiving" if alive else f"no pictures on {self._topics[camera]}",
                    values=[KeyValue(key=key, value=value) for key, value in values.items()],
                )
                statuses.append(status)
        return statuses

    def _check(self) -> None:
        now = time.monotonic()
        self._started = self._started or now
        for camera, feed in self.sync.feeds.items():
            if feed.alive(now):
                self._reported_quiet.discard(camera)
                continue
            self._follow_publishers(camera)
            quiet_s = min(feed.age(now), now - self._started)
            if quiet_s > DISCOVERY_S and camera not in self._reported_quiet:
                self._reported_quiet.add(camera)
                log.warning(absent_topic(camera, self._topics[camera], self._published_images()))

    def _follow_publishers(self, camera: str) -> None:
        """Takes the publishers' type and reliability: large raw pictures get lost best-effort."""
        topic = self._topics[camera]
        offers = self._node.get_publishers_info_by_topic(topic)
        offers = [offer for offer in offers if offer.topic_type in MESSAGE_CLASSES]
        if not offers:
            return
        reliable = all(o.qos_profile.reliability == ReliabilityPolicy.RELIABLE for o in offers)
        reliability = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        kind = MESSAGE_CLASSES[offers[0].topic_type]
        if current := self._subscriptions.get(camera):
            if (current.msg_type, current.qos_profile.reliability) == (kind, reliability):
                return
            self._node.destroy_subscription(current)
        self._subscriptions[camera] = self._node.create_subscription(
            kind,
            topic,
            partial(self._receive, camera),
            QoSProfile(depth=QUEUE, reliability=reliability),
        )

    def _receive(self, camera: str, message: Any) -> None:
        if not stamp_seconds(message.header.stamp):
            message.header.stamp = self._node.get_clock().now().to_msg()
        self.sync.push(camera, stamp_seconds(message.header.stamp), message, time.monotonic())

    def _published_images(self) -> list[str]:
        return [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if set(types) & set(IMAGE_TYPES) and self._node.count_publishers(topic)
        ]


def steady_clock() -> Clock:
    """Health checks go on while simulated time stands still."""
    return Clock(clock_type=ClockType.STEADY_TIME)


def _topic(node: Node, name: str, rig: Rig) -> str:
    camera = rig.cameras[name]
    if not camera.topic or camera.people:
        raise InputError(
            f"camera '{name}': live, a camera needs a 'topic' and no 'people' file; "
            "'crossview run' reads files"
        )
    try:
        validate_topic_name(camera.topic)
    except InvalidTopicNameException as error:
        raise InputError(
            f"camera '{name}': '{camera.topic}' is no topic name; they are like /drone/image_raw"
        ) from error
    return str(node.resolve_topic_name(camera.topic))
