"""Scores perception alone on a set of labelled pictures."""

from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.progress import track

from crossview_core.allocator import keep_large_buffers
from crossview_core.people import Person
from crossview_core.results import Record, to_record
from crossview_core.rig import Camera, Rig, Role
from crossview_core.scene import Attention, Scene
from crossview_core.step import Shot
from crossview_lab.labels import read_labels
from crossview_tools.scoring import Scorer, Scores
from wearer_id.settings import WearerSettings
from wearer_id.tracking.views import Perception

CAMERA = "picture"


def measure(
    labels: Path,
    role: Role,
    settings: WearerSettings,
    given_boxes: bool,
    top_iou: float,
    true_masks: str,
) -> Scores:
    """`true_masks` names a mask model whose masks, from the labelled boxes, count as the truth."""
    keep_large_buffers()
    pictures = read_labels(labels)

    def perception(chosen: WearerSettings, given: bool) -> Perception:
        camera = Camera(role=role, video=labels, people=labels if given else None)
        return Perception(Rig(cameras={CAMERA: camera}), chosen)

    ours = perception(settings, given_boxes)
    teacher = true_masks and perception(settings.model_copy(update={"masks": true_masks}), True)
    # Scored as a top view, so that `top_iou` holds for any role.
    scorer = Scorer({CAMERA: "top"}, top_iou)
    for labelled in track(pictures, "Pictures", console=Console(stderr=True)):
        true = labelled.people
        shot = Shot.of(0, labelled.load(), [Person(person["box"]) for person in true])
        if teacher:
            taught = perceive(teacher, {CAMERA: shot})["views"][CAMERA]
            true = [a | {"mask": b.get("mask")} for a, b in zip(true, taught, strict=True)]
        found = perceive(ours, {CAMERA: shot if given_boxes else replace(shot, people=None)})
        scorer.add(found, {"views": {CAMERA: true}})
    return {name: value for name, value in scorer.scores().items() if "_top" not in name}


def perceive(perception: Perception, shots: dict[str, Shot]) -> Record:
    """One step's people as a results line, with no memory of other steps."""
    perception.reset()
    return to_record(Attention(Scene(0, perception.update(shots)), {}, []), 1, 0)
