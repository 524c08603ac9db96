"""The real nodes on pictures."""

import array
import json
import subprocess
import time
from collections import Counter

import numpy as np
import pytest
from bag_writing import image_fields
from live import CROSSVIEW, msg, running_bench

# isort: split
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import serialize_message
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from crossview_core.geometry import box_iou
from crossview_core.inputs.image_messages import message_picture
from crossview_core.inputs.recording import Recording
from crossview_core.mask import Mask
from crossview_core.rig import load_rig
from crossview_tools import DEMO
from crossview_tools.evaluation import read_records

EPOCH_NS = 1_800_000_000_123_456_789
ENCODINGS = {"drone": "jpeg", "body1": "jpeg", "body2": "rgb8", "fixed1": "bgr8"}
ANSWERS = {
    "/wearer_id/wearers": msg.Wearers,
    "/co_interest/looks": msg.Looks,
    "/co_interest/detections": msg.CoInterests,
}


@pytest.fixture
def bench(tmp_path):
    with running_bench(tmp_path) as bench:
        yield bench


def rig_of(folder, **changes):
    cameras = {
        name: {"role": camera.role, "topic": f"/{name}/image", "hfov_deg": camera.hfov_deg}
        for name, camera in load_rig(DEMO / "rig.yaml").cameras.items()
    }
    cameras |= {name: cameras.get(name, {}) | keys for name, keys in changes.items()}
    (folder / "rig.yaml").write_text(json.dumps({"cameras": cameras}))
    return folder / "rig.yaml"


def cameras_on(bench, names):
    """The fixed one is best-effort, and its raw pictures are far above 0.5 MB."""
    publishers = {
        name: bench.node.create_publisher(
            CompressedImage if ENCODINGS[name] == "jpeg" else Image,
            f"/{name}/image",
            qos_profile_sensor_data if name == "fixed1" else 5,
        )
        for name in names
    }
    bench.wait(lambda: all(p.get_subscription_count() for p in publishers.values()))
    return publishers


def show(bench, publishers, step, topics=ANSWERS):
    """Publishes a step and returns its answers."""
    stamp, messages = Time(nanoseconds=EPOCH_NS + round(step.t * 1e9)).to_msg(), {}
    for name, publisher in publishers.items():
        fields = image_fields(step.shots[name].picture, ENCODINGS[name])[1]
        fields["data"] = array.array("B", fields["data"].tobytes())
        messages[name] = publisher.msg_type(header=Header(stamp=stamp, frame_id=name), **fields)
    starts = {topic: len(bench.heard[topic]) for topic in topics}
    # The leading camera last, so that its step is complete when it comes.
    for name in reversed(publishers):
        publishers[name].publish(messages[name])
        time.sleep(0.03)

    def answer(topic):
        heard = bench.heard[topic][starts[topic] :]
        return next((m for m in heard if getattr(m, "view", m).header.stamp == stamp), None)

    return [bench.wait(lambda topic=topic: answer(topic)) for topic in topics]


def shows(appearances, camera, truth, person_id):
    true = [person["box"] for person in truth["views"][camera] if person["id"] == person_id]
    for found in (appearance for appearance in appearances if appearance.camera == camera):
        box, mask = found.box, found.mask
        if mask.width and box_iou((box.left, box.top, box.width, box.height), true).max() > 0.5:
            return Mask(mask.left, mask.top, mask.width, mask.height, mask.counts).pixels().any()
    return False


def test_pictures_in_give_wearers_the_cip_and_displays_back(bench, tmp_path):
    steps, truths = list(Recording(DEMO).steps()), list(read_records(DEMO / "truth.jsonl.gz"))
    rig = rig_of(tmp_path, dead={"role": "body", "topic": "/dead"})
    for topic, kind in ANSWERS.items():
        bench.listen(topic, kind)
    bench.start("nodes", "live", "--rig", rig)
    info = bench.node.create_publisher(CameraInfo, "/body1/camera_info", 1)
    publishers = cameras_on(bench, ENCODINGS)
    bench.wait(
        lambda: info.get_subscription_count() and all(map(bench.node.count_publishers, ANSWERS))
    )
    bench.status("co_interest: scenes")
    for _ in range(3):
        info.publish(CameraInfo())

    answers = [(*show(bench, publishers, steps[n]), truths[n]) for n in range(14, 51, 2)]
    right, named = Counter(), set()
    for wearers, looks, cips, truth in answers[-12:]:
        *worn, dead = wearers.wearers
        assert (dead.id, wearers.header.frame_id) == (msg.Wearer.UNKNOWN, "drone")
        for wearer in worn:
            true = truth["wearers"][wearer.camera]["id"]
            right[wearer.camera] += shows(wearer.appearances, "drone", truth, true)
            named.add((wearer.camera, wearer.id))
        for cip in cips.detections:
            assert set(cip.watchers) <= {look.id for look in looks.looks}
            for camera in ("drone", "fixed1"):
                right[camera] += shows(cip.appearances, camera, truth, truth["cip"][0]["id"])
    assert min(right["body1"], right["body2"]) >= 8, right
    assert min(right["drone"], right["fixed1"]) >= 4, right
    assert not bench.node.count_subscribers("/wearer_id/fixed1/preview/compressed")

    displays = ("/co_interest/fixed1/overlay", "/wearer_id/fixed1/labels", "/co_interest/overlay")
    for topic in displays:
        bench.listen(topic, Image)
    del publishers["drone"]
    bench.status("wearer_id: drone", lambda status: status.level == DiagnosticStatus.STALE)
    answers = [show(bench, publishers, step) for step in steps[52:]]
    assert "fixed1" in [looks.ground for _, looks, _ in answers]
    later = {(w.camera, w.id) for a in answers for w in a[0].wearers if w.id != w.UNKNOWN}
    assert later and later <= named

    overlay, labels, mosaic = show(bench, publishers, steps[0], displays)
    drawn, picture = message_picture(overlay), steps[0].shots["fixed1"].picture
    assert drawn.mean(axis=(0, 1)) == pytest.approx(picture.mean(axis=(0, 1)), abs=4)
    assert (labels.encoding, labels.width, labels.step, mosaic.width) == ("mono16", 960, 1920, 1920)
    assert len(np.unique(np.frombuffer(labels.data, "<u2"))) > 5
    bench.wait(lambda: "no pictures on /dead" in bench.log("nodes"))
    assert bench.log("nodes").count("holds no calibration") == 1


def test_bench_times_the_nodes_from_publishing_to_detections():
    command = [*CROSSVIEW, "bench", "--of", "jpeg-nodes", "--steps", "3", "--json"]
    runs = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert list(runs) == ["in turn", "at its rate"]
    assert all(0 < run["median_ms"] <= run["p95_ms"] for run in runs.values())


def test_perception_beside_a_camera_sends_under_a_hundredth_of_its_bytes(bench, tmp_path):
    rig, topic = rig_of(tmp_path, fixed1={"remote": True}), "/perception/fixed1/people"
    bench.listen(topic, msg.Sightings)
    bench.start("edge", "live", "--rig", rig, "--camera", "fixed1")
    publishers = cameras_on(bench, ["fixed1"])
    bench.status("perception_fixed1: inference")
    step = next(Recording(DEMO).steps())
    [people] = show(bench, publishers, step, [topic])
    assert sum(person.mask.width > 0 for person in people.view.people) >= 6
    assert np.isfinite(people.head_spots).mean() > 0.7
    assert len(serialize_message(people)) < step.shots["fixed1"].picture.nbytes / 100
