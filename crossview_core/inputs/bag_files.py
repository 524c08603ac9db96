"""Messages from ROS 1 and ROS 2 bags, whole or damaged, read without ROS."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from mcap.reader import NonSeekingReader, make_reader
from natsort import natsorted
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from crossview_core.errors import InputError, first_line
from crossview_core.inputs.video_packets import packet_definitions

SUFFIXES = (".bag", ".mcap", ".db3")

log = logging.getLogger("crossview")


class Topic(NamedTuple):
    type: str
    messages: int


class Recorded(NamedTuple):
    topic: str
    time_ns: int
    message: Any


def is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in SUFFIXES
    return (path / "metadata.yaml").is_file() or (
        bool(_parts(path)) and not (path / "rig.yaml").exists()
    )


class Bag:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._parts = _readers(path)
        except Exception as error:  # Damage surfaces as each container's and codec's own error.
            raise InputError(f"cannot read the bag {path}: {first_line(error)}") from error
        self.topics: dict[str, Topic] = {}
        for name, topic in (item for part in self._parts for item in part.topics.items()):
            earlier = self.topics[name].messages if name in self.topics else 0
            self.topics[name] = topic._replace(messages=earlier + topic.messages)
        self._reported = False

    def find(self, topic: str | None, types: Collection[str]) -> str | None:
        """The bag's own spelling of a topic that holds messages of such a type."""
        wanted = topic and topic.lstrip("/")
        return next((name for name in self.of_type(types) if name.lstrip("/") == wanted), None)

    def of_type(self, types: Collection[str]) -> list[str]:
        return [
            name for name, topic in self.topics.items() if topic.type in types and topic.messages
        ]

    def messages(self, topics: Collection[str]) -> Iterator[Recorded]:
        """What is readable, in the order of recording."""
        first = last = 0
        for part in self._parts:
            try:
                for recorded in part.messages(topics):
                    first, last = first or recorded.time_ns, recorded.time_ns
                    yield recorded
            except Exception as error:
                if not self._reported:
                    seconds, cause = (
                        (max(last, part.readable_to_ns) - first) / 1e9,
                        first_line(error),
                    )
                    log.warning(
                        "%s is damaged, and breaks off at %.1f s: %s", self.path, seconds, cause
                    )
                self._reported = True


class _Rosbag:
    readable_to_ns = 0

    def __init__(self, path: Path) -> None:
        self._open = partial(AnyReader, [path], default_typestore=_with_packets(Stores.LATEST))
        with self._open() as reader:
            self.topics = {n: Topic(t.msgtype or "", t.msgcount) for n, t in reader.topics.items()}

    def messages(self, topics: Collection[str]) -> Iterator[Recorded]:
        with self._open() as reader:
            if connections := [c for c in reader.connections if c.topic in topics]:
                for connection, time_ns, data in reader.messages(connections):
                    yield Recorded(
                        connection.topic, time_ns, reader.deserialize(data, connection.msgtype)
                    )


class _McapFile:
    """It may hold ROS 1 messages, or lack its index. rosbags reads neither."""

    def __init__(self, path: Path) -> None:
        self._path, self._indexed, self.readable_to_ns = path, False, 0
        counts: Counter[tuple[str, str]] = Counter()
        with path.open("rb") as file, suppress(Exception):
            summary = make_reader(file).get_summary()
            if summary and summary.statistics and summary.chunk_indexes:
                for number, count in summary.statistics.channel_message_counts.items():
                    channel = summary.channels[number]
                    if schema := summary.schemas.get(channel.schema_id):
                        counts[channel.topic, schema.name] += count
                self._indexed = True
        if not self._indexed:
            with suppress(Exception):
                for schema, channel, record in self._read(None):
                    counts[channel.topic, schema.name] += 1
                    self.readable_to_ns = record.log_time
        self.topics = {
            topic: Topic(_ros2_name(kind), count) for (topic, kind), count in counts.items()
        }

    def messages(self, topics: Collection[str]) -> Iterator[Recorded]:
        decoders = {
            "ros1": _with_packets(Stores.ROS1_NOETIC).deserialize_ros1,
            "cdr": _with_packets(Stores.LATEST).deserialize_cdr,
        }
        for schema, channel, record in self._read(topics):
            message = decoders[channel.message_encoding](record.data, _ros2_name(schema.name))
            yield Recorded(channel.topic, record.log_time, message)

    def _read(self, topics: Collection[str] | None) -> Iterator[Any]:
        with self._path.open("rb") as file:
            reader = make_reader(file) if self._indexed else NonSeekingReader(file)
            yield from (
                row for row in reader.iter_messages(topics, log_time_order=self._indexed) if row[0]
            )


def _readers(path: Path) -> list[_Rosbag | _McapFile]:
    """A recorder that was killed leaves its files without an index or a metadata.yaml."""
    files = _parts(path) if path.is_dir() else [path]
    if (path / "metadata.yaml").is_file():
        try:
            return [_Rosbag(path)]
        except Exception:
            if not files:
                raise
    readers = [
        _McapFile(file) if file.suffix.lower() == ".mcap" else _Rosbag(file) for file in files
    ]
    if not any(reader.topics for reader in readers):
        raise ValueError("it holds no readable message")
    return readers


@cache
def _with_packets(kind: Stores) -> Typestore:
    store = get_typestore(kind)
    store.register(packet_definitions())
    return store


def _parts(folder: Path) -> list[Path]:
    files = (file for file in folder.iterdir() if not file.name.startswith("."))
    return natsorted((file for file in files if file.suffix.lower() in SUFFIXES), key=str)


def _ros2_name(message_type: str) -> str:
    return message_type.replace("/msg/", "/").replace("/", "/msg/")
