"""bench."""

import json
from enum import Enum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from crossview_tools import DEMO
from crossview_tools.commands.options import (
    DEFAULTS,
    Detector,
    Device,
    Json,
    NumberType,
    Precision,
    Weights,
    described,
    print_scores,
    print_table,
    require_ros,
)
from wearer_id.settings import WearerSettings


class Subject(str, Enum):
    library = "library"
    jpeg_nodes = "jpeg-nodes"
    raw_nodes = "raw-nodes"
    papers = "papers"


def bench(
    recording: Annotated[Path, Argument(help="As for run; the demo if left out.")] = DEMO,
    rig: Annotated[Path | None, Option(help="The rig file of a bag.")] = None,
    of: Annotated[Subject, Option(help="What to time.")] = Subject.library,
    steps: Annotated[int, Option(min=2, help="How many to time, from the start.")] = 60,
    plain_steps: Annotated[
        int | None, Option(min=2, help="Fewer for --plain. Its scores then do not compare.")
    ] = None,
    beside: Annotated[
        Path | None, Option(help="A checkout of another release, to time its library too.")
    ] = None,
    key_interval: Annotated[float, described("key_interval_s")] = DEFAULTS.key_interval_s,
    as_json: Json = False,
    device: Device = DEFAULTS.device,
    precision: Precision = NumberType[DEFAULTS.precision],
    detector: Detector = DEFAULTS.detector,
    weights: Weights = DEFAULTS.weights,
) -> None:
    """Time the default beside --plain, with the scores of both; or the nodes; or the papers."""
    settings = WearerSettings(
        device=device,
        precision=precision.value,
        detector=detector,
        weights=weights,
        key_interval_s=key_interval,
    )
    if of == Subject.papers:
        from crossview_lab.benchmark.papers import time_papers

        print_scores(time_papers(recording, rig, settings), as_json)
        return
    if of == Subject.library:
        from crossview_lab.benchmark.library import bench_library, bench_release

        runs = bench_library(recording, rig, (steps, plain_steps or steps), settings)
        runs |= {"beside": bench_release(beside, recording, rig, steps, device)} if beside else {}
    else:
        require_ros()
        from crossview_lab.ros.live_bench import bench_live

        runs = bench_live(recording, rig, steps, settings, raw=of == Subject.raw_nodes)
    if as_json:
        print(json.dumps(runs))
        return
    keys = dict.fromkeys(key for run in runs.values() for key in run)
    print_table("", {key: {name: run.get(key) for name, run in runs.items()} for key in keys})
    for name in sorted(runs.keys() & {"plain", "beside"}):
        gain = runs["default"]["steps_per_s"] / runs[name]["steps_per_s"]
        print(f"The default is {gain:.1f} times as fast as '{name}'.")
