"""The personal branch, the environmental branch and the three ways to fuse them."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from wearer_id.pen.blocks import head, vit, widened
from wearer_id.pen.size import Size

ATTENTION_HEADS = 8
BLACK = -1.79
"""Above every channel of a black pixel, once it is normalised."""


class Samples(NamedTuple):
    """Candidates to score. What several samples share is held once, and encoded once."""

    seen_people: Tensor
    """(body pictures, slots, 3, crop, crop)."""
    crops: Tensor
    """(candidates, 3, crop, crop)."""
    figures: Tensor
    """(candidates, 3, frame, frame): the whole picture, blank but for the candidate."""
    lines: Tensor
    """(pairs of pictures, 2, frame, frame): in the body picture, then in the candidate's."""
    body: Tensor
    candidate: Tensor
    pair: Tensor
    """Per sample, its rows in the above."""


class PersonalBranch(nn.Module):
    """Could this candidate be seeing those people?"""

    def __init__(self, size: Size, pretrained: bool) -> None:
        super().__init__()
        self.encoder = vit(size, size.crop, pretrained)
        self.attention = nn.MultiheadAttention(size.width, ATTENTION_HEADS, batch_first=True)
        self.head = nn.Sequential(nn.ReLU(), head(size.width))
        # With keys like queries, a candidate attends to their own likeness from the first step.
        queries, keys, _ = self.attention.in_proj_weight.data.chunk(3)
        keys.copy_(queries.mul_(2))

    def forward(self, samples: Samples) -> Tensor:
        return self.attend(samples)[0]

    def attend(self, samples: Samples) -> tuple[Tensor, Tensor]:
        """Each sample's feature, and the attention that it pays to each slot."""
        slots = samples.seen_people.flatten(0, 1)
        # Most slots are spare, and those are all the same picture.
        spare = slots.amax(dim=(1, 2, 3)) < BLACK
        rows = torch.arange(len(slots), device=slots.device)
        distinct, row_of = torch.where(spare, spare.int().argmax(), rows).unique(
            return_inverse=True
        )
        encoded = self.encoder(torch.cat([slots[distinct], samples.crops]))
        seen = encoded[row_of].unflatten(0, samples.seen_people.shape[:2])[samples.body]
        candidates = encoded[len(distinct) :][samples.candidate, None]
        features, attention = self.attention(candidates, seen, seen)
        return features[:, 0], attention[:, 0]


class EnvironmentalBranch(nn.Module):
    """Does the candidate's place fit what the camera sees?"""

    def __init__(self, size: Size, pretrained: bool) -> None:
        super().__init__()
        self.encoder = vit(size, size.frame, pretrained)
        self.encoder.conv_proj = widened(self.encoder.conv_proj, 5, keep=False)
        self.head = nn.Sequential(nn.ReLU(), head(size.width))

    def forward(self, samples: Samples) -> Tensor:
        stacked = [samples.lines[samples.pair], samples.figures[samples.candidate]]
        return self.encoder(torch.cat(stacked, dim=1))


class Fusions(nn.Module):
    """Each learns on its own from the frozen branches. Self-attention is the one called PEN."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.added, self.joined, self.attended = head(width), head(2 * width), head(width)
        self.attention = nn.MultiheadAttention(width, ATTENTION_HEADS, batch_first=True)

    def forward(self, personal: Tensor, environmental: Tensor) -> dict[str, Tensor]:
        tokens = torch.stack([personal, environmental], dim=1)
        attended = self.attention(tokens, tokens, tokens, need_weights=False)[0].mean(dim=1)
        return {
            "add": self.added(personal + environmental),
            "concat": self.joined(tokens.flatten(1)),
            "pen": self.attended(functional.gelu(attended)),
        }


class Pen(nn.Module):
    def __init__(self, size: Size, pretrained: bool = False) -> None:
        super().__init__()
        self.size = size
        self.personal = PersonalBranch(size, pretrained)
        self.environmental = EnvironmentalBranch(size, pretrained)
        self.fusions = Fusions(size.width)

    def forward(self, samples: Samples) -> dict[str, Tensor]:
        """Per branch and per fusion, the logit that each sample's candidate is the wearer."""
        personal, environmental = self.personal(samples), self.environmental(samples)
        return {
            "personal": self.personal.head(personal),
            "environmental": self.environmental.head(environmental),
            **self.fusions(personal, environmental),
        }
