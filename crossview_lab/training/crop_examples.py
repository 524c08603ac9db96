"""Turns composed pictures into the crops and targets that crop networks learn from."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import load_file

from crossview_core.arrays import Array, Box
from crossview_core.geometry import box_iou
from crossview_lab.parallel import in_parallel
from crossview_lab.simulation.assets import Assets
from crossview_lab.training.backgrounds import cut
from crossview_lab.training.canvas import degrade
from crossview_lab.training.job import Job
from crossview_lab.training.side_pictures import SideLabel, SidePictures
from crossview_lab.training.tables import Table, save_table
from crossview_lab.training.top_pictures import TopLabel, TopPictures
from wearer_id.perception.crops import (
    BODY_CROP,
    SQUARE_CROP,
    body_window,
    crop,
    overhead_window,
    square_window,
)
from wearer_id.perception.detections import resized
from wearer_id.perception.folding import fold_batch_norms
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.top_network import COARSEST_STRIDE, TopNetwork, decode
from wearer_id.perception.weights import load_weights

Example = dict[str, Array]
Source = Callable[[Assets, Generator, int], Iterator[Example]]

SHARD = 2000
DETECTOR_PIXELS_PER_M = 40
DECOY_SCORE, DECOYS = 0.06, 2


def side_examples(assets: Assets, rng: Generator, count: int) -> Iterator[Example]:
    pictures = SidePictures(assets, rng)
    while True:
        picture, label = pictures.compose()
        window = body_window(_roughened(label.box, rng))
        x, y, side = label.head
        rough_head = label.head + side * rng.normal(0, (0.06, 0.05, 0.11))
        in_window = np.clip(np.subtract((x, y), window[:2]) / window[2:], -0.3, 1.3)
        yield _example(picture, label, window, BODY_CROP) | {
            "head_crop": crop(picture, square_window(*rough_head), SQUARE_CROP),
            "place": np.array([*in_window, np.log(side / window[3])], np.float32),
        }


def overhead_examples(assets: Assets, rng: Generator, count: int) -> Iterator[Example]:
    """People, and decoys: the shipped detector's mistakes, which this network is there to catch."""
    pictures = TopPictures(assets, rng, count // 8 + 1)
    runtime = Runtime.choose("cpu")
    detector = runtime.adopt(fold_batch_norms(load_weights(TopNetwork(), "top_detector")))
    photos = pictures.backgrounds.photos
    while True:
        pixels_per_m = np.exp(rng.uniform(np.log(28), np.log(120)))
        picture, labels = pictures.compose(int(4 * pixels_per_m), pixels_per_m, rng)
        for label in labels:
            window = overhead_window(_roughened(label.box, rng))
            foot = ((label.foot - window[:2]) / window[2]).clip(-0.5, 1.5).astype(np.float32)
            yield _example(picture, label, window, SQUARE_CROP) | {"place": foot}
        scale = DETECTOR_PIXELS_PER_M / pixels_per_m
        if photos and rng.random() < 0.25:
            bare = cut(photos[rng.integers(len(photos))], (320, 320), rng)
            picture, scale, labels = degrade(bare, rng), 1, []
        for decoy in _decoys(detector, runtime, picture, scale, labels):
            nothing = {"place": np.zeros(2, np.float32), "person": np.array(0, np.float32)}
            yield _example(picture, decoy, overhead_window(decoy.box), SQUARE_CROP) | nothing


def render_shards(source: Source, assets: Assets, count: int, name: str, job: Job) -> list[Table]:
    """Tables of examples, kept on disk for resuming."""
    sizes = {
        job.progress / f"{name}{start}.safetensors": min(SHARD, count - start)
        for start in range(0, count, SHARD)
    }
    missing = [(path, size) for path, size in sizes.items() if not path.exists()]
    in_parallel(partial(_write_shard, source, assets, job), missing, f"Rendering {name} examples")
    return [load_file(path) for path in sizes]


@torch.no_grad()
def _write_shard(source: Source, assets: Assets, job: Job, shard: tuple[Path, int]) -> None:
    path, size = shard
    examples = list(islice(source(assets, job.rng(path.stem), size), size))
    save_table({key: np.stack([row[key] for row in examples]) for key in examples[0]}, path)


def _example(
    picture: Array, label: SideLabel | TopLabel, window: Box, size: tuple[int, int]
) -> Example:
    return {
        "crop": crop(picture, window, size),
        "mask": crop(label.mask * np.uint8(255), window, (size[0] // 2, size[1] // 2)),
        "head": _unit_vector(label.head_deg),
        "torso": _unit_vector(label.torso_deg),
        "person": np.array(1, np.float32),
    }


def _decoys(
    detector: TopNetwork, runtime: Runtime, picture: Array, scale: float, people: list[TopLabel]
) -> list[TopLabel]:
    """What the detector likes best, of all that is no person."""
    small = resized(picture, scale, COARSEST_STRIDE)
    found = decode(detector(runtime.upload([small]))[0], DECOY_SCORE).cpu().numpy()
    boxes = found[np.argsort(-found[:, 4]), :4] * len(picture) / len(small)
    clear = box_iou(boxes, [person.box for person in people]).max(axis=1, initial=0) < 0.1
    nothing = np.zeros(picture.shape[:2], bool)
    return [TopLabel(tuple(box), nothing, box[:2], 0, 0) for box in boxes[clear][:DECOYS]]


def _unit_vector(degrees: float) -> Array:
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], np.float32)


def _roughened(box: Box, rng: Generator) -> Box:
    """The box as a detector would give it."""
    corner, sides = np.reshape(box, (2, 2))
    spread = rng.uniform(0.01, 0.07) * np.minimum(sides, sides.min() * 1.5)
    start, end = rng.normal([corner, corner + sides], spread)
    return tuple(np.append(start, end - start).tolist())
