"""Reads each person's mask, head direction and torso direction from DINOv2's features."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from torch import Tensor

from crossview_core.arrays import Array, Box
from crossview_core.people import HeadSpot, Person
from wearer_id.perception.crops import HEAD_WINDOW_M, body_window, square_window
from wearer_id.perception.dinov2.backbone import Adapter, Backbone
from wearer_id.perception.dinov2.networks import (
    BODY_CROP,
    SQUARE_CROP,
    OverheadNetwork,
    SideNetwork,
)
from wearer_id.perception.int8.sample import sample_crops
from wearer_id.perception.reading import Reading, Subjects, angles_of, oriented_crop
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.soft_mask import SoftMask
from wearer_id.perception.weights import load_weights

BATCH = 32
MASK_LENIENCE = 0.5
OPINION_TRUST = 0.5


class _BatchReader:
    _runtime: Runtime

    def read(self, pictures: Sequence[Subjects]) -> list[list[Reading]]:
        size = 1 if self._runtime.plain else BATCH
        return [
            [
                reading
                for start in range(0, len(subjects.people), size)
                for reading in self._read(subjects, subjects.people[start : start + size])
            ]
            for subjects in pictures
        ]

    def _read(self, subjects: Subjects, people: Sequence[Person]) -> Iterator[Reading]:
        raise NotImplementedError


class OverheadReader(_BatchReader):
    def __init__(self, runtime: Runtime, weights: Path | None) -> None:
        self._runtime = runtime
        self._network = load_weights(OverheadNetwork(), "overhead_reader", weights)
        self._backbone = _backbone(self._network.adapter, runtime, SQUARE_CROP)
        runtime.adopt(self._network)
        self._look = runtime.stage(self._forward)

    def _read(self, subjects: Subjects, people: Sequence[Person]) -> Iterator[Reading]:
        windows = [
            square_window(left + width / 2, top + height / 2, 1.25 * max(width, height))
            for left, top, width, height in (person.box for person in people)
        ]
        masks, places, *vectors, opinions = self._look(_crops(subjects, windows, SQUARE_CROP))
        feet = map(tuple, _in_picture(places, windows, subjects).tolist())
        angles = (angles_of(v * (_flip(subjects), 1)) for v in vectors)
        read = [
            replace(person, head=head, torso=torso, foot=foot)
            for person, foot, head, torso in zip(people, feet, *angles, strict=True)
        ]
        return map(
            Reading,
            read,
            _masks(masks, windows, subjects),
            (OPINION_TRUST * (opinions - 1)).tolist(),
        )

    def _forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        crops = self._runtime.normalised(crops)
        mask, place, summary = self._network(self._backbone(crops), crops)
        opinion = self._network.is_person(summary)[:, 0].float()
        return mask, place, *self._network.directions(summary), opinion


class SideReader(_BatchReader):
    def __init__(self, runtime: Runtime, weights: Path | None) -> None:
        self._runtime = runtime
        self._network = load_weights(SideNetwork(), "side_reader", weights)
        self._backbone = _backbone(self._network.adapter, runtime, BODY_CROP)
        runtime.adopt(self._network)
        self._look_at_body = runtime.stage(self._body)
        self._look_at_head = runtime.stage(self._head)

    def _read(self, subjects: Subjects, people: Sequence[Person]) -> Iterator[Reading]:
        windows = [body_window(person.box) for person in people]
        masks, places, summaries = self._look_at_body(_crops(subjects, windows, BODY_CROP))
        sides = np.exp(places[:, 2]) * np.array(windows)[:, 3]
        heads = np.c_[_in_picture(places, windows, subjects), sides].tolist()
        closer = _crops(subjects, [square_window(*head) for head in heads], SQUARE_CROP)
        angles = (
            angles_of(v * (1, _flip(subjects))) for v in self._look_at_head(summaries, closer)
        )
        read = [
            replace(person, head=head, torso=torso, head_spot=HeadSpot(x, y, side / HEAD_WINDOW_M))
            for person, (x, y, side), head, torso in zip(people, heads, *angles, strict=True)
        ]
        return map(Reading, read, _masks(masks, windows, subjects))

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


def _flip(subjects: Subjects) -> int:
    return -1 if subjects.mirrored else 1


def _crops(subjects: Subjects, windows: list[Box], size: tuple[int, int]) -> Array:
    return np.stack([oriented_crop(subjects.picture, w, size, subjects.mirrored) for w in windows])


def _in_picture(places: Array, windows: list[Box], subjects: Subjects) -> Array:
    frames = np.array(windows)
    return frames[:, :2] + (0.5 + (places[:, :2] - 0.5) * (_flip(subjects), 1)) * frames[:, 2:]


def _masks(logits: Array, windows: list[Box], subjects: Subjects) -> Iterator[SoftMask]:
    return map(SoftMask, logits[..., :: _flip(subjects)] + MASK_LENIENCE, windows)
