"""Pasting and camera faults for training pictures."""

import cv2
import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array, Picture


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
    sigma = rng.uniform(0.2, 0.9)
    smear = rng.uniform(1, 3) if rng.random() < 0.15 else 1
    blurred = cv2.GaussianBlur(picture, (0, 0), sigmaX=sigma * smear, sigmaY=sigma)
    picture = cv2.addWeighted(picture, 1.8, blurred, -0.8, 0) if rng.random() < 0.2 else blurred
    noise = rng.standard_normal((*picture.shape[:2], 1), np.float32) * rng.uniform(0, 5)
    picture = np.clip(picture + noise, 0, 255).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 98))])[1]
    return cv2.resize(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)), size)
