"""Runs the shipped reader: each person's mask, head, foot, directions and appearance."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from crossview_core.arrays import Array
from crossview_core.people import HeadSpot, Person
from wearer_id.perception.crops import HEAD_WINDOW_M, body_window
from wearer_id.perception.models.reader import BODY_CROP, HEAD_CROP, ReaderNetwork
from wearer_id.perception.reading import Reading, Subjects, angles_of, oriented_crop
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.soft_mask import SoftMask

CPU_BATCH, GPU_BATCH = 12, 256
MASK_LENIENCE = 0.15
"""Overlap with the true mask is highest when pixels count from a little under even odds."""


class PersonReader:
    def __init__(self, runtime: Runtime, network: ReaderNetwork) -> None:
        runtime.prepare(network)
        self._body = runtime.stage(network.body)
        self._directions = runtime.stage(lambda *inputs: [network.directions(*inputs)])
        self._batch = (
            1 if runtime.plain else CPU_BATCH if runtime.device.type == "cpu" else GPU_BATCH
        )

    def read(self, pictures: Sequence[Subjects]) -> list[list[Reading]]:
        """The people of all pictures go through the network together."""
        rows = [(subjects, person) for subjects in pictures for person in subjects.people]
        starts = range(0, len(rows), self._batch)
        readings = (r for start in starts for r in self._read(rows[start : start + self._batch]))
        return [list(islice(readings, len(subjects.people))) for subjects in pictures]

    def _read(self, rows: list[tuple[Subjects, Person]]) -> Iterator[Reading]:
        def crops(windows: Array, size: tuple[int, int]) -> Array:
            pairs = zip(rows, windows.tolist(), strict=True)
            return np.stack([oriented_crop(s.picture, w, size, s.mirrored) for (s, _), w in pairs])

        windows = np.array([body_window(person.box) for _, person in rows])
        aspects = (windows[:, 2] / windows[:, 3]).astype(np.float32)
        body = self._body(crops(windows, BODY_CROP), aspects)
        masks, heads, feet, looks_like, opinions, summaries = body
        flips = np.array([(-1 if subjects.mirrored else 1, 1) for subjects, _ in rows])
        spots, feet = (
            windows[:, :2] + (0.5 + flips * (shares[:, :2] - 0.5)) * windows[:, 2:]
            for shares in (heads, feet)
        )
        sides = np.exp(heads[:, 2]) * windows[:, 3]
        closer = crops(np.c_[spots - sides[:, None] / 2, sides, sides], HEAD_CROP)
        [vectors] = self._directions(summaries, closer)
        above = np.array([subjects.from_above for subjects, _ in rows])[:, None, None]
        # A mirror swaps left and right: a look's first number, and a yaw's second.
        vectors = np.where(
            above, vectors[:, 2:] * flips[:, None], vectors[:, :2] * flips[:, None, ::-1]
        )
        angles = angles_of(vectors.reshape(-1, 2))
        for index, (subjects, person) in enumerate(rows):
            x, y = spots[index].tolist()
            spot = HeadSpot(x, y, float(sides[index]) / HEAD_WINDOW_M)
            read = replace(
                person,
                head=angles[2 * index],
                torso=angles[2 * index + 1],
                head_spot=None if subjects.from_above else spot,
                foot=tuple(feet[index].tolist()) if subjects.from_above else None,
                appearance=tuple(looks_like[index].tolist()),
            )
            logits = masks[index, :, :: flips[index, 0]] + MASK_LENIENCE
            yield Reading(
                read, SoftMask(logits, tuple(windows[index].tolist())), float(opinions[index])
            )
