"""What lies behind the people in training pictures, and what hangs over them."""

import cv2
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array, Picture
from crossview_lab.simulation.assets import Assets
from crossview_lab.simulation.outfit import cloth_colour
from crossview_lab.training.canvas import placement

PHOTO_SHARE = 0.45


class Backgrounds:
    def __init__(self, assets: Assets) -> None:
        self._textures = [cv2.pyrDown(texture) for texture in assets.textures]
        halves = [cv2.pyrDown(photo) for photo in assets.photos]
        self.photos = [*assets.photos, *halves, *map(cv2.pyrDown, halves)]

    def draw(self, size: tuple[int, int], rng: Generator) -> Picture:
        if not self.photos or rng.random() > PHOTO_SHARE:
            return _painted(self._textures, size, rng)
        # Most of a photograph is plain; the busy parts are what fools a detector.
        patches = [cut(self.photos[i], size, rng) for i in rng.integers(len(self.photos), size=3)]
        return max(patches, key=lambda patch: cv2.meanStdDev(patch)[1].sum())


def overhang(canvas: Picture, rng: Generator) -> Picture:
    """Sometimes lays a tree's shade or its bare twigs over everything."""
    size = (canvas.shape[1], canvas.shape[0])
    if rng.random() < 0.15:
        cells = int(rng.integers(2, 12))
        field = cv2.resize(
            rng.standard_normal((cells, cells), np.float32), size, interpolation=cv2.INTER_CUBIC
        )
        light = 1 - rng.uniform(0.3, 0.7) * np.clip(field * rng.uniform(2, 12), 0, 1)
        canvas = (canvas * light[..., None]).astype(np.uint8)
    if rng.random() < 0.08:
        _twigs(canvas, size, rng)
    return canvas


def cut(
    source: Picture, size: tuple[int, int], rng: Generator, middle: Array | None = None
) -> Picture:
    middle = rng.uniform(0, source.shape[1::-1]) if middle is None else middle
    scale = np.exp(rng.uniform(-0.45, 0.5))
    transform = placement(middle, np.divide(size, 2), scale, rng.uniform(0, 360))
    return cv2.warpAffine(source, transform, size, borderMode=cv2.BORDER_REFLECT)


def _painted(textures: list[Picture], size: tuple[int, int], rng: Generator) -> Picture:
    """Patches of recoloured texture under paving lines, markings, stains and twigs."""
    canvas = _surface(textures, size, rng)
    for _ in range(rng.integers(3)):
        region = np.zeros(canvas.shape[:2], np.uint8)
        cv2.fillConvexPoly(region, _rectangle(size, rng.uniform(0.1, 1.5, 2) * max(size), rng), 1)
        cv2.copyTo(_surface(textures, size, rng), region, canvas)
    for draw, chance, most in (
        (_paving, 0.4, 1),
        (_line, 0.6, 4),
        (_patch, 0.7, 6),
        (_ring, 0.3, 2),
        (_twigs, 0.25, 2),
        (_foliage, 0.25, 2),
    ):
        for _ in range(rng.integers(1, most + 1) * (rng.random() < chance)):
            marked, opacity = canvas.copy(), min(rng.uniform(0.3, 1.4), 1)
            draw(marked, size, rng)
            canvas = cv2.addWeighted(marked, opacity, canvas, 1 - opacity, 0)
    return canvas


def _surface(textures: list[Picture], size: tuple[int, int], rng: Generator) -> Picture:
    patch = cut(textures[rng.integers(len(textures))], size, rng)
    mean = np.array(cv2.mean(patch)[:3])
    tint = rng.uniform(50, 215) + rng.normal(0, rng.choice([4, 12, 35]), 3)
    contrast = rng.uniform(0.15, 1.4)
    levels = (np.arange(256)[:, None] - mean) * contrast + (tint if rng.random() < 0.7 else mean)
    return cv2.LUT(patch, np.clip(levels, 0, 255).astype(np.uint8)[None])


def _colour(rng: Generator) -> list[float]:
    return list(255 * cloth_colour(rng))


def _point(size: tuple[int, int], rng: Generator) -> Array:
    return rng.uniform(0, size)


def _rectangle(size: tuple[int, int], sides: Array, rng: Generator) -> Array:
    corners = cv2.boxPoints((tuple(_point(size, rng)), tuple(sides), rng.uniform(0, 180)))
    return corners.astype(np.int32)


def _strokes(canvas: Picture, lines: Array, colour: list[float], width: int = 1) -> None:
    cv2.polylines(canvas, list(lines.astype(np.int32)), False, colour, width, cv2.LINE_AA)


def _paving(canvas: Picture, size: tuple[int, int], rng: Generator) -> None:
    turn, reach, colour = rng.uniform(0, 180), 1.5 * max(size), _colour(rng)
    for quarter in (0, 90):
        offsets = np.arange(-reach, reach, rng.uniform(7, 45))
        lines = np.array([[[offset, -reach], [offset, reach]] for offset in offsets])
        _strokes(canvas, lines @ cv2.getRotationMatrix2D((0, 0), turn + quarter, 1)[:, :2], colour)


def _line(canvas: Picture, size: tuple[int, int], rng: Generator) -> None:
    path = _point(size, rng) + np.cumsum(rng.normal(0, 90, (1, 3, 2)), axis=1)
    _strokes(canvas, path, _colour(rng), int(np.exp(rng.uniform(0, 2.6))))


def _patch(canvas: Picture, size: tuple[int, int], rng: Generator) -> None:
    sides = np.exp(rng.uniform(1.3, 4) + rng.normal(0, 0.25, 2))
    corners = _rectangle(size, sides, rng)
    cv2.fillConvexPoly(canvas, corners, _colour(rng), cv2.LINE_AA)
    if rng.random() < 0.4:
        centre = corners.mean(axis=0)
        inner = (corners - centre) * rng.uniform(0.2, 0.8) + centre
        cv2.fillConvexPoly(canvas, inner.astype(np.int32), _colour(rng), cv2.LINE_AA)


def _ring(canvas: Picture, size: tuple[int, int], rng: Generator) -> None:
    axes = np.exp(rng.uniform(1.5, 4.8) + rng.normal(0, 0.15, 2))
    ellipse = (tuple(_point(size, rng)), tuple(axes), rng.uniform(0, 180))
    cv2.ellipse(canvas, ellipse, _colour(rng), int(rng.choice([-1, -1, 1, 3])), cv2.LINE_AA)


def _twigs(canvas: Picture, size: tuple[int, int], rng: Generator) -> None:
    count = rng.integers(8, 50)
    steps = rng.normal(0, 9, (count, 1, 2)) + rng.normal(0, 6, (count, 6, 2))
    _strokes(canvas, _point(size, rng) + np.cumsum(steps, axis=1), _colour(rng))


def _foliage(canvas: Picture, size: tuple[int, int], rng: Generator) -> None:
    centre, spread, leaf = _point(size, rng), rng.uniform(4, 35), rng.uniform(1, 6)
    colour = np.array([rng.uniform(30, 190), 130, 35]) * rng.uniform(0.15, 1.2)
    for shade in (0.25, 0.7, 1.1):
        leaves = centre + rng.normal(0, spread, (60, 1, 2)) + rng.normal(0, leaf, (60, 2, 2))
        _strokes(canvas, leaves, list(colour * shade), int(leaf))
