"""Loads the networks that a rig needs, and hands each view to the right ones."""

import logging
from pathlib import Path

import torch

from crossview_core.errors import InputError
from crossview_core.people import Person
from crossview_core.rig import Rig
from crossview_core.step import Shot
from wearer_id.perception.crop_reader import CropReader
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.side_detector import SideDetector
from wearer_id.perception.top_detector import TopDetector
from wearer_id.settings import WearerSettings

log = logging.getLogger("crossview")


class Networks:
    def __init__(self, rig: Rig, settings: WearerSettings) -> None:
        runtime = Runtime.choose(settings.device, settings.plain)
        log.info("Running the networks on %s", runtime)
        folder = Path(settings.weights) if settings.weights else None
        if folder and not any(folder.glob("*.safetensors")):
            raise InputError(f"{folder} holds no .safetensors; 'crossview train' writes them")
        self._top_views = {name for name, camera in rig.cameras.items() if camera.role == "top"}
        detected = {name for name, camera in rig.cameras.items() if not camera.people}
        self._top = TopDetector(runtime, folder) if detected & self._top_views else None
        self._side = (
            SideDetector(runtime, settings.detector) if detected - self._top_views else None
        )
        self._reader = CropReader(runtime, folder)

    def reset(self) -> None:
        if self._top:
            self._top.reset()

    @torch.inference_mode()
    def detect(self, shots: dict[str, Shot]) -> dict[str, list[Person]]:
        """The people of every shot that does not bring its own."""
        pictures = {
            name: shot.picture
            for name, shot in shots.items()
            if shot.picture is not None and shot.people is None
        }
        found: dict[str, list[Person]] = {}
        if self._top:
            found |= self._top.detect({n: p for n, p in pictures.items() if n in self._top_views})
        if self._side:
            found |= self._side.detect({n: p for n, p in pictures.items() if n not in found})
        return found

    @torch.inference_mode()
    def read(
        self, shots: dict[str, Shot], people: dict[str, list[Person]]
    ) -> dict[str, list[Person]]:
        """The same people with masks and directions, where there is a picture."""
        pictures = {name: shot.picture for name, shot in shots.items() if shot.picture is not None}
        read = dict(people)
        for from_above in (True, False):
            names = [name for name in pictures if (name in self._top_views) == from_above]
            subjects = [(pictures[name], person) for name in names for person in people[name]]
            results = iter(self._reader.read(subjects, from_above))
            read |= {name: [next(results) for _ in people[name]] for name in names}
        return read
