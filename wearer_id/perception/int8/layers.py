"""Convolutions and linear layers with 8-bit weights, on values stored as levels from 0 to 255."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

HEADROOM = 1.15
"""Other pictures reach a little further than the sample."""
LARGE_CELLS = 64

onednn = torch.ops.onednn


@dataclass(frozen=True)
class Levels:
    """A value is `step` times its level less `zero`."""

    step: float
    zero: int

    @classmethod
    def fitting(cls, sample: Tensor) -> "Levels":
        low, high = (HEADROOM * end.item() for end in sample.aminmax())
        step = max(max(high, 0) - min(low, 0), 1e-6) / 255
        return cls(step, round(-min(low, 0) / step))

    def encode(self, values: Tensor) -> Tensor:
        return as_levels(values.float().mul(1 / self.step).add_(self.zero + 0.5))

    def decode(self, levels: Tensor, dtype: torch.dtype) -> Tensor:
        return levels.to(dtype).sub_(self.zero).mul_(self.step)


class Quantised(NamedTuple):
    levels: Tensor
    scale: Levels


@cache
def largest_weight() -> int | None:
    """The largest weight level that this machine multiplies correctly; None if it cannot at all.

    The kernels are private to torch, so they are tried and not assumed. Without VNNI they sum
    pairs of products in 16 bits, which full weights overflow.
    """
    brightest = Quantised(torch.full((1, 16, 4, 4), 255, dtype=torch.uint8), Levels(1 / 255, 0))
    layer = nn.Conv2d(16, 16, 1)
    layer.weight, layer.bias = nn.Parameter(torch.ones(16, 16, 1, 1)), nn.Parameter(torch.zeros(16))
    for largest in (127, 63):
        try:
            convolution = Convolution(layer, Levels(0.1, 0), largest)
            twice = convolution.add_to(
                brightest, Quantised(convolution(brightest).levels, Levels(0.05, 0))
            )
            Linear(torch.ones(4, 16), torch.zeros(4), brightest.scale, largest)(
                brightest.levels.view(16, 16), torch.float32
            )
        except (AttributeError, RuntimeError, TypeError):
            return None
        if (twice.levels == 240).all():
            return largest
    return None


def max_pooled(features: Tensor) -> Tensor:
    """The largest of each 3x3, at every second place. torch's own pooling refuses large uint8."""
    x = functional.pad(features, (1, 1, 1, 1))
    x = x[:, :, :-2:2].maximum(x[:, :, 1:-1:2]).maximum(x[:, :, 2::2])
    return x[..., :-2:2].maximum(x[..., 1:-1:2]).maximum(x[..., 2::2])


def as_levels(values: Tensor) -> Tensor:
    """Rounds down, and overwrites its input."""
    return values.clamp_(0, 255).to(torch.uint8)


def _in_8_bits(weight: Tensor, largest: int | None) -> tuple[Tensor, Tensor, Tensor]:
    """The levels, and each output channel's step and zero."""
    rows = weight.detach().float().flatten(1)
    steps = rows.abs().amax(dim=1).clamp(min=1e-12) / (largest or largest_weight() or 1)
    levels = (rows / steps[:, None]).round_().to(torch.int8).view(weight.shape)
    return levels, steps, torch.zeros(len(steps), dtype=torch.long)


class Convolution:
    def __init__(self, layer: nn.Conv2d, gives: Levels, largest: int | None = None) -> None:
        assert layer.bias is not None
        self._gives = gives
        self._weight, *self._scales = _in_8_bits(layer.weight, largest)
        self._packed: dict[int, Any] = {}
        # oneDNN lays weights out for one size of picture, and again in every call at another.
        # Large sizes share a layout, but not those of a 1x1 with a stride.
        self._skip = layer.stride[0] if layer.kernel_size == (1, 1) else 1
        self._shape = ([s // self._skip for s in layer.stride], layer.padding, layer.dilation, 1)
        self._settings = (layer.bias.detach().float(), *self._shape, gives.step, gives.zero, None)

    def __call__(self, features: Quantised, activation: str = "relu") -> Quantised:
        inputs = self._inputs(features)
        levels = onednn.qconv2d_pointwise(*inputs, *self._settings, activation, [], "")
        return Quantised(levels, self._gives)

    def add_to(self, features: Quantised, shortcut: Quantised) -> Quantised:
        """The end of a residual block. It overwrites the shortcut."""
        ending = (shortcut.scale.step, shortcut.scale.zero, "sum", None, "relu", (), None)
        inputs = (*self._inputs(features), shortcut.levels)
        levels = onednn.qconv2d_pointwise.binary(*inputs, *self._settings, *ending)
        return Quantised(levels, self._gives)

    def _inputs(self, features: Quantised) -> tuple[Any, ...]:
        levels, given = features.levels, (features.scale.step, features.scale.zero)
        if self._skip > 1:
            levels = levels[..., :: self._skip, :: self._skip]
        levels = levels.contiguous(memory_format=torch.channels_last)
        size = min(levels.shape[2] * levels.shape[3], LARGE_CELLS).bit_length()
        if size not in self._packed:
            self._packed[size] = onednn.qconv_prepack(
                self._weight, self._scales[0], *given, *self._shape, levels.shape
            )
        return levels, *given, self._packed[size], *self._scales


class Linear:
    def __init__(
        self, weight: Tensor, bias: Tensor, given: Levels, largest: int | None = None
    ) -> None:
        levels, steps, zeros = _in_8_bits(weight, largest)
        packed = onednn.qlinear_prepack(levels, None)
        self._settings = (given.step, given.zero, packed, steps, zeros, bias.float())

    def __call__(self, levels: Tensor, dtype: torch.dtype) -> Tensor:
        return onednn.qlinear_pointwise(levels, *self._settings, 1.0, 0, dtype, "none", [], "")

    def gelu(self, levels: Tensor, gives: Levels) -> Tensor:
        ending = (gives.step, gives.zero, None, "gelu", (), "none")
        return onednn.qlinear_pointwise(levels, *self._settings, *ending)
