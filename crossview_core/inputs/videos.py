"""Pictures from video files, with their true times."""

import logging
from bisect import insort
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from crossview_core.arrays import Picture
from crossview_core.errors import InputError
from crossview_core.inputs.source import PictureSource, TimedPicture
from crossview_core.limits import check_picture_size

VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg"),
    *(".wmv", ".flv", ".3gp", ".mxf", ".ogv", ".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg"),
    ".mjpg",
)
REORDERED_FRAMES, ORDERLY_FRAMES = 17, 40
"""How far H.264 can move a frame, and how many in order show that a file's stamps are sound."""
SHORTFALL_S = 1.0
# Cameras write tags that are no UTF-8. PyAV 19 lets them pass, and dropped the option that did.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__[:2]) < 19 else {}

log = logging.getLogger("crossview")


def open_videos(chapters: Sequence[Path], fps: float | None, overrules: bool) -> PictureSource:
    """One after another, as action cameras cut a long take into files.

    `fps` is the rate of a bare stream that states none, or of any if it `overrules`.
    """
    counts, rates = [], []
    for path in chapters:
        try:
            with open_video(path) as container:
                stream = _picture_stream(container)
                size, frames = _size(stream), stream.frames
                rates.append(_bare_rate(path, container, stream, fps, overrules))
        except (av.FFmpegError, IndexError, AttributeError) as error:
            raise InputError(
                f"{path} holds no readable video; "
                "'video' takes a video, an image, or a folder of either"
            ) from error
        check_picture_size(*size, path)
        counts.append(frames)
    return PictureSource(_pictures(chapters, rates), sum(counts) if all(counts) else None)


def open_video(path: Path) -> InputContainer:
    # A playlist could otherwise send FFmpeg to the network.
    options = {"protocol_whitelist": "file"}
    return av.open(path.absolute(), container_options=options, **ANY_TAGS)


def _picture_stream(container: InputContainer) -> av.VideoStream:
    """A file may also hold a cover picture or a small preview."""
    cover = av.stream.Disposition.attached_pic
    streams = [stream for stream in container.streams.video if cover not in stream.disposition]
    return sorted(streams, key=lambda stream: -np.prod(_size(stream)))[0]


def _size(stream: av.VideoStream) -> tuple[int, int]:
    return stream.codec_context.width, stream.codec_context.height


def _bare_rate(
    path: Path,
    container: InputContainer,
    stream: av.VideoStream,
    fps: float | None,
    overrules: bool,
) -> float | None:
    """None if the frames have stamps. FFmpeg would make some up, at 25 a second."""
    name = container.format.name
    if not (container.format.flags & av.format.Flags.no_timestamps.value or name.endswith("_pipe")):
        return None
    # Only a decoder that has seen nothing but the stream tells whether that states a rate.
    decoder: Any = av.CodecContext.create(stream.codec_context.name, "r")
    for packet in islice(container.demux(stream), 3):
        with suppress(av.FFmpegError):
            decoder.decode(packet)
    if rate := (overrules and fps) or decoder.framerate or fps:
        return float(rate)
    raise no_clock(path)


def no_clock(path: Path) -> InputError:
    return InputError(f"{path} carries no clock; add its rate to the rig, such as 'fps: 30'")


def _pictures(chapters: Sequence[Path], bare_rates: list[float | None]) -> Iterator[TimedPicture]:
    due = 0.0
    for path, bare_rate in zip(chapters, bare_rates, strict=True):
        with open_video(path) as container:
            stream = _picture_stream(container)
            period = 1 / float(bare_rate or stream.guessed_rate or 30)
            aspect, shift, last = float(stream.sample_aspect_ratio or 1), 0.0, np.inf
            for frame, stamp in _in_order(_decoded(path, container, stream)):
                if bare_rate or stamp is None:
                    t, last = due, last + period
                else:
                    # Spliced streams start their stamps again.
                    shift = due - stamp if stamp < last else shift
                    t, last = max(stamp + shift, due - period), stamp
                due = t + period
                yield t, partial(_upright, frame, aspect)


def _in_order(frames: Iterator[av.VideoFrame]) -> Iterator[tuple[av.VideoFrame, float | None]]:
    """AVI stamps frames in the order of decoding, and B-frames are shown in another."""
    held: deque[av.VideoFrame] = deque()
    stamps: list[float] = []
    given, orderly = -np.inf, True
    for count, frame in enumerate(chain(frames, [None])):
        stamp = frame and frame.time
        if stamp is None or stamp <= given:
            yield from ((held.popleft(), stamps.pop(0)) for _ in range(len(held)))
            given = -np.inf
        if frame and stamp is None:
            yield frame, None
        elif frame and stamp is not None:
            orderly &= not stamps or stamp >= stamps[-1]
            held.append(frame)
            insort(stamps, stamp)
        while len(held) > (0 if orderly and count > ORDERLY_FRAMES else REORDERED_FRAMES):
            yield held.popleft(), (given := stamps.pop(0))


def _decoded(
    path: Path, container: InputContainer, stream: av.VideoStream
) -> Iterator[av.VideoFrame]:
    """Goes on past damage, and says where that was."""
    stream.codec_context.thread_type = "AUTO"
    start, reached, broken_at = float((stream.start_time or 0) * (stream.time_base or 0)), 0.0, []
    try:
        for packet in container.demux(stream):
            try:
                for frame in packet.decode():
                    reached = (frame.time or start) - start
                    yield frame
            except av.FFmpegError:
                broken_at.append(reached)
    except av.FFmpegError:
        broken_at.append(reached)
    promised = float((stream.duration or 0) * (stream.time_base or 0))
    if len(container.streams) == 1:
        promised = promised or (container.duration or 0) / av.time_base
    if broken_at or reached < promised - SHORTFALL_S - 1 / float(stream.guessed_rate or 30):
        first = broken_at[0] if broken_at else reached
        log.warning("%s is damaged at %.1f s, and readable to %.1f s", path, first, reached)


def _upright(frame: av.VideoFrame, pixel_aspect: float) -> Picture:
    """Phones store a sideways picture and say how to turn it. Camcorders' pixels are not square."""
    picture = frame.to_ndarray(
        format="rgb24", width=round(frame.width * pixel_aspect), height=frame.height
    )
    return np.ascontiguousarray(np.rot90(picture, round(frame.rotation / 90)))
