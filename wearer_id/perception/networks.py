"""The one way from pictures to people, whichever networks the settings name."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import torch

from crossview_core.arrays import Picture
from crossview_core.limits import MAX_PEOPLE
from wearer_id.perception.colours import clothing_colours
from wearer_id.perception.confidence import rescored
from wearer_id.perception.detection import Detection, Search
from wearer_id.perception.detections import own_heads
from wearer_id.perception.loading import load_detections, load_readers
from wearer_id.perception.reading import Reading, Subjects, read_both_ways
from wearer_id.perception.request import Request
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.segmenters import load_segmenter
from wearer_id.perception.soft_mask import distinct
from wearer_id.perception.uprightness import turn_to_right
from wearer_id.settings import WearerSettings

Input = TypeVar("Input")

log = logging.getLogger("crossview")


class Networks:
    """Several threads may use it at once, each for other cameras."""

    def __init__(self, settings: WearerSettings, detects: bool = True) -> None:
        self.runtime = Runtime.choose(settings.device, settings.plain, settings.precision)
        self._detections = load_detections(settings, self.runtime) if detects else {}
        self._readers = load_readers(settings, self.runtime)
        self._segmenter = load_segmenter(settings.masks, self.runtime) if settings.masks else None
        log.info("Running the networks on %s", self.runtime)

    def reset(self) -> None:
        for detection in self._detections.values():
            detection.reset()

    def turn_to_right(self, pictures: Sequence[Picture]) -> int:
        """Degrees clockwise, for pictures from the side; 0 if unsure, or without a detector."""
        return turn_to_right(self._detections[False].model, pictures) if self._detections else 0

    @torch.inference_mode()
    def see(self, requests: Sequence[Request]) -> list[list[Reading]]:
        """Each picture's people. The pictures share the networks' batches."""
        searched = [request for request in requests if request.given is None]
        found = iter(
            _batched(
                [self._detections[r.from_above] for r in searched],
                [Search(r.camera, r.picture, r.expected) for r in searched],
                Detection.detect,
            )
        )
        people = [next(found)[:MAX_PEOPLE] if r.given is None else r.given for r in requests]
        readings = _batched(
            [(self._readers[r.from_above], r.mirrored is None) for r in requests],
            [
                Subjects(r.picture, some, r.from_above, bool(r.mirrored))
                for r, some in zip(requests, people, strict=True)
            ],
            lambda way, pictures: (
                read_both_ways(way[0], pictures) if way[1] else way[0].read(pictures)
            ),
        )
        return list(map(self._finished, requests, readings))

    def _finished(self, request: Request, readings: list[Reading]) -> list[Reading]:
        picture = request.picture
        if request.given is None:
            traits = self._detections[request.from_above].model.traits
            readings = rescored(readings, traits.needs_context, request.from_above)
            readings = _distinct(readings, picture.shape[1::-1])
        else:
            readings = [
                read._replace(person=replace(read.person, head=given.head or read.person.head))
                for read, given in zip(readings, request.given, strict=True)
            ]
        masks = [reading.mask for reading in readings]
        if self._segmenter and readings:
            masks = self._segmenter.segment(picture, [reading.person.box for reading in readings])
        people = [
            replace(reading.person, colours=clothing_colours(picture, reading.person, mask))
            for reading, mask in zip(readings, masks, strict=True)
        ]
        return list(map(Reading, own_heads(people), masks))


def _batched(
    workers: list[Any], inputs: list[Input], work: Callable[[Any, list[Input]], list[Any]]
) -> list[Any]:
    """The results in order, with one call for all inputs that have the same worker."""
    batches = defaultdict(list)
    for worker, item in zip(workers, inputs, strict=True):
        batches[worker].append(item)
    results = {worker: iter(work(worker, batch)) for worker, batch in batches.items()}
    return [next(results[worker]) for worker in workers]


def _distinct(readings: list[Reading], size: tuple[int, int]) -> list[Reading]:
    """Two boxes may overlap little and still hold the same person."""
    ranked = sorted(readings, key=lambda reading: -reading.person.score)
    kept = distinct([r.mask for r in ranked], [r.person.box for r in ranked], size)
    return [ranked[index] for index in kept]
