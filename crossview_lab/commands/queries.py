"""The options that say where PEN's queries come from, for training and for testing."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from crossview_core.errors import InputError
from crossview_tools.commands.options import require_rendering

if TYPE_CHECKING:
    from crossview_lab.pen.instants import Source

PANEL = "Queries for PEN"
TEST_SIZE = (1280, 720)

RecordingFolders = Annotated[
    list[Path] | None,
    Option("--recording", help="A folder with true masks; repeatable.", rich_help_panel=PANEL),
]
Tf2023List = Annotated[
    Path | None, Option(help="A list such as TF2023train.json.", rich_help_panel=PANEL)
]
Tf2023Pictures = Annotated[
    str, Option(help="Such as 'data/{scene}/{camera}/{frame}.jpg'.", rich_help_panel=PANEL)
]
Tf2023Masks = Annotated[
    str, Option(help="Likewise; with {person}, or else label images.", rich_help_panel=PANEL)
]


def query_source(
    assets: Path | None,
    seeds: range,
    recordings: list[Path] | None,
    tf2023: tuple[Path | None, str, str],
    testing: bool,
) -> "Source":
    """Rendered tests use the people and textures that training holds out."""
    rows, pictures, masks = tf2023
    if sum(map(bool, (assets, recordings, rows))) != 1:
        raise InputError("give one of --assets, --recording and --tf2023")
    if rows:
        from crossview_lab.pen.tf2023 import Tf2023

        if not pictures or not masks:
            raise InputError("--tf2023 needs --tf2023-pictures and --tf2023-masks")
        return Tf2023.read(rows, pictures, masks)
    if assets:
        require_rendering()
        from crossview_lab.pen.rendered import RenderedScenes
        from crossview_lab.simulation.assets import load_assets

        loaded = load_assets(assets)
        if testing:
            return RenderedScenes(loaded.split()[1], seeds, TEST_SIZE)
        return RenderedScenes(loaded, seeds)
    from crossview_lab.pen.instants import Recordings
    from crossview_tools.evaluation import truth_file

    return Recordings(tuple(truth_file(folder).parent for folder in recordings or []))
