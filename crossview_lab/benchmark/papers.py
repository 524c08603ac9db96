"""Times the papers' own pipelines on one step. Their networks have random weights."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import torch
from torchvision.models.detection import maskrcnn_resnet50_fpn

from crossview_core.errors import InputError
from crossview_core.inputs.recording import Recording
from crossview_lab.benchmark.layout_search import search_wearer
from wearer_id.pen.inputs import SLOTS
from wearer_id.pen.network import Pen, Samples
from wearer_id.pen.size import PAPER
from wearer_id.perception.runtime import Runtime
from wearer_id.settings import WearerSettings
from wearer_id.tracking.views import Perception


@torch.inference_mode()
def time_papers(path: Path, rig: Path | None, settings: WearerSettings) -> dict[str, float]:
    recording, device = Recording(path, rig), Runtime.choose(settings.device).device
    step = next(recording.steps())
    views = Perception(recording.rig, settings).update(step.shots)
    bodies = [view for view in views.values() if view.role == "body"]
    others = [view for view in views.values() if view.role != "body"]
    tops = [view for view in others if view.role == "top"]
    if not bodies or not tops:
        raise InputError("the papers need a top camera and a body camera in the first step")

    # Left alone, random weights would segment a hundred boxes in every picture.
    people = round(fmean(len(view.people) for view in views.values()))
    detector = maskrcnn_resnet50_fpn(
        weights=None, weights_backbone=None, box_score_thresh=0, box_detections_per_img=people
    )
    detector.eval().to(device)
    pictures = [torch.rand(3, *view.size[::-1], device=device) for view in views.values()]
    pen, first = Pen(PAPER).eval().to(device), torch.zeros(1, dtype=torch.long, device=device)
    crops = torch.rand(SLOTS + 1, 3, PAPER.crop, PAPER.crop, device=device)
    sample = Samples(crops[None, 1:], crops[:1], crops[:1], crops[:1, :2], first, first, first)
    detector(pictures[:1])
    pen(sample)
    return {
        "mask_rcnn_ms": _ms(lambda: [detector([p])[0]["scores"].cpu() for p in pictures]),
        "pen_ms_per_candidate": _ms(lambda: pen(sample)["pen"].cpu()),
        "pen_candidates": len(bodies) * sum(len(view.people) for view in others),
        "layout_search_ms": _ms(lambda: [search_wearer(tops[0], body) for body in bodies]),
    }


def _ms(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)
