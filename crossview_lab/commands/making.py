"""simulate, teach and train."""

from enum import Enum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from crossview_lab.commands.queries import (
    RecordingFolders,
    Tf2023List,
    Tf2023Masks,
    Tf2023Pictures,
    query_source,
)
from crossview_lab.simulation.scenario import KINDS, Noise, Scenario
from crossview_tools.commands.options import (
    DEFAULTS,
    Assets,
    Device,
    LineMatches,
    Out,
    Seed,
    print_scores,
    require_rendering,
)
from wearer_id.settings import WearerSettings


class Form(str, Enum):
    videos = "videos"
    bag = "bag"
    boxes = "boxes"


class Network(str, Enum):
    detector = "detector"
    reader = "reader"
    side_reader = "side_reader"
    pen = "pen"
    top_detector = "top_detector"
    """The same as `detector`."""


class PenSize(str, Enum):
    small = "small"
    paper = "paper"


def _noise(text: str, most: float) -> Any:
    return Option(min=0, max=most, help=text, rich_help_panel="Noise, with --format boxes")


def simulate(
    out: Out,
    assets: Assets = None,
    form: Annotated[Form, Option("--format", help="boxes needs no rendering.")] = Form.videos,
    seed: Seed = Scenario.seed,
    seconds: Annotated[float, Option(help="How long the recording is.")] = Scenario.seconds,
    people: Annotated[int, Option(help="2 to 100.")] = Scenario.people,
    cameras: Annotated[str, Option(help=f"A list of {', '.join(KINDS)}.")] = ",".join(
        Scenario.cameras
    ),
    cips: Annotated[int, Option(help="How many people are watched at once.")] = Scenario.cips,
    seated: Annotated[int, Option(help="How many people sit.")] = Scenario.seated,
    leaving: Annotated[int, Option(help="How many wearers walk out of view.")] = Scenario.leaving,
    indoors: Annotated[bool, Option("--indoors", help="A room, not a square.")] = False,
    dark_clothes: Annotated[bool, Option("--dark-clothes", help="Everyone looks alike.")] = False,
    fps: Annotated[float, Option(help="Frames per second.")] = Scenario.fps,
    size: Annotated[tuple[int, int], Option(help="Width and height.")] = Scenario.size,
    gaze: Annotated[
        float, Option(min=0, max=60, help="Degrees that heads stray from what they watch.")
    ] = Scenario.gaze_deg,
    box_noise: Annotated[float, _noise("Each edge's error, as a share of the side.", 1)] = 0,
    missed: Annotated[float, _noise("The share of people without a box.", 1)] = 0,
    false_boxes: Annotated[float, _noise("Per view and step, on average.", 100)] = 0,
    yaw_noise: Annotated[float, _noise("The head directions' error, in degrees.", 180)] = 0,
    unknown_yaw: Annotated[float, _noise("The share of directions left out.", 1)] = 0,
    track_numbers: Annotated[bool, Option(help="Number the tracks, with --format boxes.")] = True,
) -> None:
    """Make a recording with exact truth. Without --assets, people are simple figures."""
    kinds = tuple(kind.strip() for kind in cameras.split(","))
    scenario = Scenario(
        seed, seconds, people, kinds, cips, seated, leaving, indoors, dark_clothes, fps, size, gaze
    )
    noise = Noise(box_noise, missed, false_boxes, yaw_noise, unknown_yaw, track_numbers)
    if form != Form.boxes:
        require_rendering()
    from crossview_lab.simulation.record import record

    record(scenario, out, form.value, assets, noise)
    source = f"{out / 'bag'} --rig {out / 'rig.yaml'}" if form == Form.bag else out
    print(f"Wrote {out}. Try: crossview run {source} --out {out / 'results'}")


def teach(
    labels: Annotated[Path, Argument(help="Pictures with boxes; docs/training.md has the forms.")],
    out: Out,
    device: Device = DEFAULTS.device,
) -> None:
    """Have DETR, SAM 2.1 and DINOv2 mend a set's boxes, and add masks and directions."""
    from crossview_lab.teaching.teach import LABELS_FILE, teach

    teach(labels, out, device)
    print(f"Wrote {out / LABELS_FILE}. Give it to 'crossview train' as --labels.")


def train(
    network: Network,
    out: Out,
    assets: Assets = None,
    photos: Annotated[Path | None, Option(help="Real backgrounds, without people.")] = None,
    labels: Annotated[
        Path | None, Option(help="Labelled pictures. Without --assets, it fine-tunes on them.")
    ] = None,
    thermal: Annotated[Path | None, Option(help="Labelled thermal pictures from a drone.")] = None,
    weights: Annotated[Path | None, Option(help="A folder of weights to go on from.")] = None,
    seed: Seed = 0,
    effort: Annotated[float, Option(min=0.001, help="Scales the data and the steps.")] = 1,
    device: Device = DEFAULTS.device,
    size: Annotated[PenSize, Option(help="Of pen.")] = PenSize.small,
    baselines: Annotated[
        bool, Option("--baselines", help="With pen, also what the paper compares it to.")
    ] = False,
    recordings: RecordingFolders = None,
    tf2023: Tf2023List = None,
    tf2023_pictures: Tf2023Pictures = "",
    tf2023_masks: Tf2023Masks = "",
    line_matches: LineMatches = DEFAULTS.line_matches,
) -> None:
    """Train one of crossview's networks. The same command again resumes an interrupted run."""
    if assets:
        require_rendering()
    from crossview_lab.training.train import Inputs, train_network, training_job

    if network == Network.pen:
        from crossview_lab.pen.train import RENDERED_SCENES, network_names, train_pen
        from wearer_id.pen.size import SIZES

        seeds = range(seed * 10**6, seed * 10**6 + max(round(RENDERED_SCENES * effort), 2))
        lists = (tf2023, tf2023_pictures, tf2023_masks)
        source = query_source(assets, seeds, recordings, lists, testing=False)
        settings = WearerSettings(device=device, line_matches=line_matches)
        names = network_names(baselines)
        inputs = list(map(str, (size.value, assets, recordings, *lists, line_matches)))
        with training_job(names, out, inputs, device, seed, effort) as job:
            scores = train_pen(source, SIZES[size.value], names, settings, job)
    else:
        name, given = (
            network.value.removeprefix("top_"),
            Inputs(assets, photos, labels, thermal, weights),
        )
        scores = train_network(name, out, given, device, seed, effort)
    print("On held-out data:")
    print_scores(scores)
    print(f"Use the result with --weights {out}")
