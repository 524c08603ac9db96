"""Writing that loses nothing when it fails, or when two processes try at once."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from crossview_core.errors import InputError


def write_whole(path: Path, data: bytes) -> None:
    """Afterwards the file holds all of `data`, or else what it held before."""
    path = path.resolve()
    with TemporaryDirectory(prefix=".crossview-", dir=path.parent) as folder:
        with (draft := Path(folder) / path.name).open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


@contextmanager
def sole_writer(folder: Path, job: str = "run") -> Iterator[None]:
    """Makes the folder, and refuses it to the same job elsewhere. A killed process frees it."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; --out takes a folder")
    is_new, file = not folder.exists(), folder / f".crossview-{job}.lock"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        (lock := FileLock(file)).acquire(timeout=0)
    except Timeout as error:
        raise InputError(
            f"another crossview is writing to {folder}; wait for it, or choose another --out"
        ) from error
    try:
        yield
    finally:
        with suppress(OSError):
            file.unlink()
        lock.release()
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
