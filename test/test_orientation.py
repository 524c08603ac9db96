"""Turned and mirrored cameras are named, and righted."""

import shutil
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from boxes_only import simulate
from test_commands import crossview, simulated

from crossview_core.inputs.recording import Recording
from crossview_core.inputs.righting import righted
from crossview_core.rig import load_rig
from crossview_tools import DEMO
from crossview_tools.orientation import unmirrored
from crossview_tools.video_writer import VideoWriter
from wearer_id.pipeline import WearerPipeline


def faults(seed, spoiled, late=0, **change):
    rig, steps = simulate(seed, 16, fps=2.5, cameras=("drone", "head", "fixed"))
    pipeline, views = WearerPipeline(rig), {name: [] for name in rig.cameras}
    for (step, _), (later, _) in zip(steps, steps[late:], strict=False):
        shot = righted(rig.cameras[spoiled].model_copy(update=change), later.shots[spoiled])
        shots = step.shots | {spoiled: replace(shot, t=step.t)}
        for name, view in pipeline.perception.update(shots).items():
            views[name].append(view)
    return {name: (c.rotate, c.mirror) for name, c in unmirrored(rig, views).items()}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("camera", ["drone", "body1", "fixed1"])
def test_the_mirrored_camera_is_found_whichever_it_is(seed, camera):
    assert faults(seed, camera, mirror=True) == {camera: (0, True)}


def test_boxes_tell_half_a_turn_from_a_mirror():
    assert faults(0, "fixed1", rotate=180) == {"fixed1": (180, False)}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("late", [0, 15])
def test_a_sound_or_merely_late_camera_is_not_blamed(seed, late):
    assert not faults(seed, "body1", late)


def test_run_and_check_name_a_mirror_and_init_sets_it(tmp_path):
    rig = simulated(tmp_path / "r", seconds=12) / "rig.yaml"
    rows = np.genfromtxt(rig.parent / "body2.txt", delimiter=",")
    rows[:, 2], rows[:, 10] = 960 - rows[:, 2] - rows[:, 4], -rows[:, 10]
    np.savetxt(rig.parent / "body2.txt", rows, "%g", ",")
    said = crossview("run", rig, "--out", tmp_path, "--no-video").stderr
    assert "'body2': its pictures are mirrored" in said and said.count("warning") == 1
    assert crossview("check", rig).stdout.count("set 'mirror: true'") == 1
    crossview("init", rig, "--overwrite")
    assert [name for name, c in load_rig(rig).cameras.items() if c.mirror] == ["body2"]
    assert crossview("check", rig).returncode == 0


def test_pictures_that_are_upside_down_or_on_their_side_are_righted(tmp_path):
    shutil.copytree(DEMO, tmp_path, dirs_exist_ok=True)
    steps = list(Recording(DEMO).steps())[::2]
    for name, quarters in {"body1": 2, "fixed1": 1}.items():
        size = steps[0].shots[name].size[:: -1 if quarters % 2 else 1]
        with closing(VideoWriter(tmp_path / f"{name}.mp4", size, 18, "ultrafast")) as video:
            for step in steps:
                video.write(step.t, np.rot90(step.shots[name].picture, quarters).copy())
    said = crossview("run", tmp_path, "--out", tmp_path / "out", "--no-video").stderr
    assert "'body1': its pictures are upside down" in said and "set 'rotate: 90'" in said
    crossview("init", tmp_path / "rig.yaml", "--overwrite", "--no-offsets")
    cameras = load_rig(tmp_path / "rig.yaml").cameras
    assert {name: (c.rotate, c.mirror) for name, c in cameras.items()} == {
        "drone": (0, False),
        "body1": (180, False),
        "body2": (0, False),
        "fixed1": (90, False),
    }
