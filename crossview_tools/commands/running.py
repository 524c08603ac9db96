"""run, demo and live."""

from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from co_interest.settings import InterestSettings
from crossview_tools import DEMO
from crossview_tools.commands.options import (
    DEFAULTS,
    Detector,
    Device,
    LineMatches,
    Masks,
    NumberType,
    Out,
    Precision,
    Weights,
    described,
    require_ros,
)
from wearer_id.settings import WearerSettings

CIP = InterestSettings()

Video = Annotated[bool, Option(help="Write the annotated video and the report.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results in --out.")]


class WearerMethod(str, Enum):
    layout = "layout"
    pen = "pen"
    fused = "fused"


class CipMethod(str, Enum):
    online = "online"
    paper = "paper"


class CipVariant(str, Enum):
    paper = "paper"
    code = "code"


def _of_cip(setting: str) -> object:
    return described(setting, of=InterestSettings)


def run(
    recording: Annotated[Path, Argument(help="A rig file, a folder with rig.yaml, or a bag.")],
    out: Out,
    rig: Annotated[Path | None, Option(help="The rig file of a bag.")] = None,
    video: Video = True,
    bag: Annotated[bool, Option("--bag", help="Also write the results as an MCAP bag.")] = False,
    overwrite: Overwrite = False,
    single_frame: Annotated[
        bool, Option("--single-frame", help="Each step on its own, with no memory.")
    ] = False,
    wearer_method: Annotated[WearerMethod, described("method")] = WearerMethod[DEFAULTS.method],
    forced_choice: Annotated[bool, described("forced_choice", "--forced-choice")] = False,
    cip_method: Annotated[CipMethod, _of_cip("method")] = CipMethod[CIP.method],
    lookahead: Annotated[float, _of_cip("lookahead_s")] = CIP.lookahead_s,
    cip_variant: Annotated[CipVariant, _of_cip("variant")] = CipVariant[CIP.variant],
    window: Annotated[float, _of_cip("window_s")] = CIP.window_s,
    theta: Annotated[float, _of_cip("theta_deg")] = CIP.theta_deg,
    delta: Annotated[float, _of_cip("delta")] = CIP.delta,
    key_interval: Annotated[float, described("key_interval_s")] = DEFAULTS.key_interval_s,
    plain: Annotated[bool, described("plain", "--plain")] = False,
    device: Device = DEFAULTS.device,
    precision: Precision = NumberType[DEFAULTS.precision],
    detector: Detector = DEFAULTS.detector,
    masks: Masks = DEFAULTS.masks,
    weights: Weights = DEFAULTS.weights,
    line_matches: LineMatches = DEFAULTS.line_matches,
) -> None:
    """Find the wearers and the co-interest persons in every step of a recording."""
    from crossview_tools.run import RunOptions, run_recording

    wearers = WearerSettings(
        method=wearer_method.value,
        forced_choice=forced_choice,
        key_interval_s=key_interval,
        plain=plain,
        device=device,
        precision=precision.value,
        detector=detector,
        masks=masks,
        weights=weights,
        line_matches=line_matches,
    )
    interest = InterestSettings(
        method=cip_method.value,
        lookahead_s=lookahead,
        variant=cip_variant.value,
        window_s=window,
        theta_deg=theta,
        delta=delta,
    )
    options = RunOptions(wearers, interest, single_frame, video, bag, overwrite)
    print(run_recording(recording, rig, out, options))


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
    context: Context,
    rig: Annotated[Path, Option(help="The rig file.")],
    params_file: Annotated[Path | None, Option(help="ROS parameters of the nodes.")] = None,
    device: Annotated[str | None, described("device")] = None,
    camera: Annotated[
        str | None, Option(help="Start only the perception node of this remote camera.")
    ] = None,
) -> None:
    """Start the nodes without ros2 launch. Arguments after -- go to ROS."""
    require_ros()
    from crossview_tools.ros.live import run_nodes

    run_nodes(rig, params_file, device, camera, context.args)
