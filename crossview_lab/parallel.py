"""Spreads independent pieces of work over the machine's cores."""

import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import cv2
from rich.console import Console
from rich.progress import track

from crossview_core.allocator import keep_large_buffers

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def in_parallel(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], label: str, most: int = 64
) -> list[Result]:
    """The results, in order. Each process gets its own copy of `work`, once."""
    shown = partial(track, description=label, total=len(pieces), console=Console(stderr=True))
    processes = min(cv2.getNumberOfCPUs(), len(pieces), most)
    if processes <= 1:
        return list(shown(map(work, pieces)))
    with TemporaryDirectory() as folder:
        # Through a file, as processes that are handed a large argument start one after another.
        file = Path(folder) / "work"
        file.write_bytes(pickle.dumps(work))
        # OpenGL and CUDA do not survive a fork.
        with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
            return list(shown(pool.map(partial(_do, file), pieces)))


def _do(file: Path, piece: object) -> Any:
    return _work_in(file)(piece)


@cache
def _work_in(file: Path) -> Any:
    import torch
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    keep_large_buffers()
    return pickle.loads(file.read_bytes())
