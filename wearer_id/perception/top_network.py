"""A centre-point detector for people seen from above."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

STRIDE = 4
COARSEST_STRIDE = 16
MOST_PEAKS = 250
TYPICAL_SIZE_PX = 28
"""The root of a box's area that the network sees most in training."""


class TopNetwork(nn.Module):
    """ResNet-18 up to its third stage, brought back to a stride of 4."""

    def __init__(self, pretrained: bool = False) -> None:
        super().__init__()
        self.backbone = timm.create_model(
            "resnet18.a1_in1k", pretrained=pretrained, features_only=True, out_indices=(1, 2, 3)
        )
        self.coarse = _conv(256, 64, 1)
        self.middle_in, self.middle = _conv(128, 64, 1), _conv(64, 32, 3)
        self.fine_in, self.fine = _conv(64, 32, 1), _conv(32, 32, 3)
        self.out = nn.Conv2d(32, 5, 1)
        # Nearly every cell is background; starting there keeps the first steps stable.
        self.out.bias = nn.Parameter(torch.tensor([-4.0, 0, 0, 0, 0]))

    def forward(self, pictures: Tensor) -> Tensor:
        """Per cell: a logit, the centre's offset in cells, and the log sides over typical."""
        fine, middle, coarse = self.backbone(pictures)
        middle = self.middle(self.middle_in(middle) + _doubled(self.coarse(coarse)))
        return self.out(self.fine(self.fine_in(fine) + _doubled(middle))).float()


def peaks(cells: Tensor) -> Tensor:
    """One picture's (5, rows, columns) output as rows of left, top, width, height and score.

    The best come first. Their number is fixed, so that a GPU need not wait for the host.
    """
    scores = cells[0].sigmoid()
    scores = scores * (scores == functional.max_pool2d(scores[None], 3, 1, 1)[0])
    best, places = scores.flatten().topk(min(MOST_PEAKS, scores.numel()))
    found, width = cells.flatten(1)[:, places].T, cells.shape[2]
    centres = (torch.stack([places % width, places // width], dim=1) + 0.5 + found[:, 1:3]) * STRIDE
    sides = found[:, 3:].exp() * TYPICAL_SIZE_PX
    return torch.cat([centres - sides / 2, sides, best[:, None]], dim=1)


def decode(cells: Tensor, min_score: float) -> Tensor:
    rows = peaks(cells)
    return rows[rows[:, 4] > min_score]


def _conv(inputs: int, outputs: int, kernel: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)
