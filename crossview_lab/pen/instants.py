"""Moments at which it is known who wears each body camera, from recordings and the simulator."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from crossview_core.inputs.recording import Recording
from crossview_core.mask import Mask
from crossview_core.results import Record
from crossview_core.rig import Camera
from crossview_core.step import Step
from crossview_tools.evaluation import read_records, truth_file

APART_S = 0.5
"""Frames of a recording that are closer together add little."""
TRAINING_SHARE = 5 / 6


@dataclass(frozen=True)
class Instant:
    scene: str
    name: str
    """Within its source; stored line matches go by it."""
    step: Step
    cameras: Mapping[str, Camera]
    masks: dict[str, dict[int, Mask]]
    """Per camera that is labelled, each person's true mask."""
    wearers: dict[str, int]

    @classmethod
    def of(cls, scene: str, step: Step, cameras: Mapping[str, Camera], truth: Record) -> "Instant":
        masks = {
            camera: {
                person["id"]: Mask.from_coco(person["mask"])
                for person in people
                if person.get("mask") and not person.get("ignore")
            }
            for camera, people in truth["views"].items()
            if all("mask" in person for person in people)
        }
        wearers = {name: w["id"] for name, w in truth["wearers"].items() if w["id"] is not None}
        return cls(scene, str(truth["frame"]), step, cameras, masks, wearers)


class Source(Protocol):
    def parts(self) -> Sequence[Any]:
        """Pieces that can be read side by side."""

    def instants(self, part: Any) -> Iterator[Instant]: ...

    def split(self) -> tuple["Source", "Source"]:
        """What to train on, and what to hold out."""


@dataclass(frozen=True)
class Recordings:
    """Folders with a rig.yaml and a truth.jsonl, gzipped or not."""

    folders: tuple[Path, ...]
    span: tuple[float, float] = (0, 1)
    """The share of each that is used."""

    def parts(self) -> Sequence[Path]:
        return self.folders

    def instants(self, part: Path) -> Iterator[Instant]:
        recording = Recording(part)
        truths = {record["frame"]: record for record in read_records(truth_file(part))}
        start, end = (share * max(truths, default=0) for share in self.span)
        due = -float("inf")
        for step in recording.steps():
            if step.number in truths and start < step.number <= end and step.t >= due:
                due = step.t + APART_S - 1e-3
                yield Instant.of(str(part), step, recording.rig.cameras, truths[step.number])

    def split(self) -> tuple[Source, Source]:
        return replace(self, span=(0, TRAINING_SHARE)), replace(self, span=(TRAINING_SHARE, 1))
