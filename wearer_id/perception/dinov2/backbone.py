"""DINOv2, and the small changes to it that each crop reader learns."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

from wearer_id.perception.hub import from_hub
from wearer_id.perception.int8.transformer import Int8Layer

BACKBONE = "facebook/dinov2-small"
TAPPED_LAYERS = (6, 8, 10)
PATCH = 14
NARROW, WIDE = 384, 1536
FEATURES = NARROW * len(TAPPED_LAYERS)
RANK = 24
RESTRAINT = 0.15
"""Scales the changes down, so that they learn slowly and what DINOv2 knows of real people stays."""


class LowRankChange(nn.Module):
    def __init__(self, outputs: int, inputs: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(RANK, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, RANK))

    def forward(self, weight: Tensor) -> Tensor:
        return torch.addmm(weight, self.up, self.down, alpha=RESTRAINT)


class Adapter(nn.ModuleList):
    """A change to each feed-forward matrix of the backbone, in their order."""

    def __init__(self) -> None:
        shapes = [(WIDE, NARROW), (NARROW, WIDE)] * max(TAPPED_LAYERS)
        super().__init__(LowRankChange(*shape) for shape in shapes)


class Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        from transformers import AutoModel

        self.vit = from_hub(AutoModel, BACKBONE).requires_grad_(False)
        del self.vit.encoder.layer[max(TAPPED_LAYERS) :]

    def forward(self, crops: Tensor) -> Tensor:
        """(crops, patches, FEATURES)."""
        tokens, tapped = self.vit.embeddings(crops), []
        for number, layer in enumerate(self.vit.encoder.layer, start=1):
            tokens = layer(tokens)
            if number in TAPPED_LAYERS:
                tapped.append(functional.layer_norm(tokens[:, 1:], (NARROW,)))
        return torch.cat(tapped, dim=2)

    @torch.no_grad()
    def quantise(self, sample: Tensor) -> None:
        """For inference on a CPU, with the ranges that these crops reach."""
        tokens, layers = self.vit.embeddings(sample), self.vit.encoder.layer
        for index, layer in enumerate(layers):
            layers[index] = Int8Layer(layer, tokens)
            tokens = layers[index](tokens)

    def follow(self, adapter: Adapter) -> "Backbone":
        """For training: applies the adapter afresh in every pass."""
        for linear, change in zip(self._feed_forward(), adapter, strict=True):
            parametrize.register_parametrization(linear, "weight", change, unsafe=True)
        return self

    @torch.no_grad()
    def merge(self, adapter: Adapter) -> "Backbone":
        """For inference: applies it once, after which it costs nothing."""
        for linear, change in zip(self._feed_forward(), adapter, strict=True):
            linear.weight.copy_(change(linear.weight))
        return self

    def _feed_forward(self) -> list[nn.Linear]:
        linears = (module for module in self.modules() if isinstance(module, nn.Linear))
        return [linear for linear in linears if WIDE in linear.weight.shape]
