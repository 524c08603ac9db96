"""Reads one person from two crops: the body's, and then the head's.

A direction is a 2-vector: its angle is the answer, and its length a von Mises concentration.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from wearer_id.perception.models.layers import Layer, Rise, Stem, stage, values

BODY_CROP, HEAD_CROP = (64, 96), (64, 64)
WIDTH, APPEARANCE, PARTS = 256, 32, 3
FACE_RADIUS = 0.3
"""As a share of the head's window. Appearance is pooled outside it."""


class Body(NamedTuple):
    mask: Tensor
    """(n, 48, 32) logits."""
    head: Tensor
    """(n, 3): x and y as shares of the crop, and the log of its window over the crop's height."""
    foot: Tensor
    """(n, 2): the ground under the person, as shares of the crop."""
    appearance: Tensor
    """(n, APPEARANCE) unit vectors."""
    person_logit: Tensor
    """Whether the crop frames one person at all."""
    summary: Tensor


class Trunk(nn.Module):
    def __init__(self, crop: tuple[int, int]) -> None:
        super().__init__()
        self.stem, self.stage2, self.stage3 = Stem(), stage(64, 128), stage(128, 256)
        self.narrow = Layer(256, 64, 1)
        self.summarise = nn.Linear(64 * crop[0] * crop[1] // 16**2, WIDTH)

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        """The summary, and the features at strides 4, 8 and 16."""
        at4 = self.stem(crops)
        at8 = self.stage2(at4)
        at16 = self.stage3(at8)
        summary = self.summarise(values(self.narrow(at16), self.summarise.weight).flatten(1))
        return summary, at4, at8, at16


class ReaderNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.body_trunk, self.head_trunk = Trunk(BODY_CROP), Trunk(HEAD_CROP)
        self.rises = nn.ModuleList([Rise(256, 128, 64), Rise(64, 64, 32)])
        self.maps = nn.Linear(32, 4 + 1 + PARTS)
        self.aspect, self.places = nn.Linear(1, WIDTH), nn.Linear(WIDTH, 5)
        self.judge = nn.Sequential(nn.Linear(WIDTH, 64), nn.GELU(), nn.Linear(64, 1))
        self.describe = nn.Linear(64 * PARTS, APPEARANCE)
        self.turn = nn.Sequential(
            nn.Linear(2 * WIDTH, WIDTH), nn.LayerNorm(WIDTH), nn.GELU(), nn.Linear(WIDTH, 12)
        )

    def body(self, crops: Tensor, aspects: Tensor) -> Body:
        """`aspects` is each window's width over its height, which the crop's stretch hides."""
        summary, at4, at8, at16 = self.body_trunk(crops)
        summary = functional.gelu(summary + self.aspect(aspects.log().to(summary.dtype)[:, None]))
        decoded = self.rises[1](self.rises[0](at16, at8), at4)
        maps = self.maps(values(decoded, self.maps.weight)).float()
        quarters, votes, parts = maps.split([4, 1, PARTS], dim=3)
        places = self.places(summary).float()

        rows, columns = (
            (torch.arange(side, device=maps.device) + 0.5) / side for side in maps.shape[1:3]
        )
        cells = torch.cartesian_prod(rows, columns).flip(1)
        with torch.autocast(maps.device.type, enabled=False):
            centre = votes.flatten(1).softmax(dim=1) @ cells + 0.05 * places[:, :2]
        head = torch.cat([centre, 0.5 * places[:, 2:3] - 1], dim=1)

        stretch = torch.stack([aspects, torch.ones_like(aspects)], dim=1)[:, None]
        off_face = ((cells - centre[:, None]) * stretch).norm(dim=2) > FACE_RADIUS * head[
            :, 2:
        ].exp()
        clothed = quarters.detach().mean(dim=3).flatten(1).sigmoid() * off_face
        weights = parts.flatten(1, 2).sigmoid() * clothed[..., None]
        weights = weights / (weights.sum(dim=1, keepdim=True) + 1e-3)
        features = values(at4, self.maps.weight).flatten(1, 2)
        pooled = weights.mT.to(features.dtype) @ features
        appearance = functional.normalize(self.describe(pooled.flatten(1)).float(), dim=1)
        mask = functional.pixel_shuffle(quarters.permute(0, 3, 1, 2), 2)[:, 0]
        foot, opinion = 0.5 + 0.3 * places[:, 3:], self.judge(summary)[:, 0].float()
        return Body(mask, head, foot, appearance, opinion, summary.float())

    def directions(self, summaries: Tensor, head_crops: Tensor) -> Tensor:
        """(n, 4, 2): the head's and torso's yaw against the ray, then in the picture's plane."""
        closer = functional.gelu(self.head_trunk(head_crops)[0])
        out = self.turn(torch.cat([summaries.to(closer.dtype), closer], dim=1)).float()
        out = out.unflatten(1, (4, 3))
        return functional.normalize(out[..., :2], dim=2) * out[..., 2:].clamp(max=5).exp()
