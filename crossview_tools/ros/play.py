"""Replays a bag, videos or people files as live topics."""

import heapq
import logging
import time
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

import rclpy
from crossview import msg
from rclpy.publisher import Publisher
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage

from crossview_core.errors import InputError
from crossview_core.inputs.bag_files import Bag, is_bag
from crossview_core.inputs.image_messages import IMAGE_TYPES, INFO_TYPE, jpeg_bytes
from crossview_core.inputs.recording import Recording
from crossview_core.message_types import header_message, serialised, time_message, typestore
from crossview_core.messages import sightings_message
from crossview_core.people import View
from crossview_core.ros.camera_inputs import QUEUE, message_class
from crossview_core.ros.process import ros_context
from crossview_core.step import Frame, Shot, StepDecoder
from crossview_core.topics import people_topic, picture_topic

JPEG_QUALITY = 92
SETTLING_S = 1.0
"""How long the other topics get to find their listeners, once the first has."""

log = logging.getLogger("crossview")


class Item(NamedTuple):
    t: float
    topic: str
    message: Any


class _BagItems:
    """A bag's pictures and calibrations. ROS 1's become ROS 2's."""

    def __init__(self, path: Path) -> None:
        self._bag = Bag(path)
        played = self._bag.of_type([*IMAGE_TYPES, INFO_TYPE])
        self.topics = {name: message_class(self._bag.topics[name].type) for name in played}
        if not self._bag.of_type(IMAGE_TYPES):
            raise InputError(f"{path} holds no image topic")

    def __iter__(self) -> Iterator[Item]:
        for topic, time_ns, message in self._bag.messages(self.topics):
            if hasattr(message, "K"):
                message.d, message.k, message.r, message.p = (
                    message.D,
                    message.K,
                    message.R,
                    message.P,
                )
            yield Item(time_ns * 1e-9, topic, message)


class _FileItems:
    """Videos as JPEG, and people files as a perception node would send them."""

    def __init__(self, path: Path) -> None:
        rig, self._path, self._epoch = Recording(path).rig, path, time.time()
        # The node rights the pictures that it gets.
        self._cameras = {
            name: camera.model_copy(update={"rotate": 0, "mirror": False} if camera.video else {})
            for name, camera in rig.cameras.items()
        }
        self._rig = rig.model_copy(update={"cameras": self._cameras})
        self._names = {
            name: picture_topic(name, camera) if camera.video else people_topic(name)
            for name, camera in self._cameras.items()
        }
        self.topics = {
            topic: CompressedImage if self._cameras[name].video else msg.Sightings
            for name, topic in self._names.items()
        }

    def __iter__(self) -> Iterator[Item]:
        streams = [
            self._items(*stream) for stream in Recording(self._path, self._rig).streams.items()
        ]
        return heapq.merge(*streams, key=lambda item: item.t)

    def _items(self, name: str, frames: Iterator[Frame]) -> Iterator[Item]:
        camera, decoder = self._cameras[name], StepDecoder()
        for shot in (
            s for frame in frames for s in decoder.decode(0, {name: frame}).shots.values()
        ):
            # The node adds the rig's offset again.
            header = header_message(shot.t - camera.offset_s, name, round(self._epoch * 1e9))
            if shot.picture is None:
                view = View(camera.role, shot.t, shot.size, shot.people or [])
                message = sightings_message(name, view, header)
            else:
                message = picture_message(shot, header)
            yield Item(self._epoch + shot.t, self._names[name], message)


def picture_message(shot: Shot, header: Any, raw: bool = False) -> Any:
    assert shot.picture is not None
    types, (width, height) = typestore().types, shot.size
    if raw:
        pixels = shot.picture.ravel()
        return types["sensor_msgs/msg/Image"](header, height, width, "rgb8", 0, 3 * width, pixels)
    jpeg = jpeg_bytes(shot.picture, JPEG_QUALITY)
    return types["sensor_msgs/msg/CompressedImage"](header, "bgr8; jpeg compressed bgr8", jpeg)


def play(path: Path, rate: float, loop: bool, clock: bool, wait: bool, ros_args: list[str]) -> None:
    items = _BagItems(path) if is_bag(path) else _FileItems(path)
    with ros_context(ros_args):
        node = rclpy.create_node("player")
        publishers = {t: node.create_publisher(kind, t, QUEUE) for t, kind in items.topics.items()}
        ticks = node.create_publisher(Clock, "/clock", 1) if clock else None
        if wait:
            _wait_for_listeners(list(publishers.values()))
        for _ in count() if loop else range(1):
            stream = iter(items)
            if (first := next(stream, None)) is None:
                raise InputError(f"{path} holds nothing to play")
            started = time.monotonic()
            for t, topic, message in chain([first], stream):
                time.sleep(max(started + (t - first.t) / rate - time.monotonic(), 0))
                if ticks:
                    ticks.publish(
                        serialised(typestore().types["rosgraph_msgs/msg/Clock"](time_message(t)))
                    )
                publishers[topic].publish(serialised(message))
        time.sleep(SETTLING_S)


def _wait_for_listeners(publishers: list[Publisher]) -> None:
    """The nodes take seconds to load their networks."""
    log.info("Waiting for a listener on %s", ", ".join(p.topic_name for p in publishers))
    while rclpy.ok() and not any(p.get_subscription_count() for p in publishers):
        time.sleep(0.05)
    deadline = time.monotonic() + SETTLING_S
    while time.monotonic() < deadline and not all(p.get_subscription_count() for p in publishers):
        time.sleep(0.05)
