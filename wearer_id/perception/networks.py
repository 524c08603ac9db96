"""Loads the networks that a rig needs, and hands each view to the right ones."""

import logging
from collections.abc import Collection
from dataclasses import replace
from math import inf

import torch
from scipy.special import expit, logit

from crossview_core.people import Person
from crossview_core.rig import Camera, Rig
from crossview_core.step import Shot
from wearer_id.perception.crop_reader import OverheadReader, Reading, SideReader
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
SOON_S = 0.25

log = logging.getLogger("crossview")


class Networks:
    """Several threads may each give it another camera's shot."""

    def __init__(self, settings: WearerSettings, cameras: Collection[Camera]) -> None:
        runtime = Runtime.choose(settings.device, settings.plain, settings.cuda_graphs)
        self.runtime, folder = runtime, settings.weights_folder
        above, beside = ([c for c in cameras if (c.role == "top") == top] for top in (True, False))
        self._top = self._side = None
        if any(not camera.people for camera in above):
            self._top = TopDetector(runtime, load_weights(TopNetwork(), "top_detector", folder))
        if any(not camera.people for camera in beside):
            self._side = SideDetector(runtime, settings.detector)
        self._overhead_reader = OverheadReader(runtime, folder) if above else None
        self._side_reader = SideReader(runtime, folder) if beside else None
        self._segmenter = load_segmenter(settings.masks, runtime) if settings.masks else None
        log.info("Running the networks on %s", runtime)

    def reset(self, rig: Rig) -> None:
        self._roles = {name: camera.role for name, camera in rig.cameras.items()}
        self._last_looks: dict[str, tuple[float, bool]] = {}
        if self._top:
            self._top.reset()
        if self._side:
            self._side.reset({name: role for name, role in self._roles.items() if role != "top"})

    @torch.inference_mode()
    def see(self, camera: str, shot: Shot) -> list[Reading]:
        """The shot's own people, or else the detected ones, read. Given head directions stay."""
        assert shot.picture is not None
        if shot.people is None:
            detector = self._top if self._roles[camera] == "top" else self._side
            found = detector.detect(camera, shot.picture) if detector else []
            readings = _distinct(_second_guessed(self._read(camera, shot, found)), shot.size)
        else:
            readings = [
                read._replace(person=replace(read.person, head=given.head or read.person.head))
                for read, given in zip(
                    self._read(camera, shot, shot.people), shot.people, strict=True
                )
            ]
        if not self._segmenter or not readings:
            return readings
        masks = self._segmenter.segment(shot.picture, [reading.person.box for reading in readings])
        return [reading._replace(mask=mask) for reading, mask in zip(readings, masks, strict=True)]

    def _read(self, camera: str, shot: Shot, people: list[Person]) -> list[Reading]:
        assert shot.picture is not None
        if self._roles[camera] == "top":
            assert self._overhead_reader
            return self._overhead_reader.read(shot.picture, people)
        assert self._side_reader
        last_t, mirrored = self._last_looks.get(camera, (-inf, True))
        self._last_looks[camera] = shot.t, not mirrored
        # Tracks smooth the directions of detected people, so there the two tries can take turns.
        if shot.t - last_t <= SOON_S and shot.people is None and not self.runtime.plain:
            return self._side_reader.read(shot.picture, people, not mirrored)
        return self._side_reader.read_with_care(shot.picture, people)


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
