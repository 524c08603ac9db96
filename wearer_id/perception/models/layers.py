"""The blocks that the shipped networks are built from. Each also runs in 8 bits."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from wearer_id.perception.int8.layers import Levels, Quantised, max_pooled

Features = Any
"""A (batch, channels, rows, columns) tensor, or its `Quantised` form."""

PIXEL_LEVELS = Levels(step=1 / 58, zero=114)
"""All three colours are normalised alike, so a picture's bytes are the first layer's input."""
STRIP_ROWS, STRIP_MARGIN = 256, 8
"""The first layer's output is five times the picture's size, so it is made a strip at a time."""


class Layer(nn.Module):
    """A convolution, a batch norm, an optional shortcut and a ReLU."""

    peak: Tensor

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1, relu: bool = True
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(outputs)
        self.relu = relu
        # The largest output on training pictures, which sets the range of the 8 bits.
        self.register_buffer("peak", torch.ones(()))

    def forward(self, features: Tensor, shortcut: Tensor | None = None) -> Tensor:
        features = self.norm(self.conv(features))
        if shortcut is not None:
            features = features.add_(shortcut)
        return features.relu_() if self.relu else features

    def fold(self) -> None:
        """For inference: merges the norm into the convolution."""
        if isinstance(self.norm, nn.BatchNorm2d):
            self.conv = fuse_conv_bn_eval(self.conv.eval(), self.norm.eval())
            self.norm = nn.Identity()


class Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.first, self.second = Layer(inputs, outputs, 3, stride), Layer(outputs, outputs)
        self.shortcut = Layer(inputs, outputs, 1, stride, False) if stride > 1 else nn.Identity()

    def forward(self, features: Features) -> Features:
        return self.second(self.first(features), self.shortcut(features))


class Stem(nn.Module):
    """ResNet-18 to the end of its first stage. It stays as ImageNet left it."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.stage = Layer(3, 64, 7, 2), stage(64, 64)

    def forward(self, pictures: Tensor) -> Features:
        """From (batch, rows, columns, 3) bytes to 64 channels at a stride of 4."""
        levels = pictures.permute(0, 3, 1, 2)
        if isinstance(self.first, Layer):
            features = self.first(PIXEL_LEVELS.decode(levels, self.first.conv.weight.dtype))
            return self.stage(functional.max_pool2d(features, 3, 2, 1))
        strips = []
        for top in range(0, levels.shape[2], STRIP_ROWS):
            above = min(top, STRIP_MARGIN)
            rows = levels[:, :, top - above : top + STRIP_ROWS + STRIP_MARGIN]
            features, scale = self.first(Quantised(rows, PIXEL_LEVELS))
            strips.append(max_pooled(features)[:, :, above // 4 :][:, :, : STRIP_ROWS // 4])
        return self.stage(Quantised(strips[0] if len(strips) == 1 else torch.cat(strips, 2), scale))


class Rise(nn.Module):
    """One step of a top-down path: doubles coarse features and joins finer ones to them."""

    def __init__(self, coarse: int, fine: int, outputs: int) -> None:
        super().__init__()
        self.narrow, self.join = Layer(coarse, outputs, 1), Layer(fine, outputs, 1)
        self.blend = Layer(outputs, outputs)

    def forward(self, coarse: Features, fine: Features) -> Features:
        return self.blend(self.join(fine, _doubled(self.narrow(coarse))))


def stage(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(Residual(inputs, outputs), Residual(outputs, outputs))


def values(features: Features, like: Tensor) -> Tensor:
    """Channels last, in the number type of `like`."""
    if isinstance(features, Quantised):
        features = features.levels.to(like.dtype).mul_(features.scale.step)
    return features.permute(0, 2, 3, 1)


def _doubled(features: Features) -> Features:
    if isinstance(features, Quantised):
        return features._replace(levels=_doubled(features.levels))
    batch, channels, rows, columns = features.shape
    cells = features.permute(0, 2, 3, 1)[:, :, None, :, None].expand(-1, -1, 2, -1, 2, -1)
    return cells.reshape(batch, 2 * rows, 2 * columns, channels).permute(0, 3, 1, 2)
