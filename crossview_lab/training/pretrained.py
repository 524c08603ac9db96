"""What the shipped networks' training shares: a start from ImageNet, frozen stems, 8-bit ranges."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy

import torch
from numpy.random import Generator
from torch import Tensor, nn

from crossview_lab.training.job import Job
from crossview_lab.training.loop import optimise
from wearer_id.perception.hub import REVISIONS, silence_telemetry
from wearer_id.perception.models.layers import Stem, values
from wearer_id.perception.models.resnet import fill_from_resnet, layers_of, measure_ranges
from wearer_id.perception.runtime import Runtime

RESNET = "timm/resnet18.a1_in1k"
SHRINK = 0.33
"""This ResNet's weights are ten times the usual size, so Adam's steps would barely move them. A
batch norm follows each, so shrinking them changes no output."""
RANGE_BATCHES = 6


@torch.no_grad()
def start_from_imagenet(*parts: nn.Module) -> None:
    """Fills a stem and the stages after it, in ResNet-18's order."""
    import timm

    silence_telemetry()
    resnet = timm.create_model(f"hf-hub:{RESNET}@{REVISIONS[RESNET]}", pretrained=True)
    layers = layers_of(nn.ModuleList(parts))
    fill_from_resnet(layers, resnet.state_dict())
    for layer in layers:
        layer.conv.weight.mul_(SHRINK)
        layer.norm.get_buffer("running_mean").mul_(SHRINK)
        layer.norm.get_buffer("running_var").mul_(SHRINK**2)


def fit(
    network: nn.Module,
    loss_of: Callable[[int, Generator], Tensor],
    steps: int,
    rate: float,
    job: Job,
) -> None:
    def ranges() -> None:
        with job.runtime.mixed_precision():
            measure_ranges(
                network, lambda number: loss_of(0, job.rng("ranges", number)), RANGE_BATCHES
            )

    network.to(job.runtime.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    ranges()
    with frozen_stems(network, job.runtime):
        optimise(network, loss_of, steps, rate, job)
    ranges()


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
