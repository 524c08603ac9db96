"""Composes the detector's training pictures: real photos, pasted crowds and views from above."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array, Picture
from crossview_core.geometry import box_sizes, centres
from crossview_lab.training.backgrounds import cut, overhang
from crossview_lab.training.canvas import degrade, log_uniform, placement, tinted
from crossview_lab.training.collage import Collage, Targets
from crossview_lab.training.cutout import Cutout, Landmarks
from crossview_lab.training.material import Material, any_of
from crossview_lab.training.photos import Photo

SIDE = 256
PERSON_SIZES_PX = (13, 190)
NARROWEST_TILE = 24

Placed = tuple[Cutout, Array, bool]
"""A cut-out, its map onto the picture, and whether it is a person."""


def compose(material: Material, rng: Generator) -> tuple[Picture, Targets]:
    shares = {
        _real_photos: 0.5 * bool(material.photos),
        _near_crowd: 0.08,
        _slanted_view: 0.14,
        _view_from_above: 0.25,
        _thermal_view: 0.03 * bool(material.thermal),
    }
    kind = rng.choice(len(shares), p=np.divide([*shares.values()], sum(shares.values())))
    collage = [*shares][kind](material, rng)
    return degrade(collage.picture, rng, coarse_share=0.12), collage.targets()


def tiled(
    photos: Sequence[Photo], rng: Generator, widening: float = 1, near_share: float = 0
) -> Collage:
    """Photos side by side, each scaled so that one of its people has a random size.

    That leaves few people large, so a share of the photos is shown nearly whole.
    """
    collage = Collage(np.full((SIDE, SIDE, 3), 114, np.uint8))
    split = int(rng.uniform(0.3, 0.7) * SIDE) if rng.random() < 0.35 else SIDE
    free = [np.array([0, 0, split, SIDE]), np.array([split, 0, SIDE - split, SIDE])]
    while free:
        if (area := free.pop())[2:].min() < NARROWEST_TILE:
            continue
        # Photos with more people have more to teach, and fewer of them are junk.
        photo = max(
            (any_of(photos, rng) for _ in range(rng.integers(1, 3))), key=lambda p: len(p.people)
        )
        focus, scale = rng.uniform(0, photo.size), log_uniform(0.4, 1.4, rng)
        if photo.people:
            box = any_of(photo.people, rng).box
            scale = log_uniform(*PERSON_SIZES_PX, rng) / float(box_sizes(box))
            scale = np.clip(scale, rng.uniform(100, 170) / photo.size.max(), rng.uniform(0.8, 1.5))
            if rng.random() < near_share:
                box = max((person.box for person in photo.people), key=lambda box: box[3])
                scale = SIDE * log_uniform(0.6, 1.4, rng) / photo.size.max()
            focus = centres(box) if rng.random() < 0.85 else focus
        stretch = widening * np.exp(rng.normal(0, 0.15))
        scales = scale * np.array([stretch**0.5, stretch**-0.5])
        tile = np.minimum(area[2:], scales * photo.size).astype(int)
        half = tile / 2 / scales
        middle = (focus + rng.uniform(-0.7, 0.7, 2) * half).clip(half, photo.size - half)
        mirror = rng.choice([-1, 1]) * stretch
        transform = placement(middle, area[:2] + tile / 2, scales[1], stretch=mirror)
        collage.lay(photo, transform, np.append(area[:2], tile))
        free.append(np.array([area[0] + tile[0], area[1], area[2] - tile[0], area[3]]))
        free.append(np.array([area[0], area[1] + tile[1], tile[0], area[3] - tile[1]]))
    return collage


def _real_photos(material: Material, rng: Generator) -> Collage:
    # The photos were squeezed to squares, and most had been wider than tall.
    collage = tiled(material.photos, rng, widening=1.15, near_share=0.55)
    if rng.random() < 0.15:
        _add_wearer(collage, material, rng)
    return collage


def _near_crowd(material: Material, rng: Generator) -> Collage:
    """At eye level, so heads line up and near people hide far ones."""
    collage, horizon = _any_ground(material, rng, 0.6), rng.uniform(0.1, 0.6) * SIDE
    rendered, drop, typical = rng.random() < 0.55, rng.exponential(0.3), log_uniform(26, 160, rng)
    placed = []
    for scale in np.sort(typical * np.exp(rng.normal(0, 0.4, int(log_uniform(1, 20, rng))))):
        real = material.real_people and not rendered
        cutout = any_of(material.real_people if real else material.rendered.side, rng)
        head = np.array([rng.uniform(0, SIDE), horizon + scale * rng.normal(drop, 0.08)])
        placed.append((cutout, _upright(cutout, cutout.marks.head, head, scale, rng), True))
    _paste_all(collage, _scraps(material, typical, rng) + placed, rng)
    if rng.random() < 0.2:
        _add_wearer(collage, material, rng)
    return collage


def _slanted_view(material: Material, rng: Generator) -> Collage:
    collage, scale = _any_ground(material, rng, 0.4), log_uniform(11, 48, rng)
    real_share = rng.choice([0, 0.5, 1], p=(0.25, 0.45, 0.3)) * bool(material.real_people)
    placed = []
    for spot in sorted(_spots(_headcount(scale, rng), scale, rng), key=lambda spot: spot[1]):
        is_person, squash = rng.random() < 0.8, 1.0
        cutout = any_of(
            material.rendered.slant if is_person else material.rendered.slant_props, rng
        )
        if is_person and rng.random() < real_share:
            cutout, squash = any_of(material.real_people, rng), rng.uniform(0.7, 1)
        base = cutout.size * (0.5, 0.9)
        placed.append((cutout, _upright(cutout, base, spot, scale, rng, squash), is_person))
    _paste_all(collage, _scraps(material, scale, rng) + placed, rng)
    collage.picture = overhang(collage.picture, rng)
    return collage


def _view_from_above(material: Material, rng: Generator) -> Collage:
    collage, scale = _any_ground(material, rng, 0.15), log_uniform(22, 85, rng)
    placed = []
    for spot in _spots(3 + _headcount(scale, rng), scale, rng):
        is_person = rng.random() < 0.7
        cutout = any_of(
            material.rendered.above if is_person else material.rendered.above_props, rng
        )
        factor = scale / cutout.marks.pixels_per_m * rng.uniform(0.92, 1.08)
        placed.append(
            (cutout, placement(cutout.size / 2, spot, factor, rng.uniform(0, 360)), is_person)
        )
    placed.sort(key=lambda item: item[2])
    _paste_all(collage, _scraps(material, scale, rng) + placed, rng)
    collage.picture = overhang(collage.picture, rng)
    return collage


def _thermal_view(material: Material, rng: Generator) -> Collage:
    """Real shapes and streets from a drone. Inverted, people are dark, as they often are by day."""
    collage = tiled(material.thermal, rng)
    if rng.random() < 0.7:
        collage.picture = 255 - collage.picture
    collage.picture = tinted(collage.picture, rng)
    return collage


def _any_ground(material: Material, rng: Generator, real_share: float) -> Collage:
    """Real photos bring their own people, with their labels."""
    if material.photos and rng.random() < real_share:
        if material.thermal and rng.random() < 0.2:
            return _thermal_view(material, rng)
        # Of a few, the one that people cover least.
        photos = (any_of(material.photos, rng) for _ in range(4))
        emptiest = min(photos, key=lambda p: np.r_[p.boxes, p.ignored][:, 2:].prod(axis=1).sum())
        return tiled([emptiest], rng, widening=1.15)
    return Collage(material.backgrounds.draw((SIDE, SIDE), rng))


def _headcount(pixels_per_m: float, rng: Generator) -> int:
    return int(log_uniform(1, min(3 + 0.4 * (SIDE / pixels_per_m) ** 2, 36), rng))


def _spots(count: int, pixels_per_m: float, rng: Generator) -> list[Array]:
    """Random places, many of them shoulder to shoulder."""
    spots, sociable = np.zeros((0, 2)), rng.uniform(0.1, 0.9)
    for _ in range(count):
        spot = rng.uniform(0, SIDE, 2)
        if len(spots) and rng.random() < sociable:
            spot = spots[-1] + rng.normal(0, 0.7 * pixels_per_m, 2)
        if (np.hypot(*(spots - spot).T) > 0.45 * pixels_per_m).all():
            spots = np.vstack([spots, spot])
    return list(spots)


def _upright(
    cutout: Cutout,
    anchor: Array,
    spot: Array,
    pixels_per_m: float,
    rng: Generator,
    squash: float = 1,
) -> Array:
    scale = pixels_per_m / cutout.marks.pixels_per_m * rng.uniform(0.9, 1.1) * squash
    stretch = rng.choice([-1, 1]) * np.exp(rng.normal(0.05, 0.1)) / squash
    return placement(anchor, spot, scale, rng.normal(0, 5), stretch)


def _scraps(material: Material, pixels_per_m: float, rng: Generator) -> list[Placed]:
    """Odd shapes cut from other pictures, so that a pasted edge alone does not mean a person."""
    scraps: list[Placed] = []
    for _ in range(rng.integers(5) * bool(material.photos)):
        photo = any_of(material.photos, rng)
        spot = rng.uniform(0, photo.size)
        boxes = np.r_[photo.boxes, photo.ignored]
        if (abs(centres(boxes) - spot) < boxes[:, 2:] / 2 + 30).all(axis=1).any():
            continue
        corners = rng.uniform(0, (rng.uniform(12, 48), 48), (7, 2)).astype(np.int32)
        alpha = cv2.fillConvexPoly(np.zeros((48, 48), np.uint8), cv2.convexHull(corners), 255)
        pixels = cut(photo.picture, (48, 48), rng, spot) * (alpha[..., None] > 0)
        scale = pixels_per_m * rng.uniform(0.5, 1.8) / 48
        transform = placement(np.full(2, 24), rng.uniform(0, SIDE, 2), scale, rng.normal(0, 30))
        scraps.append((Cutout(np.dstack([pixels, alpha]), Landmarks()), transform, False))
    return scraps


def _paste_all(collage: Collage, placed: list[Placed], rng: Generator) -> None:
    shadowed = [(cutout, transform) for cutout, transform, _ in placed if cutout.shadow is not None]
    if shadowed and rng.random() < 0.65:
        # One more shadow, whose owner is out of the picture.
        stray = shadowed[0][0], shadowed[0][1] + np.c_[np.zeros((2, 2)), rng.normal(0, SIDE / 3, 2)]
        collage.cast_shadows([*shadowed, stray], rng)
    light = np.diag([*rng.uniform(0.6, 1.2) * np.exp(rng.normal(0, 0.04, 3)), 1])
    for cutout, transform, is_person in placed:
        collage.paste(replace(cutout, rgba=cv2.transform(cutout.rgba, light)), transform, is_person)


def _add_wearer(collage: Collage, material: Material, rng: Generator) -> None:
    """The wearer's own arms and legs, which reach in from below or a side, and are nobody."""
    if material.limbs and rng.random() < 0.65:
        for _ in range(rng.integers(1, 4)):
            limb, towards = any_of(material.limbs, rng), rng.normal(90, 40)
            x, y = limb.marks.head - limb.marks.foot
            outwards = np.array([-np.cos(np.radians(towards)), np.sin(np.radians(towards))])
            root = (SIDE / 2 + 1.5 * SIDE * outwards + rng.normal(0, 70, 2)).clip(-8, SIDE + 8)
            scale = rng.uniform(0.25, 0.75) * SIDE / np.hypot(x, y)
            turn = towards + np.degrees(np.arctan2(y, x))
            collage.paste(limb, placement(limb.marks.foot, root, scale, turn), False)
    else:
        body = any_of(material.rendered.own_bodies, rng)
        scale, stretch = SIDE / body.size[0], rng.choice([-1, 1])
        collage.paste(
            body, placement(body.size / 2, np.full(2, SIDE / 2), scale, 0, stretch), False
        )
    if rng.random() < 0.3:
        # A fisheye's round picture.
        rim = np.full((SIDE, SIDE, 4), (0, 0, 0, 255), np.uint8)
        cv2.circle(
            rim, (SIDE // 2, SIDE // 2), int(rng.uniform(0.5, 0.62) * SIDE), (0, 0, 0, 0), -1
        )
        collage.paste(Cutout(rim, Landmarks()), np.eye(2, 3), False)
