"""Queries as tables. A query is a body picture, a top or fixed one, and that one's candidates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor

from crossview_core.arrays import Array
from crossview_lab.training.tables import Table, joined, recoloured, save_table
from wearer_id.pen.inputs import as_figures
from wearer_id.pen.network import Samples
from wearer_id.perception.runtime import Runtime

Query = dict[str, Array]
"""Every column has a first axis: of one row, or of a row per candidate if its key says so."""
OF_CANDIDATES = "candidate_"
EVALUATION_BATCH = 32


@dataclass(frozen=True)
class Batch:
    samples: Samples
    egos: Tensor
    exos: Tensor
    """The whole pictures of each query, for the baselines."""
    silhouettes: Tensor
    """(samples, 1, frame, frame), from 0 to 1."""
    ghost_lines: Tensor
    wears: Tensor
    one_sided: Tensor
    """Per sample: whether that person is a wearer in all of their samples, or in none."""
    likeness: Tensor
    """(samples, slots): where the body picture shows that person, or else its spare slots."""


def save_queries(queries: Sequence[Query], path: Path) -> None:
    save_table({key: np.concatenate([query[key] for query in queries]) for key in queries[0]}, path)


class Queries:
    """The tables under a folder, which stay on disk."""

    def __init__(self, folder: Path) -> None:
        self._tables = [load_file(path) for path in sorted(folder.glob("**/*.safetensors"))]
        self._rows = [
            (table, row, slice(end - count, end))
            for table in self._tables
            for row, (count, end) in enumerate(
                zip(table["count"].tolist(), table["count"].cumsum(0).tolist(), strict=True)
            )
        ]
        if self._tables:
            who, wears = self.column("candidate_identity"), self.column("candidate_wears") > 0
            two_sided = torch.from_numpy(np.intersect1d(who[wears], who[~wears]))
            for table in self._tables:
                table["candidate_one_sided"] = ~torch.isin(table["candidate_identity"], two_sided)

    def __len__(self) -> int:
        return len(self._rows)

    def column(self, key: str) -> Array:
        return torch.cat([table[key] for table in self._tables]).numpy()

    def batches(self, runtime: Runtime) -> Iterator[Batch]:
        """Every query that has a candidate, in order."""
        rows = np.flatnonzero(self.column("count"))
        for start in range(0, len(rows), EVALUATION_BATCH):
            yield self.batch(rows[start : start + EVALUATION_BATCH], runtime)

    def batch(self, rows: Array, runtime: Runtime, varied: bool = False) -> Batch:
        picked = [
            {
                key: column[candidates] if key.startswith(OF_CANDIDATES) else column[row : row + 1]
                for key, column in table.items()
            }
            for table, row, candidates in (self._rows[index] for index in rows)
        ]
        table = joined(picked, runtime.device)
        query = torch.repeat_interleave(table["count"], output_size=len(table["candidate_crop"]))
        if varied:
            table = _varied(table)
        exos = runtime.normalised(table["exo"])
        slots = table["seen_people"]
        samples = Samples(
            runtime.normalised(slots.flatten(0, 1)).unflatten(0, slots.shape[:2]),
            runtime.normalised(table["candidate_crop"]),
            as_figures(exos[query], table["candidate_silhouette"], runtime),
            (table["lines"] / 255).to(runtime.dtype),
            query,
            torch.arange(len(query), device=query.device),
            query,
        )
        return Batch(
            samples,
            runtime.normalised(table["ego"]),
            exos,
            (table["candidate_silhouette"][:, None] / 255).to(runtime.dtype),
            (table["ghost_lines"] / 255).to(runtime.dtype),
            table["candidate_wears"].float(),
            table["candidate_one_sided"],
            table["candidate_likeness"],
        )


def _varied(table: Table) -> Table:
    """Half of the batches are mirrored. Colours swap, and each camera gets its own cast."""
    pictures = ("seen_people", "ego", "exo", "candidate_crop")
    mirrored, channels = bool(torch.rand(()) < 0.5), torch.randperm(3).tolist()
    for key in ("lines", "candidate_silhouette"):
        table[key] = table[key].flip(-1) if mirrored else table[key]
    for key in pictures:
        table[key] = (table[key].flip(-2) if mirrored else table[key])[..., channels]
    for together in (pictures[:2], pictures[2:3], pictures[3:]):
        table |= recoloured({key: table[key] for key in together})
    return table
