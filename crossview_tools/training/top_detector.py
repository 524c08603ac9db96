"""Trains the detector for top views."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from crossview_core.arrays import Array, Picture
from crossview_core.geometry import match_boxes
from crossview_tools.simulation.assets import Assets
from crossview_tools.simulation.renderer import Renderer
from crossview_tools.training.loop import optimise
from crossview_tools.training.top_pictures import TopLabel, TopPictures
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.top_network import STRIDE, TYPICAL_SIZE_PX, TopNetwork, decode

SIDE = 160
BATCH = 16
STEPS = 6000
CUTOUTS = 5000
PIXELS_PER_M = (22, 60)


def train_top_detector(
    assets: Assets, runtime: Runtime, rng: Generator, effort: float
) -> tuple[nn.Module, dict[str, float]]:
    """The network, and its scores on avatars and textures that it never saw."""
    renderer = Renderer()
    seen, unseen = assets.split()
    pictures = TopPictures(seen, renderer, rng, int(CUTOUTS * effort) + 1)
    network = TopNetwork(pretrained=True)
    network.to(memory_format=torch.channels_last)

    def next_loss() -> Tensor:
        batch = [_sample(pictures, rng) for _ in range(BATCH)]
        targets = torch.from_numpy(np.stack([_targets(labels) for _, labels in batch]))
        cells = network(runtime.upload([picture for picture, _ in batch]))
        return _loss(cells, targets.to(runtime.device))

    optimise(network, next_loss, int(STEPS * effort) + 1, 2e-3, runtime)

    held_out = TopPictures(unseen, renderer, rng, 200)
    matched = boxes = 0
    for _ in range(300):
        picture, labels = _sample(held_out, rng)
        with torch.inference_mode(), runtime.mixed_precision():
            found = decode(network(runtime.upload([picture]))[0], 0.4).cpu().numpy()
        matched += len(match_boxes(found[:, :4], [label.box for label in labels]))
        boxes += len(found) + len(labels)
    return network, {"people_f": 2 * matched / boxes}


def _sample(pictures: TopPictures, rng: Generator) -> tuple[Picture, list[TopLabel]]:
    return pictures.compose(SIDE, np.exp(rng.uniform(*np.log(PIXELS_PER_M))))


def _targets(labels: list[TopLabel]) -> Array:
    """What the network should give, with a heat map that is exactly 1 at each centre."""
    cells = SIDE // STRIDE
    targets = np.zeros((5, cells, cells), np.float32)
    rows, columns = np.mgrid[:cells, :cells] + 0.5
    for label in labels:
        left, top, width, height = label.box
        dx, dy = (left + width / 2) / STRIDE - columns, (top + height / 2) / STRIDE - rows
        heat = np.exp(-(dx**2 + dy**2) / (2 * max(width * height / (7 * STRIDE) ** 2, 0.5)))
        heat /= heat.max()
        sides = [np.full_like(dx, np.log(side / TYPICAL_SIZE_PX)) for side in (width, height)]
        targets = np.where(heat > targets[0], np.stack([heat, dx, dy, *sides]), targets)
    return targets.astype(np.float32)


def _loss(cells: Tensor, targets: Tensor) -> Tensor:
    """CenterNet's focal loss, and L1 on the boxes near each centre."""
    logits, heat = cells[:, 0], targets[:, 0]
    centres, score = heat == 1, logits.sigmoid()
    missed = -functional.logsigmoid(logits) * (1 - score) ** 2
    imagined = -functional.logsigmoid(-logits) * score**2 * (1 - heat) ** 4
    focal = torch.where(centres, missed, imagined).sum() / centres.sum().clamp(min=1)
    errors = (cells[:, 1:] - targets[:, 1:]).abs()
    box_error = 0.3 * errors[:, :2].sum(dim=1) + 1.5 * errors[:, 2:].sum(dim=1)
    near = heat * (heat > 0.3)
    return focal + (box_error * near).sum() / near.sum().clamp(min=1)
