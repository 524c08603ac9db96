"""Reads each person's mask, head direction and torso direction from crops."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import i0e, i1e
from torch import Tensor

from crossview_core.arrays import Box, Picture
from crossview_core.people import Angle, HeadSpot, Person
from wearer_id.perception.backbone import Backbone
from wearer_id.perception.crop_networks import OverheadNetwork, SideNetwork
from wearer_id.perception.crops import (
    BODY_CROP,
    HEAD_WINDOW_M,
    SQUARE_CROP,
    body_window,
    crop,
    overhead_window,
    square_window,
)
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.soft_mask import SoftMask
from wearer_id.perception.weights import load_weights

BATCH = 64
HARD_STD_DEG = 25.0
MASK_LENIENCE = 0.5
"""Overlap with the true mask is highest when pixels count from a little under even odds."""
REAL_STD_DEG = 10.0
"""The networks are calibrated on rendered people; real ones add about this much doubt."""

Subject = tuple[Picture, Person]


class Reading(NamedTuple):
    person: Person
    mask: SoftMask
    person_logit: float | None
    """From above: a second opinion on whether the box holds a person."""


class CropReader:
    def __init__(self, runtime: Runtime, weights: Path | None) -> None:
        self._runtime = runtime
        self._side = load_weights(SideNetwork(), "side_reader", weights)
        self._overhead = load_weights(OverheadNetwork(), "overhead_reader", weights)
        self._side_backbone = runtime.adopt(Backbone().merge(self._side.adapter))
        self._overhead_backbone = runtime.adopt(Backbone().merge(self._overhead.adapter))
        runtime.adopt(self._side)
        runtime.adopt(self._overhead)

    def read(self, subjects: Sequence[Subject], from_above: bool) -> list[Reading]:
        """A head direction that a person already has is kept."""
        readings = self._read(subjects, from_above, mirrored=False)
        # The networks are not symmetric, so a mirrored look is a second try at a hard crop.
        hard = [] if from_above else [i for i, r in enumerate(readings) if _is_hard(r.person)]
        again = self._read([subjects[i] for i in hard], from_above, mirrored=True)
        for index, (mirrored, _, _) in zip(hard, again, strict=True):
            first = readings[index].person
            head, torso = _merged(first.head, mirrored.head), _merged(first.torso, mirrored.torso)
            readings[index] = readings[index]._replace(
                person=replace(first, head=head, torso=torso)
            )
        return [
            reading._replace(person=replace(reading.person, head=given.head or reading.person.head))
            for reading, (_, given) in zip(readings, subjects, strict=True)
        ]

    def _read(self, subjects: Sequence[Subject], from_above: bool, mirrored: bool) -> list[Reading]:
        size = 1 if self._runtime.plain else BATCH
        batches = (subjects[start : start + size] for start in range(0, len(subjects), size))
        return [r for batch in batches for r in self._read_batch(batch, from_above, mirrored)]

    def _read_batch(
        self, subjects: Sequence[Subject], from_above: bool, mirrored: bool
    ) -> list[Reading]:
        def oriented(window: Box) -> Box:
            left, top, width, height = window
            return (left + width, top, -width, height) if mirrored else window

        window_of = overhead_window if from_above else body_window
        windows = [oriented(window_of(person.box)) for _, person in subjects]
        crops = self._crops(subjects, windows, SQUARE_CROP if from_above else BODY_CROP)
        backbone = self._overhead_backbone if from_above else self._side_backbone
        body = (self._overhead if from_above else self._side)(backbone(crops), crops)
        places, frames = body.place.cpu().numpy(), np.array(windows)
        points = (frames[:, :2] + places[:, :2] * frames[:, 2:]).tolist()
        if from_above:
            heads, torsos = self._overhead.directions(body.summary)
            opinions = self._overhead.is_person(body.summary)[:, 0].tolist()
            spots: list[dict[str, Any]] = [{"foot": (x, y)} for x, y in points]
        else:
            sides = np.exp(places[:, 2]) * frames[:, 3]
            closer = [
                oriented(square_window(x, y, side))
                for (x, y), side in zip(points, sides, strict=True)
            ]
            features = backbone(self._crops(subjects, closer, SQUARE_CROP))
            heads, torsos = self._side.directions(body.summary, features)
            opinions = [None] * len(subjects)
            spots = [
                {"head_spot": HeadSpot(x, y, float(side) / HEAD_WINDOW_M)}
                for (x, y), side in zip(points, sides, strict=True)
            ]
        people = [
            replace(person, head=head, torso=torso, **spot)
            for (_, person), head, torso, spot in zip(
                subjects, _angles(heads), _angles(torsos), spots, strict=True
            )
        ]
        masks = map(SoftMask, body.mask.cpu().numpy() + MASK_LENIENCE, windows)
        return list(map(Reading, people, masks, opinions))

    def _crops(
        self, subjects: Sequence[Subject], windows: list[Box], size: tuple[int, int]
    ) -> Tensor:
        pairs = zip(subjects, windows, strict=True)
        return self._runtime.upload([crop(picture, window, size) for (picture, _), window in pairs])


def _is_hard(person: Person) -> bool:
    return any(angle and angle.std_deg > HARD_STD_DEG for angle in (person.head, person.torso))


def _merged(plain: Angle | None, mirrored: Angle | None) -> Angle:
    """The two errors are much alike, so agreement makes the result no surer than its parts."""
    return Angle.of_weighted((Angle.weighted(plain) + Angle.weighted(mirrored).conjugate()) / 2)


def _angles(vectors: Tensor) -> list[Angle]:
    x, y = vectors.cpu().numpy().astype(float).T
    concentration = np.hypot(x, y).clip(1e-3)
    spread = np.sqrt(-2 * np.log(i1e(concentration) / i0e(concentration)))
    return list(
        map(
            Angle,
            np.degrees(np.arctan2(y, x)).tolist(),
            np.hypot(np.degrees(spread), REAL_STD_DEG).tolist(),
        )
    )
