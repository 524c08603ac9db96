"""Small networks that read masks and directions from DINOv2's features of a crop.

A direction is a 2-vector: its angle is the answer, its length a von Mises concentration.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from wearer_id.perception.dinov2.backbone import FEATURES, PATCH, Adapter

BODY_CROP, SQUARE_CROP = (70, 140), (84, 84)
WIDTH = 128


class Reading(NamedTuple):
    mask: Tensor
    """Logits at half the crop's size."""
    place: Tensor
    """x and y as shares of the crop: from above, of the ground under the person. From the side, of
    the head, followed by the log of its window's side over the crop's height."""
    summary: Tensor


class Mixer(nn.Module):
    """Lets a crop's patches exchange what they see, and sums them up in one more token."""

    def __init__(self, crop: tuple[int, int]) -> None:
        super().__init__()
        self.project = nn.Linear(FEATURES, WIDTH)
        tokens = 1 + crop[0] * crop[1] // PATCH**2
        self.places = nn.Parameter(0.2 * torch.randn(tokens, WIDTH))
        layer = nn.TransformerEncoderLayer(
            WIDTH, 4, 2 * WIDTH, 0, batch_first=True, norm_first=True
        )
        self.layers = nn.TransformerEncoder(
            layer, 2, nn.LayerNorm(WIDTH), enable_nested_tensor=False
        )

    def forward(self, features: Tensor, context: Tensor | None = None) -> tuple[Tensor, Tensor]:
        patches = self.project(features)
        first = patches.mean(dim=1) if context is None else patches.mean(dim=1) + context
        tokens = self.layers(torch.cat([first[:, None], patches], dim=1) + self.places)
        return tokens[:, 0], tokens[:, 1:]


class Direction(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, 3))
        self.trust = nn.Parameter(torch.ones(()), requires_grad=False)
        """Scales the concentration; fitted on people that training never saw."""

    def forward(self, summary: Tensor) -> Tensor:
        out = self.layers(summary).float()
        concentration = out[:, 2:].clamp(max=5).exp() * self.trust
        return functional.normalize(out[:, :2], dim=1) * concentration


class MaskDecoder(nn.Module):
    """Patches say where the person is; the pixels sharpen the edge."""

    CHANNELS = 8

    def __init__(self) -> None:
        super().__init__()
        self.spread = nn.Linear(WIDTH, self.CHANNELS * (PATCH // 2) ** 2)
        self.edges = nn.Conv2d(3, self.CHANNELS, 4, stride=2, padding=1)
        self.blend = nn.Sequential(
            nn.Conv2d(2 * self.CHANNELS, 16, 3, padding=1),
            nn.ReLU(),
            nn.Conv2d(16, 1, 3, padding=1),
        )

    def forward(self, patches: Tensor, crops: Tensor) -> Tensor:
        grid = self.spread(patches).unflatten(1, (crops.shape[2] // PATCH, -1)).permute(0, 3, 1, 2)
        coarse = functional.pixel_shuffle(grid, PATCH // 2)
        detail = self.blend(torch.cat([coarse, self.edges(crops).relu()], dim=1))
        return (coarse[:, 0] + detail[:, 0]).float()


class SideNetwork(nn.Module):
    """Reads the body, finds the head in it, then reads the head from a closer crop."""

    def __init__(self) -> None:
        super().__init__()
        self.body, self.head = Mixer(BODY_CROP), Mixer(SQUARE_CROP)
        self.mask = MaskDecoder()
        self.torso_direction, self.head_direction = Direction(), Direction()
        self.head_votes = nn.Linear(WIDTH, 4)
        self.adapter = Adapter()

    def forward(self, features: Tensor, crops: Tensor) -> Reading:
        summary, patches = self.body(features)
        votes = self.head_votes(patches).float()
        columns, rows = (
            (torch.arange(side // PATCH, device=votes.device) + 0.5) * PATCH / side
            for side in BODY_CROP
        )
        centres = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), dim=2).flatten(0, 1)
        guesses = torch.cat([centres + 0.2 * votes[..., 1:3], votes[..., 3:] - 1], dim=2)
        head = (votes[..., :1].softmax(dim=1) * guesses).sum(dim=1)
        return Reading(self.mask(patches, crops), head, summary)

    def directions(self, body_summary: Tensor, head_features: Tensor) -> tuple[Tensor, Tensor]:
        """Of the head and the torso. A face tells the torso's front from its back."""
        summary = self.head(head_features, body_summary)[0]
        return self.head_direction(summary), self.torso_direction(body_summary + summary)


class OverheadNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body = Mixer(SQUARE_CROP)
        self.mask = MaskDecoder()
        self.torso_direction, self.head_direction = Direction(), Direction()
        self.foot = nn.Linear(WIDTH, 2)
        self.is_person = nn.Linear(WIDTH, 1)
        """A second opinion on the detector's boxes, as a logit from the summary."""
        self.adapter = Adapter()

    def forward(self, features: Tensor, crops: Tensor) -> Reading:
        summary, patches = self.body(features)
        foot = 0.5 + 0.3 * self.foot(summary).float()
        return Reading(self.mask(patches, crops), foot, summary)

    def directions(self, summary: Tensor) -> tuple[Tensor, Tensor]:
        """Of the head and the torso."""
        return self.head_direction(summary), self.torso_direction(summary)
