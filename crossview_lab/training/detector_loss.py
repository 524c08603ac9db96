"""What the detector should answer for a picture, and the cost of answering otherwise.

Cells are assigned to people as in TOOD (Feng et al., 2021): to each person go the few cells whose
boxes and scores fit them best so far.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from crossview_core.arrays import Array, Picture
from crossview_lab.training.collage import Targets
from wearer_id.perception.models.detector import DetectorNetwork, cells_of, corners_of

CELLS_PER_PERSON = 8
SIZES_IN_STRIDES = (2.0, 7.0)
"""The people that a level may take. The finest has no lower end, and the coarsest no upper one."""
BOX_WEIGHT = 3.0


def detector_loss(
    network: DetectorNetwork, batch: Sequence[tuple[Picture, Targets]], device: torch.device
) -> Tensor:
    pictures = torch.from_numpy(np.stack([picture for picture, _ in batch])).to(device)
    outputs, cells = network(pictures), cells_of(*pictures.shape[1:3]).to(device)
    logits, corners = outputs[..., 0], corners_of(outputs, cells)
    with torch.no_grad():
        assigned = [
            _assign(score, boxes, cells, targets)
            for score, boxes, (_, targets) in zip(logits.sigmoid(), corners, batch, strict=True)
        ]
        wanted, true, weights = (torch.stack(parts) for parts in zip(*assigned, strict=True))
    surprise = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    chosen = wanted > 0
    misfit = 1 - _overlap(corners[chosen], true[chosen], generalised=True)
    total = (surprise * weights).sum() + BOX_WEIGHT * (misfit * (wanted * weights)[chosen]).sum()
    return total / (wanted * weights).sum().clamp(min=len(batch))


def _assign(
    scores: Tensor, corners: Tensor, cells: Tensor, targets: Targets
) -> tuple[Tensor, Tensor, Tensor]:
    """Per cell: the wanted score, its person's corners, and its weight in the loss."""
    wanted, true, weights = (
        torch.zeros_like(scores),
        torch.zeros_like(corners),
        torch.ones_like(scores),
    )
    if len(targets.ignored):
        regions = _as_corners(targets.ignored, corners)[:, None]
        area = _area(corners)
        within = _shared(regions, corners) > 0.4 * area
        weights[(within & (area > corners.new_tensor(targets.ignored[:, 4:]) ** 2)).any(dim=0)] = 0
    if not len(targets.boxes):
        return wanted, true, weights

    people = _as_corners(targets.boxes, corners)[:, None]
    x, y, strides = cells.T
    inside = (
        (x > people[..., 0]) & (x < people[..., 2]) & (y > people[..., 1]) & (y < people[..., 3])
    )
    ends = SIZES_IN_STRIDES[0] * strides.min(), SIZES_IN_STRIDES[1] * strides.max()
    relative = _area(people).sqrt().clamp(*ends) / strides
    suits = inside & (relative >= SIZES_IN_STRIDES[0]) & (relative <= SIZES_IN_STRIDES[1])
    near = inside.any(dim=0).nonzero()[:, 0]
    overlap = _overlap(people, corners[near])
    fit = overlap**5 * scores[near].sqrt() * suits[:, near]
    if not len(near):
        return wanted, true, weights
    best = fit.topk(min(CELLS_PER_PERSON, len(near)), dim=1).values[:, -1:]
    claimed = overlap * ((fit >= best) & (fit > 0))
    owner = claimed.argmax(dim=0)
    claimed = claimed * (owner == torch.arange(len(people), device=owner.device)[:, None])
    fit = fit * (claimed > 0)
    # The root keeps small people, whose boxes never fit well, from scoring lower than large ones.
    ceiling = claimed.amax(dim=1, keepdim=True).sqrt() / (fit.amax(dim=1, keepdim=True) + 1e-12)
    wanted[near], true[near] = (fit * ceiling).amax(dim=0), people[owner, 0]
    # Inside an ignored crowd, a second box on a labelled person is still wrong.
    weights[near[(overlap.amax(dim=0) > 0.4) | (wanted[near] > 0)]] = 1
    return wanted, true, weights


def _as_corners(boxes: Array, like: Tensor) -> Tensor:
    return like.new_tensor(np.c_[boxes[:, :2], boxes[:, :2] + boxes[:, 2:4]])


def _area(corners: Tensor) -> Tensor:
    return (corners[..., 2] - corners[..., 0]) * (corners[..., 3] - corners[..., 1])


def _shared(first: Tensor, second: Tensor) -> Tensor:
    a, b = first.unbind(-1), second.unbind(-1)
    width = (a[2].minimum(b[2]) - a[0].maximum(b[0])).clamp(min=0)
    return width * (a[3].minimum(b[3]) - a[1].maximum(b[1])).clamp(min=0)


def _overlap(first: Tensor, second: Tensor, generalised: bool = False) -> Tensor:
    shared = _shared(first, second)
    union = _area(first) + _area(second) - shared
    if not generalised:
        return shared / union
    hull = torch.cat([first.minimum(second)[..., :2], first.maximum(second)[..., 2:]], dim=-1)
    return shared / union - 1 + union / _area(hull)
