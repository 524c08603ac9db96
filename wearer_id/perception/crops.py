"""The windows that the crop networks look through. Training and inference share them."""

import cv2
import numpy as np

from crossview_core.arrays import Array, Box

HEAD_WINDOW_M = 0.45


def body_window(box: Box) -> Box:
    left, top, width, height = box
    return (left - 0.12 * width, top - 0.05 * height, 1.24 * width, 1.1 * height)


def square_window(x: float, y: float, side: float) -> Box:
    return (x - side / 2, y - side / 2, side, side)


def crop(picture: Array, window: Box, size: tuple[int, int]) -> Array:
    """The window resampled to `size`; black where it leaves the picture."""
    left, top, width, height = window
    # Sampling at twice the size and averaging keeps large people from aliasing.
    oversampling = 2 if height > 1.5 * size[1] else 1
    fine = (size[0] * oversampling, size[1] * oversampling)
    step_x, step_y = width / fine[0], height / fine[1]
    to_picture = np.array(
        [[step_x, 0, left + step_x / 2 - 0.5], [0, step_y, top + step_y / 2 - 0.5]]
    )
    sampled = cv2.warpAffine(
        picture, to_picture, fine, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    return cv2.resize(sampled, size, interpolation=cv2.INTER_AREA)
