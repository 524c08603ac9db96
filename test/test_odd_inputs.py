"""Containers, folders, topics and calibrations as cameras and drivers really write them."""

from fractions import Fraction
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from rosbags import rosbag2
from test_commands import crossview
from test_field_faults import COLOUR, ONE_VIDEO, RGB
from test_recording import numbered, numbers, rig_file, write_video

from crossview_core.errors import InputError
from crossview_core.inputs.image_messages import message_picture
from crossview_core.inputs.recording import Recording
from crossview_core.message_types import header_message, serialised, typestore
from crossview_core.optics import Optics

CODING = {
    "h264": {"x264-params": "bframes=2:b-adapt=0:scenecut=0:keyint=8"},
    "hevc": {"x265-params": "log-level=none:keyint=8"},
    "mjpeg": {},
}


def steps_of(folder, rig):
    return list(Recording(rig_file(folder, rig)).steps())


@pytest.mark.parametrize("name", ["a.avi", "a.mp4", "a.mkv", "a.ts", "a.flv", "a.h264", "a.mjpeg"])
def test_any_container_gives_the_times_that_a_player_shows(tmp_path, name):
    codec = "mjpeg" if name == "a.mjpeg" else "h264"
    with av.open(tmp_path / name, "w") as container:
        form = {"width": 48, "height": 32, "pix_fmt": "yuvj420p" if codec == "mjpeg" else "yuv420p"}
        stream = container.add_stream(codec, 10, CODING[codec], **form)
        for n in range(25):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(numbered(n))))
        container.mux(stream.encode())
    steps = steps_of(tmp_path, "fps: 10\n" + ONE_VIDEO % name)
    assert numbers(steps, "a") == list(range(25))
    assert [step.t for step in steps] == pytest.approx(np.arange(25) / 10, abs=0.002)


@pytest.mark.parametrize("led", [range(8), [*range(4), *range(20, 24)]], ids=["ends", "pauses"])
def test_the_others_go_on_without_the_leader(tmp_path, led):
    write_video(tmp_path / "drone.mp4", np.divide(led, 5))
    write_video(tmp_path / "me.mp4", np.arange(24) / 5)
    rig = "cameras: {drone: {role: top, video: drone.mp4}, me: {role: body, video: me.mp4}}"
    assert numbers(steps_of(tmp_path, rig), "me") == list(range(24))


@pytest.mark.parametrize(("rotate", "mirror"), [(90, False), (180, False), (0, True), (270, True)])
def test_pictures_and_boxes_are_righted_alike(tmp_path, rotate, mirror):
    upright = np.zeros((32, 48, 3), np.uint8)
    upright[4:14, 6:10] = 255
    stored = np.rot90(upright[:, ::-1] if mirror else upright, rotate // 90)
    cv2.imwrite(str(tmp_path / "a.png"), stored)
    box = cv2.boundingRect(stored[..., 0].copy())
    (tmp_path / "a.txt").write_text(f"1,1,{','.join(map(str, box))}\n")
    keys = f"a.png, people: a.txt, rotate: {rotate}, mirror: {mirror}"
    [step] = steps_of(tmp_path, ONE_VIDEO % keys)
    assert np.array_equal(step.shots["a"].picture, upright)
    assert step.shots["a"].people[0].box == (6, 4, 4, 10)


def test_takes_and_their_chapters_play_in_the_order_of_filming(tmp_path, caplog):
    (tmp_path / "cam").mkdir()
    for frames, name in enumerate(("GX010007", "GX020007", "GX010008"), start=1):
        write_video(tmp_path / "cam" / f"{name}.MP4", np.arange(frames) / 10)
    assert numbers(steps_of(tmp_path, ONE_VIDEO % "cam"), "a") == [0, 0, 1, 0, 1, 2]
    assert "0007, 0008" in caplog.text


def test_stills_beside_a_video_are_named(tmp_path):
    (tmp_path / "cam").mkdir()
    write_video(tmp_path / "cam/a.mp4", [0])
    for n in range(3):
        cv2.imwrite(str(tmp_path / f"cam/{n}.jpg"), numbered(n))
    with pytest.raises(InputError, match=r"3 images and the video a\.mp4"):
        steps_of(tmp_path, "fps: 1\n" + ONE_VIDEO % "cam")


@pytest.mark.parametrize("start", ["7", "1700000007"])
def test_frames_named_by_decimal_times(tmp_path, start):
    (tmp_path / "cam").mkdir()
    for n, decimals in enumerate(("0", "25", "5", "75")):
        cv2.imwrite(str(tmp_path / f"cam/{start}.{decimals}.png"), numbered(n)[..., ::-1])
    assert numbers(steps_of(tmp_path, "fps: 4\n" + ONE_VIDEO % "cam"), "a") == [0, 1, 2, 3]


def info(**region):
    roi = {"x_offset": 0, "y_offset": 0, "width": 0, "height": 0, "do_rectify": False} | region
    return SimpleNamespace(
        width=1280,
        height=720,
        k=[600, 0, 640, 0, 600, 360, 0, 0, 1],
        d=[0 if region else -0.3, 0, 0, 0, 0],
        p=[500, 0, 640, 0, 0, 500, 360, 0, 0, 0, 1, 0],
        distortion_model="plumb_bob",
        roi=SimpleNamespace(**roi),
    )


@pytest.mark.parametrize("binning", [1, 2])
def test_a_region_of_interest_keeps_the_sensors_bearings(binning):
    optics = Optics.from_message("a", info(x_offset=640, y_offset=60, width=600, height=600))
    pixel, size = np.array([[300.0, 300]]) / binning, (600 // binning,) * 2
    assert optics.tangents(pixel, size).ravel() == pytest.approx([0.5, 0], abs=1e-3)


def test_a_rectified_topic_takes_the_projection_matrix_and_no_distortion():
    optics = Optics.from_message("a", info(), rectified=True)
    assert optics.tangents(np.array([[1140.0, 360]]), (1280, 720))[0, 0] == pytest.approx(1)


def packet_message(kind, codec, t, data):
    header = header_message(t, "a")
    fields = {
        "CompressedImage": {"header": header, "format": codec},
        "CompressedVideo": {"timestamp": header.stamp, "frame_id": "a", "format": codec},
        "FFMPEGPacket": {"header": header, "width": 192, "height": 128, "encoding": codec}
        | {"pts": 0, "flags": 0, "is_bigendian": False},
    }[kind.split("/")[-1]]
    return typestore().types[kind](**fields, data=np.frombuffer(data, np.uint8))


def packet_bag(folder, kind, codec, stated, skipped=0):
    encoder = av.CodecContext.create(codec, "w")
    encoder.width, encoder.height, encoder.pix_fmt = 192, 128, "yuv420p"
    encoder.options, encoder.time_base = CODING[codec], Fraction(1, 10)
    frames = [av.VideoFrame.from_ndarray(numbered(n)) for n in range(20)]
    for n, frame in enumerate(frames):
        frame.pts = n
    packets = [packet for frame in [*frames, None] for packet in encoder.encode(frame)]
    with rosbag2.Writer(folder / "bag", version=9) as writer:
        connection = writer.add_connection("/a", kind, typestore=typestore())
        for n, packet in list(enumerate(packets))[skipped:]:
            message = packet_message(kind, stated, 5 + n / 10, bytes(packet))
            writer.write(connection, round((5 + n / 10) * 1e9), serialised(message))
    return folder / "bag", rig_file(folder, "cameras: {a: {role: fixed, topic: /a}}")


@pytest.mark.parametrize(
    ("kind", "codec", "stated"),
    [
        ("sensor_msgs/msg/CompressedImage", "h264", "h264"),
        ("sensor_msgs/msg/CompressedImage", "hevc", "h265"),
        ("ffmpeg_image_transport_msgs/msg/FFMPEGPacket", "h264", "libx264"),
        ("foxglove_msgs/msg/CompressedVideo", "hevc", "h265"),
    ],
)
def test_a_topic_of_video_packets_is_decoded(tmp_path, kind, codec, stated):
    steps = list(Recording(*packet_bag(tmp_path, kind, codec, stated)).steps())
    assert numbers(steps, "a") == list(range(20))
    assert [step.t for step in steps] == pytest.approx(np.arange(20) / 10)


def test_a_bag_that_starts_between_key_frames_and_one_that_gives_no_picture(tmp_path):
    kind = "sensor_msgs/msg/CompressedImage"
    steps = list(Recording(*packet_bag(tmp_path, kind, "h264", "h264", skipped=3)).steps())
    assert numbers(steps, "a") == list(range(8, 20))
    (tmp_path / "other").mkdir()
    with pytest.raises(InputError, match="no camera gave a readable picture"):
        list(Recording(*packet_bag(tmp_path / "other", kind, "h264", "theora")).steps())


@pytest.mark.parametrize(
    ("stated", "pixels"),
    [
        ("rgb8; png compressed bgr8", RGB[..., ::-1]),
        ("rgb8; png compressed rgb8", RGB),
        ("rgb16; png compressed bgr16", RGB[..., ::-1].astype(np.uint16) << 4),
        ("bayer_rggb8; png compressed ", np.tile(np.uint8([[200, 90], [90, 30]]), (8, 12))),
    ],
    ids=["bgr", "rgb", "12 of 16 bits", "bayer"],
)
def test_a_compressed_topic_gives_what_the_raw_one_does(stated, pixels):
    message = SimpleNamespace(format=stated, data=cv2.imencode(".png", pixels)[1].tobytes())
    assert np.abs(message_picture(message).astype(int) - COLOUR).max() <= 1


@pytest.mark.parametrize(
    "camera",
    [
        "{role: top, video: 'rtsp://admin:hunter2@127.0.0.1/1'}",
        "{role: top, video: rtsp://admin:x,hunter2@127.0.0.1/1}",
        "{role: 'http://127.0.0.1/1?password=hunter2', video: a}",
        "'rtsp://admin:hunter2@127.0.0.1/a/long/path/that/is/shortened'",
    ],
)
def test_a_password_is_in_no_message(tmp_path, camera):
    done = crossview("run", rig_file(tmp_path, f"cameras: {{a: {camera}}}"), "--out", tmp_path)
    assert done.returncode == 1 and "hunter2" not in done.stderr + done.stdout


def test_our_videos_say_how_their_colours_are_coded(tmp_path):
    write_video(tmp_path / "a.mp4", [0])
    with av.open(tmp_path / "a.mp4") as container:
        [frame] = container.decode(video=0)
        assert (frame.colorspace, frame.color_range) == (6, 1)
        assert np.abs(frame.to_ndarray(format="rgb24").astype(int) - numbered(0)).max() <= 3
