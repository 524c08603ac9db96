"""Pictures from video files, with their true times."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from crossview_core.arrays import Picture
from crossview_core.errors import InputError
from crossview_core.inputs.source import PictureSource, TimedPicture
from crossview_core.limits import check_picture_size

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".ts", ".h264")
SHORTFALL_S = 1.0
# Cameras write tags that are no UTF-8. PyAV 19 lets them pass, and dropped the option that did.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__[:2]) < 19 else {}

log = logging.getLogger("crossview")


def open_videos(chapters: Sequence[Path]) -> PictureSource:
    """One after another, as action cameras cut a long take into files."""
    counts = []
    for path in chapters:
        try:
            with _opened(path) as container:
                stream = _picture_stream(container)
                size, frames = _size(stream), stream.frames
        except (av.FFmpegError, IndexError, AttributeError) as error:
            raise InputError(
                f"{path} holds no readable video; "
                "'video' takes a video, an image, or a folder of either"
            ) from error
        check_picture_size(*size, path)
        counts.append(frames)
    return PictureSource(_pictures(chapters), sum(counts) if all(counts) else None)


def _opened(path: Path) -> InputContainer:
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


def _pictures(chapters: Sequence[Path]) -> Iterator[TimedPicture]:
    due = 0.0
    for path in chapters:
        with _opened(path) as container:
            stream = _picture_stream(container)
            period, aspect = (
                1 / float(stream.guessed_rate or 30),
                float(stream.sample_aspect_ratio or 1),
            )
            shift, last = 0.0, np.inf
            for frame in _decoded(path, container, stream):
                # Bare streams have no stamps, and spliced ones start theirs again.
                stamp = frame.time
                if stamp is not None and stamp <= last:
                    shift = due - stamp
                t, last = (due, last) if stamp is None else (stamp + shift, stamp)
                due = t + period
                yield t, partial(_upright, frame, aspect)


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
