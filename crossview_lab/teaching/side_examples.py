"""Turns composed pictures into the crops and targets that the teacher of directions learns from."""

from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from safetensors.torch import load_file

from crossview_core.arrays import Array
from crossview_lab.parallel import in_parallel
from crossview_lab.simulation.assets import Assets
from crossview_lab.teaching.side_pictures import SidePictures
from crossview_lab.training.canvas import roughened
from crossview_lab.training.job import Job
from crossview_lab.training.tables import Table, save_table
from wearer_id.perception.crops import body_window, crop, square_window
from wearer_id.perception.dinov2.networks import BODY_CROP, SQUARE_CROP

SHARD = 2000


def render_shards(assets: Assets, count: int, name: str, job: Job) -> list[Table]:
    """Tables of examples, kept on disk for resuming."""
    sizes = {
        job.progress / f"{name}{start}.safetensors": min(SHARD, count - start)
        for start in range(0, count, SHARD)
    }
    missing = [(path, size) for path, size in sizes.items() if not path.exists()]
    in_parallel(partial(_write_shard, assets, job), missing, f"Rendering {name} examples")
    return [load_file(path) for path in sizes]


def _write_shard(assets: Assets, job: Job, shard: tuple[Path, int]) -> None:
    path, size = shard
    rng = job.rng(path.stem)
    pictures = SidePictures(assets, rng)
    examples = [_example(pictures, rng) for _ in range(size)]
    save_table({key: np.stack([row[key] for row in examples]) for key in examples[0]}, path)


def _example(pictures: SidePictures, rng: Generator) -> dict[str, Array]:
    picture, label = pictures.compose()
    window = body_window(roughened(label.box, rng))
    x, y, side = label.head
    rough_head = label.head + side * rng.normal(0, (0.06, 0.05, 0.11))
    in_window = np.clip(np.subtract((x, y), window[:2]) / window[2:], -0.3, 1.3)
    return {
        "crop": crop(picture, window, BODY_CROP),
        "head_crop": crop(picture, square_window(*rough_head), SQUARE_CROP),
        "mask": crop(label.mask * np.uint8(255), window, (BODY_CROP[0] // 2, BODY_CROP[1] // 2)),
        "head": _unit_vector(label.head_deg),
        "torso": _unit_vector(label.torso_deg),
        "place": np.array([*in_window, np.log(side / window[3])], np.float32),
    }


def _unit_vector(degrees: float) -> Array:
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], np.float32)
