"""A dense detector of people at any tilt: ResNet-18, a top-down path and three small heads."""

import torch
from torch import Tensor, nn

from wearer_id.perception.models.layers import (
    Features,
    Layer,
    Residual,
    Rise,
    Stem,
    stage,
    values,
)

STRIDES = (4, 8, 16)
COARSEST_STRIDE = 32


class Head(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.layer, self.out = Layer(inputs, width), nn.Linear(width, 5)
        # Nearly every cell is background; starting there keeps the first steps stable.
        self.out.bias = nn.Parameter(torch.tensor([-6.0, 0, 0.6, 0, 0.6]))
        nn.init.normal_(self.out.weight, std=0.01)

    def forward(self, features: Features) -> Tensor:
        return self.out(values(self.layer(features), self.out.weight)).flatten(1, 2)


class DetectorNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem, self.stage2, self.stage3 = Stem(), stage(64, 128), stage(128, 256)
        # ResNet's last block would add two thirds to the weights, for little more context.
        self.stage4 = Residual(256, 512)
        self.rises = nn.ModuleList([Rise(512, 256, 128), Rise(128, 128, 96), Rise(96, 64, 32)])
        self.heads = nn.ModuleList([Head(32, 32), Head(96, 64), Head(128, 128)])

    def forward(self, pictures: Tensor) -> Tensor:
        """From (batch, rows, columns, 3) bytes to (batch, cells, 5), in the order of `cells_of`.

        Each cell has a logit, and the logs of its distances to a box's left, top, right and bottom.
        """
        at4 = self.stem(pictures)
        at8 = self.stage2(at4)
        at16 = self.stage3(at8)
        at16 = self.rises[0](self.stage4(at16), at16)
        at8 = self.rises[1](at16, at8)
        at4 = self.rises[2](at8, at4)
        outputs = [head(level) for head, level in zip(self.heads, (at4, at8, at16), strict=True)]
        return torch.cat(outputs, dim=1).float()


def cells_of(rows: int, columns: int) -> Tensor:
    """(cells, 3): each cell's x, y and stride, for a picture of this size."""
    levels = []
    for stride in STRIDES:
        y, x = (torch.arange(stride / 2, side, stride) for side in (rows, columns))
        levels.append(torch.cartesian_prod(torch.tensor([float(stride)]), y, x).flip(1))
    return torch.cat(levels)


def corners_of(outputs: Tensor, cells: Tensor) -> Tensor:
    """(..., 4): the left, top, right and bottom of each cell's box."""
    reach = outputs[..., 1:].clamp(max=5).exp() * cells[..., 2:]
    return torch.cat([cells[..., :2] - reach[..., :2], cells[..., :2] + reach[..., 2:]], dim=-1)
