"""Starts both real nodes in a process of their own, and talks to them over DDS."""

import array
import json
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager

import cv2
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
ANSWER_S = 15
LIVE = [sys.executable, "-m", "crossview_tools", "live", "--rig"]
ENCODINGS = {"drone": "jpeg", "body1": "jpeg", "body2": "bgr8", "fixed1": "jpeg"}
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
        deadline = time.monotonic() + 120
        while not condition():
            assert self.process.poll() is None and time.monotonic() < deadline
            rclpy.spin_once(self.node, timeout_sec=0.05)

    def show(self, step, without=()):
        """Publishes a step and returns its answers, or the last ones if the node drops it."""
        stamp = Time(nanoseconds=EPOCH_NS + round(step.t * 1e9)).to_msg()
        messages = {}
        for name in [name for name in step.shots if name not in without]:
            picture = step.shots[name].picture
            if ENCODINGS[name] != "jpeg":
                # A step's pictures must fit Fast DDS's default 0.5 MB of shared memory together.
                picture = cv2.resize(picture, (352, 198), interpolation=cv2.INTER_AREA)
            fields = image_fields(picture, ENCODINGS[name])[1]
            fields["data"] = array.array("B", fields["data"].tobytes())
            messages[name] = self.publishers[name].msg_type(header=Header(stamp=stamp), **fields)
        for name, message in messages.items():
            self.publishers[name].publish(message)
            time.sleep(0.01)
        answers = [self.heard[topic] for topic in list(OUTPUTS)[:3]]
        dropped_at = time.monotonic() + ANSWER_S
        self.wait(
            lambda: (
                (all(answers) and time.monotonic() > dropped_at)
                or all(heard and heard[-1].header.stamp == stamp for heard in answers)
            )
        )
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
    true = [person["box"] for person in truth["views"][camera] if person["id"] == person_id]
    for found in (appearance for appearance in appearances if appearance.camera == camera):
        box, mask = found.box, found.mask
        if mask.width and box_iou((box.left, box.top, box.width, box.height), true).max() > 0.5:
            return Mask(mask.left, mask.top, mask.width, mask.height, mask.counts).pixels().any()
    return False


def test_pictures_in_give_wearers_and_the_cip_back(tmp_path):
    """Judged over many steps, as DDS may deliver any one picture too late for its step."""
    steps, truths = list(Recording(DEMO).steps()), list(read_records(DEMO / "truth.jsonl.gz"))
    with live_nodes(tmp_path) as cameras:
        answers = [(*cameras.show(steps[n]), truths[n]) for n in range(14, 51, 2)]
        heard = cameras.heard["/co_interest/detections"]
        stamps = [Time.from_msg(cips.header.stamp).nanoseconds for cips in heard]
        assert stamps == sorted(set(stamps))
        assert len(stamps) >= len(answers) - 2
        right, named = Counter(), set()
        for wearers, looks, cips, truth in answers[-12:]:
            *worn, dead = wearers.wearers
            assert dead.id == msg.Wearer.UNKNOWN
            for wearer in worn:
                true = truth["wearers"][wearer.camera]["id"]
                right[wearer.camera] += shows(wearer.appearances, "drone", truth, true)
                named.add((wearer.camera, wearer.id))
            for cip in cips.detections:
                assert set(cip.watchers) <= {look.id for look in looks.looks}
                for camera in ("drone", "fixed1"):
                    right[camera] += shows(cip.appearances, camera, truth, truth["cip"][0]["id"])
        assert min(right["body1"], right["body2"]) >= 8, right
        assert right["drone"] >= 4 and right["fixed1"] >= 1, right

        answers = [cameras.show(step, without=["drone"]) for step in steps[52::2]]
        assert "fixed1" in [looks.ground for _, looks, _ in answers]
        later = {(w.camera, w.id) for a in answers for w in a[0].wearers if w.id != w.UNKNOWN}
        assert later and later <= named

        again = [cameras.show(step)[1] for step in steps[:13:3]]
        assert any(looks.ground == "drone" and looks.looks for looks in again)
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
