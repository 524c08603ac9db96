"""Backgrounds, pasting and camera faults for training pictures."""

import cv2
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array, Picture
from crossview_tools.simulation.outfit import cloth_colour


def placement(
    anchor: Array, target: Array, scale: float, turn_deg: float = 0, stretch: float = 1
) -> Array:
    """The 2x3 map that puts `anchor` on `target`. A negative `stretch` mirrors."""
    linear = cv2.getRotationMatrix2D((0, 0), turn_deg, scale)[:, :2] * (stretch, 1)
    return np.c_[linear, target - linear @ anchor]


def paste(canvas: Picture, rgba: Array, transform: Array) -> Array:
    """Draws a premultiplied cut-out, and returns its uint8 coverage of the canvas."""
    while abs(np.linalg.det(transform[:, :2])) < 0.2 and min(rgba.shape[:2]) > 4:
        rgba, transform = cv2.pyrDown(rgba), transform * (2, 2, 1)
    layer = cv2.warpAffine(rgba, transform, (canvas.shape[1], canvas.shape[0]))
    coverage = layer[..., 3].copy()
    left, top, width, height = cv2.boundingRect(coverage)
    area = np.s_[top : top + height, left : left + width]
    uncovered = 1 - coverage[area][..., None] * np.float32(1 / 255)
    canvas[area] = np.minimum(canvas[area] * uncovered + layer[area][..., :3], 255)
    return coverage


def background(textures: list[Picture], size: tuple[int, int], rng: Generator) -> Picture:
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


def degrade(picture: Picture, rng: Generator) -> Picture:
    """Exposure, colour cast, blur or sharpening, noise and JPEG, as cheap cameras add them."""
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.22))
    levels = levels * np.exp(rng.normal(0, 0.14) + rng.normal(0, 0.05, 3)) + rng.normal(0.01, 0.03)
    picture = cv2.LUT(picture, np.clip(255 * levels, 0, 255).astype(np.uint8)[None])
    grey = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    saturation = 0 if rng.random() < 0.04 else rng.uniform(0.5, 1.25)
    picture = cv2.addWeighted(picture, saturation, grey, 1 - saturation, 0)
    sigma = rng.uniform(0.2, 1.0)
    smear = rng.uniform(1, 3) if rng.random() < 0.15 else 1
    blurred = cv2.GaussianBlur(picture, (0, 0), sigmaX=sigma * smear, sigmaY=sigma)
    picture = cv2.addWeighted(picture, 1.8, blurred, -0.8, 0) if rng.random() < 0.2 else blurred
    noise = rng.standard_normal((*picture.shape[:2], 1), np.float32) * rng.uniform(0, 5)
    picture = np.clip(picture + noise, 0, 255).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 98))])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def _surface(textures: list[Picture], size: tuple[int, int], rng: Generator) -> Picture:
    texture = textures[rng.integers(len(textures))]
    scale = np.exp(rng.uniform(np.log(0.35), np.log(1.6)))
    transform = placement(rng.uniform(0, len(texture), 2), np.zeros(2), scale, rng.uniform(0, 360))
    patch = cv2.warpAffine(texture, transform, size, borderMode=cv2.BORDER_WRAP)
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
