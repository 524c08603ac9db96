"""One of timm's ResNets, with its batch norms folded, in 8 bits from end to end."""

from typing import Any

from torch import Tensor, nn

from wearer_id.perception.int8.layers import Convolution, Levels, Quantised, max_pooled


class Int8ResNet(nn.Module):
    """Gives its last stage in a list, as timm does. A sample picture sets its ranges."""

    def __init__(self, resnet: Any, sample: Tensor) -> None:
        super().__init__()
        self._input = Levels.fitting(sample)
        stem = resnet.conv1(sample).relu_()
        self._stem, sample = Convolution(resnet.conv1, Levels.fitting(stem)), max_pooled(stem)
        self._stages: list[list[_Block]] = []
        for stage in (part for name, part in resnet.items() if name.startswith("layer")):
            self._stages.append([_Block() for _ in stage])
            for block, floating in zip(self._stages[-1], stage, strict=True):
                sample = block.fit(floating, sample)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        levels, scale = self._stem(Quantised(self._input.encode(pictures), self._input))
        features = Quantised(max_pooled(levels), scale)
        for stage in self._stages:
            for block in stage:
                features = block(features)
        return [features.scale.decode(features.levels, pictures.dtype)]


class _Block:
    def fit(self, block: Any, sample: Tensor) -> Tensor:
        """Takes a block's weights, and returns what it makes of the sample."""
        *inner, last = (part for part in block.children() if isinstance(part, nn.Conv2d))
        shortcut, self._projection = sample, None
        if block.downsample:
            shortcut = block.downsample(sample)
            self._projection = Convolution(block.downsample[0], Levels.fitting(shortcut))
        self._inner = []
        for layer in inner:
            sample = layer(sample).relu_()
            self._inner.append(Convolution(layer, Levels.fitting(sample)))
        result = last(sample).add_(shortcut).relu_()
        self._last = Convolution(last, Levels.fitting(result))
        return result

    def __call__(self, features: Quantised) -> Quantised:
        shortcut = self._projection(features, "none") if self._projection else features
        for layer in self._inner:
            features = layer(features)
        return self._last.add_to(features, shortcut)
