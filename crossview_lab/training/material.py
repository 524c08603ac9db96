"""All that the shipped networks' training pictures are composed from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from rich.progress import track

from crossview_lab.labels import LabelledPicture
from crossview_lab.simulation.assets import Assets
from crossview_lab.training.backgrounds import Backgrounds
from crossview_lab.training.cutout import Cutout
from crossview_lab.training.job import Job
from crossview_lab.training.photos import Photo, limbs, load_photo, whole_people
from crossview_lab.training.rendered import Rendered, render_stock

Item = TypeVar("Item")

HELD_OUT_PHOTOS = np.s_[::40]
HELD_OUT_OUTFITS = 250


@dataclass(frozen=True)
class Sources:
    assets: Assets
    pictures: list[LabelledPicture]
    thermal: list[LabelledPicture]


@dataclass(frozen=True)
class Material:
    photos: list[Photo]
    thermal: list[Photo]
    real_people: list[Cutout]
    limbs: list[Cutout]
    rendered: Rendered
    backgrounds: Backgrounds


def gather(sources: Sources, outfits: int, job: Job) -> tuple[Material, Material]:
    """The material to train on, and that of the held-out avatars, textures and pictures."""
    seen, unseen = sources.assets.split()
    photos = [load_photo(picture) for picture in track(sources.pictures, "Reading pictures")]
    # Neighbouring frames of a flight add little.
    thermal = [load_photo(picture) for picture in sources.thermal[::2]]
    held_out = photos[HELD_OUT_PHOTOS]
    del photos[HELD_OUT_PHOTOS]
    stock = render_stock(seen, job.scaled(outfits), "training", job)
    unseen_stock = render_stock(unseen, job.scaled(HELD_OUT_OUTFITS), "held-out", job)
    return _material(photos, thermal, stock, seen), _material(held_out, [], unseen_stock, unseen)


def any_of(items: Sequence[Item], rng: Generator) -> Item:
    return items[int(rng.integers(len(items)))]


def _material(
    photos: list[Photo], thermal: list[Photo], stock: Rendered, assets: Assets
) -> Material:
    people = [cutout for photo in photos for cutout in whole_people(photo)]
    arms = [cutout for photo in photos for cutout in limbs(photo)]
    return Material(photos, thermal, people, arms, stock, Backgrounds(assets))
