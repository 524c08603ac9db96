"""One training run: what it learns from, and where it keeps its progress."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from wearer_id.perception.runtime import Runtime


@dataclass(frozen=True)
class Job:
    runtime: Runtime
    seed: int
    effort: float
    progress: Path
    start: Path | None = None
    """A folder of weights to go on from."""

    def rng(self, purpose: str, number: int = 0) -> Generator:
        """A stream of its own for each piece of work, so a resumed run repeats an unbroken one."""
        return np.random.default_rng([self.seed, number, *purpose.encode()])

    def scaled(self, amount: int) -> int:
        return max(round(amount * self.effort), 4)
