"""Trains the two networks that read masks and directions from crops."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from crossview_tools.simulation.assets import Assets
from crossview_tools.training.crop_examples import (
    Source,
    Table,
    concatenated,
    encode,
    overhead_examples,
    side_examples,
)
from crossview_tools.training.job import Job
from crossview_tools.training.loop import optimise
from wearer_id.perception.crop_networks import OverheadNetwork, SideNetwork
from wearer_id.perception.runtime import Runtime

BATCH = 64
SHARDS_PER_BATCH = 4
EPOCHS = 9
SIDE_EXAMPLES = 56_000
OVERHEAD_EXAMPLES = 44_000
HELD_OUT_EXAMPLES = 1500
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
    shards = encode(source, seen, count, "training", job)
    sizes = np.array([len(shard["crop"]) for shard in shards])

    def loss_of(_: int, rng: Generator) -> Tensor:
        parts = []
        for shard in rng.choice(len(shards), SHARDS_PER_BATCH, p=sizes / count):
            rows = torch.from_numpy(rng.integers(sizes[shard], size=BATCH // SHARDS_PER_BATCH))
            parts.append({key: column[rows] for key, column in shards[shard].items()})
        batch = _on_device(parts, runtime)
        return _loss(_predict(network, batch, runtime), batch)

    optimise(network, loss_of, EPOCHS * count // BATCH + 1, 1.5e-3, job)

    held_out = _on_device(
        encode(source, unseen, job.scaled(HELD_OUT_EXAMPLES), "held-out", job), runtime
    )
    with torch.no_grad(), runtime.mixed_precision():
        predicted = _predict(network, held_out, runtime)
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


def _on_device(tables: list[Table], runtime: Runtime) -> Table:
    return {key: column.to(runtime.device) for key, column in concatenated(tables).items()}


def _predict(network: SideNetwork | OverheadNetwork, batch: Table, runtime: Runtime) -> Table:
    def features(key: str) -> Tensor:
        # Dropping whole channels stops the head from leaning on quirks of rendered people.
        values = batch[key].to(runtime.dtype)
        return values * functional.dropout(
            torch.ones_like(values[:, :1]), DROPOUT, network.training
        )

    reading = network(features("crop_features"), runtime.upload(list(batch["crop"].cpu().numpy())))
    predicted = {"mask": reading.mask, "place": reading.place}
    if isinstance(network, SideNetwork):
        head, torso = network.directions(reading.summary, features("head_crop_features"))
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
