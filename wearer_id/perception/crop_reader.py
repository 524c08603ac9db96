"""Reads each person's mask, head direction and torso direction from crops."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import i0e, i1e
from torch import Tensor

from crossview_core.arrays import Array, Box, Picture
from crossview_core.mask import Mask
from crossview_core.people import Angle, Person
from wearer_id.perception.crop_networks import Backbone, OverheadNetwork, SideNetwork
from wearer_id.perception.crops import (
    BODY_CROP,
    SQUARE_CROP,
    body_window,
    crop,
    overhead_window,
    square_window,
)
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.weights import load_weights

BATCH = 64

Subject = tuple[Picture, Person]


class CropReader:
    def __init__(self, runtime: Runtime, weights: Path | None) -> None:
        self._runtime = runtime
        self._side = runtime.adopt(load_weights(SideNetwork(), "side_reader", weights))
        self._overhead = runtime.adopt(load_weights(OverheadNetwork(), "overhead_reader", weights))
        self._backbone = runtime.adopt(Backbone())

    def read(self, subjects: Sequence[Subject], from_above: bool) -> list[Person]:
        """A head direction that a person already has is kept."""
        size = 1 if self._runtime.plain else BATCH
        batches = (subjects[start : start + size] for start in range(0, len(subjects), size))
        return [person for batch in batches for person in self._read_batch(batch, from_above)]

    def _read_batch(self, subjects: Sequence[Subject], from_above: bool) -> list[Person]:
        windows = [(overhead_window if from_above else body_window)(p.box) for _, p in subjects]
        crops = self._crops(subjects, windows, SQUARE_CROP if from_above else BODY_CROP)
        reading = (self._overhead if from_above else self._side)(self._backbone(crops), crops)
        heads = reading.head
        if not from_above:
            head_windows = list(map(_head_window, windows, reading.head.tolist()))
            features = self._backbone(self._crops(subjects, head_windows, SQUARE_CROP))
            heads = self._side.read_head(features, reading.summary)
        return [
            replace(
                person,
                mask=_mask(logits, window, person.box, picture),
                head=person.head or head,
                torso=torso,
            )
            for (picture, person), window, logits, head, torso in zip(
                subjects,
                windows,
                reading.mask.cpu().numpy(),
                _angles(heads),
                _angles(reading.torso),
                strict=True,
            )
        ]

    def _crops(
        self, subjects: Sequence[Subject], windows: list[Box], size: tuple[int, int]
    ) -> Tensor:
        pairs = zip(subjects, windows, strict=True)
        return self._runtime.upload([crop(picture, window, size) for (picture, _), window in pairs])


def _head_window(body: Box, place: list[float]) -> Box:
    left, top, width, height = body
    return square_window(
        left + place[0] * width, top + place[1] * height, np.exp(place[2]) * height
    )


def _angles(vectors: Tensor) -> list[Angle]:
    x, y = vectors.cpu().numpy().astype(float).T
    concentration = np.hypot(x, y).clip(1e-3)
    spread = np.sqrt(-2 * np.log(i1e(concentration) / i0e(concentration)))
    return list(map(Angle, np.degrees(np.arctan2(y, x)).tolist(), np.degrees(spread).tolist()))


def _mask(logits: Array, window: Box, box: Box, picture: Picture) -> Mask | None:
    size = picture.shape[1::-1]
    left, top = np.floor(box[:2]).clip(0, size).astype(int).tolist()
    right, bottom = np.ceil(np.add(box[:2], box[2:])).clip(0, size).astype(int).tolist()
    if right <= left or bottom <= top:
        return None
    x, y = logits.shape[1] / window[2], logits.shape[0] / window[3]
    area = ((left - window[0]) * x, (top - window[1]) * y, (right - left) * x, (bottom - top) * y)
    return Mask.of(crop(logits, area, (right - left, bottom - top)) > 0, left, top)
