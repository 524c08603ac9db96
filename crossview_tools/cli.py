"""The crossview command. Heavy modules load inside each command, so that --help is quick."""

import logging
import sys
from enum import Enum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from crossview_core.errors import InputError
from wearer_id.settings import WearerSettings

DEMO = Path(__file__).parent / "demo_recording"
DEFAULTS = WearerSettings()

app = typer.Typer(
    help="Who wears each body camera, and whom the crowd is watching.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


class WearerMethod(str, Enum):
    layout = "layout"


class CipMethod(str, Enum):
    paper = "paper"


class Trainable(str, Enum):
    top_detector = "top_detector"
    side_reader = "side_reader"
    overhead_reader = "overhead_reader"


def described(setting: str, *names: str) -> object:
    return Option(*names, help=WearerSettings.model_fields[setting].description)


Out = Annotated[Path, Option(help="The folder to write to.")]
Device = Annotated[str, described("device")]
Video = Annotated[bool, Option(help="Write the annotated video.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results in --out.")]
Assets = Annotated[Path, Option(help="A folder with avatars/ and textures/.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]


@app.command()
def run(
    recording: Annotated[Path, Argument(help="A rig file, a folder with rig.yaml, or a bag.")],
    out: Out,
    rig: Annotated[Path | None, Option(help="The rig file of a bag.")] = None,
    video: Video = True,
    overwrite: Overwrite = False,
    single_frame: Annotated[
        bool, Option("--single-frame", help="Each step on its own, with no memory.")
    ] = False,
    wearer_method: Annotated[
        WearerMethod, Option(help="How wearers are found.")
    ] = WearerMethod.layout,
    cip_method: Annotated[CipMethod, Option(help="How the CIP is found.")] = CipMethod.paper,
    forced_choice: Annotated[bool, described("forced_choice", "--forced-choice")] = False,
    plain: Annotated[bool, described("plain", "--plain")] = False,
    device: Device = DEFAULTS.device,
    detector: Annotated[str, described("detector")] = DEFAULTS.detector,
    weights: Annotated[str, described("weights")] = DEFAULTS.weights,
) -> None:
    """Find the wearers and the co-interest person in every step of a recording."""
    from crossview_tools.run import run_recording

    settings = WearerSettings(
        device=device, detector=detector, weights=weights, forced_choice=forced_choice, plain=plain
    )
    print(run_recording(recording, rig, out, settings, single_frame, video, overwrite))


@app.command()
def demo(
    out: Out = Path("crossview-demo"),
    video: Video = True,
    overwrite: Overwrite = False,
    device: Device = DEFAULTS.device,
) -> None:
    """Run on a short rendered recording that ships with crossview, and score the result."""
    from crossview_core.results import RESULTS_FILE
    from crossview_tools.evaluation import evaluate

    run(DEMO, out, video=video, overwrite=overwrite, device=device)
    scores = evaluate(out / RESULTS_FILE, DEMO / "truth.jsonl.gz")
    print(
        f"Against the demo's truth: wearer accuracy {scores['wearer_accuracy']:.0%}, "
        f"CIP F {scores['cip_f']:.0%}"
    )


@app.command("eval")
def evaluate_results(
    results: Annotated[Path, Argument(help="A results.jsonl, or the folder that holds it.")],
    truth: Annotated[Path, Argument(help="A truth.jsonl, gzipped or not.")],
    rig: Annotated[
        Path | None, Option(help="Gives the cameras' roles, if the results do not.")
    ] = None,
    top_iou: Annotated[
        float, Option(min=0, max=1, help="The overlap that matches boxes in top views.")
    ] = 0.5,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score results against the truth."""
    import json

    from crossview_tools.evaluation import evaluate

    scores = evaluate(results, truth, rig, top_iou)
    print(json.dumps(scores) if as_json else _table(scores))


@app.command()
def live(
    rig: Annotated[Path, Option(help="The rig file; every camera needs a topic.")],
    params_file: Annotated[Path | None, Option(help="ROS parameters of both nodes.")] = None,
    device: Annotated[str | None, described("device")] = None,
) -> None:
    """Start the wearer_id and co_interest nodes, without ros2 launch."""
    _require(("rclpy", "crossview"), "source your colcon workspace, or 'pip install ./ros_wheels'")
    from crossview_tools.live import run_nodes

    run_nodes(rig, params_file, device)


@app.command()
def simulate(
    assets: Assets,
    out: Out,
    seed: Seed = 0,
    seconds: Annotated[float, Option(min=0.1, help="How long the recording is.")] = 6,
    people: Annotated[int, Option(min=3, max=30, help="Two of them wear cameras.")] = 8,
) -> None:
    """Render a recording with exact truth: a drone, two body cameras and a fixed one."""
    _require_rendering()
    from crossview_tools.simulation.film import film

    film(assets, out, seed, seconds, people)


@app.command()
def train(
    network: Trainable,
    assets: Assets,
    out: Out,
    seed: Seed = 0,
    effort: Annotated[float, Option(min=0.001, help="Scales the data and the steps.")] = 1,
    device: Device = DEFAULTS.device,
) -> None:
    """Train one of crossview's own networks on rendered people."""
    _require_rendering()
    from crossview_tools.training.train import train_network

    scores = train_network(network.value, assets, out, device, seed, effort)
    print(f"On held-out avatars and textures:\n{_table(scores)}")


def main() -> None:
    logging.basicConfig(format="%(message)s", handlers=[_Stderr()])
    logging.getLogger("crossview").setLevel(logging.INFO)
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")


class _Stderr(logging.Handler):
    """Looks sys.stderr up each time, as a progress bar replaces it while it runs."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + self.format(record), file=sys.stderr)


def _table(scores: dict[str, float]) -> str:
    return "\n".join(f"{name:<32}{value:8.3f}" for name, value in scores.items())


def _require(modules: tuple[str, ...], cure: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise InputError(f"{sys.executable} has no module '{module}'; {cure}")


def _require_rendering() -> None:
    _require(("moderngl", "pygltflib"), "in the checkout, run: pip install '.[render]'")
