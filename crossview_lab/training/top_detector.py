"""Trains the detector for top views on rendered people."""

from functools import cache

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from crossview_core.arrays import Array, Box, Picture
from crossview_core.geometry import centres, match_boxes
from crossview_lab.simulation.assets import Assets
from crossview_lab.training.detector_loss import BATCH, SIDE, detector_loss
from crossview_lab.training.job import Job
from crossview_lab.training.loop import optimise
from crossview_lab.training.top_pictures import TopPictures
from wearer_id.perception.detections import resized
from wearer_id.perception.top_detector import CONFIDENT
from wearer_id.perception.top_network import COARSEST_STRIDE, TopNetwork, decode

STEPS = 10_000
CUTOUTS = 5000
HELD_OUT_PICTURES = 600
MINING_STAGES = 4
LURE_SCORE = 0.12
LURES_PER_PHOTO = 40
PIXELS_PER_M = (19, 58)


def train_top_detector(assets: Assets, job: Job) -> tuple[nn.Module, dict[str, float]]:
    """The network, and its scores on avatars and backgrounds that it never saw."""
    runtime = job.runtime
    seen, unseen = assets.split()
    pictures = TopPictures(seen, job.rng("cutouts"), job.scaled(CUTOUTS))
    network = TopNetwork(pretrained=True)
    network.to(memory_format=torch.channels_last)

    steps = job.scaled(STEPS)
    lures = cache(lambda stage: _lures(network, pictures.backgrounds.photos, stage, job))

    def loss_of(step: int, rng: Generator) -> Tensor:
        if stage := step * MINING_STAGES // steps:
            pictures.backgrounds.lures = np.vstack([lures(done + 1) for done in range(stage)])
        return detector_loss(network, [_sample(pictures, rng) for _ in range(BATCH)], runtime)

    optimise(network, loss_of, steps, 1.5e-3, job)

    rng, count = job.rng("held out"), job.scaled(HELD_OUT_PICTURES)
    held_out = TopPictures(unseen, rng, count)
    matched = total = 0
    for _ in range(count):
        picture, boxes = _sample(held_out, rng)
        with torch.inference_mode(), runtime.mixed_precision():
            found = decode(network(runtime.upload([picture]))[0], CONFIDENT).cpu().numpy()
        matched += len(match_boxes(found[:, :4], boxes))
        total += len(found) + len(boxes)
    return network, {"people_f": 2 * matched / max(total, 1)}


def _lures(network: TopNetwork, photos: list[Picture], stage: int, job: Job) -> Array:
    """Where the network sees people in the photographs, which hold none. Kept for resuming."""
    path = job.progress / f"lures{stage}.npy"
    if not path.exists():
        network.eval()
        spots = [np.zeros((0, 3))]
        for index, photo in enumerate(photos):
            with torch.no_grad():
                cells = network(job.runtime.upload([resized(photo, 1, COARSEST_STRIDE)]))[0]
            found = decode(cells, LURE_SCORE).cpu().numpy()
            worst = found[np.argsort(-found[:, 4])[:LURES_PER_PHOTO]]
            spots.append(np.c_[np.full(len(worst), index), centres(worst)])
        np.save(path, np.vstack(spots).astype(int))
        network.train()
    return np.load(path)


def _sample(pictures: TopPictures, rng: Generator) -> tuple[Picture, list[Box]]:
    picture, labels = pictures.compose(SIDE, np.exp(rng.uniform(*np.log(PIXELS_PER_M))), rng)
    return picture, [label.box for label in labels]
