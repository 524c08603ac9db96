"""Finds people in top views, and the scale at which to look for them."""

from dataclasses import dataclass

import numpy as np

from crossview_core.arrays import Array, Picture
from crossview_core.people import Person
from wearer_id.perception.detections import as_people, resized
from wearer_id.perception.folding import fold_batch_norms
from wearer_id.perception.int8.resnet import Int8ResNet
from wearer_id.perception.int8.sample import sample_picture
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.top_network import COARSEST_STRIDE, TYPICAL_SIZE_PX, TopNetwork, peaks

DOUBTFUL, CONFIDENT = 0.25, 0.5
MAX_OVERLAP = 0.5
PERSON_SIZES_PX = (112, 70, 44, 28, 18)
"""The sizes that the scale search tries."""
MAX_PIXELS = 3840 * 2160
FRAMES_BETWEEN_SEARCHES = 30


@dataclass
class _Zoom:
    scale: float
    frames_without_people: int = 0


class TopDetector:
    def __init__(self, runtime: Runtime, network: TopNetwork) -> None:
        runtime.adopt(fold_batch_norms(network))
        if runtime.int8:
            network.backbone = Int8ResNet(network.backbone, runtime.upload([sample_picture()]), 3)
        self._peaks = runtime.stage(lambda x: [peaks(network(runtime.normalised(x))[0])[None]])
        self.reset()

    def reset(self) -> None:
        self._zooms: dict[str, _Zoom] = {}

    def detect(self, camera: str, picture: Picture) -> list[Person]:
        zoom = self._zooms.get(camera)
        if zoom is None or zoom.frames_without_people >= FRAMES_BETWEEN_SEARCHES:
            zoom = self._zooms[camera] = _Zoom(self._search_scale(picture))
        rows = self._run(picture, zoom.scale)
        self._follow(zoom, rows, picture)
        return as_people(rows[:, :4], rows[:, 4], picture, CONFIDENT, MAX_OVERLAP)

    def _search_scale(self, picture: Picture) -> float:
        """The scale that brings the most convincing people to the size that the network knows."""
        scales = {_affordable(TYPICAL_SIZE_PX / size, picture) for size in PERSON_SIZES_PX}
        trials = {scale: self._run(picture, scale) for scale in sorted(scales)}
        best = max(trials, key=lambda scale: _conviction(trials[scale]))
        return _affordable(_ideal_scale(trials[best]) or best, picture)

    def _follow(self, zoom: _Zoom, rows: Array, picture: Picture) -> None:
        """Keeps up with a drone that climbs or sinks, in steps, so that shapes stay the same."""
        ideal = _ideal_scale(rows)
        zoom.frames_without_people = 0 if ideal else zoom.frames_without_people + 1
        if ideal and abs(np.log(ideal / zoom.scale)) > 0.25:
            zoom.scale = _affordable(np.sqrt(ideal * zoom.scale), picture)

    def _run(self, picture: Picture, scale: float) -> Array:
        """Rows of left, top, width, height and score, in the picture's own pixels."""
        small = resized(picture, scale, COARSEST_STRIDE)
        [[rows]] = self._peaks(small[None])
        x, y = np.divide(picture.shape[1::-1], small.shape[1::-1])
        return rows[rows[:, 4] > DOUBTFUL] * (x, y, x, y, 1)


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
