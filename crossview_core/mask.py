"""A person's pixels, kept only inside the window that holds them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools import mask as coco

from crossview_core.arrays import Array, Box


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

    @classmethod
    def from_coco(cls, mask: dict[str, Any]) -> "Mask":
        height, width = mask["size"]
        return cls(0, 0, width, height, mask["counts"])

    @property
    def area(self) -> int:
        return int(coco.area({"size": [self.height, self.width], "counts": self.counts}))

    @property
    def box(self) -> Box:
        window = {"size": [self.height, self.width], "counts": self.counts}
        left, top, width, height = coco.toBbox(window).tolist()
        return self.left + left, self.top + top, width, height

    def pixels(self) -> Array:
        """(height, width) booleans."""
        return coco.decode({"size": [self.height, self.width], "counts": self.counts}).view(bool)

    def whole(self, size: tuple[int, int]) -> Array:
        """Ones and zeros over a whole picture of this width and height."""
        whole = np.zeros(size[::-1], np.uint8, order="F")
        whole[self.top : self.top + self.height, self.left : self.left + self.width] = self.pixels()
        return whole

    def in_picture(self, size: tuple[int, int]) -> dict[str, Any]:
        """The COCO mask of that whole picture."""
        # Runs go down the columns. Only the window's are looked at, as the rest are empty.
        padded = np.zeros((self.width, self.height + 2), bool)
        padded[:, 1:-1] = self.pixels().T
        columns, rows = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), self.height + 1)
        edges = (columns + self.left) * size[1] + rows + self.top
        runs = np.diff(edges, prepend=0, append=size[0] * size[1])
        whole = {"size": [size[1], size[0]], "counts": runs}
        return whole | {"counts": coco.frPyObjects(whole, size[1], size[0])["counts"].decode()}

    def iou(self, other: "Mask", size: tuple[int, int]) -> float:
        return float(coco.iou([self.in_picture(size)], [other.in_picture(size)], [False])[0][0])
