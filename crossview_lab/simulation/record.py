"""Writes a simulated recording: its cameras, a rig file and the exact truth."""

import gzip
import json
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from rich.progress import track
from ruamel.yaml import YAML

from crossview_core.errors import InputError
from crossview_lab.simulation.boxes import box_steps
from crossview_lab.simulation.outputs import Bag, Output, PeopleFiles, Videos
from crossview_lab.simulation.scenario import Noise, Scenario
from crossview_lab.simulation.world import World

OUTPUTS: dict[str, Callable[[Path, World, ExitStack], Output]] = {
    "videos": Videos,
    "bag": Bag,
    "boxes": PeopleFiles,
}


def record(scenario: Scenario, out: Path, form: str, assets: Path | None, noise: Noise) -> None:
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty; choose another --out")
    if form != "boxes" and noise != Noise():
        raise InputError("detector noise goes with --format boxes; pictures have no boxes")
    world = World(scenario)
    if form == "boxes":
        steps = box_steps(world, noise)
    else:
        from crossview_lab.simulation.assets import built_in_assets, load_assets
        from crossview_lab.simulation.stage import Stage

        rng = np.random.default_rng(scenario.seed)
        steps = Stage(world, load_assets(assets) if assets else built_in_assets(rng)).steps()

    out.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        output = OUTPUTS[form](out, world, stack)
        cameras = {name: world.rig_entry(name) | source for name, source in output.sources.items()}
        YAML().dump({"fps": scenario.fps, "cameras": cameras}, out / "rig.yaml")
        truths = stack.enter_context(gzip.open(out / "truth.jsonl.gz", "wt"))
        for step, truth in track(steps, "Simulating", scenario.steps):
            truths.write(json.dumps(truth) + "\n")
            for camera, shot in step.shots.items():
                output.write(camera, truth["frame"], shot)
