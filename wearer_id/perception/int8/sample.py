"""The rendered picture that sets the layers' ranges. Its top row is of crops of people."""

import cv2
import numpy as np

from crossview_core.arrays import Array, Picture
from crossview_core.inputs.files import read_image
from wearer_id.perception.weights import SHIPPED

CROP_ROW_PX, CROPS = 140, 8


def sample_picture() -> Picture:
    return read_image(SHIPPED / "sample.jpg")


def sample_crops(size: tuple[int, int]) -> Array:
    row = cv2.resize(sample_picture()[:CROP_ROW_PX], (CROPS * size[0], size[1]))
    return np.stack(np.hsplit(row, CROPS))
