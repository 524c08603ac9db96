"""Subscribes to a rig's cameras, and reports on their health."""

import logging
import time
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, Literal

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
    STILL_TYPES,
    absent_topic,
    message_picture,
    stamp_seconds,
)
from crossview_core.inputs.live_sync import LiveSync
from crossview_core.inputs.righting import righted, righted_optics
from crossview_core.inputs.video_packets import PacketDecoder
from crossview_core.messages import read_sightings
from crossview_core.optics import Optics
from crossview_core.rig import Rig
from crossview_core.ros.managed_node import status, steady_clock
from crossview_core.ros.strict_sync import StrictSync
from crossview_core.step import Frame, Shot
from crossview_core.topics import source_topic

Reliability = Literal["auto", "reliable", "best_effort"]
PICTURES = dict(zip(STILL_TYPES, (Image, CompressedImage), strict=True))
PEOPLE_TYPES = ("crossview/msg/Sightings",)
DISCOVERY_S = 5.0
CHECK_S = 0.2
QUEUE, PACKET_QUEUE = 5, 30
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
            name: Optics.from_file(name, camera.calibration_file, camera.is_rectified)
            for name, camera in rig.cameras.items()
        }
        self._stamps: dict[str, tuple[float, int]] = {}
        """Each camera's last stamp, and how often it has been repeated."""
        self._decoders = {name: PacketDecoder() for name in rig.cameras}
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
            if self._rig.cameras[camera].sends_people:
                return replace(
                    read_sightings(t, message),
                    optics=righted_optics(self._rig.cameras[camera], self._optics[camera]),
                )
            shot = replace(Shot.of(t, message_picture(message)), optics=self._optics[camera])
            return righted(self._rig.cameras[camera], shot)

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
                self._follow(camera, self._info_topics[camera], [INFO_TYPE])
            if feed.alive(now):
                self._said.discard((camera, "quiet"))
                if feed.skew_warning:
                    self._say_once(camera, "skew", feed.skew_warning)
                continue
            kinds = PEOPLE_TYPES if self._rig.cameras[camera].sends_people else IMAGE_TYPES
            self._follow(camera, self.topics[camera], kinds)
            if (
                min(feed.age(now), now - self._started) > DISCOVERY_S
                and (camera, "quiet") not in self._said
            ):
                self._say_once(camera, "quiet", self._why_quiet(camera))

    def _why_quiet(self, camera: str) -> str:
        topic = self.topics[camera]
        if self.sync.feeds[camera].received:
            return f"camera '{camera}' has stalled; {topic} is quiet"
        if self._rig.cameras[camera].sends_people:
            return f"camera '{camera}': no people on {topic}; is its perception node up?"
        return absent_topic(camera, topic, published_images(self._node))

    def _follow(self, camera: str, topic: str, kinds: Collection[str]) -> None:
        """Takes the publishers' type and reliability: large raw pictures get lost best-effort."""
        offers = [
            o for o in self._node.get_publishers_info_by_topic(topic) if o.topic_type in kinds
        ]
        if not offers:
            return
        try:
            kind = message_class(offers[0].topic_type)
        except InputError as error:
            self._say_once(camera, "type", f"camera '{camera}': {error}")
            return
        reliable = all(o.qos_profile.reliability == ReliabilityPolicy.RELIABLE for o in offers)
        latched = all(o.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for o in offers)
        if kind is not CameraInfo and self._reliability != "auto":
            if self._reliability == "reliable" and not reliable:
                mismatch = f"{topic} is published best-effort, and reliable input cannot match that"
                self._say_once(camera, "reliability", f"camera '{camera}': {mismatch}; use auto")
            reliable = self._reliability == "reliable"
        qos = QoSProfile(
            # A lost video packet spoils the pictures up to the next key frame.
            depth=QUEUE if kind is Image else PACKET_QUEUE,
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
        for picture in self._decoders[camera].push(message):
            self._queue(camera, picture)

    def _queue(self, camera: str, message: Any) -> None:
        header = header_of(message)
        stamp, (last, repeats) = stamp_seconds(header.stamp), self._stamps.get(camera, (None, 0))
        self._stamps[camera] = (stamp, repeats := repeats + 1 if stamp == last else 0)
        if not stamp or repeats >= STUCK_REPEATS:
            text = f"camera '{camera}': its stamps are unset or stand still; timing it by arrival"
            self._say_once(camera, "stuck", text)
            header.stamp = self._node.get_clock().now().to_msg()
        self.sync.push(camera, stamp_seconds(header.stamp), message, time.monotonic())

    def _calibrate(self, camera: str, info: CameraInfo) -> None:
        calibration = (info.width, info.height, info.roi, *map(bytes, (info.k, info.d, info.p)))
        if calibration != self._calibrations.get(camera):
            self._calibrations[camera] = calibration
            self._optics[camera] = Optics.from_message(
                camera, info, self._rig.cameras[camera].is_rectified
            )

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


def message_class(name: str) -> Any:
    package, _, kind = name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), kind)
    except ModuleNotFoundError as error:
        raise InputError(f"reading {name} takes the ROS package {package}; install it") from error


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
