"""Composes the reader's training examples: one person each, real or rendered, among others."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array, Box, Picture
from crossview_core.geometry import box_sizes, centres
from crossview_lab.training.backgrounds import cut
from crossview_lab.training.canvas import degrade, log_uniform, placement, roughened
from crossview_lab.training.collage import Collage
from crossview_lab.training.cutout import Cutout, Landmarks
from crossview_lab.training.material import Material, any_of
from crossview_lab.training.photos import Photo, RealPerson
from wearer_id.perception.crops import HEAD_WINDOW_M, body_window, crop, square_window
from wearer_id.perception.models.reader import BODY_CROP, HEAD_CROP

Example = dict[str, Array]
"""Crops and their targets. What is not known is NaN."""

REAL_SHARE = 0.55
YAW_BINS = 12
MASK_SIZE = (BODY_CROP[0] // 2, BODY_CROP[1] // 2)
GROUNDS = 300


class PersonExamples:
    def __init__(self, material: Material, rng: Generator) -> None:
        self.material = material
        self._real = [
            (photo, person)
            for photo in material.photos
            for person in photo.people
            if np.isfinite(person.marks.head).all()
        ]
        self._chances = np.cumsum(_chances([person for _, person in self._real]))
        self._grounds = [material.backgrounds.draw((256, 256), rng) for _ in range(GROUNDS)]

    def somebody(self, rng: Generator) -> Callable[[], Example]:
        """Picks a person. Each call of the result shows them anew."""
        if self._real and rng.random() < REAL_SHARE:
            index = int(np.searchsorted(self._chances, rng.random() * self._chances[-1]))
            return partial(self.in_photo, *self._real[index], rng)
        return partial(self.rendered, int(rng.integers(len(self.material.rendered.side))), rng)

    def in_photo(self, photo: Photo, person: RealPerson, rng: Generator) -> Example:
        box, marks = person.box.copy(), person.marks
        if rng.random() < 0.15:
            # Head and shoulders only.
            bottom = marks.head[1] + rng.uniform(0.17, 0.6) * marks.pixels_per_m
            box[3] = np.clip(bottom - box[1], 0.2 * box[3], box[3])
        scale = min(log_uniform(40, 300, rng) / float(box_sizes(box)), 1.2)
        stretch = np.exp(rng.normal(0.12, 0.12))
        size = (box[2:] * (stretch, 1) * scale * 1.4 + 8).astype(int)
        transform = placement(
            centres(box), size / 2, scale, rng.normal(0, 5), stretch * rng.choice([-1, 1])
        )
        source, local = photo.picture, transform
        if scale < 0.5:
            source, local = cv2.pyrDown(source), transform * (2, 2, 1)
        collage = Collage(cv2.warpAffine(source, local, tuple(size)))
        sides = box[2:] * (stretch, 1) * scale
        shown = np.append((size - sides) / 2, sides)
        if box[3] < person.box[3]:
            collage.picture[int(shown[1] + shown[3]) :] = 0
        if rng.random() < 0.15:
            self._add_bystander(collage, marks.moved(transform), rng.uniform(1, 1.4), rng)
        mask = None
        if person.mask:
            local = np.c_[transform[:, :2], transform @ (person.mask.left, person.mask.top, 1)]
            mask = cv2.warpAffine(person.mask.pixels() * np.uint8(255), local, tuple(size))
            mask[collage.layers > 0] = mask[int(shown[1] + shown[3]) + 1 :] = 0
            if mask.any():
                shown = (shown + cv2.boundingRect(mask)) / 2
        return _example(collage.picture, tuple(shown), mask, marks.moved(transform), rng)

    def rendered(self, outfit: int, rng: Generator) -> Example:
        stock = self.material.rendered
        views = (stock.side, stock.side_again, stock.slant, stock.above)
        while True:
            view = rng.choice(4, p=(0.27, 0.27, 0.13, 0.33))
            if example := self._attempt(views[view][outfit], views[view], view, rng):
                return example

    def _attempt(
        self, person: Cutout, others: list[Cutout], view: int, rng: Generator
    ) -> Example | None:
        """None if too little of the person ended up in sight."""
        own, shown = person.marks.pixels_per_m, person.size.astype(float)
        scale = log_uniform(30, 170, rng) / own if view < 2 else log_uniform(25, 105, rng) / own
        if view < 2 and (own > 250 or rng.random() < 0.2):
            # The picture's lower edge cuts near people.
            below_head = rng.uniform(0.15, 0.5) if own > 250 else rng.uniform(0.4, 1.3)
            shown[1], scale = (
                min(person.marks.head[1] + below_head * own, shown[1]),
                rng.uniform(0.4, 1),
            )
        turn = rng.uniform(0, 360) if view == 3 else rng.normal(0, 5)
        # Wide lenses stretch people at the picture's edge.
        stretch = rng.choice([-1, 1]) * np.exp(abs(rng.normal(0, 0.15)) - 0.06 if view < 2 else 0)
        extent = np.full(2, np.hypot(*shown)) if view == 3 else shown * (abs(stretch), 1)
        size = (extent * scale * (1.35, 1.2) + 6).astype(int)
        middle = size / 2
        if shown[1] < person.size[1]:
            middle[1] = size[1] - shown[1] * scale / 2
        if rng.random() < 0.08:
            middle[0] = rng.choice([0.1, 0.9]) * size[0]
        transform = placement(shown / 2, middle, scale, turn, stretch)
        marks = person.marks.moved(transform)

        collage = Collage(self._ground(tuple(size), rng))
        if person.shadow is not None and rng.random() < 0.65:
            collage.cast_shadows([(person, transform)], rng)
        for _ in range(rng.choice(3, p=(0.55, 0.3, 0.15))):
            self._add_bystander(
                collage, marks, rng.uniform(0.55, 1), rng, others if view > 1 else None
            )
        number = collage.paste(self._printed(person, rng), transform, True)
        whole = np.count_nonzero(collage.layers == number)
        if rng.random() < 0.25:
            self._add_bystander(
                collage, marks, rng.uniform(1, 1.4), rng, others if view > 1 else None
            )
        mask = (collage.layers == number) * np.uint8(255)
        if np.count_nonzero(mask) < max(0.35 * whole, 0.02 * marks.pixels_per_m**2):
            return None
        return _example(collage.picture, tuple(np.array(cv2.boundingRect(mask))), mask, marks, rng)

    def _ground(self, size: tuple[int, int], rng: Generator) -> Picture:
        photos = self.material.photos
        real = photos and rng.random() < 0.35
        return cut(any_of(photos, rng).picture if real else any_of(self._grounds, rng), size, rng)

    def _printed(self, person: Cutout, rng: Generator) -> Cutout:
        """Real clothes carry stripes, logos and creases, which are not the person's edge."""
        if rng.random() > 0.3 or np.isnan(person.marks.yaws[0]):
            return person
        rgba, scale = person.rgba.copy(), person.marks.pixels_per_m
        collar = int(person.marks.head[1] + 0.16 * scale)
        clothes = rgba[collar : collar + int(rng.uniform(0.3, 1.4) * scale)]
        if clothes.size:
            pattern = self._ground(clothes.shape[1::-1], rng)
            strength = rng.uniform(0.2, 0.8)
            mixed = cv2.addWeighted(
                clothes[..., :3], 1, pattern, strength, -strength * pattern.mean()
            )
            clothes[..., :3] = mixed * (clothes[..., 3:] > 0)
        return Cutout(rgba, person.marks)

    def _add_bystander(
        self,
        collage: Collage,
        beside: Landmarks,
        ratio: float,
        rng: Generator,
        high_views: list[Cutout] | None = None,
    ) -> None:
        """`ratio` is their scale against that of the person whom they stand beside."""
        real = self.material.real_people
        others = high_views or (
            real if real and rng.random() < 0.5 else self.material.rendered.side
        )
        other, scale = any_of(others, rng), beside.pixels_per_m * (1 if high_views else ratio)
        offset = np.array([rng.choice([-1, 1]) * rng.uniform(0.2, 0.6), rng.normal(0.05, 0.15)])
        if high_views:
            offset = rng.uniform(0.45, 0.8) * np.array(
                [np.cos(turn := rng.uniform(0, 7)), np.sin(turn)]
            )
        spot = beside.head + offset * scale
        collage.paste(
            other, placement(other.marks.head, spot, scale / other.marks.pixels_per_m), True
        )


def _chances(people: list[RealPerson]) -> Array:
    """Favours sure labels, and the directions that photographs seldom show."""
    yaws = np.nan_to_num([person.marks.yaws[0] for person in people])
    bins = (abs(np.angle(yaws)) / np.pi * (YAW_BINS / 2 - 0.01)).astype(int)
    sizes = np.array([min(box_sizes(person.box), 150) for person in people])
    return (0.1 + abs(yaws) ** 4) * sizes**0.5 / np.bincount(bins)[bins] ** 0.5


def _example(
    picture: Picture, box: Box, mask: Array | None, marks: Landmarks, rng: Generator
) -> Example:
    picture, box = degrade(picture, rng, coarse_share=0.05), roughened(box, rng)
    if rng.random() < 0.08:
        # Users also give boxes with room around the person, and pictures that were cut to a box.
        room = rng.uniform(0, 0.3) * np.array([box[2], box[3] / 3])
        box = (box[0] - room[0], box[1] - room[1], box[2] + 2 * room[0], box[3] + room[1])
        kept = cv2.rectangle(np.zeros(picture.shape[:2], np.uint8), [*map(round, box)], 1, -1)
        picture = cv2.copyTo(picture, kept) if rng.random() < 0.6 else picture
    window = body_window(box)
    corner, sides = np.reshape(window, (2, 2))
    side = HEAD_WINDOW_M * marks.pixels_per_m
    rough_head = np.append(marks.head, side) + side * rng.normal(0, (0.05, 0.05, 0.1))
    directions = np.append(marks.yaws, marks.looks)
    return {
        "crop": crop(picture, window, BODY_CROP),
        "aspect": sides[0] / sides[1],
        "head_crop": crop(picture, square_window(*rough_head), HEAD_CROP),
        "mask": np.full(MASK_SIZE[::-1], np.nan)
        if mask is None
        else crop(mask, window, MASK_SIZE) / 255,
        "head": np.append(((marks.head - corner) / sides).clip(-0.3, 1.3), np.log(side / sides[1])),
        "foot": ((marks.foot - corner) / sides).clip(-0.5, 1.5),
        "directions": np.c_[directions.real, directions.imag],
    }
