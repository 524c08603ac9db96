"""Turns composed pictures into the crops, features and targets that crop networks learn from."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import torch
from numpy.random import Generator
from rich.progress import track
from torch import Tensor

from crossview_core.arrays import Array, Box
from crossview_tools.simulation.assets import Assets
from crossview_tools.simulation.renderer import Renderer
from crossview_tools.training.side_pictures import SideLabel, SidePictures
from crossview_tools.training.top_pictures import TopLabel, TopPictures
from wearer_id.perception.crop_networks import Backbone
from wearer_id.perception.crops import (
    BODY_CROP,
    SQUARE_CROP,
    body_window,
    crop,
    overhead_window,
    square_window,
)
from wearer_id.perception.runtime import Runtime

Example = dict[str, Array]
CHUNK = 32


def side_examples(assets: Assets, renderer: Renderer, rng: Generator, _: int) -> Iterator[Example]:
    pictures = SidePictures(assets, renderer, rng)
    while True:
        picture, label = pictures.compose()
        window = body_window(_roughened(label.box, rng))
        x, y, side = label.head
        rough_head = label.head + side * rng.normal(0, (0.06, 0.05, 0.11))
        in_window = ((x - window[0]) / window[2], (y - window[1]) / window[3])
        yield _example(picture, label, window, BODY_CROP) | {
            "head_crop": crop(picture, square_window(*rough_head), SQUARE_CROP),
            "head_place": np.array(
                [*np.clip(in_window, -0.3, 1.3), np.log(side / window[3])], "f4"
            ),
        }


def overhead_examples(
    assets: Assets, renderer: Renderer, rng: Generator, count: int
) -> Iterator[Example]:
    pictures = TopPictures(assets, renderer, rng, count // 5 + 1)
    while True:
        pixels_per_m = np.exp(rng.uniform(np.log(28), np.log(110)))
        picture, labels = pictures.compose(int(4 * pixels_per_m), pixels_per_m)
        for label in labels:
            yield _example(picture, label, overhead_window(_roughened(label.box, rng)), SQUARE_CROP)


@torch.no_grad()
def encode(examples: Iterator[Example], count: int, runtime: Runtime) -> dict[str, Tensor]:
    """Stacks `count` examples and adds each crop's features, so the frozen backbone runs once."""
    backbone = runtime.adopt(Backbone())
    table: dict[str, Tensor] = {}
    for start in track(range(0, count, CHUNK), "Rendering"):
        chunk = list(islice(examples, min(CHUNK, count - start)))
        columns = {key: torch.from_numpy(np.stack([e[key] for e in chunk])) for key in chunk[0]}
        for key in [key for key in columns if key.endswith("crop")]:
            columns[f"{key}_features"] = backbone(runtime.upload([e[key] for e in chunk])).half()
        for key, values in columns.items():
            if key not in table:
                table[key] = torch.empty((count, *values.shape[1:]), dtype=values.dtype)
            table[key][start : start + len(chunk)] = values
    return table


def _example(
    picture: Array, label: SideLabel | TopLabel, window: Box, size: tuple[int, int]
) -> Example:
    return {
        "crop": crop(picture, window, size),
        "mask": crop(label.mask * np.uint8(255), window, (size[0] // 2, size[1] // 2)),
        "head": _unit_vector(label.head_deg),
        "torso": _unit_vector(label.torso_deg),
    }


def _unit_vector(degrees: float) -> Array:
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], np.float32)


def _roughened(box: Box, rng: Generator) -> Box:
    """The box as a detector would give it."""
    left, top, width, height = box
    error = rng.normal(0, rng.uniform(0.01, 0.07), 4) * (width, height / 2, width, height / 2)
    return (
        left + error[0],
        top + error[1],
        width + error[2] - error[0],
        height + error[3] - error[1],
    )
