"""The avatars, textures and photographs that pictures are made from."""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Picture
from crossview_core.errors import InputError, first_line
from crossview_core.inputs.files import image_files, read_image
from crossview_lab.simulation.avatar import Avatar
from crossview_lab.simulation.figure import simple_figure
from crossview_lab.simulation.gltf import load_avatar

HELD_OUT = np.s_[1::6]
PHOTO_SIDE = 3000


@dataclass(frozen=True)
class Assets:
    avatars: list[Avatar]
    textures: list[Picture]
    photos: list[Picture] = field(default_factory=list)
    """Real places without people, for training backgrounds."""

    def split(self) -> tuple["Assets", "Assets"]:
        """Assets to train on, and every sixth one held out to measure on."""
        seen = [list(items) for items in vars(self).values()]
        for items in seen:
            del items[HELD_OUT]
        return Assets(*seen), Assets(*(items[HELD_OUT] for items in vars(self).values()))


def load_assets(folder: Path, photos: Path | None = None) -> Assets:
    avatars, textures = sorted(folder.glob("avatars/*.glb")), folder / "textures"
    if len(avatars) < 2 or not textures.is_dir() or len(image_files(textures)) < 2:
        raise InputError(f"{folder} needs at least two avatars/*.glb and two images in textures/")
    return Assets(
        [_avatar(path) for path in avatars],
        [read_image(path) for path in image_files(textures)],
        [_photo(path) for path in image_files(photos)] if photos else [],
    )


def built_in_assets(rng: Generator) -> Assets:
    return Assets([simple_figure(rng) for _ in range(12)], [_tiles(rng) for _ in range(4)])


def _avatar(path: Path) -> Avatar:
    try:
        return load_avatar(path)
    except Exception as error:  # Any part of a foreign glTF file may be missing or different.
        raise InputError(
            f"{path} is not an avatar in the form of docs/simulator.md ({first_line(error)})"
        ) from error


def _photo(path: Path) -> Picture:
    photo = read_image(path)
    scale = min(PHOTO_SIDE / max(photo.shape), 1)
    return cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _tiles(rng: Generator) -> Picture:
    shades = np.kron(rng.normal(0, 9, (8, 8)), np.ones((32, 32))) + rng.normal(0, 5, (256, 256))
    shades[::32] = shades[:, ::32] = -40
    colour = rng.uniform(120, 180) + rng.normal(0, 12, 3)
    return (colour + shades[..., None]).clip(0, 255).astype(np.uint8)
