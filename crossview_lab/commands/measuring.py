"""eval-wearers, compare, measure and audit."""

import json
from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crossview_core.errors import InputError
from crossview_lab.commands.queries import (
    RecordingFolders,
    Tf2023List,
    Tf2023Masks,
    Tf2023Pictures,
    query_source,
)
from crossview_tools.commands.evaluating import TopIou
from crossview_tools.commands.options import (
    DEFAULTS,
    Assets,
    Detector,
    Device,
    Json,
    LineMatches,
    Masks,
    Seed,
    Weights,
    print_scores,
    print_table,
    require,
    require_rendering,
)
from wearer_id.settings import WearerSettings


class Role(str, Enum):
    top = "top"
    fixed = "fixed"
    body = "body"


def evaluate_wearers(
    recordings: RecordingFolders = None,
    assets: Assets = None,
    scenes: Annotated[int, Option(min=1, help="How many to render, with --assets.")] = 20,
    seed: Seed = 1,
    tf2023: Tf2023List = None,
    tf2023_pictures: Tf2023Pictures = "",
    tf2023_masks: Tf2023Masks = "",
    as_json: Json = False,
    line_matches: LineMatches = DEFAULTS.line_matches,
    device: Device = DEFAULTS.device,
    detector: Detector = DEFAULTS.detector,
    masks: Masks = DEFAULTS.masks,
    weights: Weights = DEFAULTS.weights,
) -> None:
    """Compare the ways to name a wearer from one pair of pictures: accuracy, IoU and EgoRate."""
    seeds = range(seed * 10**6, seed * 10**6 + scenes)
    lists = (tf2023, tf2023_pictures, tf2023_masks)
    source = query_source(assets, seeds, recordings, lists, testing=True)
    from crossview_lab.pen.comparison import compare

    settings = WearerSettings(
        device=device, detector=detector, masks=masks, weights=weights, line_matches=line_matches
    )
    rows, count = compare(source, settings)
    if as_json:
        print(json.dumps({"queries": count, "methods": rows}))
    else:
        print_table(f"{count} queries", rows)


def compare(
    recordings: Annotated[list[Path], Argument(help="Folders with a rig.yaml and a truth.jsonl.")],
    plot: Annotated[
        Path | None, Option(help="Write the precision-recall curve to this .png, .svg or .pdf.")
    ] = None,
    as_json: Json = False,
    device: Device = DEFAULTS.device,
    weights: Weights = DEFAULTS.weights,
) -> None:
    """Compare the ways to find the CIP: baselines, ablations and parameters. Perceives once."""
    if plot:
        require(("matplotlib",), "in the checkout, run: pip install '.[plots]'")
        if plot.exists() or plot.suffix not in (".png", ".svg", ".pdf") or not plot.parent.is_dir():
            raise InputError(f"--plot takes a new .png, .svg or .pdf in a folder, not {plot}")
    from crossview_lab.cip.comparison import Comparison
    from crossview_lab.cip.observed import observe
    from crossview_tools.evaluation import truth_file

    folders = [truth_file(folder).parent for folder in recordings]
    settings = WearerSettings(device=device, weights=weights)
    comparison = Comparison([observe(folder, settings) for folder in folders])
    if as_json:
        print(json.dumps(dict(comparison.tables())))
    for title, rows in [] if as_json else comparison.tables():
        print_table(title, rows)
        print()
    if plot:
        comparison.plot(plot)


def measure(
    labels: Annotated[Path, Argument(help="Labelled pictures; docs/training.md has the forms.")],
    role: Annotated[Role, Option(help="The kind of camera that took them.")],
    given_boxes: Annotated[
        bool, Option("--given-boxes", help="Use the labelled boxes in place of the detector.")
    ] = False,
    true_masks: Annotated[str, Option(help="A mask model whose masks count as the truth.")] = "",
    top_iou: TopIou = 0.5,
    as_json: Json = False,
    device: Device = DEFAULTS.device,
    detector: Detector = DEFAULTS.detector,
    masks: Masks = DEFAULTS.masks,
    weights: Weights = DEFAULTS.weights,
) -> None:
    """Score boxes, masks and directions on a set of labelled pictures."""
    from crossview_lab.measure import measure

    settings = WearerSettings(device=device, detector=detector, masks=masks, weights=weights)
    print_scores(measure(labels, role.value, settings, given_boxes, top_iou, true_masks), as_json)


def audit(
    assets: Annotated[Path, Argument(help="A folder with avatars/ and textures/.")],
    scenes: Annotated[int, Option(min=1, help="Per group; ten people in four views each.")] = 12,
    device: Device = DEFAULTS.device,
    weights: Weights = DEFAULTS.weights,
) -> None:
    """Score perception by skin tone and clothing, on rendered people."""
    require_rendering()
    from crossview_lab.audit import audit

    for group, scores in audit(
        assets, WearerSettings(device=device, weights=weights), scenes
    ).items():
        print(f"{group}: " + ", ".join(f"{name} {value:.3f}" for name, value in scores.items()))
