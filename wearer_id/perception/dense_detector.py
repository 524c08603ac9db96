"""Runs the shipped detector."""

from collections import defaultdict
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from crossview_core.arrays import Array, Picture
from wearer_id.perception.box_model import Traits
from wearer_id.perception.models.detector import (
    COARSEST_STRIDE,
    DetectorNetwork,
    cells_of,
    corners_of,
)
from wearer_id.perception.runtime import Runtime

MOST_CELLS = 4000
"""Some ten cells answer for each person."""


class DenseDetector:
    traits = Traits(
        36,
        140,
        most_pixels=2560 * 1440,
        multiple=COARSEST_STRIDE,
        doubtful=0.28,
        confident=0.45,
        needs_context=True,
    )

    def __init__(self, runtime: Runtime, network: DetectorNetwork) -> None:
        self._network, self._run = runtime.prepare(network), runtime.stage(self._forward)
        self._cells = lru_cache(64)(lambda *size: cells_of(*size).to(runtime.device))

    def find(self, pictures: list[Picture]) -> list[Array]:
        """Pictures of one size go through the network together."""
        batches, found = defaultdict(list), dict[int, Array]()
        for index, picture in enumerate(pictures):
            batches[picture.shape].append(index)
        for indices in batches.values():
            rows = self._run(np.stack([pictures[index] for index in indices]))
            found.update(zip(indices, rows, strict=True))
        return [found[index] for index in range(len(pictures))]

    def _forward(self, pictures: Tensor) -> list[Tensor]:
        cells, found = self._cells(*pictures.shape[1:3]), []
        least = float(np.log(self.traits.doubtful / (1 - self.traits.doubtful)))
        for outputs in self._network(pictures):
            [chosen] = torch.where(outputs[:, 0] > least)
            chosen = chosen[outputs[chosen, 0].argsort(descending=True)[:MOST_CELLS]]
            start, end = corners_of(outputs[chosen], cells[chosen]).chunk(2, dim=1)
            found.append(torch.cat([start, end - start, outputs[chosen, :1].sigmoid()], dim=1))
        return found
