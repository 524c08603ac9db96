"""A layer of DINOv2 with its three large products in 8 bits."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from wearer_id.perception.int8.layers import HEADROOM, Levels, Linear, as_levels

HEAD_WIDTH = 64


class Int8Layer(nn.Module):
    """Sample tokens set the ranges."""

    def __init__(self, layer: Any, sample: Tensor) -> None:
        super().__init__()
        *attending, mix, widen, narrow = (m for m in layer.modules() if isinstance(m, nn.Linear))
        weight, bias = (torch.cat([getattr(m, p) for m in attending]) for p in ("weight", "bias"))
        self._attend = _NormedLinear(layer.norm1, weight, bias, sample)
        self._mix = [part.to(sample.dtype) for part in _scaled(mix, layer.layer_scale1.lambda1)]
        sample = self._attended(sample)
        self._widen = _NormedLinear(layer.norm2, widen.weight, widen.bias, sample)
        self._hidden = Levels.fitting(functional.gelu(widen(layer.norm2(sample))))
        self._narrow = Linear(*_scaled(narrow, layer.layer_scale2.lambda1), self._hidden)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = self._attended(tokens)
        hidden = self._widen.linear.gelu(self._widen.levels(tokens), self._hidden)
        return self._narrow(hidden, tokens.dtype).add_(tokens)

    def _attended(self, tokens: Tensor) -> Tensor:
        three = self._attend.linear(self._attend.levels(tokens), tokens.dtype)
        query, key, value = three.unflatten(2, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        heads = functional.scaled_dot_product_attention(query, key, value)
        return functional.linear(heads.transpose(1, 2).flatten(2), *self._mix).add_(tokens)


class _NormedLinear:
    """A few channels are far larger than the rest, so the norm gives each its own range."""

    def __init__(self, norm: nn.LayerNorm, weight: Tensor, bias: Tensor, sample: Tensor) -> None:
        self._eps = norm.eps
        plain = functional.layer_norm(sample.float(), sample.shape[-1:], eps=norm.eps)
        low, high = plain.flatten(0, 1).aminmax(dim=0)
        middle, step = (low + high) / 2, HEADROOM**2 * (high - low).clamp(min=1e-3) / 255
        self._gain, self._offset = 1 / step, 128.5 - middle / step
        scaled = weight.float() * norm.weight
        shift = scaled @ middle + weight.float() @ norm.bias.float()
        self.linear = Linear(scaled * step, bias + shift, Levels(1.0, 128))

    def levels(self, tokens: Tensor) -> Tensor:
        shape = tokens.shape[-1:]
        return as_levels(functional.layer_norm(tokens, shape, self._gain, self._offset, self._eps))


def _scaled(linear: nn.Linear, gains: Tensor) -> tuple[Tensor, Tensor]:
    return linear.weight.float() * gains[:, None], linear.bias.float() * gains
