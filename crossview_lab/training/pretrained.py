"""What the shipped networks' training shares: a start from ImageNet, frozen stems, 8-bit ranges."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy

import torch
from numpy.random import Generator
from torch import Tensor, nn

from crossview_lab.training.job import Job
from crossview_lab.training.loop import optimise
from wearer_id.perception.models.layers import PIXEL_LEVELS, Layer, Stem, values
from wearer_id.perception.runtime import IMAGENET_MEAN, IMAGENET_STD, Runtime

RESNET = "resnet18.a1_in1k"
SHRINK = 0.33
"""This ResNet's weights are ten times the usual size, so Adam's steps would barely move them. A
batch norm follows each, so shrinking them changes no output."""
RANGE_BATCHES = 6
CLIPPED_SHARE = 2e-6
"""Of a layer's values. Leaving out the rarest ones gives all the others finer steps."""


@torch.no_grad()
def start_from_imagenet(*parts: nn.Module) -> None:
    """Fills a stem and the stages after it, in ResNet-18's order."""
    import timm

    resnet = timm.create_model(RESNET, pretrained=True)
    layers = [module for part in parts for module in part.modules() if isinstance(module, Layer)]
    convolutions, norms = (
        [module for module in resnet.modules() if isinstance(module, kind)]
        for kind in (nn.Conv2d, nn.BatchNorm2d)
    )
    # ResNet normalises each colour in its own way; the difference moves into its first layer.
    mean, std = (
        255 * torch.tensor(triple)[:, None, None] for triple in (IMAGENET_MEAN, IMAGENET_STD)
    )
    first = convolutions[0].weight
    norms[0].running_mean -= (first * (PIXEL_LEVELS.zero - mean) / std).sum(dim=(1, 2, 3))
    first /= std * PIXEL_LEVELS.step
    for layer, convolution, norm in zip(layers, convolutions, norms, strict=False):
        convolution.weight *= SHRINK
        norm.running_mean *= SHRINK
        norm.running_var *= SHRINK**2
        layer.conv.load_state_dict(convolution.state_dict())
        layer.norm.load_state_dict(norm.state_dict())


def fit(
    network: nn.Module,
    loss_of: Callable[[int, Generator], Tensor],
    steps: int,
    rate: float,
    job: Job,
) -> None:
    def ranges() -> None:
        with job.runtime.mixed_precision():
            measure_ranges(network, lambda number: loss_of(0, job.rng("ranges", number)))

    network.to(job.runtime.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    ranges()
    with frozen_stems(network, job.runtime):
        optimise(network, loss_of, steps, rate, job)
    ranges()


@torch.no_grad()
def measure_ranges(network: nn.Module, run: Callable[[int], object]) -> None:
    """Sets each layer's peak from what `run` passes through the network, given a batch's number."""
    peaks: dict[Layer, list[Tensor]] = {m: [] for m in network.modules() if isinstance(m, Layer)}

    def note(layer: Layer, _: object, output: Tensor) -> None:
        sizes = output.abs().permute(0, 2, 3, 1).flatten()
        peaks[layer].append(sizes.topk(int(CLIPPED_SHARE * len(sizes)) + 1).values[-1].float())

    hooks = [layer.register_forward_hook(note) for layer in peaks]
    network.eval()
    for number in range(RANGE_BATCHES):
        run(number)
    for hook in hooks:
        hook.remove()
    for layer, seen in peaks.items():
        layer.peak.copy_(torch.stack(seen).max().clamp(min=1e-3))


@contextmanager
def frozen_stems(network: nn.Module, runtime: Runtime) -> Iterator[None]:
    """Runs each stem as inference does, which spares a third of a training step."""
    stems = {name: module for name, module in network.named_modules() if isinstance(module, Stem)}
    for name, stem in stems.items():
        network.set_submodule(name, _Frozen(stem, runtime))
    try:
        yield
    finally:
        for name, stem in stems.items():
            network.set_submodule(name, stem)


class _Frozen(nn.Module):
    def __init__(self, stem: Stem, runtime: Runtime) -> None:
        super().__init__()
        # In a list, torch takes it for no part of the network, so checkpoints fit any device.
        self._stem = [runtime.prepare(deepcopy(stem))]
        self._like = torch.zeros((), dtype=runtime.dtype)

    @torch.no_grad()
    def forward(self, pictures: Tensor) -> Tensor:
        return values(self._stem[0](pictures), self._like).permute(0, 3, 1, 2)
