"""Subscribes to a rig's cameras, and reports on their health."""

import logging
import time
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from crossview import msg
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from crossview_core.errors import InputError
from crossview_core.inputs.image_messages import (
    IMAGE_TYPES,
    INFO_TYPE,
    absent_topic,
    message_picture,
    stamp_seconds,
)
from crossview_core.inputs.live_sync import LiveSync
from crossview_core.messages import read_sightings
from crossview_core.optics import Optics
from crossview_core.rig import Rig
from crossview_core.ros.managed_node import status, steady_clock
from crossview_core.ros.strict_sync import StrictSync
from crossview_core.step import Frame, Shot
from crossview_core.topics import source_topic

Reliability = Literal["auto", "reliable", "best_effort"]
PICTURES = dict(zip(IMAGE_TYPES, (Image, CompressedImage), strict=True))
PEOPLE = {"crossview/msg/Sightings": msg.Sightings}
DISCOVERY_S = 5.0
CHECK_S = 0.2
QUEUE = 5
STUCK_REPEATS = 4

log = logging.getLogger("crossview")


class CameraInputs:
    def __init__(self, node: Node, rig: Rig, reliability: Reliability = "auto") -> None:
        self._node, self._rig, self._reliability = node, rig, reliability
        self.topics = {n: self._resolved(n, source_topic(n, c)) for n, c in rig.cameras.items()}
        self._info_topics = {
            name: self._resolved(name, camera.info_topic)
            for name, camera in rig.cameras.items()
            if camera.info_topic
        }
        self._optics = {
            name: Optics.from_file(name, camera.calibration_file)
            for name, camera in rig.cameras.items()
        }
        self._stamps: dict[str, tuple[float, int]] = {}
        """Each camera's last stamp, and how often it has been repeated."""
        self._calibrations: dict[str, object] = {}
        self.sync: LiveSync[Any] = StrictSync(rig) if rig.sync == "strict" else LiveSync(rig)
        self._subscriptions: dict[tuple[str, str], Subscription] = {}
        self._said: set[tuple[str, str]] = set()
        self._started: float | None = None
        self._timer = node.create_timer(CHECK_S, self._check, clock=steady_clock())

    def close(self) -> None:
        self._node.destroy_timer(self._timer)
        for subscription in self._subscriptions.values():
            self._node.destroy_subscription(subscription)

    def frame(self, camera: str, t: float, message: Any) -> Frame:
        def load() -> Shot:
            people = self._rig.cameras[camera].sends_people
            shot = read_sightings(t, message) if people else Shot.of(t, message_picture(message))
            return replace(shot, optics=self._optics[camera])

        return Frame(t, load)

    def statuses(
        self, errors: dict[str, str], unreadable: dict[str, int]
    ) -> list[DiagnosticStatus]:
        now, statuses = time.monotonic(), []
        with self.sync.lock:
            for camera, feed in self.sync.feeds.items():
                alive, level, text = feed.alive(now), DiagnosticStatus.OK, "receiving"
                if not alive:
                    level, text = DiagnosticStatus.STALE, f"no pictures on {self.topics[camera]}"
                elif camera in errors:
                    level, text = DiagnosticStatus.ERROR, errors[camera]
                elif feed.skew_warning:
                    level, text = DiagnosticStatus.WARN, feed.skew_warning
                values = {
                    "rate_hz": f"{1 / feed.period if alive and feed.period else 0:.1f}",
                    "age_s": f"{feed.age(now):.2f}",
                    "received": feed.received,
                    "dropped": feed.received - feed.used,
                    "unreadable": unreadable.get(camera, 0),
                    "clock_shift_s": f"{feed.shift:.2f}",
                }
                statuses.append(status(camera, level, text, **values))
        return statuses

    def _check(self) -> None:
        now = time.monotonic()
        self._started = self._started or now
        for camera, feed in self.sync.feeds.items():
            if camera in self._info_topics and camera not in self._calibrations:
                self._follow(camera, self._info_topics[camera], {INFO_TYPE: CameraInfo})
            if feed.alive(now):
                self._said.discard((camera, "quiet"))
                if feed.skew_warning:
                    self._say_once(camera, "skew", feed.skew_warning)
                continue
            kinds = PEOPLE if self._rig.cameras[camera].sends_people else PICTURES
            self._follow(camera, self.topics[camera], kinds)
            if (
                min(feed.age(now), now - self._started) > DISCOVERY_S
                and (camera, "quiet") not in self._said
            ):
                text = absent_topic(camera, self.topics[camera], published_images(self._node))
                if kinds is PEOPLE:
                    text = (
                        f"camera '{camera}': no people on {self.topics[camera]}; "
                        "is its perception node up?"
                    )
                self._say_once(camera, "quiet", text)

    def _follow(self, camera: str, topic: str, kinds: dict[str, type]) -> None:
        """Takes the publishers' type and reliability: large raw pictures get lost best-effort."""
        offers = [
            o for o in self._node.get_publishers_info_by_topic(topic) if o.topic_type in kinds
        ]
        if not offers:
            return
        kind = kinds[offers[0].topic_type]
        reliable = all(o.qos_profile.reliability == ReliabilityPolicy.RELIABLE for o in offers)
        latched = all(o.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for o in offers)
        if kind is not CameraInfo and self._reliability != "auto":
            if self._reliability == "reliable" and not reliable:
                mismatch = f"{topic} is published best-effort, and reliable input cannot match that"
                self._say_once(camera, "reliability", f"camera '{camera}': {mismatch}; use auto")
            reliable = self._reliability == "reliable"
        qos = QoSProfile(
            depth=QUEUE,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        )
        if latched and kind is CameraInfo:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        if current := self._subscriptions.get((camera, topic)):
            if (current.msg_type, current.qos_profile.reliability) == (kind, qos.reliability):
                return
            self._node.destroy_subscription(current)
        receive = partial(self._calibrate if kind is CameraInfo else self._receive, camera)
        self._subscriptions[camera, topic] = self._node.create_subscription(
            kind, topic, receive, qos
        )

    def _receive(self, camera: str, message: Any) -> None:
        header = header_of(message)
        stamp, (last, repeats) = stamp_seconds(header.stamp), self._stamps.get(camera, (None, 0))
        self._stamps[camera] = (stamp, repeats := repeats + 1 if stamp == last else 0)
        if not stamp or repeats >= STUCK_REPEATS:
            text = f"camera '{camera}': its stamps are unset or stand still; timing it by arrival"
            self._say_once(camera, "stuck", text)
            header.stamp = self._node.get_clock().now().to_msg()
        self.sync.push(camera, stamp_seconds(header.stamp), message, time.monotonic())

    def _calibrate(self, camera: str, info: CameraInfo) -> None:
        calibration = (info.width, info.height, bytes(info.k), bytes(info.d))
        if calibration != self._calibrations.get(camera):
            self._calibrations[camera] = calibration
            self._optics[camera] = Optics.from_message(camera, info)

    def _say_once(self, camera: str, kind: str, text: str) -> None:
        if (camera, kind) not in self._said:
            self._said.add((camera, kind))
            log.warning(text)

    def _resolved(self, camera: str, topic: str) -> str:
        try:
            validate_topic_name(topic)
        except InvalidTopicNameException as error:
            raise InputError(
                f"camera '{camera}': '{topic}' is no topic name; they are like /drone/image_raw"
            ) from error
        return str(self._node.resolve_topic_name(topic))


def header_of(message: Any) -> Any:
    return getattr(message, "view", message).header


def published_images(node: Node) -> list[str]:
    """Other than crossview's own."""
    return [
        topic
        for topic, types in node.get_topic_names_and_types()
        if set(types) & set(IMAGE_TYPES) and node.count_publishers(topic)
        if not {"wearer_id", "co_interest"} & set(topic.split("/"))
    ]
