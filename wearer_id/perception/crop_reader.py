"""Reads each person's mask, head direction and torso direction from crops."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import i0e, i1e
from torch import Tensor

from crossview_core.arrays import Array, Box, Picture
from crossview_core.people import Angle, HeadSpot, Person
from wearer_id.perception.backbone import Adapter, Backbone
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
from wearer_id.perception.int8.sample import sample_crops
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.soft_mask import SoftMask
from wearer_id.perception.weights import load_weights

BATCH = 32
HARD_STD_DEG = 25.0
MASK_LENIENCE = 0.5
"""Overlap with the true mask is highest when pixels count from a little under even odds."""
REAL_STD_DEG = 10.0
"""The networks are calibrated on rendered people; real ones add about this much doubt."""


class Reading(NamedTuple):
    person: Person
    mask: SoftMask
    person_logit: float | None = None
    """From above: a second opinion on whether the box holds a person."""


class OverheadReader:
    def __init__(self, runtime: Runtime, weights: Path | None) -> None:
        self._runtime = runtime
        self._network = load_weights(OverheadNetwork(), "overhead_reader", weights)
        self._backbone = _backbone(self._network.adapter, runtime, SQUARE_CROP)
        runtime.adopt(self._network)
        self._look = runtime.stage(self._forward, pads=True)

    def read(self, picture: Picture, people: Sequence[Person]) -> list[Reading]:
        readings: list[Reading] = []
        for batch in _batches(people, self._runtime):
            windows = [overhead_window(person.box) for person in batch]
            masks, places, heads, torsos, opinions = self._look(
                _crops(picture, windows, SQUARE_CROP)
            )
            feet = map(tuple, _in_picture(places, windows).tolist())
            read = [
                replace(person, head=head, torso=torso, foot=foot)
                for person, head, torso, foot in zip(
                    batch, _angles(heads), _angles(torsos), feet, strict=True
                )
            ]
            readings += map(Reading, read, _masks(masks, windows), opinions.tolist())
        return readings

    def _forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        crops = self._runtime.normalised(crops)
        mask, place, summary = self._network(self._backbone(crops), crops)
        opinion = self._network.is_person(summary)[:, 0].float()
        return mask, place, *self._network.directions(summary), opinion


class SideReader:
    """The network is not symmetric, so a mirrored look at a person is a second try."""

    def __init__(self, runtime: Runtime, weights: Path | None) -> None:
        self._runtime = runtime
        self._network = load_weights(SideNetwork(), "side_reader", weights)
        self._backbone = _backbone(self._network.adapter, runtime, BODY_CROP)
        runtime.adopt(self._network)
        self._look_at_body = runtime.stage(self._body, pads=True)
        self._look_at_head = runtime.stage(self._head, pads=True)

    def read_with_care(self, picture: Picture, people: Sequence[Person]) -> list[Reading]:
        readings = self.read(picture, people)
        hard = [index for index, reading in enumerate(readings) if _is_hard(reading.person)]
        again = self.read(picture, [people[index] for index in hard], mirrored=True)
        for index, (second, _, _) in zip(hard, again, strict=True):
            first = readings[index].person
            head, torso = _merged(first.head, second.head), _merged(first.torso, second.torso)
            readings[index] = readings[index]._replace(
                person=replace(first, head=head, torso=torso)
            )
        return readings

    def read(
        self, picture: Picture, people: Sequence[Person], mirrored: bool = False
    ) -> list[Reading]:
        flip, readings = -1 if mirrored else 1, list[Reading]()
        for batch in _batches(people, self._runtime):
            windows = [body_window(person.box) for person in batch]
            masks, places, summaries = self._look_at_body(_crops(picture, windows, BODY_CROP, flip))
            places[:, 0] = 0.5 + flip * (places[:, 0] - 0.5)
            sides = np.exp(places[:, 2]) * np.array(windows)[:, 3]
            heads = np.c_[_in_picture(places, windows), sides].tolist()
            closer = _crops(picture, [square_window(*head) for head in heads], SQUARE_CROP, flip)
            angles = (_angles(v * (1, flip)) for v in self._look_at_head(summaries, closer))
            read = [
                replace(
                    person, head=head, torso=torso, head_spot=HeadSpot(x, y, side / HEAD_WINDOW_M)
                )
                for person, (x, y, side), head, torso in zip(batch, heads, *angles, strict=True)
            ]
            readings += map(Reading, read, _masks(masks[..., ::flip], windows))
        return readings

    def _body(self, crops: Tensor) -> tuple[Tensor, ...]:
        crops = self._runtime.normalised(crops)
        mask, place, summary = self._network(self._backbone(crops), crops)
        return mask, place, summary.float()

    def _head(self, summaries: Tensor, crops: Tensor) -> tuple[Tensor, ...]:
        features = self._backbone(self._runtime.normalised(crops))
        return self._network.directions(summaries.to(features.dtype), features)


def _backbone(adapter: Adapter, runtime: Runtime, crop_size: tuple[int, int]) -> Backbone:
    backbone = runtime.adopt(Backbone().merge(adapter))
    if runtime.int8:
        backbone.quantise(runtime.upload([*sample_crops(crop_size)]))
    return backbone


def _batches(people: Sequence[Person], runtime: Runtime) -> Iterator[Sequence[Person]]:
    size = 1 if runtime.plain else BATCH
    return (people[start : start + size] for start in range(0, len(people), size))


def _crops(picture: Picture, windows: list[Box], size: tuple[int, int], flip: int = 1) -> Array:
    """A `flip` of -1 mirrors them."""
    turned = [(x + width * (flip < 0), y, flip * width, height) for x, y, width, height in windows]
    return np.stack([crop(picture, window, size) for window in turned])


def _in_picture(places: Array, windows: list[Box]) -> Array:
    frames = np.array(windows)
    return frames[:, :2] + places[:, :2] * frames[:, 2:]


def _masks(logits: Array, windows: list[Box]) -> Iterator[SoftMask]:
    return map(SoftMask, logits + MASK_LENIENCE, windows)


def _is_hard(person: Person) -> bool:
    return any(angle and angle.std_deg > HARD_STD_DEG for angle in (person.head, person.torso))


def _merged(first: Angle | None, second: Angle | None) -> Angle:
    """The two errors are much alike, so agreement makes the result no surer than its parts."""
    return Angle.of_weighted((Angle.weighted(first) + Angle.weighted(second)) / 2)


def _angles(vectors: Array) -> list[Angle]:
    x, y = vectors.astype(float).T
    concentration = np.hypot(x, y).clip(1e-3)
    spread = np.sqrt(-2 * np.log(i1e(concentration) / i0e(concentration)))
    stds = np.hypot(np.degrees(spread), REAL_STD_DEG)
    return list(map(Angle, np.degrees(np.arctan2(y, x)).tolist(), stds.tolist()))
