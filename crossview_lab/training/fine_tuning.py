"""Fine-tunes the top-view detector on a user's own labelled pictures."""

from copy import deepcopy

import cv2
import numpy as np
import torch
from numpy.random import Generator
from rich.progress import track
from torch import Tensor, nn

from crossview_core.arrays import Array, Box, Picture
from crossview_core.errors import InputError
from crossview_core.geometry import as_boxes, centres, match_boxes
from crossview_lab.labels import LabelledPicture
from crossview_lab.training.canvas import degrade, placement
from crossview_lab.training.detector_loss import BATCH, SIDE, detector_loss
from crossview_lab.training.job import Job
from crossview_lab.training.loop import optimise
from wearer_id.perception.detections import CONFIDENT, resized
from wearer_id.perception.top_detector import TopDetector
from wearer_id.perception.top_network import TYPICAL_SIZE_PX, TopNetwork
from wearer_id.perception.weights import load_weights

STEPS = 600
MAX_PICTURES = 1200
"""More are thinned evenly; they are held in memory, and neighbouring frames add little."""


def fine_tune(pictures: list[LabelledPicture], job: Job) -> tuple[nn.Module, dict[str, float]]:
    """Holds out the last sixth, as frames from the middle of a video would resemble the rest."""
    pictures = pictures[:: -(-len(pictures) // MAX_PICTURES)]
    split = len(pictures) - max(len(pictures) // 6, 1)
    seen, unseen = pictures[:split], pictures[split:]
    boxes = as_boxes([box for picture in seen for box in picture.boxes])
    if not len(boxes):
        raise InputError("fine-tuning needs at least two pictures, with people in the first ones")
    examples = [_at_typical_size(picture, boxes) for picture in track(seen, "Reading")]
    network = load_weights(TopNetwork(), "top_detector")
    before = _people_f(network, unseen, job)

    def loss_of(_: int, rng: Generator) -> Tensor:
        batch = [_patch(*examples[rng.integers(len(examples))], rng) for _ in range(BATCH)]
        return detector_loss(network, batch, job.runtime)

    optimise(network, loss_of, job.scaled(STEPS), 3e-4, job)
    return network, {"people_f_before": before, "people_f": _people_f(network, unseen, job)}


def _at_typical_size(labelled: LabelledPicture, all_boxes: Array) -> tuple[Picture, Array]:
    picture, boxes = labelled.load(), as_boxes(labelled.boxes)
    size = np.median(np.sqrt((boxes if len(boxes) else all_boxes)[:, 2:].prod(axis=1)))
    scale = min(TYPICAL_SIZE_PX / size, 2.5)
    return resized(picture, scale), boxes * scale


def _patch(picture: Picture, boxes: Array, rng: Generator) -> tuple[Picture, list[Box]]:
    """Half of the patches are around a person."""
    middle = rng.uniform(0, picture.shape[1::-1])
    if len(boxes) and rng.random() < 0.5:
        middle = centres(rng.choice(boxes)) + rng.uniform(-0.4, 0.4, 2) * SIDE
    scale = np.exp(rng.uniform(-0.4, 0.35))
    transform = placement(middle, np.full(2, SIDE / 2), scale, stretch=rng.choice([-1, 1]))
    middles, halves = (
        centres(boxes) @ transform[:, :2].T + transform[:, 2],
        boxes[:, 2:] * scale / 2,
    )
    start, end = (middles - halves).clip(0, SIDE), (middles + halves).clip(0, SIDE)
    shown = (end - start).prod(axis=1) > halves.prod(axis=1)
    patch = degrade(cv2.warpAffine(picture, transform, (SIDE, SIDE)), rng)
    return patch, [tuple(box) for box in np.c_[start, end - start][shown].tolist()]


@torch.inference_mode()
def _people_f(network: TopNetwork, pictures: list[LabelledPicture], job: Job) -> float:
    detector = TopDetector(job.runtime, deepcopy(network))
    matched = total = 0
    for labelled in track(pictures[:: -(-len(pictures) // 40)], "Scoring"):
        detector.reset()
        found = [p.box for p in detector.detect("", labelled.load()) if p.score >= CONFIDENT]
        matched += len(match_boxes(found, labelled.boxes))
        total += len(found) + len(labelled.boxes)
    return 2 * matched / max(total, 1)
