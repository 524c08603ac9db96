"""Plans which regions of a picture the detector looks at, and at which scales.

Its cost is its input's pixels, so each person is shown to it just large enough to be found.
"""

from collections.abc import Iterator
from itertools import count, cycle, product
from math import ceil, log2, sqrt
from typing import NamedTuple

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import box_sizes
from wearer_id.perception.box_model import Traits, lengths_of

LARGEST_SCALE = 2.0
OVERVIEW_SIDES = 8.5
"""The whole picture is always seen, at so many of the smallest people to a side."""
CLOSE_UP = 0.55
"""Of the overview's scale, for people who fill the picture."""
PASS_COST_SIDES = 3.6
"""A pass has a fixed cost, like that of a square with so many of the smallest people to a side."""
WIDEST_ZOOM = 1.4
"""People from above are missed when they are shown much larger than they need to be."""
NEARLY = 0.8
MARGIN = 0.7
"""Around an expected person, in their own size."""
SWEEP_EVERY = 6
"""Key frames. Then the whole picture is seen at the scale of its typical person."""
PATROL_EVERY = 5
"""Key frames. Then one more tile is searched for people too small for the other regions."""


class Region(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    scale: float

    @property
    def pixels(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top) * self.scale**2

    def union(self, other: "Region") -> "Region":
        return Region(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))


class RegionPlanner:
    """For one camera, and one size of picture."""

    def __init__(self, size: tuple[int, int], traits: Traits) -> None:
        self.size, self._traits = size, traits
        area = size[0] * size[1]
        self._finest = min(LARGEST_SCALE, sqrt(traits.most_pixels / area))
        self._coarsest = min(OVERVIEW_SIDES * traits.smallest_px / sqrt(area), self._finest)
        self._key_frames, self._patrol = count(1), self._tiles()

    def pyramid(self) -> list[Region]:
        """The whole picture at every scale, coarsest first, for when nothing is known of it."""
        steps = round(log2(self._finest / self._coarsest))
        scales = np.geomspace(self._coarsest, self._finest, steps + 1).tolist()
        return [self._whole(scale) for scale in [CLOSE_UP * self._coarsest, *scales]]

    def plan(self, expected: Array) -> list[Region]:
        """Regions that hold the (n, 4) boxes where people are expected, and may find newcomers."""
        number, sizes = next(self._key_frames), box_sizes(expected)
        scales = (self._traits.smallest_px / lengths_of(expected)).clip(
            self._coarsest, self._finest
        )
        sweeps = len(sizes) and number % SWEEP_EVERY == 0
        regions = [self._whole(float(np.median(scales)) if sweeps else self._coarsest)]
        starts = (expected[:, :2] - MARGIN * sizes[:, None]).clip(0, self.size)
        ends = (expected[:, :2] + expected[:, 2:] + MARGIN * sizes[:, None]).clip(0, self.size)
        for row in np.c_[starts, ends, scales][np.argsort(-scales)].tolist():
            if row[4] > regions[0].scale and row[0] < row[2] and row[1] < row[3]:
                regions = self._merged([*regions, Region(*row)])
        if number % (PATROL_EVERY if len(sizes) else 2) == 0:
            regions += [tile for tile in [next(self._patrol, None)] if tile]
        for scale in (self._coarsest, CLOSE_UP * self._coarsest):
            coarsest = min(region.scale for region in regions)
            if coarsest * sizes.max(initial=0) > NEARLY * self._traits.largest_px:
                regions += [self._whole(scale)] * (coarsest > 1.4 * scale)
        return regions

    def _merged(self, regions: list[Region]) -> list[Region]:
        """Joins the last region to others for as long as one pass is cheaper than two."""
        pass_cost = (PASS_COST_SIDES * self._traits.smallest_px) ** 2
        *others, last = regions
        while others:
            savings = [
                r.pixels + last.pixels + pass_cost - r.union(last).pixels
                if r.scale < WIDEST_ZOOM * last.scale
                else 0
                for r in others
            ]
            if max(savings) <= 0:
                break
            last = others.pop(savings.index(max(savings))).union(last)
        return sorted([*others, last], key=lambda region: -region.pixels / region.scale**2)

    def _whole(self, scale: float) -> Region:
        return Region(0, 0, *self.size, scale)

    def _tiles(self) -> Iterator[Region]:
        """Overlapping tiles of the finer scales, which take turns."""
        levels = [cycle(self._tiles_at(level.scale)) for level in self.pyramid()[2:]]
        return (next(level) for level in cycle(levels))

    def _tiles_at(self, scale: float) -> list[Region]:
        share = min(1.1 * self._coarsest / scale, 1)
        starts = np.linspace(0, 1 - share, ceil(1.1 / share)).tolist()
        width, height = self.size
        return [
            Region(x * width, y * height, (x + share) * width, (y + share) * height, scale)
            for y, x in product(starts, starts)
        ]
