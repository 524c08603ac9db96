"""Turns a network that is built of `Layer`s into its 8-bit form."""

from torch import nn

from wearer_id.perception.int8.layers import Convolution, Levels, Quantised
from wearer_id.perception.models.layers import Layer


def quantise(network: nn.Module) -> None:
    for name, module in list(network.named_modules()):
        if isinstance(module, Layer):
            network.set_submodule(name, Int8Layer(module))


class Int8Layer(nn.Module):
    def __init__(self, layer: Layer) -> None:
        super().__init__()
        layer.fold()
        peak, self._relu = float(layer.peak), layer.relu
        self._gives = Levels(peak / 255, 0) if layer.relu else Levels(peak / 127, 128)
        self._convolution = Convolution(layer.conv, self._gives)

    def forward(self, features: Quantised, shortcut: Quantised | None = None) -> Quantised:
        """It overwrites the shortcut."""
        if shortcut is not None:
            return self._convolution.add_to(features, shortcut)
        return self._convolution(features, "relu" if self._relu else "none")
