"""What the top-view detector should answer for a picture, and the cost of answering otherwise."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from crossview_core.arrays import Array, Box, Picture
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.top_network import STRIDE, TYPICAL_SIZE_PX, TopNetwork

SIDE = 160
BATCH = 16


def detector_loss(
    network: TopNetwork, batch: Sequence[tuple[Picture, list[Box]]], runtime: Runtime
) -> Tensor:
    """CenterNet's focal loss, and L1 on the boxes near each centre."""
    cells = network(runtime.upload([picture for picture, _ in batch]))
    targets = torch.from_numpy(np.stack([_targets(boxes) for _, boxes in batch])).to(cells.device)
    logits, heat = cells[:, 0], targets[:, 0]
    centres, score = heat == 1, logits.sigmoid()
    missed = -functional.logsigmoid(logits) * (1 - score) ** 2
    imagined = -functional.logsigmoid(-logits) * score**2 * (1 - heat) ** 4
    focal = torch.where(centres, missed, imagined).sum() / centres.sum().clamp(min=1)
    errors = (cells[:, 1:] - targets[:, 1:]).abs()
    box_error = 0.3 * errors[:, :2].sum(dim=1) + 1.5 * errors[:, 2:].sum(dim=1)
    near = heat * (heat > 0.3)
    return focal + (box_error * near).sum() / near.sum().clamp(min=1)


def _targets(boxes: list[Box]) -> Array:
    """The heat map is exactly 1 at each centre."""
    cells = SIDE // STRIDE
    targets = np.zeros((5, cells, cells), np.float32)
    rows, columns = np.mgrid[:cells, :cells] + 0.5
    for left, top, width, height in boxes:
        dx, dy = (left + width / 2) / STRIDE - columns, (top + height / 2) / STRIDE - rows
        heat = np.exp(-(dx**2 + dy**2) / (2 * max(width * height / (7 * STRIDE) ** 2, 0.5)))
        heat /= heat.max()
        sides = [np.full_like(dx, np.log(side / TYPICAL_SIZE_PX)) for side in (width, height)]
        targets = np.where(heat > targets[0], np.stack([heat, dx, dy, *sides]), targets)
    return targets.astype(np.float32)
