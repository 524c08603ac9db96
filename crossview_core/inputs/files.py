"""Pictures from a video, one image, or a folder of either."""

import logging
import re
from collections.abc import Collection
from decimal import Decimal
from functools import partial
from pathlib import Path

import numpy as np
from natsort import natsorted

from crossview_core.arrays import Picture
from crossview_core.errors import InputError
from crossview_core.inputs.image_messages import decode_picture
from crossview_core.inputs.source import PictureSource
from crossview_core.inputs.videos import VIDEO_SUFFIXES, no_clock, open_videos

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
GOPRO_NAME = re.compile(r"G(?:OPR|[A-Z](\d\d))(\d{4})", re.IGNORECASE)
"""The chapter's number comes before the take's."""
STAMPED_NAME = re.compile(r"(?:.*\D)??(\d+(?:\.\d+)?)\D*")
EPOCH_RANGE_S = (1e9, 4e9)

log = logging.getLogger("crossview")


def open_pictures(path: Path, fps: float | None, overrules: bool = False) -> PictureSource:
    """`fps` is the rate of what has no clock. If it `overrules`, a bare stream's is not used."""
    if chapters := videos_of(path):
        return open_videos(chapters, fps, overrules)
    files = image_files(path) if path.is_dir() else [path]
    times = (
        _named_times(files)
        or (np.arange(len(files)) * frame_period(fps, len(files), path)).tolist()
    )
    pictures = ((t, partial(read_image, file)) for t, file in zip(times, files, strict=True))
    return PictureSource(pictures, len(files))


def videos_of(path: Path) -> list[Path]:
    """In the order in which they were filmed; none for an image, or a folder of images."""
    if not path.is_dir():
        return [] if path.suffix.lower() in IMAGE_SUFFIXES else [path]
    videos = files_in(path, VIDEO_SUFFIXES)
    # Cameras put a thumbnail beside each video.
    stills = len(files_in(path, IMAGE_SUFFIXES))
    if videos and stills > len(videos):
        raise InputError(
            f"{path} holds {stills} images and the video {videos[0].name}; give the video's own "
            "name, or move one kind to another folder"
        )
    names = {video: name for video in videos if (name := GOPRO_NAME.fullmatch(video.stem))}
    if len(names) < len(videos):
        return videos
    if len(takes := sorted({name[2] for name in names.values()})) > 1:
        log.warning(
            "%s holds the takes %s. They play one after another, without the pauses between them",
            path,
            ", ".join(takes),
        )
    return sorted(videos, key=lambda video: (names[video][2], names[video][1] or ""))


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    shown = (file for file in folder.iterdir() if not file.name.startswith("."))
    return natsorted((file for file in shown if file.suffix.lower() in suffixes), key=str)


def image_files(folder: Path) -> list[Path]:
    if not (files := files_in(folder, IMAGE_SUFFIXES)):
        raise InputError(f"{folder} holds no images; they may be {', '.join(IMAGE_SUFFIXES)}")
    numbers = _numbers_in(files)
    return sorted(files, key=numbers.__getitem__) if numbers else files


def _numbers_in(files: list[Path]) -> dict[Path, Decimal]:
    """If their names differ in one number only. Natural order would put 7.5 before 7.25."""
    names = {file: name for file in files if (name := STAMPED_NAME.fullmatch(file.stem))}
    numbers = {file: Decimal(name[1]) for file, name in names.items()}
    alike = len({file.stem[: name.start(1)] for file, name in names.items()}) == 1
    return numbers if alike and len(set(numbers.values())) == len(files) else {}


def _named_times(files: list[Path]) -> list[float]:
    """If the files are named by Unix time, in seconds, or in milli-, micro- or nanoseconds."""
    numbers = [*_numbers_in(files).values()]
    for unit in (1, 10**3, 10**6, 10**9):
        if numbers and all(
            EPOCH_RANGE_S[0] < number / unit < EPOCH_RANGE_S[1] for number in numbers
        ):
            times = [float((number - numbers[0]) / unit) for number in numbers]
            # A date with a counter behind it is as large, but runs in ones.
            return times if numbers[-1] - numbers[0] != len(numbers) - 1 else []
    return []


def frame_period(fps: float | None, count: int, path: Path) -> float:
    if fps is None and count > 1:
        raise no_clock(path)
    return 1 / (fps or 1)


def read_image(path: Path) -> Picture:
    return decode_picture(path.read_bytes(), str(path))
