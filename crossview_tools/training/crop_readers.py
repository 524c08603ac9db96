"""Trains the two networks that read masks and directions from crops."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from crossview_tools.simulation.assets import Assets
from crossview_tools.training.crop_examples import (
    Source,
    overhead_examples,
    render_shards,
    side_examples,
)
from crossview_tools.training.job import Job
from crossview_tools.training.loop import optimise
from crossview_tools.training.tables import Table, joined, recoloured, rows_of
from wearer_id.perception.backbone import Backbone
from wearer_id.perception.crop_networks import OverheadNetwork, SideNetwork
from wearer_id.perception.runtime import Runtime

BATCH = 384
SHARDS_PER_BATCH = 8
EPOCHS = 8
RATE = 1.5e-3
SIDE_EXAMPLES = 224_000
OVERHEAD_EXAMPLES = 192_000
HELD_OUT_EXAMPLES = 1000
DROPOUT = 0.2


def train_side_reader(assets: Assets, job: Job) -> tuple[nn.Module, dict[str, float]]:
    network = SideNetwork()
    return network, _train(network, side_examples, job.scaled(SIDE_EXAMPLES), assets, job)


def train_overhead_reader(assets: Assets, job: Job) -> tuple[nn.Module, dict[str, float]]:
    network = OverheadNetwork()
    return network, _train(network, overhead_examples, job.scaled(OVERHEAD_EXAMPLES), assets, job)


def _train(
    network: SideNetwork | OverheadNetwork, source: Source, count: int, assets: Assets, job: Job
) -> dict[str, float]:
    """Trains, calibrates the uncertainty on unseen avatars and backgrounds, and scores on those."""
    runtime, (seen, unseen) = job.runtime, assets.split()
    shards = render_shards(source, seen, count, "training", job)
    sizes = np.array([len(shard["crop"]) for shard in shards])
    backbone = Backbone().follow(network.adapter).to(runtime.device)
    run = max(min(BATCH, count // 200) // SHARDS_PER_BATCH, 1)

    def loss_of(_: int, rng: Generator) -> Tensor:
        parts = []
        for shard in rng.choice(len(shards), SHARDS_PER_BATCH, p=sizes / count):
            start = rng.integers(max(sizes[shard] - run, 0) + 1)
            parts.append(rows_of(shards[shard], slice(start, start + run)))
        batch = _varied(joined(parts, runtime.device), from_above="head_crop" not in shards[0])
        return _loss(_predict(network, backbone, batch, runtime), batch)

    optimise(network, loss_of, EPOCHS * count // (run * SHARDS_PER_BATCH) + 1, RATE, job)

    tables = render_shards(source, unseen, job.scaled(HELD_OUT_EXAMPLES), "held-out", job)
    held_out = joined(tables, runtime.device)
    with torch.no_grad(), runtime.mixed_precision():
        starts = range(0, len(held_out["crop"]), BATCH)
        batches = (rows_of(held_out, slice(start, start + BATCH)) for start in starts)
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


def _predict(
    network: SideNetwork | OverheadNetwork, backbone: Backbone, batch: Table, runtime: Runtime
) -> Table:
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
