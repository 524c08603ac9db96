"""Starts both real nodes in a process of their own, and talks to them over DDS."""

import array
import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

REASON = "needs ROS 2 and crossview's messages; see docs/install.md"
rclpy = pytest.importorskip("rclpy", reason=REASON)
msg = pytest.importorskip("crossview.msg", reason=REASON)

# ruff: noqa: E402
from bag_writing import image_fields
from boxes_only import simulate
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.time import Time
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from crossview_core.geometry import box_iou
from crossview_core.mask import Mask
from crossview_core.recording.recording import Recording
from crossview_core.rig import load_rig
from crossview_core.ros.messages import read_scene, scene_message
from crossview_tools.commands.running import DEMO
from crossview_tools.evaluation import read_records
from wearer_id.pipeline import WearerPipeline

EPOCH_NS = 1_800_000_000_123_456_789
LIVE = [sys.executable, "-m", "crossview_tools", "live", "--rig"]
ENCODINGS = {"drone": "bgr8", "body1": "jpeg", "body2": "rgb8", "fixed1": "jpeg"}
OUTPUTS = {
    "/wearer_id/wearers": msg.Wearers,
    "/co_interest/looks": msg.Looks,
    "/co_interest/detections": msg.CoInterests,
    "/diagnostics": DiagnosticArray,
}


class Cameras:
    """Publishes the demo's pictures and collects what comes back."""

    def __init__(self, node, process):
        self.node, self.process = node, process
        self.heard = {topic: [] for topic in OUTPUTS}
        for topic, kind in OUTPUTS.items():
            node.create_subscription(kind, topic, self.heard[topic].append, 100)
        self.publishers = {
            name: node.create_publisher(
                CompressedImage if encoding == "jpeg" else Image,
                f"/{name}",
                qos_profile_sensor_data if name == "fixed1" else 5,
            )
            for name, encoding in ENCODINGS.items()
        }
        self.wait(lambda: all(p.get_subscription_count() for p in self.publishers.values()))
        self.wait(lambda: all(map(node.count_publishers, OUTPUTS)) and self.heard["/diagnostics"])

    def wait(self, condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert self.process.poll() is None and time.monotonic() < deadline
            rclpy.spin_once(self.node, timeout_sec=0.05)

    def show(self, step, without=()):
        """Publishes a step and waits for its answers, however slow this machine is."""
        stamp = Time(nanoseconds=EPOCH_NS + round(step.t * 1e9)).to_msg()
        for name in [name for name in reversed(step.shots) if name not in without]:
            fields = image_fields(step.shots[name].picture, ENCODINGS[name])[1]
            fields["data"] = array.array("B", fields["data"].tobytes())
            publisher = self.publishers[name]
            publisher.publish(publisher.msg_type(header=Header(stamp=stamp), **fields))
        answers = [self.heard[topic] for topic in list(OUTPUTS)[:3]]
        self.wait(lambda: all(heard and heard[-1].header.stamp == stamp for heard in answers))
        return [heard[-1] for heard in answers]


@contextmanager
def live_nodes(folder):
    cameras = {
        name: {"role": camera.role, "topic": f"/{name}", "hfov_deg": camera.hfov_deg}
        for name, camera in load_rig(DEMO / "rig.yaml").cameras.items()
    }
    cameras["dead"] = {"role": "body", "topic": "/dead"}
    (folder / "rig.yaml").write_text(json.dumps({"cameras": cameras}))
    rclpy.init()
    with (folder / "log").open("w") as log:
        process = subprocess.Popen([*LIVE, folder / "rig.yaml"], stdout=log, stderr=log)
    try:
        yield Cameras(rclpy.create_node("cameras"), process)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    finally:
        process.kill()
        rclpy.try_shutdown()
        print((folder / "log").read_text())


def shows(appearances, camera, truth, person_id):
    [found] = [appearance for appearance in appearances if appearance.camera == camera]
    [true] = [person for person in truth["views"][camera] if person["id"] == person_id]
    box, mask = found.box, found.mask
    pixels = Mask(mask.left, mask.top, mask.width, mask.height, mask.counts).pixels()
    overlap = box_iou((box.left, box.top, box.width, box.height), true["box"])[0, 0]
    return overlap > 0.5 and pixels.mean() > 0.2


def test_pictures_in_give_wearers_and_the_cip_back(tmp_path):
    steps = list(Recording(DEMO).steps())
    truth = list(read_records(DEMO / "truth.jsonl.gz"))[45]
    with live_nodes(tmp_path) as cameras:
        for step in steps[15:46:3]:
            wearers, looks, cips = cameras.show(step)
        worn = {wearer.camera: wearer for wearer in wearers.wearers}
        for camera, true in truth["wearers"].items():
            assert shows(worn[camera].appearances, "drone", truth, true["id"])
        assert worn["dead"].id == msg.Wearer.UNKNOWN
        [cip] = cips.detections
        assert shows(cip.appearances, "drone", truth, truth["cip"][0]["id"])
        assert shows(cip.appearances, "fixed1", truth, truth["cip"][0]["id"])
        assert set(cip.watchers) <= {look.id for look in looks.looks}
        assert len(cameras.heard["/co_interest/detections"]) == 11

        for step in steps[48:58:3]:
            wearers, looks, _ = cameras.show(step, without=["drone"])
        assert looks.ground == "fixed1"
        assert [w.id for w in wearers.wearers] == [w.id for w in worn.values()]

        for step in steps[:10:3]:
            _, looks, _ = cameras.show(step)
        assert looks.ground == "drone"
        assert looks.looks
        cameras.wait(lambda: "no pictures on /dead" in (tmp_path / "log").read_text())
        levels = {s.name: s.level for s in cameras.heard["/diagnostics"][-1].status}
        assert levels["wearer_id: dead"] == DiagnosticStatus.STALE
    log = (tmp_path / "log").read_text()
    assert "the image topics are /body1, /body2, /drone, /fixed1" in log
    assert "Traceback" not in log


@pytest.mark.parametrize(
    ("camera", "expected"),
    [
        ("{role: top, video: a.mp4}", "needs a 'topic'"),
        ("{role: top, topic: a b}", "no topic name"),
    ],
)
def test_a_rig_that_cannot_run_live_gives_one_line(tmp_path, camera, expected):
    (tmp_path / "rig.yaml").write_text(f"cameras: {{a: {camera}}}")
    done = subprocess.run([*LIVE, tmp_path / "rig.yaml"], capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert expected in line


def test_a_scene_survives_the_wire():
    rig, [(step, _)] = simulate(0, 0.1)
    scene = WearerPipeline(rig).update(step)
    sent = scene_message(scene, Header(), dict.fromkeys(scene.views, Header()))
    received = read_scene(deserialize_message(serialize_message(sent), msg.Scene))
    assert (received.ground, list(received.poses)) == (scene.ground, list(scene.poses))
    for id, place in scene.places.items():
        assert received.places[id] == pytest.approx(place)
    for name, view in scene.views.items():
        assert received.views[name].boxes == pytest.approx(view.boxes)
        for got, person in zip(received.views[name].people, view.people, strict=True):
            assert (got.id, got.torso) == (person.id, None)
            assert got.head.deg == pytest.approx(person.head.deg)
