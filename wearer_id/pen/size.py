"""How large PEN's pictures and transformers are."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Size:
    crop: int
    frame: int
    """The sides of a person's crop and of a whole picture."""
    width: int
    layers: int
    heads: int
    hidden: int


PAPER = Size(crop=224, frame=224, width=768, layers=12, heads=12, hidden=3072)
SMALL = Size(crop=48, frame=112, width=128, layers=2, heads=4, hidden=256)
SIZES = {"small": SMALL, "paper": PAPER}


def size_of(weights: dict[str, Tensor]) -> Size:
    """Networks of the two sizes are more than ten times apart."""
    return PAPER if sum(tensor.numel() for tensor in weights.values()) > 2e7 else SMALL
