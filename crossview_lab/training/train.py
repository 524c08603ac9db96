"""Builds weight files, and keeps the progress until that is done."""

import json
import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from functools import partial
from pathlib import Path

import torch

from crossview_core.allocator import keep_large_buffers
from crossview_core.errors import InputError
from crossview_core.safe_files import sole_writer
from crossview_lab.labels import read_labels
from crossview_lab.training.detector import fine_tune, train_detector
from crossview_lab.training.job import Job
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.weights import holds, save_weights

log = logging.getLogger("crossview")


@dataclass(frozen=True)
class Inputs:
    assets: Path | None = None
    photos: Path | None = None
    labels: Path | None = None
    thermal: Path | None = None
    start: Path | None = None


def train_network(
    name: str, out: Path, inputs: Inputs, device: str = "auto", seed: int = 0, effort: float = 1
) -> dict[str, float]:
    """Writes `out`/`name`.safetensors and returns the held-out scores."""
    pictures, thermal = (
        read_labels(path) if path else [] for path in (inputs.labels, inputs.thermal)
    )
    if inputs.start and not holds(inputs.start, name):
        raise InputError(f"{inputs.start} holds no {name}.safetensors to go on from")
    if inputs.assets:
        from crossview_lab.simulation.assets import load_assets
        from crossview_lab.teaching.side_reader import train_side_reader
        from crossview_lab.training.material import Sources
        from crossview_lab.training.reader import train_reader

        sources = Sources(load_assets(inputs.assets, inputs.photos), pictures, thermal)
        trainer = {
            "detector": partial(train_detector, sources),
            "reader": partial(train_reader, sources),
            "side_reader": partial(train_side_reader, sources.assets),
        }[name]
    elif pictures and name == "detector":
        trainer = partial(fine_tune, pictures)
    else:
        raise InputError("give --assets to train afresh, or --labels to fine-tune the detector")
    paths = [str(path and path.resolve()) for path in astuple(inputs)]
    with training_job([name], out, paths, device, seed, effort) as job:
        network, scores = trainer(replace(job, start=inputs.start))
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
    with sole_writer(out, names[0]):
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
