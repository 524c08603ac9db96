"""One pass of perception over a recording, kept for every method to work on."""

from dataclasses import dataclass, replace
from pathlib import Path

from rich.console import Console
from rich.progress import track

from crossview_core.geometry import match_boxes
from crossview_core.inputs.recording import Recording
from crossview_core.results import Record
from crossview_core.scene import Scene, Wearer
from crossview_lab.cip.picture_cues import CueReader, PictureCues
from crossview_tools.evaluation import read_records, truth_file
from wearer_id.pipeline import WearerPipeline
from wearer_id.settings import WearerSettings


@dataclass(frozen=True)
class Observed:
    scene: Scene
    likeliest: dict[str, Wearer]
    """Each camera's wearer by forced choice."""
    cues: dict[str, PictureCues]
    truth: Record
    true_people: dict[str, dict[int, Record]]
    """Per view, from the index of a reported person to who they really are."""

    @classmethod
    def of(
        cls, forced: Scene, min_confidence: float, cues: dict[str, PictureCues], truth: Record
    ) -> "Observed":
        views = {
            name: replace(view, people=[replace(person, mask=None) for person in view.people])
            for name, view in forced.views.items()
        }
        named = {
            n: w if w.confidence >= min_confidence else Wearer() for n, w in forced.wearers.items()
        }
        true_people = {}
        for name, people in truth["views"].items():
            for person in people:
                person.pop("mask", None)
            pairs = match_boxes(
                views[name].boxes if name in views else [], [p["box"] for p in people]
            )
            true_people[name] = {ours: people[theirs] for ours, theirs in pairs.items()}
        return cls(
            replace(forced, views=views, wearers=named), forced.wearers, cues, truth, true_people
        )

    def true_ids(self, person_id: int | None) -> list[int | None]:
        """Whom the boxes with this id match, over the views."""
        return [
            self.true_people[name][index]["id"]
            for name, view in self.scene.views.items()
            for index, person in enumerate(view.people)
            if person.id == person_id and index in self.true_people.get(name, {})
        ]


def observe(folder: Path, settings: WearerSettings) -> list[Observed]:
    recording = Recording(folder)
    truths = {record["frame"]: record for record in read_records(truth_file(folder))}
    pipeline = WearerPipeline(recording.rig, settings.model_copy(update={"forced_choice": True}))
    readers = {
        n: CueReader() for n, camera in recording.rig.cameras.items() if camera.role == "body"
    }
    steps = []
    scenes = pipeline.stream(recording.steps())
    for step, scene in track(
        scenes, folder.name, recording.step_count, console=Console(stderr=True)
    ):
        cues = {
            name: readers[name].read(shot.picture, scene.views[name].boxes)
            for name, shot in step.shots.items()
            if name in readers and shot.picture is not None
        }
        truth = truths.get(step.number, {"views": {}, "wearers": {}, "cip": None})
        steps.append(Observed.of(scene, settings.min_confidence, cues, truth))
    return steps
