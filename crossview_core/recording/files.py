"""Pictures from a video, a folder of images or one image."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av
import numpy as np
from natsort import natsorted

from crossview_core.arrays import Picture
from crossview_core.errors import InputError
from crossview_core.image_messages import decode_picture
from crossview_core.recording.source import PictureSource, TimedPicture

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")

log = logging.getLogger("crossview")


def open_pictures(path: Path, fps: float | None) -> PictureSource:
    if not (path.is_dir() or _is_image(path)):
        return _open_video(path)
    files = image_files(path) if path.is_dir() else [path]
    period = frame_period(fps, len(files), path)
    pictures = ((index * period, partial(read_image, file)) for index, file in enumerate(files))
    return PictureSource(pictures, len(files))


def image_files(folder: Path) -> list[Path]:
    files = natsorted(filter(_is_image, folder.iterdir()), key=str)
    if not files:
        raise InputError(f"{folder} holds no images; they may be {', '.join(IMAGE_SUFFIXES)}")
    return files


def frame_period(fps: float | None, count: int, path: Path) -> float:
    if fps is None and count > 1:
        raise InputError(f"{path} carries no clock; add its rate to the rig, such as 'fps: 30'")
    return 1 / (fps or 1)


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def read_image(path: Path) -> Picture:
    return decode_picture(path.read_bytes(), str(path))


def _open_video(path: Path) -> PictureSource:
    try:
        with av.open(path.absolute(), metadata_errors="ignore") as container:
            count = container.streams.video[0].frames
    except (av.FFmpegError, IndexError) as error:
        raise InputError(
            f"{path} holds no readable video; 'video' takes a video, an image or a folder of images"
        ) from error
    return PictureSource(_video_pictures(path), count or None)


def _video_pictures(path: Path) -> Iterator[TimedPicture]:
    start, t = None, 0.0
    with av.open(path.absolute(), metadata_errors="ignore") as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        period = 1 / float(stream.guessed_rate or 30)
        try:
            for index, frame in enumerate(container.decode(stream)):
                # Bare streams such as .h264 have a rate but no stamps.
                stamp = index * period if frame.time is None else frame.time
                start = stamp if start is None else start
                t = stamp - start
                yield t, partial(_upright, frame)
        except av.FFmpegError as error:
            log.warning("%s is damaged and ends at %.1f s: %s", path, t, error.strerror)


def _upright(frame: av.VideoFrame) -> Picture:
    """Phones store a sideways picture and say how to turn it."""
    turned = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
    return np.ascontiguousarray(turned)
