"""A camera's own calibration, as ROS gives it in a camera_info message or file."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from ruamel.yaml import YAML, YAMLError

from crossview_core.arrays import Array
from crossview_core.errors import InputError, first_line

FISHEYE_MODELS = ("equidistant", "fisheye")
COEFFICIENT_COUNTS = (0, 4, 5, 8, 12, 14)

log = logging.getLogger("crossview")


@dataclass(frozen=True)
class Optics:
    size: tuple[int, int]
    matrix: tuple[float, ...]
    distortion: tuple[float, ...]
    fisheye: bool

    @classmethod
    def of(cls, camera: str, size: tuple[int, int], k: Any, d: Any, model: str) -> "Optics | None":
        """None, with a warning, for what an uncalibrated driver sends."""
        k, d, fisheye = tuple(map(float, k)), tuple(map(float, d)), model in FISHEYE_MODELS
        usable = len(k) == 9 and np.isfinite(k + d).all() and min(k[0], k[4], *size) > 0
        if usable and len(d) in ((4,) if fisheye else COEFFICIENT_COUNTS):
            return cls(size, k, d, fisheye)
        log.warning("camera '%s': camera_info holds no calibration, so it is not used", camera)
        return None

    @classmethod
    def from_message(cls, camera: str, info: Any) -> "Optics | None":
        # ROS 1 spells the matrices in capitals.
        k, d = (info.k, info.d) if hasattr(info, "k") else (info.K, info.D)
        return cls.of(camera, (info.width, info.height), k, d, info.distortion_model)

    @classmethod
    def from_file(cls, camera: str, path: Path | None) -> "Optics | None":
        if path is None:
            return None
        try:
            file = YAML(typ="safe", pure=True).load(path)
            size = (int(file["image_width"]), int(file["image_height"]))
            k, d = (file[key]["data"] for key in ("camera_matrix", "distortion_coefficients"))
            return cls.of(camera, size, k, d, file.get("distortion_model", ""))
        except (OSError, YAMLError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"camera '{camera}': {path} is no calibration file as camera_calibration writes "
                f"them ({type(error).__name__}: {first_line(error)})"
            ) from error

    def tangents(self, pixels: Array, size: tuple[int, int]) -> Array:
        """(..., 2) pixels of a picture of this size, as right and down over ahead."""
        points = (pixels * np.divide(self.size, size)).reshape(-1, 1, 2)
        if not len(points):
            return pixels
        undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        matrix, distortion = np.reshape(self.matrix, (3, 3)), np.array(self.distortion or [0.0] * 4)
        return undistort(points, matrix, distortion).reshape(pixels.shape)
