"""run, demo and live."""

from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from co_interest.settings import InterestSettings
from crossview_tools.commands.options import (
    DEFAULTS,
    Detector,
    Device,
    LineMatches,
    Masks,
    Out,
    Weights,
    described,
    require,
)
from wearer_id.settings import WearerSettings

DEMO = Path(__file__).parents[1] / "demo_recording"

Video = Annotated[bool, Option(help="Write the annotated video.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results in --out.")]


class WearerMethod(str, Enum):
    layout = "layout"
    pen = "pen"
    fused = "fused"


class CipMethod(str, Enum):
    online = "online"
    paper = "paper"


def run(
    recording: Annotated[Path, Argument(help="A rig file, a folder with rig.yaml, or a bag.")],
    out: Out,
    rig: Annotated[Path | None, Option(help="The rig file of a bag.")] = None,
    video: Video = True,
    overwrite: Overwrite = False,
    single_frame: Annotated[
        bool, Option("--single-frame", help="Each step on its own, with no memory.")
    ] = False,
    wearer_method: Annotated[WearerMethod, described("method")] = WearerMethod[DEFAULTS.method],
    cip_method: Annotated[CipMethod, Option(help="How the CIP is found.")] = CipMethod.online,
    forced_choice: Annotated[bool, described("forced_choice", "--forced-choice")] = False,
    plain: Annotated[bool, described("plain", "--plain")] = False,
    device: Device = DEFAULTS.device,
    detector: Detector = DEFAULTS.detector,
    masks: Masks = DEFAULTS.masks,
    weights: Weights = DEFAULTS.weights,
    line_matches: LineMatches = DEFAULTS.line_matches,
) -> None:
    """Find the wearers and the co-interest person in every step of a recording."""
    from crossview_tools.run import run_recording

    settings = WearerSettings(
        method=wearer_method.value,
        line_matches=line_matches,
        device=device,
        detector=detector,
        masks=masks,
        weights=weights,
        forced_choice=forced_choice,
        plain=plain,
    )
    interest = InterestSettings(method=cip_method.value)
    print(run_recording(recording, rig, out, settings, interest, single_frame, video, overwrite))


def demo(
    out: Out = Path("crossview-demo"),
    video: Video = True,
    overwrite: Overwrite = False,
    device: Device = DEFAULTS.device,
) -> None:
    """Run on a short rendered recording that ships with crossview, and score the result."""
    from crossview_tools.evaluation import evaluate

    run(DEMO, out, video=video, overwrite=overwrite, device=device)
    scores = evaluate(out, DEMO / "truth.jsonl.gz")
    print(
        f"Against the demo's truth: wearer accuracy {scores['wearer_accuracy']:.0%}, "
        f"CIP F {scores['cip_f']:.0%}"
    )


def live(
    rig: Annotated[Path, Option(help="The rig file; every camera needs a topic.")],
    params_file: Annotated[Path | None, Option(help="ROS parameters of both nodes.")] = None,
    device: Annotated[str | None, described("device")] = None,
) -> None:
    """Start the wearer_id and co_interest nodes, without ros2 launch."""
    require(("rclpy", "crossview"), "source your colcon workspace, or 'pip install ./ros_wheels'")
    from crossview_tools.live import run_nodes

    run_nodes(rig, params_file, device)
