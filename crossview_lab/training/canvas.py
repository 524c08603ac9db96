"""Pasting and camera faults for training pictures."""

import cv2
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array, Box, Picture


def placement(
    anchor: Array, target: Array, scale: float, turn_deg: float = 0, stretch: float = 1
) -> Array:
    """The 2x3 map that puts `anchor` on `target`. A negative `stretch` mirrors."""
    linear = cv2.getRotationMatrix2D((0, 0), turn_deg, scale)[:, :2] * (stretch, 1)
    return np.c_[linear, target - linear @ anchor]


def log_uniform(low: float, high: float, rng: Generator) -> float:
    return float(low * (high / low) ** rng.random())


def paste(canvas: Picture, rgba: Array, transform: Array) -> tuple[tuple[slice, slice], Array]:
    """Draws a premultiplied cut-out. Returns the rows and columns, and its uint8 coverage there."""
    while abs(np.linalg.det(transform[:, :2])) < 0.25 and min(rgba.shape[:2]) > 4:
        rgba, transform = cv2.pyrDown(rgba), transform * (2, 2, 1)
    height, width = rgba.shape[:2]
    corners = transform @ [[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]]
    ends = np.array([corners.min(axis=1) - 1, corners.max(axis=1) + 2])
    (left, top), (right, bottom) = ends.clip(0, canvas.shape[1::-1]).astype(int).tolist()
    area = np.s_[top:bottom, left:right]
    if left == right or top == bottom:
        return area, canvas[area][..., 0]
    layer = cv2.warpAffine(
        rgba, transform - [[0, 0, left], [0, 0, top]], (right - left, bottom - top)
    )
    coverage = cv2.extractChannel(layer, 3)
    behind = cv2.multiply(
        canvas[area], cv2.cvtColor(255 - coverage, cv2.COLOR_GRAY2RGB), scale=1 / 255
    )
    canvas[area] = cv2.add(behind, cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB))
    return area, coverage


def roughened(box: Box, rng: Generator) -> Box:
    """The box as a detector would give it."""
    corner, sides = np.reshape(box, (2, 2))
    spread = rng.uniform(0.01, 0.07) * np.minimum(sides, sides.min() * 1.5)
    start, end = rng.normal([corner, corner + sides], spread)
    return tuple(np.append(start, end - start).tolist())


def tinted(picture: Picture, rng: Generator) -> Picture:
    """Gives each brightness a colour of its own."""
    knots = np.linspace(0, 255, 4)[:, None] + rng.normal(0, rng.uniform(0, 22), (4, 3))
    levels = cv2.resize(knots, (3, 256)).clip(0, 255).astype(np.uint8)
    return cv2.LUT(picture, levels[None])


def degrade(picture: Picture, rng: Generator, coarse_share: float = 0.15) -> Picture:
    """Exposure, haze, blur, noise and JPEG. Some pictures are also enlarged from fewer pixels."""
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(0, 0.22))
    levels = levels * np.exp(rng.normal(0, 0.14) + rng.normal(0, 0.05, 3)) + rng.normal(0.01, 0.03)
    weather = rng.random()
    if weather < 0.12:
        haze = rng.uniform(0.2, 0.65)
        levels = levels * (1 - haze) + haze * rng.uniform(0.25, 0.8)
    elif weather < 0.2:
        levels = levels * rng.uniform(1.2, 1.7)
    elif weather < 0.26:
        levels = levels * np.exp(rng.normal(-0.3, 0.3, 3))
    picture = cv2.LUT(picture, np.clip(255 * levels, 0, 255).astype(np.uint8)[None])
    grey = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    saturation = 0 if rng.random() < 0.04 else rng.uniform(0.5, 1.25)
    picture = cv2.addWeighted(picture, saturation, grey, 1 - saturation, 0)
    size = picture.shape[1::-1]
    if rng.random() < coarse_share:
        shrink = rng.uniform(0.4, 0.8)
        picture = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    sigma = 0.2 + 0.7 * rng.random() ** 2
    smear = rng.uniform(1, 3) if rng.random() < 0.15 else 1
    blurred = cv2.GaussianBlur(picture, (0, 0), sigmaX=sigma * smear, sigmaY=sigma)
    picture = cv2.addWeighted(picture, 1.8, blurred, -0.8, 0) if rng.random() < 0.2 else blurred
    noise = cv2.cvtColor(rng.integers(0, 256, picture.shape[:2], np.uint8), cv2.COLOR_GRAY2RGB)
    grain = rng.uniform(0, 0.06)
    picture = cv2.addWeighted(picture, 1, noise, grain, -128 * grain)
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 98))])[1]
    return cv2.resize(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)), size)
