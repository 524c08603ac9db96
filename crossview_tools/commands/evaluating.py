"""eval."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crossview_tools.commands.options import Json, print_scores

TopIou = Annotated[
    float,
    Option(min=0, max=1, help="The overlap that matches boxes in top views; 0 is centre in box."),
]


def evaluate(
    results: Annotated[Path, Argument(help="A results.jsonl, or the folder that holds it.")],
    truth: Annotated[Path, Argument(help="A truth.jsonl, gzipped or not.")],
    rig: Annotated[
        Path | None, Option(help="Gives the cameras' roles, if the files do not.")
    ] = None,
    top_iou: TopIou = 0.5,
    as_json: Json = False,
) -> None:
    """Score results against the truth."""
    from crossview_tools import evaluation

    print_scores(evaluation.evaluate(results, truth, rig, top_iou), as_json)
