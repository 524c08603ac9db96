from contextlib import closing
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from bag_writing import image_fields, write_bag

from crossview_core.errors import InputError
from crossview_core.inputs.image_messages import message_picture
from crossview_core.inputs.people_file import PeopleFile
from crossview_core.inputs.recording import Recording
from crossview_core.people import Angle, Person
from crossview_tools.video_writer import VideoWriter

EPOCH = 1.8e9
TOPICS = "cameras: {me: {role: body, topic: /me}, drone: {role: top, topic: /drone}}"


def numbered(number):
    return np.full((32, 48, 3), (10 * number, 100, 200), np.uint8)


def numbers(steps, camera):
    shots = [step.shots.get(camera) for step in steps]
    return [shot and round(shot.picture[0, 0, 0] / 10) for shot in shots]


def write_video(path, times):
    with closing(VideoWriter(path, (48, 32), quality=0, preset="ultrafast")) as video:
        for number, t in enumerate(times):
            video.write(t, numbered(number))


def rig_file(folder, text):
    (folder / "rig.yaml").write_text(text)
    return folder / "rig.yaml"


def test_videos_pair_by_time_and_a_finished_camera_drops_out(tmp_path):
    write_video(tmp_path / "drone.mp4", [0, 0.2, 0.5, 0.6, 1.2])
    write_video(tmp_path / "me.mp4", np.arange(8) / 10)
    rig_file(
        tmp_path,
        "cameras: {me: {role: body, video: me.mp4, offset_s: 0.1},"
        " drone: {role: top, video: drone.mp4}}",
    )
    steps = list(Recording(tmp_path).steps())
    assert [step.t for step in steps] == pytest.approx([0, 0.2, 0.5, 0.6, 1.2])
    assert numbers(steps, "me") == [0, 1, 4, 5, None]


@pytest.mark.skipif(av.__version__ < "17.1", reason="this PyAV cannot write a rotation")
def test_a_phone_video_is_turned_upright(tmp_path):
    picture = np.zeros((32, 48, 3), np.uint8)
    picture[:, 40:] = 255
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("h264", 10, width=48, height=32)
        stream.set_display_rotation(90)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(picture)), *stream.encode()])
    [step] = Recording(rig_file(tmp_path, "cameras: {a: {role: body, video: a.mp4}}")).steps()
    assert step.shots["a"].size == (32, 48)
    assert step.shots["a"].picture[:6].min() > 200


def test_a_video_whose_tags_are_not_utf_8(tmp_path):
    with av.open(path := tmp_path / "a.mkv", "w") as container:
        container.metadata["title"] = "CafX"
        stream = container.add_stream("h264", 10, width=48, height=32)
        container.mux([*stream.encode(av.VideoFrame(48, 32)), *stream.encode()])
    path.write_bytes(path.read_bytes().replace(b"CafX", "Café".encode("latin-1")))
    [step] = Recording(rig_file(tmp_path, "cameras: {a: {role: body, video: a.mkv}}")).steps()
    assert step.shots["a"].size == (48, 32)


def test_a_folder_is_read_in_natural_order_and_a_broken_image_is_skipped(tmp_path, caplog):
    (tmp_path / "d").mkdir()
    for number in (10, 9, 1):
        cv2.imwrite(str(tmp_path / f"d/img{number}.PNG"), numbered(number)[..., ::-1])
    for name in ("img2.png", "._img1.png", "notes.txt"):
        (tmp_path / "d" / name).write_text("no picture")
    rig = rig_file(tmp_path, "fps: 2\ncameras: {a: {role: top, video: d}}")
    steps = list(Recording(rig).steps())
    assert numbers(steps, "a") == [1, None, 9, 10]
    assert steps[-1].t == 1.5
    assert "img2.png" in caplog.text


@pytest.mark.parametrize(
    ("camera", "expected"),
    [
        ("{role: top, video: dron.mp4}", r"dron.mp4 does not exist.*drone.mp4"),
        ("{role: top, video: rig.yaml}", "no readable video"),
        ("{role: top, topic: /x}", "give a bag"),
        ("{role: top, people: p.txt, size: [9, 9]}", "fps"),
    ],
)
def test_an_unusable_source_is_named(tmp_path, camera, expected):
    write_video(tmp_path / "drone.mp4", [0])
    (tmp_path / "p.txt").write_text("2,1,0,0,5,5")
    with pytest.raises(InputError, match=expected):
        Recording(rig_file(tmp_path, f"cameras: {{a: {camera}}}"))


@pytest.mark.parametrize("encoding", ["bgr8", "png"])
@pytest.mark.parametrize(
    ("container", "name", "inner"),
    [
        ("MCAP", "b", ""),
        ("MCAP", "b", "b.mcap"),
        ("SQLITE3", "b", ""),
        ("SQLITE3", "b", "b.db3"),
        ("ros1", "b.bag", ""),
    ],
)
def test_bags_pair_by_stamp_not_by_arrival(tmp_path, container, name, inner, encoding):
    messages = [
        (topic, EPOCH + n / 10 + delay, EPOCH + n / 10, numbered(n), encoding)
        for n in range(4)
        for topic, delay in (("/drone", 0), ("/me", 0.3))
    ]
    bag = write_bag(tmp_path / name, container, sorted(messages, key=lambda m: m[1]))
    steps = list(Recording(bag / inner, rig_file(tmp_path, TOPICS)).steps())
    assert numbers(steps, "drone") == numbers(steps, "me") == [0, 1, 2, 3]
    assert [step.shots["me"].t for step in steps] == [0, 0.1, 0.2, 0.3]
    assert np.array_equal(steps[2].shots["me"].picture, numbered(2))


def test_cameras_on_different_clocks_pair_by_arrival(tmp_path, caplog):
    messages = [
        (topic, EPOCH + n / 10, clock + n / 10, numbered(n), "rgb8")
        for n in range(4)
        for topic, clock in (("/drone", EPOCH), ("/me", EPOCH + 43))
    ]
    bag = write_bag(tmp_path / "b", "MCAP", messages)
    assert numbers(list(Recording(bag, rig_file(tmp_path, TOPICS)).steps()), "me") == [0, 1, 2, 3]
    assert "43.0 s" in caplog.text


def test_an_offset_on_the_leader_is_not_undone(tmp_path):
    messages = [(t, 9 + n, 9 + n, numbered(n), "rgb8") for n in range(5) for t in ("/drone", "/me")]
    rig = rig_file(tmp_path, TOPICS.replace("/drone", "/drone, offset_s: 3"))
    steps = list(Recording(write_bag(tmp_path / "b", "MCAP", messages), rig).steps())
    assert numbers(steps, "me") == [3, 4, None, None, None]


def test_an_absent_topic_lists_the_present_ones(tmp_path):
    messages = [(topic, 1, 1, numbered(0), "rgb8") for topic in ("/drone", "/me/image")]
    with pytest.raises(InputError, match=r"'me'.* /me; .*/drone, /me/image"):
        Recording(write_bag(tmp_path / "b", "MCAP", messages), rig_file(tmp_path, TOPICS))


@pytest.mark.parametrize("name", ["ros1_mono8.bag", "ros1_mono8.mcap"])
def test_bags_from_other_software(real_data, tmp_path, name):
    rig = TOPICS.replace("/me", "/dvs1/image_raw").replace("/drone", "/dvs/image_raw")
    steps = list(Recording(real_data / "bags" / name, rig_file(tmp_path, rig)).steps())
    assert [step.shots["me"].size for step in steps] == [(346, 260)] * 4


@pytest.mark.parametrize("encoding", ["rgb8", "bgr8", "bgra8", "png"])
@pytest.mark.parametrize("padding", [0, 5])
def test_every_encoding_gives_the_same_picture(encoding, padding):
    picture = np.random.default_rng(0).integers(0, 255, (6, 9, 3), np.uint8)
    message = SimpleNamespace(**image_fields(picture, encoding)[1])
    if encoding != "png":
        message.data = np.pad(message.data.reshape(6, -1), ((0, 0), (0, padding))).tobytes()
        message.step += padding
    assert np.array_equal(message_picture(message), picture)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"encoding": "h265"}, "h265"),
        ({"encoding": "16UC1"}, "16UC1"),
        ({"data": b"abc"}, "3 bytes"),
    ],
)
def test_an_unreadable_message_says_why(change, expected):
    with pytest.raises(InputError, match=expected):
        message_picture(SimpleNamespace(**image_fields(numbered(1), "rgb8")[1] | change))


def test_people_files_as_people_save_them(tmp_path):
    (tmp_path / "p.txt").write_bytes(
        b"\xef\xbb\xbfframe,id,left,top,width,height\r\n"
        b"2, 7.0, 1.5,2,3,4,0.5,-1,-1,-1,-30,9\r\n\r\n"
        b"1;-1;1;2;3;4;-1;-1;-1;-1;;\r\n"
        b"1,8,1,2,3,4,0\r\n"
    )
    people = PeopleFile(tmp_path / "p.txt")
    assert {frame: people.at(frame) for frame in range(1, people.last_frame + 1)} == {
        1: [Person((1, 2, 3, 4))],
        2: [Person((1.5, 2, 3, 4), 0.5, track=7, head=Angle(-30, 9))],
    }


@pytest.mark.parametrize(
    "line", ["0,1,1,1,1,1", "1,2,nan,1,1,1", "1;2;1.000,5;1;1;1", "1,1,5,5,5,5"]
)
def test_a_bad_people_line_is_named(tmp_path, line):
    (tmp_path / "p.txt").write_text(f"1,1,1,1,1,1\n{line}\n")
    with pytest.raises(InputError, match="line 2"):
        PeopleFile(tmp_path / "p.txt")
