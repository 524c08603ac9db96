"""A camera's own calibration, as ROS gives it in a camera_info message or file."""

import logging
from dataclasses import dataclass, replace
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
    righting: tuple[float, ...] = (1, 0, 0, 1)
    """The 2x2 map from the sensor's right and down to those of a turned or mirrored picture."""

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
    def from_message(cls, camera: str, info: Any, rectified: bool = False) -> "Optics | None":
        # ROS 1 spells the matrices in capitals.
        k, d, p = (info.k, info.d, info.p) if hasattr(info, "k") else (info.K, info.D, info.P)
        raw = cls.of(camera, (info.width, info.height), k, d, info.distortion_model)
        optics = raw._rectified(p) if raw and rectified else raw
        roi = info.roi
        if not (raw and optics and roi.width and roi.height):
            return optics
        # The region is in pixels of the full sensor, before binning and rectification.
        corners = np.array([[0.0, 0], [roi.width, roi.height]]) + (roi.x_offset, roi.y_offset)
        matrix = np.reshape(optics.matrix, (3, 3))
        if rectified and roi.do_rectify:
            corners = raw.tangents(corners, raw.size) @ matrix[:2, :2].T + matrix[:2, 2]
        matrix[:2, 2] -= corners[0]
        width, height = np.round(corners[1] - corners[0]).astype(int).tolist()
        return replace(optics, size=(width, height), matrix=tuple(matrix.ravel().tolist()))

    @classmethod
    def from_file(cls, camera: str, path: Path | None, rectified: bool = False) -> "Optics | None":
        if path is None:
            return None
        try:
            file = YAML(typ="safe", pure=True).load(path)
            size = (int(file["image_width"]), int(file["image_height"]))
            k, d = (file[key]["data"] for key in ("camera_matrix", "distortion_coefficients"))
            raw = cls.of(camera, size, k, d, file.get("distortion_model", ""))
            projection = file.get("projection_matrix", {}).get("data", [0] * 12)
            return raw._rectified(projection) if raw and rectified else raw
        except (OSError, YAMLError, AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"camera '{camera}': {path} is no calibration file as camera_calibration writes "
                f"them ({type(error).__name__}: {first_line(error)})"
            ) from error

    def tangents(self, pixels: Array, size: tuple[int, int]) -> Array:
        """(..., 2) pixels of a picture of this size, as right and down over ahead."""
        righting = np.reshape(self.righting, (2, 2))
        points = (((pixels / size - 0.5) @ righting + 0.5) * self.size).reshape(-1, 1, 2)
        if not len(points):
            return pixels
        undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        matrix, distortion = np.reshape(self.matrix, (3, 3)), np.array(self.distortion or [0.0] * 4)
        return undistort(points, matrix, distortion).reshape(pixels.shape) @ righting.T

    def _rectified(self, projection: Any) -> "Optics":
        """A rectified picture has no distortion left, and the projection matrix's focal length."""
        matrix = np.reshape(projection, (3, 4))[:, :3].astype(float)
        usable = np.isfinite(matrix).all() and min(matrix[0, 0], matrix[1, 1]) > 0
        return Optics(
            self.size, tuple(matrix.ravel().tolist()) if usable else self.matrix, (), False
        )
