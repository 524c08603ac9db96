"""Convolutions and linear layers with 8-bit weights, on values stored as levels from 0 to 255."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

HEADROOM = 1.15
"""Other pictures reach a little further than the sample."""

LARGEST_WEIGHT = 127 if torch.cpu._is_vnni_supported() else 63
"""Without VNNI, pairs of products are summed in 16 bits, which full weights would overflow."""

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


def as_levels(values: Tensor) -> Tensor:
    """Rounds down, and overwrites its input."""
    return values.clamp_(0, 255).to(torch.uint8)


def _in_8_bits(weight: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The levels, and each output channel's step and zero."""
    rows = weight.float().flatten(1)
    steps = rows.abs().amax(dim=1).clamp(min=1e-12) / LARGEST_WEIGHT
    levels = (rows / steps[:, None]).round_().to(torch.int8).view(weight.shape)
    return levels, steps, torch.zeros(len(steps), dtype=torch.long)


class Convolution:
    def __init__(self, layer: nn.Conv2d, sample: Tensor, given: Levels, gives: Levels) -> None:
        assert layer.bias is not None
        self.gives, self._given = gives, (given.step, given.zero)
        weight, steps, zeros = _in_8_bits(layer.weight)
        # oneDNN lays weights out for one size of picture, and again in every call at another.
        # That is quick between the layouts of common sizes, but not for a 1x1 with a stride.
        self._skip = layer.stride[0] if layer.kernel_size == (1, 1) else 1
        shape = ([s // self._skip for s in layer.stride], layer.padding, layer.dilation, 1)
        size = self._thinned(sample).shape
        self._weights = (
            onednn.qconv_prepack(weight, steps, *self._given, *shape, size),
            steps,
            zeros,
        )
        self._settings = (layer.bias.float(), *shape, gives.step, gives.zero, None)

    def __call__(self, levels: Tensor, activation: str = "relu") -> Tensor:
        return onednn.qconv2d_pointwise(
            self._thinned(levels), *self._given, *self._weights, *self._settings, activation, [], ""
        )

    def add_to(self, levels: Tensor, shortcut: Tensor, stored: Levels) -> Tensor:
        """The end of a residual block. It overwrites the shortcut."""
        ending = (stored.step, stored.zero, "sum", None, "relu", (), None)
        return onednn.qconv2d_pointwise.binary(
            levels, *self._given, *self._weights, shortcut, *self._settings, *ending
        )

    def _thinned(self, values: Tensor) -> Tensor:
        return values[..., :: self._skip, :: self._skip]


class Linear:
    def __init__(self, weight: Tensor, bias: Tensor, given: Levels) -> None:
        levels, steps, zeros = _in_8_bits(weight)
        packed = onednn.qlinear_prepack(levels, None)
        self._settings = (given.step, given.zero, packed, steps, zeros, bias.float())

    def __call__(self, levels: Tensor, dtype: torch.dtype) -> Tensor:
        return onednn.qlinear_pointwise(levels, *self._settings, 1.0, 0, dtype, "none", [], "")

    def gelu(self, levels: Tensor, gives: Levels) -> Tensor:
        ending = (gives.step, gives.zero, None, "gelu", (), "none")
        return onednn.qlinear_pointwise(levels, *self._settings, *ending)
