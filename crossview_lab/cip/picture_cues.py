"""What the baselines need of a body camera's pictures, so that the pictures can be let go."""

from typing import NamedTuple

import cv2
import numpy as np

from crossview_core.arrays import Array, Picture

SIZE = (320, 180)
SALIENCY_SIZE = (64, 36)
DIRECTIONS = 5
"""Bins from straight up to straight down. Left and right are merged, as cameras face each other."""


class PictureCues(NamedTuple):
    """A row per box."""

    image_saliency: Array
    video_saliency: Array
    flow: Array


class CueReader:
    """Spectral residuals (Hou and Zhang, 2007) stand in for the paper's saliency network."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._last: Array | None = None

    def read(self, picture: Picture, boxes: Array) -> PictureCues:
        small = cv2.resize(picture, SIZE, interpolation=cv2.INTER_AREA)
        grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
        flow = self._flow.calc(grey if self._last is None else self._last, grey, np.zeros(0))
        self._last = grey
        right, down = np.moveaxis(flow - np.median(flow, axis=(0, 1)), 2, 0)
        speed, image = np.hypot(right, down), _spectral_residual(grey)
        video = (image + speed / max(speed.max(), 1)) / 2
        bins = ((np.arctan2(np.abs(right), -down) / np.pi) * (DIRECTIONS - 1e-6)).astype(int)
        scaled = boxes * np.tile(np.divide(SIZE, picture.shape[1::-1]), 2)
        starts = scaled[:, :2].clip(0, np.subtract(SIZE, 1)).astype(int)
        areas = [
            np.s_[y : y + h, x : x + w]
            for x, y, w, h in np.c_[starts, scaled[:, 2:] + 1].astype(int)
        ]
        flows = [
            np.bincount(bins[a].ravel(), speed[a].ravel(), DIRECTIONS) / bins[a].size for a in areas
        ]
        return PictureCues(
            np.array([image[area].mean() for area in areas]),
            np.array([video[area].mean() for area in areas]),
            np.array(flows),
        )


def _spectral_residual(grey: Array) -> Array:
    spectrum = np.fft.fft2(cv2.resize(grey, SALIENCY_SIZE, interpolation=cv2.INTER_AREA))
    level = np.log(np.abs(spectrum) + 1e-6)
    residual = np.exp(level - cv2.blur(level, (3, 3)) + 1j * np.angle(spectrum))
    saliency = cv2.GaussianBlur(np.abs(np.fft.ifft2(residual)) ** 2, (0, 0), 2)
    return cv2.resize(saliency / saliency.max(), SIZE)
