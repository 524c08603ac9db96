"""Builds PEN's weights, and on request those of its baselines and its ablation."""

from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import nn

from crossview_lab.parallel import in_parallel
from crossview_lab.pen.baselines import BASELINES
from crossview_lab.pen.comparison import NO_GHOSTS, network_scores, outcomes
from crossview_lab.pen.instants import Source
from crossview_lab.pen.preparing import Preparer, prepare
from crossview_lab.pen.queries import Queries
from crossview_lab.pen.stages import Trainer
from crossview_lab.training.job import Job
from wearer_id.pen.network import Pen
from wearer_id.pen.size import PAPER, Size
from wearer_id.perception.weights import save_weights
from wearer_id.settings import WearerSettings

RENDERED_SCENES = 300


def network_names(baselines: bool) -> list[str]:
    return ["pen", NO_GHOSTS, *BASELINES] if baselines else ["pen"]


def train_pen(
    source: Source, size: Size, names: list[str], settings: WearerSettings, job: Job
) -> dict[str, float]:
    """Leaves the weights in the job's folder. Returns accuracies among held-out true masks."""
    seen, unseen = source.split()
    prepare(Preparer(seen, size, settings), job.progress / "training")
    held_out = prepare(Preparer(unseen, size, settings), job.progress / "held-out")
    in_parallel(_Work(size, job), names, "Networks", job.runtime.room_for_processes(gigabytes=8))
    scores = {"random": None} | network_scores(held_out, size, job.progress, job.runtime)
    return {name: float(outcomes(held_out, row)[:, 0].mean()) for name, row in scores.items()}


@dataclass(frozen=True)
class _Work:
    size: Size
    job: Job

    def __call__(self, name: str) -> None:
        progress: Path = self.job.progress / name
        progress.mkdir(exist_ok=True)
        queries = Queries(self.job.progress / "training")
        trainer = Trainer.at(self.size, queries, replace(self.job, progress=progress))
        torch.manual_seed(self.job.seed)
        network: nn.Module
        if name in BASELINES:
            network = BASELINES[name](self.size, self.size == PAPER)
            trainer.train_baseline(network)
        else:
            network = Pen(self.size, pretrained=self.size == PAPER)
            if name == NO_GHOSTS:
                trainer.train_environmental(network, ghosts=False)
            else:
                trainer.train_pen(network)
        save_weights(network, self.job.progress / f"{name}.safetensors")
