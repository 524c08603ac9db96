"""Tells the files that a run wrote from a user's own of the same name, by what they hold."""

import re
import shutil
from collections.abc import Callable, Collection
from pathlib import Path

import av

from crossview_core.drawing import TILE
from crossview_core.errors import InputError
from crossview_core.inputs.videos import open_video
from crossview_core.results import RESULTS_FILE
from crossview_tools.outputs.annotated_video import VIDEO_FILE
from crossview_tools.outputs.episodes_file import EPISODES_FILE
from crossview_tools.outputs.report import REPORT_FILE
from crossview_tools.outputs.results_bag import BAG_FOLDER
from crossview_tools.video_writer import WATCHED_TAGS

OPENING_BYTES = 1000


def outputs_in(out: Path) -> list[Path]:
    return [out / name for name, is_ours in TESTS.items() if is_ours(out / name)]


def check_writable(out: Path, names: Collection[str], inputs: list[Path], overwrite: bool) -> None:
    """`names` are the outputs that this run will write."""
    ours = outputs_in(out)
    for earlier in (out / name for name in TESTS):
        if any(path.resolve().is_relative_to(earlier.resolve()) for path in inputs):
            raise InputError(f"{earlier} is an input of this run; choose another --out")
        if earlier in ours and not overwrite:
            raise InputError(f"{earlier} exists; choose another --out, or add --overwrite")
        if earlier not in ours and earlier.name in names and earlier.exists():
            raise InputError(
                f"{earlier} exists, and is not as crossview wrote it; move it, or choose "
                "another --out"
            )


def remove_outputs(out: Path) -> None:
    for earlier in outputs_in(out):
        (shutil.rmtree if earlier.is_dir() and not earlier.is_symlink() else Path.unlink)(earlier)


def _opens_with(pattern: str) -> Callable[[Path], bool]:
    """An empty file passes too, as a killed run leaves those and they hold nothing to lose."""

    def test(path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            opening = file.read(OPENING_BYTES)
        return not opening or bool(re.match(pattern.encode(), opening, re.DOTALL))

    return test


def _is_our_video(path: Path) -> bool:
    # A run that was killed at once leaves no more than the container's first few bytes.
    if not path.is_file() or _opens_with(r"(....ftyp.{0,40})\Z")(path):
        return path.is_file()
    try:
        with open_video(path) as container:
            codec = container.streams.video[0].codec_context
            tiled = not (codec.width % TILE[0] or codec.height % TILE[1])
            tagged = WATCHED_TAGS.items() <= container.metadata.items()
    except (av.FFmpegError, IndexError):
        return False
    # Format version 1 has no tag. Its videos are in fragments, and lie beside their results.
    fragmented = _opens_with(".*mvex")(path) and path.with_name(RESULTS_FILE).exists()
    return tagged or (tiled and fragmented)


def _is_our_bag(path: Path) -> bool:
    files = {file.name for file in path.iterdir()} if path.is_dir() else set()
    return files - {"metadata.yaml"} == {f"{BAG_FOLDER}.mcap"}


TESTS: dict[str, Callable[[Path], bool]] = {
    # Every run writes these two, so they are what --overwrite asks to replace.
    RESULTS_FILE: Path.is_file,
    EPISODES_FILE: Path.is_file,
    VIDEO_FILE: _is_our_video,
    REPORT_FILE: _opens_with(".*<title>crossview: "),
    BAG_FOLDER: _is_our_bag,
}
