"""The loss of a direction that states its own doubt."""

import torch
from torch import Tensor


def surprise(vectors: Tensor, truth: Tensor) -> Tensor:
    """The negative log likelihood, less a constant. A doubtful truth is a shorter vector."""
    concentration = vectors.norm(dim=-1)
    normaliser = torch.special.i0e(concentration).log() + concentration
    return normaliser - (vectors * truth).sum(dim=-1)
