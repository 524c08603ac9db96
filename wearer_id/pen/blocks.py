"""The parts that PEN shares with the baselines it is compared to."""

from collections.abc import Callable
from urllib.error import URLError

import torch
from torch import nn
from torchvision.models import VisionTransformer, vit_b_16

from crossview_core.errors import InputError, first_line
from wearer_id.pen.size import Size

PATCH = 16


def head(inputs: int) -> nn.Module:
    """The paper's MLP, without its last sigmoid: it gives a logit."""
    layers = [nn.Linear(inputs, 256), nn.ReLU(), nn.Linear(256, 64), nn.ReLU(), nn.Linear(64, 1)]
    return nn.Sequential(*layers, nn.Flatten(0))


def vit(size: Size, side: int, pretrained: bool) -> VisionTransformer:
    """Gives the class token."""
    if pretrained:
        network = from_torchvision(vit_b_16)
    else:
        network = VisionTransformer(side, PATCH, size.layers, size.heads, size.width, size.hidden)
    network.heads = nn.Identity()
    return network


def from_torchvision(build: Callable[..., nn.Module]) -> nn.Module:
    try:
        return build(weights="DEFAULT")
    except URLError as error:
        raise InputError(
            f"the paper's size starts from torchvision's {build.__name__} weights, which cannot "
            f"be downloaded ({first_line(error)}); put them in torch's hub cache"
        ) from error


@torch.no_grad()
def widened(first: nn.Conv2d, channels: int, keep: bool) -> nn.Conv2d:
    """A network's first convolution for more channels. It may keep what it knows of RGB."""
    wider = nn.Conv2d(channels, first.out_channels, first.kernel_size[0], first.stride[0])
    if keep:
        wider.weight[:, :3], wider.bias = first.weight, first.bias
    return wider
