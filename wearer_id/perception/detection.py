"""Finds the people in cameras' pictures with any box model, at whatever sizes they have."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crossview_core.arrays import Array, Picture
from crossview_core.people import Person
from wearer_id.perception.box_model import BoxModel, lengths_of
from wearer_id.perception.detections import CONFIDENT, scaled_to
from wearer_id.perception.merging import Pass, merged
from wearer_id.perception.regions import Region, RegionPlanner

CLEAR_SHARE = 0.75
SURVEY_SIDES = 18
"""A first look goes at least as fine as this many of the smallest people to a side."""


class Search(NamedTuple):
    camera: str
    picture: Picture
    expected: Array
    """(n, 4) boxes of where people are thought to be."""


class Detection:
    def __init__(self, model: BoxModel) -> None:
        self.model, self._traits = model, model.traits
        self._planners: dict[str, RegionPlanner] = {}

    def reset(self) -> None:
        self._planners.clear()

    def detect(self, searches: Sequence[Search]) -> list[list[Person]]:
        """Best first. Scores are scaled so that CONFIDENT means the same for every model."""
        plans = [self._plan(search) for search in searches]
        passes = [
            (s.picture, region) for s, plan in zip(searches, plans, strict=True) for region in plan
        ]
        found = iter(self._find(passes))
        return [
            self._people([next(found) for _ in plan] or self._survey(search))
            for search, plan in zip(searches, plans, strict=True)
        ]

    def _plan(self, search: Search) -> list[Region]:
        """Empty for a camera's first picture of a size."""
        planner, size = self._planners.get(search.camera), search.picture.shape[1::-1]
        if planner and planner.size == size:
            return planner.plan(search.expected)
        self._planners[search.camera] = RegionPlanner(size, self._traits)
        return []

    def _survey(self, search: Search) -> list[Pass]:
        """Goes down the pyramid until its people are large enough, or there is no finer scale."""
        traits, found = self._traits, list[Pass]()
        for region in self._planners[search.camera].pyramid():
            found += self._find([(search.picture, region)])
            rows = np.vstack([one.rows for one in found])
            # Small clutter would lead on to ever finer scales, which hold ever more of it.
            least = max(traits.confident, CLEAR_SHARE * rows[:, 4].max(initial=0))
            sizes = lengths_of(rows[rows[:, 4] > least]) * region.scale
            thorough = region.pixels >= (SURVEY_SIDES * traits.smallest_px) ** 2
            if thorough and len(sizes) and np.quantile(sizes, 0.1) >= traits.smallest_px:
                break
        return found

    def _find(self, passes: list[tuple[Picture, Region]]) -> list[Pass]:
        cuts = [self._cut(picture, region) for picture, region in passes]
        results = []
        for (picture, _), (part, box), rows in zip(
            passes, cuts, self.model.find([part for part, _ in cuts]), strict=True
        ):
            scales = part.shape[1::-1] / box[2:]
            start, end = rows[:, :2] / scales, (rows[:, :2] + rows[:, 2:4]) / scales
            # Someone whom the region's edge cuts is left to a region that holds them whole.
            slack = 2 / scales
            cut = (start < slack) & (box[:2] > 0)
            cut |= (end > box[2:] - slack) & (box[:2] + box[2:] < picture.shape[1::-1])
            start, end = start.clip(0, box[2:]), end.clip(0, box[2:])
            rows = np.c_[start + box[:2], end - start, rows[:, 4]]
            kept = ~cut.any(axis=1) & (rows[:, 4] > self._traits.doubtful)
            results.append(Pass(rows[kept], box, float(scales.mean())))
        return results

    def _cut(self, picture: Picture, region: Region) -> tuple[Picture, Array]:
        """The network's input, and its box in the picture. The region grows to a common shape."""
        size, start, end = np.array(picture.shape[1::-1]), region[:2], region[2:4]
        sides = np.array([self._common(side) for side in np.subtract(end, start) * region.scale])
        extent = np.minimum(np.round(sides / region.scale), size).astype(int)
        whole = np.maximum(np.round(size * region.scale / self._traits.multiple), 1)
        sides = np.where(extent == size, whole * self._traits.multiple, sides).astype(int)
        left, top = ((np.add(start, end) - extent) / 2).clip(0, size - extent).astype(int)
        part = picture[top : top + extent[1], left : left + extent[0]]
        return scaled_to(part, tuple(sides.tolist())), np.array([left, top, *extent])

    def _common(self, side: float) -> int:
        """Each new shape makes the CPU's kernels compile again, so there are few of them."""
        step = max(2 * self._traits.multiple, 2 ** int(np.log2(max(side, 1)) - 2))
        return int(np.ceil(side / step) * step)

    def _people(self, passes: list[Pass]) -> list[Person]:
        rows = merged(passes, self._traits)
        rows = rows[np.argsort(-rows[:, 4])]
        scores = np.interp(rows[:, 4], (0, self._traits.confident, 1), (0, CONFIDENT, 1))
        return [
            Person(tuple(box), score)
            for box, score in zip(rows[:, :4].tolist(), scores.tolist(), strict=True)
        ]
