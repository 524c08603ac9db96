"""A rig's pictures from a bag, on one clock."""

import logging
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from statistics import median
from typing import Any, NamedTuple

from crossview_core.errors import InputError
from crossview_core.inputs.bag_files import Bag
from crossview_core.inputs.clocks import MAX_LAG_DIFFERENCE_S, RESTART_S, clock_shift, skew_warning
from crossview_core.inputs.image_messages import (
    IMAGE_TYPES,
    INFO_TYPE,
    absent_topic,
    message_picture,
    stamp_seconds,
)
from crossview_core.inputs.source import PictureSource, TimedPicture
from crossview_core.inputs.video_packets import PacketDecoder
from crossview_core.optics import Optics
from crossview_core.rig import Rig

SAMPLED = 5

log = logging.getLogger("crossview")


class _Stamped(NamedTuple):
    t: float
    arrival: float
    message: Any


def open_bag(bag: Bag, rig: Rig) -> tuple[dict[str, PictureSource], float]:
    """Every camera's pictures, timed from the leader's first; and that one's own time."""
    topics = {name: _topic(bag, name, rig) for name in rig.ranked}
    streams = {name: _stamped(bag, name, topic) for name, topic in topics.items()}
    firsts = {name: list(islice(stream, SAMPLED)) for name, stream in streams.items()}
    lags = {
        name: median([s.arrival - s.t for s in some] or [0]) - rig.cameras[name].offset_s
        for name, some in firsts.items()
    }
    leader = rig.ranked[0]
    start = firsts[leader][0].t if firsts[leader] else 0.0
    sources = {}
    for name, topic in topics.items():
        shift = 0 if rig.sets_offsets else clock_shift(name, leader, lags)
        if not rig.sets_offsets and (
            warning := skew_warning(name, leader, lags[name] - shift - lags[leader])
        ):
            log.warning(warning)
        pictures = _pictures(chain(iter(firsts[name]), streams[name]), shift - start)
        sources[name] = PictureSource(pictures, bag.topics[topic].messages, _optics(bag, name, rig))
    return sources, start


def _topic(bag: Bag, name: str, rig: Rig) -> str:
    if topic := bag.find(rig.cameras[name].topic, IMAGE_TYPES):
        return topic
    cause = absent_topic(name, rig.cameras[name].topic, bag.of_type(IMAGE_TYPES))
    raise InputError(f"{bag.path}: {cause}")


def _stamped(bag: Bag, camera: str, topic: str) -> Iterator[_Stamped]:
    """Where the camera's clock was reset or stepped, time goes on by the recorder's."""
    last, shift, warned = None, 0.0, False
    for time_ns, message in _decoded(bag, topic):
        arrival = time_ns * 1e-9
        t = (stamp_seconds(message.header.stamp) or arrival) + shift
        if last:
            jump, waited = t - last.t, arrival - last.arrival
            stuck = jump == 0 and waited > 0
            if stuck or jump < -RESTART_S or jump > waited + 5 * MAX_LAG_DIFFERENCE_S:
                if not warned:
                    log.warning(
                        "camera '%s': its stamps jump by %.1f s; timing it by arrival", camera, jump
                    )
                shift, t, warned = shift + waited - jump, last.t + waited, True
            elif jump < 0:
                continue
        last = _Stamped(t, arrival, message)
        yield last


def _decoded(bag: Bag, topic: str) -> Iterator[tuple[int, Any]]:
    decoder, time_ns = PacketDecoder(), 0
    for _, time_ns, message in bag.messages([topic]):
        yield from ((time_ns, picture) for picture in decoder.push(message))
    yield from ((time_ns, picture) for picture in decoder.flush())


def _pictures(stream: Iterator[_Stamped], shift: float) -> Iterator[TimedPicture]:
    for t, _, message in stream:
        yield t + shift, partial(message_picture, message)


def _optics(bag: Bag, name: str, rig: Rig) -> Optics | None:
    camera = rig.cameras[name]
    if topic := bag.find(camera.info_topic, [INFO_TYPE]):
        return next(
            (
                Optics.from_message(name, r.message, camera.is_rectified)
                for r in bag.messages([topic])
            ),
            None,
        )
    if camera.camera_info and not camera.calibration_file:
        raise InputError(f"camera '{name}': {bag.path} has no camera_info on {camera.camera_info}")
    return None
