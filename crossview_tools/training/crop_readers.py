"""Trains the two networks that read masks and directions from crops."""

from collections.abc import Callable, Iterator

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from crossview_tools.simulation.assets import Assets
from crossview_tools.simulation.renderer import Renderer
from crossview_tools.training.crop_examples import Example, encode, overhead_examples, side_examples
from crossview_tools.training.loop import optimise
from wearer_id.perception.crop_networks import Direction, OverheadNetwork, SideNetwork
from wearer_id.perception.runtime import Runtime

BATCH = 64
EPOCHS = 9
SIDE_EXAMPLES = 44_000
OVERHEAD_EXAMPLES = 30_000
DROPOUT = 0.2

Table = dict[str, Tensor]
Source = Callable[[Assets, Renderer, Generator, int], Iterator[Example]]


def train_side_reader(
    assets: Assets, runtime: Runtime, rng: Generator, effort: float
) -> tuple[nn.Module, dict[str, float]]:
    network = SideNetwork()
    directions = {"head": network.head_yaw, "torso": network.torso_yaw}
    count = int(SIDE_EXAMPLES * effort) + BATCH
    return network, _train(network, directions, side_examples, count, assets, runtime, rng)


def train_overhead_reader(
    assets: Assets, runtime: Runtime, rng: Generator, effort: float
) -> tuple[nn.Module, dict[str, float]]:
    network = OverheadNetwork()
    directions = {"head": network.head_direction, "torso": network.torso_direction}
    count = int(OVERHEAD_EXAMPLES * effort) + BATCH
    return network, _train(network, directions, overhead_examples, count, assets, runtime, rng)


def _train(
    network: SideNetwork | OverheadNetwork,
    directions: dict[str, Direction],
    source: Source,
    count: int,
    assets: Assets,
    runtime: Runtime,
    rng: Generator,
) -> dict[str, float]:
    """Trains, calibrates the uncertainty on unseen avatars and textures, and scores on those."""
    renderer = Renderer()
    seen, unseen = assets.split()
    table = encode(source(seen, renderer, rng, count), count, runtime)

    def next_loss() -> Tensor:
        rows = torch.from_numpy(rng.integers(count, size=BATCH))
        batch = {key: column[rows].to(runtime.device) for key, column in table.items()}
        return _loss(_predict(network, batch, runtime), batch)

    optimise(network, next_loss, EPOCHS * count // BATCH, 1.5e-3, runtime)

    held_out = encode(source(unseen, renderer, rng, count // 30), count // 30, runtime)
    held_out = {key: column.to(runtime.device) for key, column in held_out.items()}
    with torch.no_grad(), runtime.mixed_precision():
        predicted = _predict(network, held_out, runtime)
    mask, truth = predicted["mask"] > 0, held_out["mask"] > 127
    overlap = (mask & truth).sum(dim=(1, 2)) / (mask | truth).sum(dim=(1, 2)).clamp(min=1)
    scores = {"mask_iou": overlap.mean().item()}
    for part, direction in directions.items():
        vectors, true = predicted[part], held_out[part]
        errors = functional.cosine_similarity(vectors, true).clamp(-1, 1).acos().rad2deg()
        scores[f"{part}_error_deg"] = errors.mean().item()
        trusts = torch.linspace(0.1, 1, 19).tolist()
        direction.trust.fill_(min((_surprise(t * vectors, true).item(), t) for t in trusts)[1])
    return scores


def _predict(network: SideNetwork | OverheadNetwork, batch: Table, runtime: Runtime) -> Table:
    def features(key: str) -> Tensor:
        # Dropping whole channels stops the head from leaning on quirks of rendered people.
        values = batch[key].to(runtime.dtype)
        return values * functional.dropout(
            torch.ones_like(values[:, :1]), DROPOUT, network.training
        )

    reading = network(features("crop_features"), runtime.upload(list(batch["crop"].cpu().numpy())))
    predicted = {"mask": reading.mask, "torso": reading.torso, "head": reading.head}
    if isinstance(network, SideNetwork):
        predicted["head_place"] = reading.head
        predicted["head"] = network.read_head(features("head_crop_features"), reading.summary)
    return predicted


def _loss(predicted: Table, batch: Table) -> Tensor:
    loss = 5 * functional.binary_cross_entropy_with_logits(predicted["mask"], batch["mask"] / 255)
    loss += _surprise(predicted["head"], batch["head"])
    loss += 0.6 * _surprise(predicted["torso"], batch["torso"])
    if "head_place" in predicted:
        errors = (predicted["head_place"] - batch["head_place"]).abs().mean(dim=0)
        loss += 3 * errors[0] + 8 * errors[1] + 1.5 * errors[2]
    return loss


def _surprise(vectors: Tensor, truth: Tensor) -> Tensor:
    """The von Mises negative log likelihood, less a constant."""
    concentration = vectors.norm(dim=1)
    normaliser = torch.special.i0e(concentration).log() + concentration
    return (normaliser - (vectors * truth).sum(dim=1)).mean()
