"""Trains the two networks that read masks and directions from crops."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from crossview_lab.simulation.assets import Assets
from crossview_lab.training.crop_examples import (
    Source,
    overhead_examples,
    render_shards,
    side_examples,
)
from crossview_lab.training.job import Job
from crossview_lab.training.loop import optimise
from crossview_lab.training.tables import Table, joined, recoloured, rows_of
from wearer_id.perception.backbone import Backbone
from wearer_id.perception.crop_networks import OverheadNetwork, SideNetwork
from wearer_id.perception.runtime import Runtime

Reader = SideNetwork | OverheadNetwork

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
    return _train(SideNetwork(), side_examples, (56_000, 14_000), assets, job)


def train_overhead_reader(assets: Assets, job: Job) -> tuple[nn.Module, dict[str, float]]:
    return _train(OverheadNetwork(), overhead_examples, (44_000, 32_000), assets, job)


def _train(
    network: Reader, source: Source, examples: tuple[int, int], assets: Assets, job: Job
) -> tuple[nn.Module, dict[str, float]]:
    """First on DINOv2 as it is, and then on new examples with the adapter too."""
    seen, unseen = assets.split()
    stages = Stage("frozen", examples[0], 9, 64, 1.5e-3), Stage("adapted", examples[1], 2, 48, 1e-3)
    backbone = Backbone().follow(network.adapter).to(job.runtime.device)
    for stage in stages:
        network.adapter.requires_grad_(stage.name == "adapted")
        shards = render_shards(source, seen, job.scaled(stage.examples), stage.name, job)
        _run(stage, network, backbone, shards, job)
    tables = render_shards(source, unseen, job.scaled(HELD_OUT_EXAMPLES), "held-out", job)
    return network, _calibrate(network, backbone, joined(tables, job.runtime.device), job.runtime)


def _run(stage: Stage, network: Reader, backbone: Backbone, shards: list[Table], job: Job) -> None:
    sizes = np.array([len(shard["crop"]) for shard in shards])
    run = max(min(stage.batch, int(sizes.sum()) // 20) // SHARDS_PER_BATCH, 1)

    def loss_of(_: int, rng: Generator) -> Tensor:
        parts = []
        for shard in rng.choice(len(shards), SHARDS_PER_BATCH, p=sizes / sizes.sum()):
            start = rng.integers(max(sizes[shard] - run, 0) + 1)
            parts.append(rows_of(shards[shard], slice(start, start + run)))
        batch = _varied(joined(parts, job.runtime.device), isinstance(network, OverheadNetwork))
        return _loss(_predict(network, backbone, batch, job.runtime), batch)

    steps = stage.epochs * int(sizes.sum()) // (run * SHARDS_PER_BATCH) + 1
    optimise(network, loss_of, steps, stage.rate, job, stage.name)


def _calibrate(
    network: Reader, backbone: Backbone, held_out: Table, runtime: Runtime
) -> dict[str, float]:
    """Fits the uncertainty on unseen avatars and backgrounds, and scores on those."""
    with torch.no_grad(), runtime.mixed_precision():
        starts = range(0, len(held_out["crop"]), HELD_OUT_BATCH)
        batches = (rows_of(held_out, slice(start, start + HELD_OUT_BATCH)) for start in starts)
        predicted = joined([_predict(network, backbone, b, runtime) for b in batches])
    scores = {}
    if "person" in predicted:
        right = (predicted["person"] > 0) == (held_out["person"] > 0)
        scores["person_accuracy"] = right.float().mean().item()
    predicted, held_out = _people_only(predicted, held_out)
    mask, truth = predicted["mask"] > 0, held_out["mask"] > 127
    overlap = (mask & truth).sum(dim=(1, 2)) / (mask | truth).sum(dim=(1, 2)).clamp(min=1)
    scores["mask_iou"] = overlap.mean().item()
    for part, direction in (("head", network.head_direction), ("torso", network.torso_direction)):
        vectors, true = predicted[part], held_out[part]
        errors = functional.cosine_similarity(vectors, true).clamp(-1, 1).acos().rad2deg()
        scores[f"{part}_error_deg"] = errors.mean().item()
        trusts = torch.linspace(0.1, 1, 19).tolist()
        direction.trust.fill_(min((_surprise(t * vectors, true).item(), t) for t in trusts)[1])
    return scores


def _varied(batch: Table, from_above: bool) -> Table:
    """Mirrors half of a batch and shifts its colours, so that no epoch repeats another."""
    half = len(batch["crop"]) // 2
    for key in batch.keys() & {"crop", "head_crop", "mask"}:
        batch[key][:half] = batch[key][:half].flip(2)
    for key in ("head", "torso"):
        batch[key][:half, 0 if from_above else 1] *= -1
    batch["place"][:half, 0] = 1 - batch["place"][:half, 0]
    return batch | recoloured(rows_of(batch, slice(None), {"crop", "head_crop"}))


def _predict(network: Reader, backbone: Backbone, batch: Table, runtime: Runtime) -> Table:
    def features(crops: Tensor) -> Tensor:
        # Dropping whole channels stops the head from leaning on quirks of rendered people.
        values = backbone(crops)
        return values * functional.dropout(
            torch.ones_like(values[:, :1]), DROPOUT, network.training
        )

    crops = runtime.normalised(batch["crop"])
    reading = network(features(crops), crops)
    predicted = {"mask": reading.mask, "place": reading.place}
    if isinstance(network, SideNetwork):
        closer = features(runtime.normalised(batch["head_crop"]))
        head, torso = network.directions(reading.summary, closer)
    else:
        head, torso = network.directions(reading.summary)
        predicted["person"] = network.is_person(reading.summary)[:, 0].float()
    return predicted | {"head": head, "torso": torso}


def _people_only(predicted: Table, batch: Table) -> tuple[Table, Table]:
    rows = batch["person"] > 0
    return {k: v[rows] for k, v in predicted.items()}, {k: batch[k][rows] for k in predicted}


def _loss(predicted: Table, batch: Table) -> Tensor:
    loss = torch.zeros((), device=batch["person"].device)
    if "person" in predicted:
        loss += functional.binary_cross_entropy_with_logits(predicted["person"], batch["person"])
    predicted, batch = _people_only(predicted, batch)
    loss += 5 * functional.binary_cross_entropy_with_logits(predicted["mask"], batch["mask"] / 255)
    loss += _surprise(predicted["head"], batch["head"])
    loss += 0.6 * _surprise(predicted["torso"], batch["torso"])
    errors = (predicted["place"] - batch["place"]).abs().mean(dim=0)
    # A body crop is twice as tall as wide, so a share of its height is a longer way.
    return loss + (errors * errors.new_tensor([3, 8, 1.5] if len(errors) == 3 else [2, 2])).sum()


def _surprise(vectors: Tensor, truth: Tensor) -> Tensor:
    """The von Mises negative log likelihood, less a constant."""
    concentration = vectors.norm(dim=1)
    normaliser = torch.special.i0e(concentration).log() + concentration
    return (normaliser - (vectors * truth).sum(dim=1)).mean()
