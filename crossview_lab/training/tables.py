"""Training examples as named columns."""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from torch import Tensor

from crossview_core.arrays import Array

Table = dict[str, Tensor]


def save_table(columns: Mapping[str, Array], path: Path) -> None:
    """An interrupted write leaves no file that a resumed run would take for whole."""
    # safetensors writes an array's memory as it lies, whatever its strides.
    ordered = {key: np.ascontiguousarray(column) for key, column in columns.items()}
    save_file(ordered, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def rows_of(table: Table, rows: slice, keys: Container[str] | None = None) -> Table:
    return {key: column[rows] for key, column in table.items() if keys is None or key in keys}


def joined(tables: Sequence[Table], device: torch.device | None = None) -> Table:
    return {key: torch.cat([table[key] for table in tables]).to(device) for key in tables[0]}


def recoloured(pictures: Table) -> Table:
    """Another exposure and white balance per row, the same in each column. Black stays black."""
    first = next(iter(pictures.values()))
    noise = torch.randn(len(first), 4, device=first.device)
    gains = (0.15 * noise[:, :1] + 0.05 * noise[:, 1:]).exp()
    return {
        key: (column * gains.view(-1, *[1] * (column.dim() - 2), 3)).clamp(max=255)
        for key, column in pictures.items()
    }
