"""Pictures from ROS 1 and ROS 2 bags, read without ROS."""

import logging
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from mcap.reader import make_reader
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from crossview_core.clocks import clock_shift
from crossview_core.errors import InputError, first_line
from crossview_core.image_messages import IMAGE_TYPES, absent_topic, message_picture, stamp_seconds
from crossview_core.recording.source import PictureSource, TimedPicture
from crossview_core.rig import Rig

log = logging.getLogger("crossview")


def is_bag(path: Path) -> bool:
    return path.suffix in (".bag", ".mcap", ".db3") or (path / "metadata.yaml").is_file()


class _Rosbag:
    def __init__(self, path: Path) -> None:
        self._open = partial(AnyReader, [path], default_typestore=get_typestore(Stores.LATEST))
        with self._open() as reader:
            topics = reader.topics.items()
            self.counts = {name: t.msgcount for name, t in topics if t.msgtype in IMAGE_TYPES}

    def messages(self, topic: str) -> Iterator[tuple[int, Any]]:
        with self._open() as reader:
            for connection, recorded_ns, data in reader.messages(reader.topics[topic].connections):
                yield recorded_ns, reader.deserialize(data, connection.msgtype)


class _McapFile:
    """A lone MCAP file may hold ROS 1 messages, which rosbags does not read from one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            summary = make_reader(file).get_summary()
        if summary is None or summary.statistics is None:
            raise ValueError("it has no index; 'mcap recover' writes one")
        self.counts: dict[str, int] = {}
        for channel in summary.channels.values():
            schema = summary.schemas.get(channel.schema_id)
            if schema and _ros2_name(schema.name) in IMAGE_TYPES:
                count = summary.statistics.channel_message_counts.get(channel.id, 0)
                self.counts[channel.topic] = self.counts.get(channel.topic, 0) + count

    def messages(self, topic: str) -> Iterator[tuple[int, Any]]:
        decoders = {
            "ros1": get_typestore(Stores.ROS1_NOETIC).deserialize_ros1,
            "cdr": get_typestore(Stores.LATEST).deserialize_cdr,
        }
        with self._path.open("rb") as file:
            for schema, channel, record in make_reader(file).iter_messages([topic]):
                assert schema is not None
                decode = decoders[channel.message_encoding]
                yield record.log_time, decode(record.data, _ros2_name(schema.name))


def open_bag(path: Path, rig: Rig) -> dict[str, PictureSource]:
    """Every camera's pictures, on one clock that starts with the leader's first."""
    try:
        bag = _McapFile(path) if path.suffix == ".mcap" else _Rosbag(path)
    except Exception as error:  # Damage surfaces as each container's and codec's own error.
        raise InputError(f"cannot read the bag {path}: {first_line(error)}") from error
    recorded = {topic.lstrip("/"): topic for topic, count in bag.counts.items() if count}
    topics = {}
    for name in rig.ranked:
        wanted = rig.cameras[name].topic
        if not wanted or wanted.lstrip("/") not in recorded:
            raise InputError(f"{path}: {absent_topic(name, wanted, recorded.values())}")
        topics[name] = recorded[wanted.lstrip("/")]

    def stamped(topic: str) -> Iterator[tuple[float, float, Any]]:
        try:
            for recorded_ns, message in bag.messages(topic):
                arrival = recorded_ns * 1e-9
                yield stamp_seconds(message.header.stamp) or arrival, arrival, message
        except Exception as error:
            log.warning("%s is damaged, and %s ends there: %s", path, topic, first_line(error))

    def pictures(topic: str, shift: float) -> Iterator[TimedPicture]:
        for t, _, message in stamped(topic):
            yield t + shift, partial(message_picture, message)

    lags = {
        name: median([arrival - t for t, arrival, _ in islice(stamped(topic), 5)] or [0])
        for name, topic in topics.items()
    }
    leader = next(iter(topics))
    start = next((t for t, _, _ in stamped(topics[leader])), 0)
    sources = {}
    for name, topic in topics.items():
        shift = 0 if rig.sets_offsets else clock_shift(name, leader, lags)
        sources[name] = PictureSource(pictures(topic, shift - start), bag.counts[topic])
    return sources


def _ros2_name(message_type: str) -> str:
    return message_type.replace("/msg/", "/").replace("/", "/msg/")
