"""Our message types and the standard ones, without ROS. Nodes publish what this serialises."""

from functools import cache
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from crossview_core.inputs.video_packets import packet_definitions


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    types = packet_definitions()
    for file in (Path(__file__).parent / "msg").glob("*.msg"):
        types |= get_types_from_msg(file.read_text(), f"crossview/msg/{file.stem}")
    store.register(types)
    return store


def ours(name: str, **fields: Any) -> Any:
    return typestore().types[f"crossview/msg/{name}"](**fields)


def time_message(seconds: float, epoch_ns: int = 0) -> Any:
    stamp_ns = max(epoch_ns + round(seconds * 1e9), 0)
    return typestore().types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))


def header_message(seconds: float, frame_id: str, epoch_ns: int = 0) -> Any:
    return typestore().types["std_msgs/msg/Header"](time_message(seconds, epoch_ns), frame_id)


def serialised(message: Any) -> bytes:
    return bytes(typestore().serialize_cdr(message, message.__msgtype__))
