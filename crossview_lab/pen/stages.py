"""PEN's training, stage by stage, and the baselines' in one."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from crossview_lab.pen.baselines import Baseline
from crossview_lab.pen.queries import Batch, Queries
from crossview_lab.training.job import Job
from crossview_lab.training.loop import optimise
from wearer_id.pen.network import Pen
from wearer_id.pen.size import PAPER, SMALL, Size

GHOST_TARGET = 0.5


class Stage(NamedTuple):
    epochs: float
    queries: int
    """Per batch. Each brings all its candidates: four on average."""
    rate: float


PLANS = {
    PAPER: {
        "personal attention": Stage(3, 8, 6e-5),
        "personal branch": Stage(30, 8, 6e-5),
        "environmental branch": Stage(30, 16, 6e-5),
        "fusions": Stage(30, 16, 5e-6),
        "baseline": Stage(100, 8, 6e-5),
    },
    SMALL: {
        "likeness": Stage(10, 32, 1e-3),
        "personal attention": Stage(1, 32, 5e-4),
        "personal branch": Stage(2, 32, 1e-4),
        "environmental branch": Stage(4, 16, 5e-4),
        "fusions": Stage(1, 16, 1e-3),
        "baseline": Stage(2, 16, 5e-4),
    },
}


@dataclass(frozen=True)
class Trainer:
    queries: Queries
    plan: dict[str, Stage]
    job: Job

    @classmethod
    def at(cls, size: Size, queries: Queries, job: Job) -> "Trainer":
        return cls(queries, PLANS[size], job)

    def train_pen(self, pen: Pen) -> None:
        pen.to(self.job.runtime.device)
        personal = pen.personal

        def personal_loss(batch: Batch) -> Tensor:
            return _bce(personal.head(personal(batch.samples)), batch.wears)

        def fusion_loss(batch: Batch) -> Tensor:
            with torch.no_grad():
                features = personal(batch.samples), pen.environmental(batch.samples)
            logits = torch.stack(list(pen.fusions(*features).values()))
            return _bce(logits, batch.wears.expand_as(logits))

        def likeness_loss(batch: Batch) -> Tensor:
            found = (personal.attend(batch.samples)[1].float() * batch.likeness).sum(dim=1)
            return -((found + 1e-3).log() * batch.likeness.any(dim=1)).mean()

        # The small encoder has no ImageNet behind it, and the wearer's label alone is too weak.
        if "likeness" in self.plan:
            self._run("likeness", personal, likeness_loss)
        personal.encoder.requires_grad_(False)
        self._run("personal attention", personal, personal_loss)
        personal.encoder.requires_grad_(True)
        self._run("personal branch", personal, personal_loss)
        self.train_environmental(pen, ghosts=True)
        self._run("fusions", pen.fusions, fusion_loss)

    def train_environmental(self, pen: Pen, ghosts: bool) -> None:
        branch = pen.environmental

        def loss(batch: Batch) -> Tensor:
            samples, targets = batch.samples, batch.wears
            if ghosts:
                # Someone who is always or never a wearer could be judged by their looks alone.
                haunted = batch.one_sided.nonzero()[:, 0]
                samples = samples._replace(
                    lines=torch.cat([samples.lines, batch.ghost_lines]),
                    pair=torch.cat([samples.pair, samples.pair[haunted] + len(samples.lines)]),
                    candidate=torch.cat([samples.candidate, samples.candidate[haunted]]),
                )
                targets = torch.cat([targets, targets.new_full(haunted.shape, GHOST_TARGET)])
            return _bce(branch.head(branch(samples)), targets)

        self._run("environmental branch", branch, loss)

    def train_baseline(self, network: Baseline) -> None:
        self._run("baseline", network, network.loss)

    def _run(self, name: str, network: nn.Module, loss: Callable[[Batch], Tensor]) -> None:
        stage, usable = self.plan[name], np.flatnonzero(self.queries.column("count"))
        size = min(stage.queries, len(usable))

        def loss_of(_: int, rng: Generator) -> Tensor:
            return loss(self.queries.batch(rng.choice(usable, size), self.job.runtime, varied=True))

        steps = ceil(stage.epochs * len(usable) / size)
        optimise(network, loss_of, steps, stage.rate, self.job, name)


def _bce(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits.float(), targets)
