"""Fills our layers from a ResNet-18 as timm saves it, and measures their 8-bit ranges."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor, nn

from wearer_id.perception.models.layers import PIXEL_LEVELS, Layer
from wearer_id.perception.runtime import IMAGENET_MEAN, IMAGENET_STD

CLIPPED_SHARE = 2e-6
"""Of a layer's values. Leaving out the rarest ones gives all the others finer steps."""


def layers_of(network: nn.Module) -> list[Layer]:
    return [module for module in network.modules() if isinstance(module, Layer)]


@torch.no_grad()
def fill_from_resnet(layers: list[Layer], tensors: Mapping[str, Tensor]) -> None:
    """`layers` are a stem's and those of the stages after it."""
    names = [("conv1", "bn1")] + [
        (f"layer{stage}.{block}.{convolution}", f"layer{stage}.{block}.{norm}")
        for stage in range(1, 5)
        for block in range(2)
        for convolution, norm in [("conv1", "bn1"), ("conv2", "bn2")]
        + [("downsample.0", "downsample.1")] * (stage > 1 and block == 0)
    ]
    for layer, pair in zip(layers, names, strict=False):
        for part, name in zip((layer.conv, layer.norm), pair, strict=True):
            part.load_state_dict({key: tensors[f"{name}.{key}"] for key in part.state_dict()})
    # ResNet normalises each colour in its own way; the difference moves into its first layer.
    mean, std = (255 * torch.tensor(rgb)[:, None, None] for rgb in (IMAGENET_MEAN, IMAGENET_STD))
    first, offsets = layers[0].conv.weight, layers[0].norm.get_buffer("running_mean")
    offsets -= (first * (PIXEL_LEVELS.zero - mean) / std).sum(dim=(1, 2, 3))
    first /= std * PIXEL_LEVELS.step


@torch.no_grad()
def measure_ranges(network: nn.Module, run: Callable[[int], object], batches: int) -> None:
    """Sets each layer's peak from what `run` passes through the network, given a batch's number."""
    peaks: dict[Layer, list[Tensor]] = {layer: [] for layer in layers_of(network)}

    def note(layer: Layer, _: object, output: Tensor) -> None:
        sizes = output.abs().permute(0, 2, 3, 1).flatten()
        peaks[layer].append(sizes.topk(int(CLIPPED_SHARE * len(sizes)) + 1).values[-1].float())

    hooks = [layer.register_forward_hook(note) for layer in peaks]
    network.eval()
    for number in range(batches):
        run(number)
    for hook in hooks:
        hook.remove()
    for layer, seen in peaks.items():
        layer.peak.copy_(torch.stack(seen).max().clamp(min=1e-3))
