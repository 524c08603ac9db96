"""Trains the detector: afresh on real, rendered and pasted people, or further on a user's own."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import partial

from numpy.random import Generator
from rich.progress import track
from torch import Tensor, nn

from crossview_core.arrays import Array, Picture
from crossview_core.errors import InputError
from crossview_core.geometry import as_boxes, match_boxes, share_inside
from crossview_lab.labels import LabelledPicture
from crossview_lab.training.canvas import degrade
from crossview_lab.training.collage import Targets
from crossview_lab.training.detector_loss import detector_loss
from crossview_lab.training.job import Job
from crossview_lab.training.material import Sources, gather
from crossview_lab.training.mosaics import compose, tiled
from crossview_lab.training.photos import load_photo
from crossview_lab.training.pretrained import fit, start_from_imagenet
from wearer_id.perception.dense_detector import DenseDetector
from wearer_id.perception.detection import Detection, Search
from wearer_id.perception.detections import CONFIDENT
from wearer_id.perception.models.detector import DetectorNetwork
from wearer_id.perception.weights import load_weights

Compose = Callable[[Generator], tuple[Picture, Targets]]

STEPS, BATCH, RATE = 11_800, 16, 1e-3
OUTFITS = 2000
HELD_OUT_MOSAICS = 600
FINE_STEPS, FINE_RATE = 600, 3e-4
MAX_PICTURES, MAX_SCORED = 1200, 40
"""More are thinned evenly; they are held in memory, and neighbouring frames add little."""


def train_detector(sources: Sources, job: Job) -> tuple[nn.Module, dict[str, float]]:
    """The network, and its score on mosaics of avatars, grounds and photos that it never saw."""
    network, (seen, unseen) = DetectorNetwork(), gather(sources, OUTFITS, job)
    if job.start:
        load_weights(network, "detector", job.start)
    else:
        start_from_imagenet(network.stem, network.stage2, network.stage3, network.stage4)
    _fit(network, partial(compose, seen), job.scaled(STEPS), RATE, job)
    rng = job.rng("held out")
    mosaics = (compose(unseen, rng) for _ in range(job.scaled(HELD_OUT_MOSAICS)))
    held_out = ((picture, t.boxes, t.ignored[:, :4]) for picture, t in mosaics)
    return network, {"people_f": _people_f(network, held_out, job)}


def fine_tune(pictures: list[LabelledPicture], job: Job) -> tuple[nn.Module, dict[str, float]]:
    """Holds out the last sixth, as frames from the middle of a video would resemble the rest."""
    pictures = _thinned(pictures, MAX_PICTURES)
    split = len(pictures) - max(len(pictures) // 6, 1)
    if not any(picture.boxes for picture in pictures[:split]):
        raise InputError("fine-tuning needs at least two pictures, with people in the first ones")
    photos = [load_photo(picture) for picture in track(pictures[:split], "Reading")]
    network = load_weights(DetectorNetwork(), "detector", job.start)

    def score() -> float:
        held_out = (
            (p.load(), as_boxes(p.boxes), as_boxes([q["box"] for q in p.people if q.get("ignore")]))
            for p in _thinned(pictures[split:], MAX_SCORED)
        )
        return _people_f(network, held_out, job)

    def example(rng: Generator) -> tuple[Picture, Targets]:
        collage = tiled(photos, rng)
        return degrade(collage.picture, rng), collage.targets()

    before = score()
    _fit(network, example, job.scaled(FINE_STEPS), FINE_RATE, job)
    return network, {"people_f_before": before, "people_f": score()}


def _fit(network: DetectorNetwork, example: Compose, steps: int, rate: float, job: Job) -> None:
    def loss_of(_: int, rng: Generator) -> Tensor:
        return detector_loss(network, [example(rng) for _ in range(BATCH)], job.runtime.device)

    fit(network, loss_of, steps, rate, job)


def _people_f(
    network: DetectorNetwork, pictures: Iterable[tuple[Picture, Array, Array]], job: Job
) -> float:
    """Each picture comes with its people's boxes, and those of its ignored regions."""
    detection, matched, total = Detection(DenseDetector(job.runtime, deepcopy(network))), 0, 0
    for picture, true, ignored in pictures:
        detection.reset()
        [people] = detection.detect([Search("", picture, as_boxes([]))])
        found = [person.box for person in people if person.score >= CONFIDENT]
        pairs, excused = (
            match_boxes(found, true),
            share_inside(found, ignored).max(axis=1, initial=0),
        )
        matched += len(pairs)
        total += len(true) + sum(n in pairs or excused[n] <= 0.5 for n in range(len(found)))
    return 2 * matched / max(total, 1)


def _thinned(pictures: list[LabelledPicture], most: int) -> list[LabelledPicture]:
    return pictures[:: -(-len(pictures) // most)]
