"""Finds people in top views, and the scale at which to look for them."""

from dataclasses import dataclass

import numpy as np

from crossview_core.arrays import Array, Picture
from crossview_core.people import Person
from wearer_id.perception.detections import as_people, resized
from wearer_id.perception.folding import fold_batch_norms
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.top_network import COARSEST_STRIDE, TYPICAL_SIZE_PX, TopNetwork, decode

DOUBTFUL, CONFIDENT = 0.25, 0.5
MAX_OVERLAP = 0.5
PERSON_SIZES_PX = (112, 70, 44, 28, 18)
"""The sizes that the scale search tries."""
MAX_CANDIDATES = 200
MAX_PIXELS = 3840 * 2160
FRAMES_BETWEEN_SEARCHES = 30


@dataclass
class _Zoom:
    scale: float
    frames_without_people: int = 0


class TopDetector:
    def __init__(self, runtime: Runtime, network: TopNetwork) -> None:
        self._runtime = runtime
        self._network = runtime.adopt(fold_batch_norms(network))
        self.reset()

    def reset(self) -> None:
        self._zooms: dict[str, _Zoom] = {}

    def detect(self, pictures: dict[str, Picture]) -> dict[str, list[Person]]:
        for name, picture in pictures.items():
            zoom = self._zooms.get(name)
            if zoom is None or zoom.frames_without_people >= FRAMES_BETWEEN_SEARCHES:
                self._zooms[name] = _Zoom(self._search_scale(picture))
        found = self._run(pictures, {name: self._zooms[name].scale for name in pictures})
        for name, rows in found.items():
            self._follow(self._zooms[name], rows, pictures[name])
        return {
            name: as_people(rows[:, :4], rows[:, 4], pictures[name], CONFIDENT, MAX_OVERLAP)[
                :MAX_CANDIDATES
            ]
            for name, rows in found.items()
        }

    def _search_scale(self, picture: Picture) -> float:
        """The scale that brings the most convincing people to the size that the network knows."""
        scales = {_affordable(TYPICAL_SIZE_PX / size, picture) for size in PERSON_SIZES_PX}
        trials = {s: self._run({"": picture}, {"": s})[""] for s in sorted(scales)}
        best = max(trials, key=lambda scale: _conviction(trials[scale]))
        return _affordable(_ideal_scale(trials[best]) or best, picture)

    def _follow(self, zoom: _Zoom, rows: Array, picture: Picture) -> None:
        """Keeps up with a drone that climbs or sinks, in steps, so that shapes stay the same."""
        ideal = _ideal_scale(rows)
        zoom.frames_without_people = 0 if ideal else zoom.frames_without_people + 1
        if ideal and abs(np.log(ideal / zoom.scale)) > 0.25:
            zoom.scale = _affordable(np.sqrt(ideal * zoom.scale), picture)

    def _run(self, pictures: dict[str, Picture], scales: dict[str, float]) -> dict[str, Array]:
        """Rows of left, top, width, height and score, in the pictures' own pixels."""
        inputs = {name: resized(p, scales[name], COARSEST_STRIDE) for name, p in pictures.items()}
        found = {}
        for names in self._runtime.batches(inputs):
            batch = self._network(self._runtime.upload([inputs[name] for name in names]))
            for name, cells in zip(names, batch, strict=True):
                x, y = np.divide(pictures[name].shape[1::-1], inputs[name].shape[1::-1])
                found[name] = decode(cells, DOUBTFUL).cpu().numpy() * (x, y, x, y, 1)
        return found


def _affordable(scale: float, picture: Picture) -> float:
    largest = min(2.5, np.sqrt(MAX_PIXELS / picture[..., 0].size))
    return float(np.clip(scale, 0.1, largest))


def _conviction(rows: Array) -> float:
    """Only the best few count, as a larger picture holds more things that look a little right."""
    return float((np.sort(rows[:, 4])[-6:] ** 2).sum())


def _ideal_scale(rows: Array) -> float | None:
    confident = rows[rows[:, 4] > CONFIDENT]
    if not len(confident):
        return None
    return float(TYPICAL_SIZE_PX / np.median(np.sqrt(confident[:, 2] * confident[:, 3])))
