"""init and check."""

import shutil

import av
import numpy as np
import pytest
from bag_writing import write_bag
from test_commands import crossview, simulated
from test_recording import numbered, rig_file, write_video

from crossview_core.rig import load_rig
from crossview_tools import DEMO


def test_roles_are_guessed_from_pictures_when_names_say_nothing(tmp_path):
    for name, source in {
        "DJI_0001.MP4": "drone",
        "GOPR0002.mp4": "body1",
        "cam 3.mov": "fixed1",
    }.items():
        shutil.copy(DEMO / f"{source}.mp4", tmp_path / name)
    done = crossview("init", tmp_path, "--no-offsets")
    cameras = load_rig(tmp_path / "rig.yaml").cameras
    assert {name: c.role for name, c in cameras.items()} == {
        "DJI_0001": "top",
        "GOPR0002": "body",
        "cam 3": "fixed",
    }, done.stderr
    assert all(camera.video.exists() for camera in cameras.values())
    assert "--overwrite" in crossview("init", tmp_path).stderr


def test_a_bags_cameras_are_listed_once_and_its_depth_not_at_all(tmp_path):
    topics = {
        "/drone/image_raw": "rgb8",
        "/drone/image_raw/compressed": "jpeg",
        "/head/color/image_raw": "rgb8",
        "/head/depth/image_raw": "rgb8",
    }
    bag = write_bag(tmp_path / "b", "MCAP", [(t, 1, 1, numbered(1), e) for t, e in topics.items()])
    crossview("init", bag, "--out", tmp_path / "rig.yaml")
    cameras = load_rig(tmp_path / "rig.yaml").cameras
    assert [(c.role, c.topic) for c in cameras.values()] == [
        ("top", "/drone/image_raw/compressed"),
        ("body", "/head/color/image_raw"),
    ]


def test_run_names_a_late_camera_and_init_writes_its_offset_keeping_the_rest(tmp_path):
    rig = simulated(tmp_path / "r", seconds=20) / "rig.yaml"
    rig.write_text("# mine\n" + rig.read_text())
    rows = [line.split(",", 1) for line in (rig.parent / "body2.txt").read_text().splitlines()]
    (rig.parent / "body2.txt").write_text(
        "".join(f"{int(n) - 33},{rest}\n" for n, rest in rows if int(n) > 33)
    )
    warned = crossview("run", rig, "--out", tmp_path, "--no-video").stderr
    assert "'body2' does not agree with 'drone' in time" in warned and "'body1'" not in warned
    crossview("init", rig, "--overwrite")
    assert rig.read_text().startswith("# mine")
    assert [c.offset_s for c in load_rig(rig).cameras.values()] == pytest.approx(
        [0, 0, 3.3, 0], abs=0.2
    )


def test_check_passes_a_sound_recording():
    done = crossview("check", DEMO)
    assert done.returncode == 0
    assert "body1 (body): 60 frames, 960x540, 10.0 a second for 5.9 s, hfov_deg" in done.stdout


def test_check_names_what_is_wrong_with_each_camera(tmp_path):
    write_video(tmp_path / "gap.mp4", [0, 0.1, 0.2, 0.3, 0.4, 0.5, 3, 3.1])
    with av.open(tmp_path / "frozen.mkv", "w") as container:
        stream = container.add_stream("ffv1", 10, width=320, height=240)
        frame = np.random.default_rng(0).integers(0, 255, (240, 320, 3), np.uint8)
        container.mux(
            [p for _ in range(30) for p in stream.encode(av.VideoFrame.from_ndarray(frame))]
        )
    rig = rig_file(
        tmp_path,
        "cameras: {a: {role: top, video: gap.mp4}, b: {role: body, video: lost.mp4},"
        " c: {role: body, video: frozen.mkv, offset_s: 50}}",
    )
    done = crossview("check", rig)
    first, second, third = done.stdout.replace("\n  ", " ").splitlines()
    assert done.returncode == 1
    assert "no frames for 2.5 s, from 0.5 s on" in first and "blank" in first and "small" in first
    assert "lost.mp4 does not exist" in second
    assert "frozen" in third and "do not overlap" in third


def test_cameras_that_are_in_step_get_no_offset(tmp_path):
    for video in DEMO.glob("*.mp4"):
        shutil.copy(video, tmp_path)
    crossview("init", tmp_path)
    assert [c.offset_s for c in load_rig(tmp_path / "rig.yaml").cameras.values()] == [0] * 4
