"""Pictures from a video, one image, or a folder of either."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from natsort import natsorted

from crossview_core.arrays import Picture
from crossview_core.errors import InputError
from crossview_core.inputs.image_messages import decode_picture
from crossview_core.inputs.source import PictureSource
from crossview_core.inputs.videos import VIDEO_SUFFIXES, open_videos

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")


def open_pictures(path: Path, fps: float | None) -> PictureSource:
    if path.is_dir():
        chapters, images = files_in(path, VIDEO_SUFFIXES), files_in(path, IMAGE_SUFFIXES)
        # Cameras put a thumbnail beside each video.
        if chapters and len(images) <= len(chapters):
            return open_videos(chapters)
    elif path.suffix.lower() not in IMAGE_SUFFIXES:
        return open_videos([path])
    files = image_files(path) if path.is_dir() else [path]
    period = frame_period(fps, len(files), path)
    pictures = ((index * period, partial(read_image, file)) for index, file in enumerate(files))
    return PictureSource(pictures, len(files))


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    shown = (file for file in folder.iterdir() if not file.name.startswith("."))
    return natsorted((file for file in shown if file.suffix.lower() in suffixes), key=str)


def image_files(folder: Path) -> list[Path]:
    if not (files := files_in(folder, IMAGE_SUFFIXES)):
        raise InputError(f"{folder} holds no images; they may be {', '.join(IMAGE_SUFFIXES)}")
    return files


def frame_period(fps: float | None, count: int, path: Path) -> float:
    if fps is None and count > 1:
        raise InputError(f"{path} carries no clock; add its rate to the rig, such as 'fps: 30'")
    return 1 / (fps or 1)


def read_image(path: Path) -> Picture:
    return decode_picture(path.read_bytes(), str(path))
