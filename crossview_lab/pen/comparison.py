"""Every way to name a wearer, on the same queries, one picture at a time and with forced choice."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import Tensor

from crossview_core.arrays import Array
from crossview_core.errors import InputError
from crossview_lab.pen.baselines import BASELINES
from crossview_lab.pen.instants import Source
from crossview_lab.pen.preparing import Preparer, prepare
from crossview_lab.pen.queries import Batch, Queries
from wearer_id.pen.scorer import load_pen
from wearer_id.pen.size import Size
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.weights import load_weights
from wearer_id.settings import WearerSettings
from wearer_id.wearers.pen_evidence import PEN_WEIGHT

NO_GHOSTS = "pen_no_ghosts"
RESAMPLES = 2000
LEAST_GAIN = 0.03
"""Over chance. Below it, the EgoRate is a ratio of two errors."""

Row = dict[str, float | None]


def compare(source: Source, settings: WearerSettings) -> tuple[dict[str, Row], int]:
    """Per method, its figures; and the number of queries."""
    runtime, weights = Runtime.choose(settings.device), settings.weights_folder
    size = load_pen(weights).size
    with TemporaryDirectory() as folder:
        results = []
        for name, noise in (("test", False), ("noise", True)):
            queries = prepare(Preparer(source, size, settings, True, noise), Path(folder) / name)
            if not queries.column("count").any():
                raise InputError("nobody was found in any top or fixed picture")
            scores = {"random": None} | network_scores(queries, size, weights, runtime)
            scores["layout"] = layout = queries.column("candidate_layout")
            scores["fused"] = layout + PEN_WEIGHT * np.asarray(scores["pen"])
            results.append({method: outcomes(queries, row) for method, row in scores.items()})
        scenes = queries.column("scene")
    real, noisy = results
    rows = {name: _row(real[name], noisy[name], real["random"], scenes) for name in real}
    return rows, len(scenes)


@torch.inference_mode()
def network_scores(
    queries: Queries, size: Size, folder: Path | None, runtime: Runtime
) -> dict[str, Array]:
    """Each candidate's score, by PEN's parts and by whatever else `folder` holds."""
    present = {path.stem for path in folder.glob("*.safetensors")} if folder else set()
    judges: list[Callable[[Batch], dict[str, Tensor]]] = []
    for name in (name for name in BASELINES if name in present):
        network = runtime.adopt(load_weights(BASELINES[name](size, False), name, folder))
        judges.append(partial(lambda name, network, batch: {name: network(batch)}, name, network))
    if NO_GHOSTS in present:
        plain = runtime.adopt(load_pen(folder, NO_GHOSTS)).environmental
        judges.append(lambda batch: {"environmental_no_ghosts": plain.head(plain(batch.samples))})
    pen = runtime.adopt(load_pen(folder))
    judges.append(lambda batch: pen(batch.samples))
    parts = [
        {name: row.float().cpu() for judge in judges for name, row in judge(batch).items()}
        for batch in queries.batches(runtime)
    ]
    return {name: torch.cat([part[name] for part in parts]).numpy() for name in parts[0]}


def outcomes(queries: Queries, scores: Array | None) -> Array:
    """Per query: whether the pick is right, and its IoU. A tie counts as its expectation."""
    overlaps, ends = queries.column("candidate_overlap"), queries.column("count").cumsum()[:-1]
    scores = np.zeros(len(overlaps)) if scores is None else scores
    rows = []
    for overlap, score in zip(np.split(overlaps, ends), np.split(scores, ends), strict=True):
        picked = overlap[score == score.max()] if len(score) else np.zeros(1)
        rows.append((np.mean(picked > 0.5), picked.mean()))
    return np.array(rows)


def ego_rate(real: Array, noisy: Array, chance: Array) -> Array:
    """The share of the gain over chance that needs the body picture.

    >>> ego_rate(np.array(0.75), np.array(0.375), np.array(0.25)).item()
    0.75
    """
    return 1 - (noisy - chance) / np.maximum(real - chance, 1e-9)


def _row(real: Array, noisy: Array, chance: Array, scenes: Array) -> Row:
    means = [table.mean(axis=0) for table in (real, noisy, chance)]
    row: Row = {"accuracy": float(means[0][0]), "iou": float(means[0][1])}
    row |= dict.fromkeys(("ego_rate", "ego_rate_low", "ego_rate_high", "ego_rate_iou"))
    if means[0][0] - means[2][0] < LEAST_GAIN:
        return row
    row["ego_rate"], row["ego_rate_iou"] = ego_rate(*means).tolist()
    # Queries of one scene are alike, so whole scenes are drawn again for the interval.
    names, scene = np.unique(scenes, return_inverse=True)
    if len(names) > 1:
        draws = np.random.default_rng(0).integers(len(names), size=(RESAMPLES, len(names)))
        sums = [
            np.bincount(scene, table[:, 0])[draws].sum(axis=1) for table in (real, noisy, chance)
        ]
        low, high = np.percentile(ego_rate(*sums), (2.5, 97.5)).tolist()
        row |= {"ego_rate_low": low, "ego_rate_high": high}
    return row
