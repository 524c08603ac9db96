"""What real drivers, cameras and recorders produce. The live side is in the node tests."""

import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from bag_writing import write_bag
from boxes_only import simulate
from test_live_sync import play
from test_recording import EPOCH, TOPICS, numbered, numbers, rig_file, write_video

from co_interest.pipeline import InterestPipeline
from crossview_core.errors import InputError
from crossview_core.inputs.image_messages import decode_picture, message_picture
from crossview_core.inputs.people_file import PeopleFile
from crossview_core.inputs.recording import Recording
from crossview_core.results import to_record
from crossview_core.rig import load_rig
from crossview_core.step import Step
from crossview_tools.video_writer import VideoWriter
from wearer_id.pipeline import WearerPipeline

COLOUR = (200, 90, 30)
RGB = np.full((16, 24, 3), COLOUR, np.uint8)
Y, U, V = cv2.cvtColor(RGB, cv2.COLOR_RGB2YUV_I420).ravel()[[0, 384, -1]]
ONE_VIDEO = "cameras: {a: {role: top, video: %s}}"


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("rgba8", np.dstack([RGB, RGB[..., 0]])),
        ("8UC3", RGB[..., ::-1]),
        ("rgb16", RGB.astype("<u2") << 8),
        ("bgr16", RGB[..., ::-1].astype("<u2") << 4),
        ("yuyv", np.tile([Y, U, Y, V], (16, 12))),
        ("yuv422_yuy2", np.tile([Y, U, Y, V], (16, 12))),
        ("uyvy", np.tile([U, Y, V, Y], (16, 12))),
        ("yuv422", np.tile([U, Y, V, Y], (16, 12))),
        ("nv12", np.vstack([np.full((16, 24), Y), np.tile([U, V], (8, 12))])),
        ("nv21", np.vstack([np.full((16, 24), Y), np.tile([V, U], (8, 12))])),
        ("bayer_rggb8", np.tile(np.uint8([[200, 90], [90, 30]]), (8, 12))),
        ("bayer_gbrg8", np.tile(np.uint8([[90, 30], [200, 90]]), (8, 12))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_drivers_encoding_keeps_true_colours(encoding, pixels):
    size = {"width": 24, "height": 16, "step": pixels[0].nbytes}
    picture = message_picture(
        SimpleNamespace(**size, encoding=encoding, is_bigendian=0, data=pixels.tobytes())
    )
    assert picture.shape == RGB.shape
    assert np.abs(picture.astype(int) - COLOUR).max() <= 3


def two_cameras(count, stamp=lambda topic, n: EPOCH + n / 10, picture=numbered):
    return [
        (topic, EPOCH + n / 10, stamp(topic, n), picture(n), "rgb8")
        for n in range(count)
        for topic in ("/drone", "/me")
    ]


def bag_steps(folder, messages, rig=TOPICS):
    return list(Recording(write_bag(folder / "b", "MCAP", messages), rig_file(folder, rig)).steps())


def test_an_unreadable_message_costs_only_itself(tmp_path, caplog):
    messages = two_cameras(4)
    messages[3] = (*messages[3][:3], np.zeros((0, 48, 3), np.uint8), "rgb8")
    steps = bag_steps(tmp_path, messages)
    assert (numbers(steps, "drone"), numbers(steps, "me")) == ([0, 1, 2, 3], [0, None, 2, 3])
    assert caplog.text.count("camera 'me'") == 1


@pytest.mark.parametrize(
    "stamp",
    [
        lambda n: EPOCH + n % 10 / 10,
        lambda n: EPOCH + n / 10 + 900 * (n > 11),
        lambda n: 0,
        lambda n: 5,
    ],
    ids=["reset", "stepped", "unset", "stuck"],
)
def test_a_camera_clock_that_misbehaves_in_a_bag(tmp_path, stamp):
    messages = two_cameras(20, lambda topic, n: stamp(n) if topic == "/me" else EPOCH + n / 10)
    assert numbers(bag_steps(tmp_path, messages), "me") == list(range(20))


def test_a_small_skew_is_reported_with_its_cure_in_a_bag(tmp_path, caplog):
    messages = two_cameras(20, lambda topic, n: EPOCH + n / 10 - 0.6 * (topic == "/me"))
    assert len(bag_steps(tmp_path, messages)) == 20
    assert "camera 'me'" in caplog.text and "add +0.6 to its offset_s" in caplog.text
    cured = rig_file(tmp_path, TOPICS.replace("/me", "/me, offset_s: 0.6"))
    assert numbers(list(Recording(tmp_path / "b", cured).steps()), "me") == list(range(20))


@pytest.mark.parametrize("skew", [-0.9, -0.4, 0.4, 0.9])
def test_a_small_skew_is_reported_live_and_results_keep_coming(skew):
    sync, steps = play(5, lambda camera, now: now + skew * (camera == "body1"))
    assert sum(len(step) == 2 for _, step in steps) >= 35
    assert f"add {-skew:+.1f}" in sync.feeds["body1"].skew_warning


def test_cameras_of_mixed_rates_and_a_frame_out_of_order():
    def stamp(camera, now):
        slow = now if round(10 * now) % 3 == 0 else None
        return slow if camera == "body1" else now - 0.15 * (now == 2)

    steps = [step for now, step in play(5, stamp)[1] if now > 1]
    times = [step["drone"][0] for step in steps]
    assert times == sorted(set(times)) and len(times) >= 25
    assert all(abs(step["body1"][0] - step["drone"][0]) <= 0.21 for step in steps)


@pytest.mark.parametrize("with_metadata", [False, True])
def test_a_bag_whose_recorder_was_killed(tmp_path, caplog, with_metadata):
    def large(n):
        return np.tile(numbered(n), (6, 6, 1))

    bag = write_bag(tmp_path / "b", "MCAP", two_cameras(20, picture=large))
    data = (bag / "b.mcap").read_bytes()
    (bag / "b.mcap").write_bytes(data[: 2 * len(data) // 3])
    if not with_metadata:
        (bag / "metadata.yaml").unlink()
    found = numbers(list(Recording(bag, rig_file(tmp_path, TOPICS)).steps()), "drone")
    assert 8 < len(found) < 20 and found == list(range(len(found)))
    assert caplog.text.count(f"breaks off at {found[-1] / 10:.1f} s") == 1


@pytest.mark.parametrize(
    ("matrix", "used"), [(np.zeros(9), False), ([40, 0, 24, 0, 40, 16, 0, 0, 1], True)]
)
def test_camera_info_beside_the_topic_is_used_unless_it_is_empty(tmp_path, caplog, matrix, used):
    messages = [
        (topic, 1 + n, 1 + n, *content)
        for n in range(3)
        for topic, content in (
            ("/a/image_raw", (numbered(n), "rgb8")),
            ("/a/camera_info", (matrix, "info")),
        )
    ]
    steps = bag_steps(tmp_path, messages, "cameras: {a: {role: body, topic: /a/image_raw}}")
    assert [step.shots["a"].optics is not None for step in steps] == [used] * 3
    assert caplog.text.count("holds no calibration") == (not used)


def test_a_calibration_file_beside_the_rig(tmp_path):
    write_video(tmp_path / "a.mp4", [0])
    (tmp_path / "a.yaml").write_text(
        "image_width: 96\nimage_height: 64\ndistortion_model: plumb_bob\n"
        "camera_matrix: {rows: 3, cols: 3, data: [48, 0, 48, 0, 48, 32, 0, 0, 1]}\n"
        "distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}"
    )
    [step] = Recording(rig_file(tmp_path, ONE_VIDEO % "a.mp4, camera_info: a.yaml")).steps()
    tangents = step.shots["a"].optics.tangents(np.array([[48.0, 16]]), (48, 32))
    assert tangents.ravel() == pytest.approx([1, 0])


def noisy_video(path, frames):
    rng = np.random.default_rng(0)
    with closing(VideoWriter(path, (96, 64), quality=20, preset="ultrafast")) as video:
        for n in range(frames):
            video.write(n / 10, rng.integers(0, 255, (64, 96, 3), np.uint8))
    return path.read_bytes()


def test_a_video_that_was_cut_short_says_where_it_ends(tmp_path, caplog):
    data = noisy_video(tmp_path / "a.mp4", 180)
    (tmp_path / "a.mp4").write_bytes(data[: len(data) // 2])
    steps = list(Recording(rig_file(tmp_path, ONE_VIDEO % "a.mp4")).steps())
    assert 80 < len(steps) < 100
    assert f"readable to {steps[-1].t:.1f} s" in caplog.text


def test_a_video_goes_on_after_a_damaged_stretch(tmp_path, caplog):
    data = bytearray(noisy_video(tmp_path / "a.mp4", 180))
    data[len(data) // 2 : len(data) // 2 + 20_000] = b"\xff" * 20_000
    (tmp_path / "a.mp4").write_bytes(data)
    steps = list(Recording(rig_file(tmp_path, ONE_VIDEO % "a.mp4")).steps())
    assert steps[-1].t == pytest.approx(17.9)
    assert "is damaged at 9." in caplog.text or "is damaged at 8." in caplog.text


def test_an_action_cameras_chapters_play_as_one_video(tmp_path):
    (tmp_path / "cam").mkdir()
    for name in ("GX020007.MP4", "GX010007.MP4"):
        write_video(tmp_path / "cam" / name, np.arange(4) / 10)
    steps = list(Recording(rig_file(tmp_path, ONE_VIDEO % "cam")).steps())
    assert [step.t for step in steps] == pytest.approx(np.arange(8) / 10)


def test_a_camcorders_narrow_pixels_are_made_square(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as container:
        stream = container.add_stream("h264", 10, width=48, height=32)
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(numbered(1))), *stream.encode()])
    [step] = Recording(rig_file(tmp_path, ONE_VIDEO % "a.mkv")).steps()
    assert step.shots["a"].size == (64, 32)


def test_a_people_file_whose_writer_was_killed(tmp_path, caplog):
    (tmp_path / "p.txt").write_text("1,1,5,5,9,9,1\n2,1,5,5,9,9,1\n3,1,5,")
    assert PeopleFile(tmp_path / "p.txt").last_frame == 2
    assert "line 3" in caplog.text


def records(rig, steps):
    wearers, interest = WearerPipeline(rig), InterestPipeline(live=True)
    for step in steps:
        yield to_record(interest.update(wearers.update(step))[0], 0, 0)


def test_pipelines_side_by_side_or_in_turn_give_what_each_gives_alone():
    (rig, first), (_, second) = simulate(0, 2), simulate(1, 2)
    first, second = ([step for step, _ in steps] for steps in (first, second))
    alone = list(records(rig, first))
    assert [a for a, _ in zip(records(rig, first), records(rig, second), strict=True)] == alone
    assert list(records(rig, second + first))[len(second) :] == alone


def test_nobody_in_view_at_first_and_for_a_stretch():
    rig, steps = simulate(0, 12, people=12, fps=5)
    empty = {*range(5), *range(25, 35)}
    steps = [
        Step(step.t, {name: replace(shot, people=[]) for name, shot in step.shots.items()})
        if n in empty
        else step
        for n, (step, _) in enumerate(steps)
    ]
    results = list(records(rig, steps))
    for result in results[:5] + results[30:35]:
        assert not any(result["views"].values()) and not result["cip"]
        assert {wearer["id"] for wearer in result["wearers"].values()} == {None}
    assert all(wearer["id"] for wearer in results[-1]["wearers"].values())


def test_a_camera_that_changes_its_resolution():
    rig, steps = simulate(0, 10, people=12, fps=5)
    for step, _ in steps[25:]:
        for name, shot in step.shots.items():
            people = [replace(p, box=tuple(2 * side for side in p.box)) for p in shot.people]
            step.shots[name] = replace(shot, size=(1920, 1080), people=people)
    last = list(records(rig, [step for step, _ in steps]))[-1]
    assert all(wearer["id"] for wearer in last["wearers"].values())
    assert (
        sum(p["id"] in {q["id"] for q in last["views"]["drone"]} for p in last["views"]["fixed1"])
        >= 8
    )


def test_a_node_under_a_python_without_torch_names_it_and_the_cure(tmp_path):
    template = (Path(__file__).parents[1] / "launch/start_node.in").read_text()
    (tmp_path / "node").write_text(template.replace("@module@", "wearer_id.node"))
    done = subprocess.run(
        [sys.executable, "-IS", tmp_path / "node"], capture_output=True, text=True
    )
    [line] = done.stderr.splitlines()
    assert sys.executable in line and "virtual environment" in line


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "cameras: {" + ", ".join(f"c{n}: {{role: top, topic: a}}" for n in range(65)) + "}",
            "at most 64",
        ),
        ("#" * 200_000, "100 kB"),
        ("cameras: {a: {role: top, people: a, size: [99999, 9]}}", "8192"),
        ("cameras: " + "[" * 5000 + "]" * 5000, "not a YAML rig"),
        (
            "fps: [&a0 [1, 1], "
            + ", ".join(f"&a{n + 1} [*a{n}, *a{n}]" for n in range(60))
            + "]\ncameras: {a: {role: top, topic: a}}",
            "fps",
        ),
    ],
    ids=["cameras", "bytes", "size", "depth", "aliases"],
)
def test_a_rig_past_a_limit_is_refused(tmp_path, text, expected):
    with pytest.raises(InputError, match=expected):
        load_rig(rig_file(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [("1,-1,1,1,5,5\n" * 501, "over 500"), ("99999999999,1,1,1,5,5\n", "10000000")],
    ids=["people", "frames"],
)
def test_a_people_file_past_a_limit_is_refused(tmp_path, text, expected):
    (tmp_path / "p.txt").write_text(text)
    with pytest.raises(InputError, match=expected):
        PeopleFile(tmp_path / "p.txt")


def test_an_enormous_picture_is_refused_by_its_header():
    header = cv2.imencode(".png", np.zeros((2, 9000), np.uint8))[1].tobytes()[:60]
    with pytest.raises(InputError, match="9000x2"):
        decode_picture(header, "it")
