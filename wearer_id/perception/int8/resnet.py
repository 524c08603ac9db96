"""One of timm's ResNets, with its batch norms folded, in 8 bits from end to end."""

from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from wearer_id.perception.int8.layers import Convolution, Levels


class Int8ResNet(nn.Module):
    """Gives the last `outputs` stages. A sample picture sets the range of every layer."""

    def __init__(self, resnet: Any, sample: Tensor, outputs: int) -> None:
        super().__init__()
        self._input, self._outputs = Levels.fitting(sample), outputs
        stem = resnet.conv1(sample).relu_()
        self._stem = Convolution(resnet.conv1, sample, self._input, Levels.fitting(stem))
        sample, levels = _pooled(stem), self._stem.gives
        self._stages: list[list[_Block]] = []
        for stage in (part for name, part in resnet.items() if name.startswith("layer")):
            self._stages.append([])
            for floating in stage:
                block = _Block()
                sample, levels = block.fit(floating, sample, levels), block.gives
                self._stages[-1].append(block)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        levels, ends = _pooled(self._stem(self._input.encode(pictures))), []
        for index, stage in enumerate(self._stages):
            for block in stage:
                levels = block(levels)
            if index >= len(self._stages) - self._outputs:
                ends.append(stage[-1].gives.decode(levels, pictures.dtype))
        return ends


class _Block:
    def fit(self, block: Any, sample: Tensor, given: Levels) -> Tensor:
        """Takes a block's weights, and returns what it makes of the sample."""
        *inner, last = (part for part in block.children() if isinstance(part, nn.Conv2d))
        shortcut, self._stored, self._projection = sample, given, None
        if block.downsample:
            shortcut = block.downsample(sample)
            self._stored = Levels.fitting(shortcut)
            self._projection = Convolution(block.downsample[0], sample, given, self._stored)
        self._inner = []
        for layer in inner:
            result = layer(sample).relu_()
            self._inner.append(Convolution(layer, sample, given, Levels.fitting(result)))
            sample, given = result, self._inner[-1].gives
        result = last(sample).add_(shortcut).relu_()
        self.gives = Levels.fitting(result)
        self._last = Convolution(last, sample, given, self.gives)
        return result

    def __call__(self, levels: Tensor) -> Tensor:
        shortcut = self._projection(levels, "none") if self._projection else levels
        for layer in self._inner:
            levels = layer(levels)
        return self._last.add_to(levels, shortcut, self._stored)


def _pooled(features: Tensor) -> Tensor:
    """The largest of each 3x3, at every second place. torch's own pooling refuses large uint8."""
    x = functional.pad(features, (1, 1, 1, 1))
    x = x[:, :, :-2:2].maximum(x[:, :, 1:-1:2]).maximum(x[:, :, 2::2])
    return x[..., :-2:2].maximum(x[..., 1:-1:2]).maximum(x[..., 2::2])
