"""A person's pixels, kept only inside the window that holds them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools import mask as coco

from crossview_core.arrays import Array


@dataclass(frozen=True)
class Mask:
    left: int
    top: int
    width: int
    height: int
    counts: str
    """COCO compressed run lengths of the window."""

    @classmethod
    def of(cls, pixels: Array, left: int = 0, top: int = 0) -> "Mask":
        encoded = coco.encode(np.asfortranarray(pixels, np.uint8))
        return cls(left, top, pixels.shape[1], pixels.shape[0], encoded["counts"].decode())

    def pixels(self) -> Array:
        """(height, width) booleans."""
        return coco.decode({"size": [self.height, self.width], "counts": self.counts}).view(bool)

    def in_picture(self, size: tuple[int, int]) -> dict[str, Any]:
        """The COCO mask of a whole picture of this width and height."""
        whole = np.zeros(size[::-1], np.uint8, order="F")
        whole[self.top : self.top + self.height, self.left : self.left + self.width] = self.pixels()
        return {"size": [size[1], size[0]], "counts": Mask.of(whole).counts}
