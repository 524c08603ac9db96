"""Trains the DINOv2 reader, which labels real people's heads and directions, on rendered people."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from crossview_lab.simulation.assets import Assets
from crossview_lab.teaching.side_examples import render_shards
from crossview_lab.training.job import Job
from crossview_lab.training.loop import optimise
from crossview_lab.training.tables import Table, joined, recoloured, rows_of
from crossview_lab.training.von_mises import surprise
from wearer_id.perception.dinov2.backbone import Backbone
from wearer_id.perception.dinov2.networks import SideNetwork
from wearer_id.perception.runtime import Runtime

SHARDS_PER_BATCH = 8
HELD_OUT_EXAMPLES, HELD_OUT_BATCH = 1000, 64
DROPOUT = 0.2


class Stage(NamedTuple):
    name: str
    examples: int
    epochs: int
    batch: int
    rate: float


def train_side_reader(assets: Assets, job: Job) -> tuple[nn.Module, dict[str, float]]:
    """First on DINOv2 as it is, and then on new examples with the adapter too."""
    network, (seen, unseen) = SideNetwork(), assets.split()
    stages = Stage("frozen", 56_000, 9, 64, 1.5e-3), Stage("adapted", 14_000, 2, 48, 1e-3)
    backbone = Backbone().follow(network.adapter).to(job.runtime.device)
    for stage in stages:
        network.adapter.requires_grad_(stage.name == "adapted")
        shards = render_shards(seen, job.scaled(stage.examples), stage.name, job)
        _run(stage, network, backbone, shards, job)
    tables = render_shards(unseen, job.scaled(HELD_OUT_EXAMPLES), "held-out", job)
    return network, _calibrate(network, backbone, joined(tables, job.runtime.device), job.runtime)


def _run(
    stage: Stage, network: SideNetwork, backbone: Backbone, shards: list[Table], job: Job
) -> None:
    sizes = np.array([len(shard["crop"]) for shard in shards])
    run = max(min(stage.batch, int(sizes.sum()) // 20) // SHARDS_PER_BATCH, 1)

    def loss_of(_: int, rng: Generator) -> Tensor:
        parts = []
        for shard in rng.choice(len(shards), SHARDS_PER_BATCH, p=sizes / sizes.sum()):
            start = rng.integers(max(sizes[shard] - run, 0) + 1)
            parts.append(rows_of(shards[shard], slice(start, start + run)))
        batch = _varied(joined(parts, job.runtime.device))
        return _loss(_predict(network, backbone, batch, job.runtime), batch)

    steps = stage.epochs * int(sizes.sum()) // (run * SHARDS_PER_BATCH) + 1
    optimise(network, loss_of, steps, stage.rate, job, stage.name)


def _calibrate(
    network: SideNetwork, backbone: Backbone, held_out: Table, runtime: Runtime
) -> dict[str, float]:
    """Fits the uncertainty on unseen avatars and backgrounds, and scores on those."""
    with torch.no_grad(), runtime.mixed_precision():
        starts = range(0, len(held_out["crop"]), HELD_OUT_BATCH)
        batches = (rows_of(held_out, slice(start, start + HELD_OUT_BATCH)) for start in starts)
        predicted = joined([_predict(network, backbone, b, runtime) for b in batches])
    scores = {}
    mask, truth = predicted["mask"] > 0, held_out["mask"] > 127
    overlap = (mask & truth).sum(dim=(1, 2)) / (mask | truth).sum(dim=(1, 2)).clamp(min=1)
    scores["mask_iou"] = overlap.mean().item()
    for part, direction in (("head", network.head_direction), ("torso", network.torso_direction)):
        vectors, true = predicted[part], held_out[part]
        errors = functional.cosine_similarity(vectors, true).clamp(-1, 1).acos().rad2deg()
        scores[f"{part}_error_deg"] = errors.mean().item()
        trusts = torch.linspace(0.1, 1, 19).tolist()
        direction.trust.fill_(
            min((surprise(t * vectors, true).mean().item(), t) for t in trusts)[1]
        )
    return scores


def _varied(batch: Table) -> Table:
    """Mirrors half of a batch and shifts its colours, so that no epoch repeats another."""
    half = len(batch["crop"]) // 2
    for key in batch.keys() & {"crop", "head_crop", "mask"}:
        batch[key][:half] = batch[key][:half].flip(2)
    for key in ("head", "torso"):
        batch[key][:half, 1] *= -1
    batch["place"][:half, 0] = 1 - batch["place"][:half, 0]
    return batch | recoloured(rows_of(batch, slice(None), {"crop", "head_crop"}))


def _predict(network: SideNetwork, backbone: Backbone, batch: Table, runtime: Runtime) -> Table:
    def features(crops: Tensor) -> Tensor:
        # Dropping whole channels stops the head from leaning on quirks of rendered people.
        values = backbone(crops)
        return values * functional.dropout(
            torch.ones_like(values[:, :1]), DROPOUT, network.training
        )

    crops = runtime.normalised(batch["crop"])
    reading = network(features(crops), crops)
    closer = features(runtime.normalised(batch["head_crop"]))
    head, torso = network.directions(reading.summary, closer)
    return {"mask": reading.mask, "place": reading.place, "head": head, "torso": torso}


def _loss(predicted: Table, batch: Table) -> Tensor:
    loss = 5 * functional.binary_cross_entropy_with_logits(predicted["mask"], batch["mask"] / 255)
    loss += surprise(predicted["head"], batch["head"]).mean()
    loss += 0.6 * surprise(predicted["torso"], batch["torso"]).mean()
    errors = (predicted["place"] - batch["place"]).abs().mean(dim=0)
    # A body crop is twice as tall as wide, so a share of its height is a longer way.
    return loss + (errors * errors.new_tensor([3, 8, 1.5])).sum()
