"""Builds weight files, and keeps the progress until that is done."""

import json
import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import torch

from crossview_core.allocator import keep_large_buffers
from crossview_core.errors import InputError
from crossview_lab.labels import read_labels
from crossview_lab.training.job import Job
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.weights import save_weights

log = logging.getLogger("crossview")


def train_network(
    name: str,
    out: Path,
    assets: Path | None = None,
    photos: Path | None = None,
    labels: Path | None = None,
    device: str = "auto",
    seed: int = 0,
    effort: float = 1,
) -> dict[str, float]:
    """Writes `out`/`name`.safetensors and returns the held-out scores."""
    if bool(assets) == bool(labels) or (labels and name != "top_detector"):
        raise InputError("give --assets to train afresh, or --labels to fine-tune top_detector")
    inputs = [str(folder.resolve()) for folder in (assets, photos, labels) if folder]
    if labels:
        from crossview_lab.training.fine_tuning import fine_tune

        trainer = partial(fine_tune, read_labels(labels))
    elif assets:
        from crossview_lab.simulation.assets import load_assets
        from crossview_lab.training.crop_readers import train_overhead_reader, train_side_reader
        from crossview_lab.training.top_detector import train_top_detector

        trainers = {
            "top_detector": train_top_detector,
            "side_reader": train_side_reader,
            "overhead_reader": train_overhead_reader,
        }
        trainer = partial(trainers[name], load_assets(assets, photos))
    with training_job([name], out, inputs, device, seed, effort) as job:
        network, scores = trainer(job)
        save_weights(network, job.progress / f"{name}.safetensors")
    return scores


@contextmanager
def training_job(
    names: Sequence[str], out: Path, inputs: list[str], device: str, seed: int, effort: float
) -> Iterator[Job]:
    """A job that must leave these weights in its folder. They then move to `out`."""
    files = [f"{name}.safetensors" for name in names]
    if earlier := [out / file for file in files if (out / file).exists()]:
        raise InputError(f"{earlier[0]} exists; choose another --out, or remove it")
    keep_large_buffers()
    job = Job(Runtime.choose(device), seed, effort, out / f"{names[0]}.progress")
    _claim(job.progress, {"inputs": inputs, "seed": seed, "effort": effort})
    torch.manual_seed(seed)
    yield job
    for file in files:
        (job.progress / file).replace(out / file)
    shutil.rmtree(job.progress)


def _claim(progress: Path, recipe: object) -> None:
    """Starts a progress folder, or checks that the one there is of the same run."""
    file = progress / "recipe.json"
    if file.exists() and json.loads(file.read_text()) == recipe:
        log.info("Resuming from %s", progress)
        return
    if progress.exists():
        raise InputError(f"{progress} is of a run with other options; repeat those, or remove it")
    progress.mkdir(parents=True)
    file.write_text(json.dumps(recipe))
