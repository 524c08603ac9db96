"""Loads the networks that a rig needs, and hands each view to the right ones."""

import logging
from collections.abc import Collection
from dataclasses import replace

import torch
from scipy.special import expit, logit

from crossview_core.arrays import Picture
from crossview_core.rig import Rig, Role
from crossview_core.step import Shot
from wearer_id.perception.crop_reader import CropReader, Reading
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.segmenters import load_segmenter
from wearer_id.perception.side_detector import SideDetector
from wearer_id.perception.soft_mask import distinct
from wearer_id.perception.top_detector import TopDetector
from wearer_id.perception.top_network import TopNetwork
from wearer_id.perception.weights import load_weights
from wearer_id.settings import WearerSettings

OPINION_WEIGHT, NEUTRAL_OPINION = 0.15, 1.0
LEAST_SCORE = 0.2

log = logging.getLogger("crossview")


class Networks:
    def __init__(self, settings: WearerSettings, detected: Collection[Role]) -> None:
        """`detected` are the roles of the cameras that bring no people of their own."""
        runtime, folder = Runtime.choose(settings.device, settings.plain), settings.weights_folder
        self.runtime, self._top, self._side = runtime, None, None
        if "top" in detected:
            self._top = TopDetector(runtime, load_weights(TopNetwork(), "top_detector", folder))
        if set(detected) - {"top"}:
            self._side = SideDetector(runtime, settings.detector)
        self._reader = CropReader(runtime, folder)
        self._segmenter = load_segmenter(settings.masks, runtime) if settings.masks else None
        self._top_views: set[str] = set()
        log.info("Running the networks on %s", runtime)

    def reset(self, rig: Rig) -> None:
        self._top_views = {name for name, camera in rig.cameras.items() if camera.role == "top"}
        if self._top:
            self._top.reset()
        if self._side:
            self._side.reset([name for name, c in rig.cameras.items() if c.role == "fixed"])

    @torch.inference_mode()
    def see(self, shots: dict[str, Shot]) -> dict[str, list[Reading]]:
        """For every shot with a picture: its own people, or else the detected ones, read."""
        pictures = {name: shot.picture for name, shot in shots.items() if shot.picture is not None}
        readings = {}
        for from_above, detector in ((True, self._top), (False, self._side)):
            names = [name for name in pictures if (name in self._top_views) == from_above]
            unknown = {name: pictures[name] for name in names if shots[name].people is None}
            detected = detector.detect(unknown) if detector else {}
            people = {name: detected.get(name) or shots[name].people or [] for name in names}
            subjects = [(pictures[name], person) for name in names for person in people[name]]
            results = iter(self._reader.read(subjects, from_above))
            for name in names:
                readings[name] = [next(results) for _ in people[name]]
                if name in detected:
                    readings[name] = _distinct(_second_guessed(readings[name]), shots[name].size)
                readings[name] = self._resegmented(pictures[name], readings[name])
        return readings

    def _resegmented(self, picture: Picture, readings: list[Reading]) -> list[Reading]:
        if not self._segmenter or not readings:
            return readings
        masks = self._segmenter.segment(picture, [reading.person.box for reading in readings])
        return [reading._replace(mask=mask) for reading, mask in zip(readings, masks, strict=True)]


def _distinct(readings: list[Reading], size: tuple[int, int]) -> list[Reading]:
    """Two boxes may overlap little and still hold the same person."""
    ranked = sorted(readings, key=lambda reading: -reading.person.score)
    kept = distinct([r.mask for r in ranked], [r.person.box for r in ranked], size)
    return [ranked[index] for index in kept]


def _second_guessed(readings: list[Reading]) -> list[Reading]:
    """The detector is quick but easily fooled from above; DINOv2 knows more of the world."""
    kept = []
    for reading in readings:
        score = reading.person.score
        if reading.person_logit is not None:
            sway = OPINION_WEIGHT * (reading.person_logit - NEUTRAL_OPINION)
            score = float(expit(logit(score) + sway))
        if score > LEAST_SCORE:
            kept.append(reading._replace(person=replace(reading.person, score=score)))
    return kept
