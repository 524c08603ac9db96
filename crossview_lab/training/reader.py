"""Trains the reader on rendered people with exact truth, and on real ones with taught labels."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from crossview_lab.training.candidates import candidates
from crossview_lab.training.job import Job
from crossview_lab.training.material import Sources, gather
from crossview_lab.training.person_examples import Example, PersonExamples
from crossview_lab.training.pretrained import fit, start_from_imagenet
from crossview_lab.training.tables import Table
from crossview_lab.training.von_mises import surprise
from wearer_id.perception.dense_detector import DenseDetector
from wearer_id.perception.models.detector import DetectorNetwork
from wearer_id.perception.models.reader import Body, ReaderNetwork
from wearer_id.perception.weights import load_weights

STEPS, BATCH, RATE = 12_000, 48, 1.2e-3
OUTFITS = 4750
CANDIDATES = 32
PAIRS = 8
"""So many people of a batch are in it twice, for the appearance vector to tell from all others."""
TEMPERATURE = 0.1
DIRECTION_WEIGHTS = (1.0, 0.7, 0.6, 0.3)
HELD_OUT_BATCHES = 24


def train_reader(sources: Sources, job: Job) -> tuple[nn.Module, dict[str, float]]:
    """It learns to judge the detector in `job.start`, or else the shipped one."""
    seen, unseen = (PersonExamples(m, job.rng("grounds")) for m in gather(sources, OUTFITS, job))
    network, device = ReaderNetwork(), job.runtime.device
    detector = DenseDetector(job.runtime, load_weights(DetectorNetwork(), "detector", job.start))
    if job.start:
        load_weights(network, "reader", job.start)
    else:
        for trunk in (network.body_trunk, network.head_trunk):
            start_from_imagenet(trunk.stem, trunk.stage2, trunk.stage3)

    def loss_of(_: int, rng: Generator) -> Tensor:
        batch = _batch(seen, detector, rng, device)
        return _loss(*_predict(network, batch), batch)

    fit(network, loss_of, job.scaled(STEPS), RATE, job)
    rng = job.rng("held out")
    batches = [_batch(unseen, detector, rng, device) for _ in range(job.scaled(HELD_OUT_BATCHES))]
    with torch.no_grad(), job.runtime.mixed_precision():
        scores = [_scores(*_predict(network, batch), batch) for batch in batches]
    return network, {name: float(np.nanmean([s[name] for s in scores])) for name in scores[0]}


def _batch(
    examples: PersonExamples, detector: DenseDetector, rng: Generator, device: torch.device
) -> Table:
    """The first PAIRS rows show the same people as the last. The detector's finds are apart."""
    people = [examples.somebody(rng) for _ in range(BATCH - PAIRS)]
    rows: list[Example] = [show() for show in people + people[:PAIRS]]
    with torch.autocast(device.type, enabled=False):
        finds = candidates(detector, examples.material, CANDIDATES, rng)
    columns = {
        prefix + key: torch.from_numpy(np.stack([row[key] for row in some]))
        for prefix, some in (("", rows), ("found_", finds))
        for key in some[0]
    }
    return {k: (c.float() if c.is_floating_point() else c).to(device) for k, c in columns.items()}


def _predict(network: ReaderNetwork, batch: Table) -> tuple[Body, Tensor]:
    """`person_logit` is of the detector's finds, and all else of the people."""
    both = network.body(*(torch.cat([batch[k], batch[f"found_{k}"]]) for k in ("crop", "aspect")))
    body = Body(*(part[:BATCH] for part in both))._replace(person_logit=both.person_logit[BATCH:])
    return body, network.directions(body.summary, batch["head_crop"])


def _loss(body: Body, directions: Tensor, batch: Table) -> Tensor:
    def mean(errors: Tensor, truth: Tensor) -> Tensor:
        """Over the batch, with no error where the truth is not known."""
        return (errors * truth.isfinite()).mean(dim=0)

    mask, head, foot, true = (
        batch[key].nan_to_num() for key in ("mask", "head", "foot", "directions")
    )
    pixels = functional.binary_cross_entropy_with_logits(body.mask, mask, reduction="none")
    # A head's place counts in its own size, as its crop must frame it.
    reach = (
        torch.stack([batch["aspect"], torch.ones_like(batch["aspect"])], dim=1) / head[:, 2:].exp()
    )
    misplaced = (body.head - head).abs() * torch.cat(
        [2 * reach.clamp(max=6), 1.5 + 0 * reach[:, :1]], 1
    )
    turns = mean(surprise(directions, true), batch["directions"][..., 0])
    return (
        6 * mean(pixels, batch["mask"]).mean()
        + mean(misplaced, batch["head"]).sum()
        + mean((body.foot - foot).abs(), batch["foot"]).sum()
        + (turns * turns.new_tensor(DIRECTION_WEIGHTS)).sum()
        + 3
        * functional.binary_cross_entropy_with_logits(body.person_logit, batch["found_is_person"])
        + 0.15 * functional.cross_entropy(_likeness(body) / TEMPERATURE, _partners(body))
    )


def _likeness(body: Body) -> Tensor:
    return (body.appearance[-PAIRS:, None] * body.appearance[:-PAIRS]).sum(dim=2)


def _partners(body: Body) -> Tensor:
    return torch.arange(PAIRS, device=body.appearance.device)


def _scores(body: Body, directions: Tensor, batch: Table) -> dict[str, float]:
    """Only rendered people have a foot, and exact truth."""
    rendered, found, true = batch["foot"][:, 0].isfinite(), body.mask > 0, batch["mask"] > 0.5
    overlap = (found & true).sum(dim=(1, 2)) / (found | true).sum(dim=(1, 2)).clamp(min=1)
    errors = (
        functional.cosine_similarity(directions, batch["directions"], dim=2).clamp(-1, 1).acos()
    )
    names = ("yaw", "body_yaw", "look", "body")
    scores = {
        "appearance_first_of_40": (_likeness(body).argmax(dim=1) == _partners(body)).float().mean(),
        "opinion_right": ((body.person_logit > 0) == (batch["found_is_person"] > 0.5))
        .float()
        .mean(),
    }
    for kind, rows in (("rendered", rendered), ("real", ~rendered)):
        scores[f"{kind}_mask_iou"] = overlap[rows & batch["mask"][:, 0, 0].isfinite()].mean()
        means = errors[rows].rad2deg().nanmean(dim=0)[: 4 if kind == "rendered" else 2]
        scores |= {f"{kind}_{name}_error_deg": e for name, e in zip(names, means, strict=False)}
    return {name: score.item() for name, score in scores.items()}
