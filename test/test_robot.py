"""The nodes as a robot runs them. Cameras send people here, so no network has to load."""

import os
import signal
import subprocess
from dataclasses import replace
from math import nan
from pathlib import Path
from xml.etree import ElementTree

import pytest
from bag_writing import write_bag
from boxes_only import simulate
from live import CROSSVIEW, msg, running_bench
from test_commands import crossview, simulated
from test_messages import SOUND, scene_of, sent
from test_recording import numbered

# isort: split
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock
from ruamel.yaml import YAML
from sensor_msgs.msg import CameraInfo, Image
from visualization_msgs.msg import Marker, MarkerArray

from co_interest.settings import InterestSettings
from crossview_core.message_types import header_message, serialised
from crossview_core.messages import read_scene, scene_message
from crossview_core.rig import load_rig
from crossview_core.ros.process import DDS_PROFILE, PROFILE_VARIABLES, use_dds_profile
from wearer_id.pipeline import WearerPipeline
from wearer_id.ros.camera_node import CameraParameters

ROOT = Path(__file__).parents[1]


@pytest.fixture
def bench(tmp_path):
    with running_bench(tmp_path) as bench:
        yield bench


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("boxes"), seconds=7)


def all_named(message):
    return all(wearer.id != wearer.UNKNOWN for wearer in message.wearers)


def value(status, key):
    return next(pair.value for pair in status.values if pair.key == key)


def test_any_part_can_be_killed_and_started_again(bench, recording):
    wearers, cips = "/wearer_id/wearers", "/co_interest/detections"
    bench.listen(wearers, msg.Wearers)
    bench.listen(cips, msg.CoInterests)
    parts = {
        "cameras": ("play", recording, "--loop"),
        "wearer_id": ("wearer_id.node", "--ros-args", "-p", f"rig:={recording}/rig.yaml"),
        "co_interest": ("co_interest.node",),
    }
    for name, arguments in parts.items():
        bench.start(name, *arguments)
    bench.next(cips, lambda message: message.detections)
    for name, arguments in parts.items():
        bench.stop(name, signal.SIGKILL)
        if name == "co_interest":
            bench.next(wearers, all_named)
        else:
            quiet = "wearer_id: drone" if name == "cameras" else "co_interest: scenes"
            bench.status(quiet, lambda status: status.level == DiagnosticStatus.STALE)
        bench.start(name, *arguments)
        bench.next(cips, lambda message: message.detections)
    bench.wait(
        lambda: all("Time went back" in bench.log(name) for name in ("wearer_id", "co_interest"))
    )
    bench.next(wearers, all_named)


def test_a_replay_in_a_namespace_under_simulated_time_fills_the_map(bench, recording):
    ros = ("--", "--ros-args", "-r", "__ns:=/left", "-p", "use_sim_time:=true")
    markers, episodes = "/left/co_interest/markers", "/left/co_interest/episodes"
    for topic, kind in {markers: MarkerArray, episodes: msg.Episode, "/clock": Clock}.items():
        bench.listen(topic, kind)
    bench.start("nodes", "live", "--rig", recording / "rig.yaml", *ros)
    bench.start("cameras", "play", recording, "--loop", "--clock", *ros)
    ended = bench.next(episodes, lambda episode: episode.ended)
    assert len(ended.watchers) >= 3
    assert (ended.id, False) in [(episode.id, episode.ended) for episode in bench.heard[episodes]]

    clear, *shown = bench.next(
        markers, lambda m: any(x.ns == "watching" for x in m.markers)
    ).markers
    assert (clear.action, clear.ns) == (Marker.DELETEALL, "")
    assert len({(marker.ns, marker.id) for marker in shown}) == len(shown)
    assert {marker.header.frame_id for marker in shown} == {"left/crossview_ground"}
    assert {marker.ns for marker in shown} == {"people", "names", "looks", "watching", "cameras"}
    status = bench.status(
        "left/wearer_id: drone", lambda status: status.level == DiagnosticStatus.OK
    )
    assert int(value(status, "received")) > int(value(status, "dropped"))
    stamp = bench.heard["/diagnostics"][-1].header.stamp
    assert stamp.sec in {tick.clock.sec for tick in bench.heard["/clock"]}

    config = YAML(typ="safe").load(ROOT / "config/crossview.rviz")["Visualization Manager"]
    shipped = [display["Topic"]["Value"] for display in config["Displays"] if "Topic" in display]
    assert len(shipped) == 2 and all(bench.node.count_publishers(f"/left/{t}") for t in shipped)


def test_a_manager_can_take_over(bench, recording):
    def change(transition):
        request = {"transition": Transition(id=transition)}
        return bench.call(ChangeState, "/wearer_id/change_state", **request).success

    def set_to(name, value):
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        return bench.call(
            SetParameters, "/wearer_id/set_parameters", parameters=parameters
        ).results[0]

    bench.listen("/wearer_id/wearers", msg.Wearers)
    bench.start("node", "wearer_id.node", "--ros-args", "-p", "autostart:=false")
    bench.start("cameras", "play", recording, "--loop")
    assert not change(Transition.TRANSITION_CONFIGURE)
    assert (
        "needs a rig file" in bench.status("wearer_id: state", lambda s: s.level == s.ERROR).message
    )
    assert not set_to("min_confidence", 1.5).successful
    assert "'layout'" in set_to("method", "guess").reason
    assert set_to("rig", str(recording / "rig.yaml")).successful
    for _ in range(2):
        assert change(Transition.TRANSITION_CONFIGURE) and change(Transition.TRANSITION_ACTIVATE)
        bench.next("/wearer_id/wearers")
        assert "clean up" in set_to("min_confidence", 0.5).reason
        assert change(Transition.TRANSITION_DEACTIVATE)
        bench.wait(lambda: not bench.node.count_subscribers("/perception/drone/people"))
        assert change(Transition.TRANSITION_CLEANUP)


def test_a_reliability_that_cannot_match_and_a_bad_message_are_named(bench, recording):
    qualities = {"drone": qos_profile_sensor_data, "body1": 5}
    publishers = {
        n: bench.node.create_publisher(msg.Sightings, f"/perception/{n}/people", q)
        for n, q in qualities.items()
    }
    bench.node.create_timer(0.1, lambda: publishers["body1"].publish(msg.Sightings()))
    ros = ("--", "--ros-args", "-p", "input_reliability:=reliable")
    bench.start("nodes", "live", "--rig", recording / "rig.yaml", *ros)
    bench.wait(lambda: "/perception/drone/people is published best-effort" in bench.log("nodes"))
    status = bench.status("wearer_id: body1", lambda status: status.level == DiagnosticStatus.ERROR)
    assert "0x0" in status.message and int(value(status, "unreadable"))


def test_strict_sync_gives_complete_sets_only(bench, recording):
    pytest.importorskip("message_filters", reason="message_filters comes with a ROS install")
    scenes = "/wearer_id/scene"
    bench.listen(scenes, msg.Scene)
    bench.start(
        "nodes", "live", "--rig", recording / "rig.yaml", "--", "--ros-args", "-p", "sync:=strict"
    )
    bench.start("cameras", "play", recording, "--loop", "--rate", 2)
    bench.wait(lambda: len(bench.heard[scenes]) > 160)
    assert {len(scene.views) for scene in bench.heard[scenes]} == {4}


def test_init_and_check_see_a_bag_that_is_played(bench, tmp_path):
    sources = {"/drone/image_raw": "rgb8", "/chest/image_raw/compressed": "jpeg"}
    messages = [
        (topic, 9 + n / 10, 9 + n / 10 + 43 * (encoding == "jpeg"), numbered(n % 20), encoding)
        for n in range(400)
        for topic, encoding in sources.items()
    ]
    messages.append(("/chest/camera_info", 49, 49, [0] * 9, "info"))
    bench.listen("/drone/image_raw", Image)
    bench.start("cameras", "play", write_bag(tmp_path / "b", "MCAP", messages), "--loop")
    assert bench.next("/drone/image_raw").encoding == "rgb8"
    assert bench.node.get_publishers_info_by_topic("/chest/camera_info")[0].topic_type.endswith(
        CameraInfo.__name__
    )
    assert crossview("init", "--out", tmp_path / "rig.yaml").returncode == 0
    cameras = load_rig(tmp_path / "rig.yaml").cameras
    assert {name: camera.role for name, camera in cameras.items()} == {
        "chest": "body",
        "drone": "top",
    }
    done = crossview("check", "--rig", tmp_path / "rig.yaml")
    assert done.returncode == 1
    assert "48x32" in done.stdout and "blank" in done.stdout and "43.0 s off" in done.stderr


@pytest.mark.parametrize(
    ("camera", "options", "expected"),
    [
        ("{role: top, topic: a b}", [], "no topic name"),
        ("{role: top, topic: a}", ["--camera", "a"], "remote: true"),
        ("{role: top, topic: a}", ["--device", "cuda:99"], "no device"),
        (
            "{role: top, topic: a}",
            ["--", "--ros-args", "-p", "min_confidence:=3.0"],
            "min_confidence",
        ),
    ],
)
def test_what_cannot_run_live_gives_one_line(tmp_path, camera, options, expected):
    (tmp_path / "rig.yaml").write_text(f"cameras: {{a: {camera}}}")
    command = [*CROSSVIEW, "live", "--rig", tmp_path / "rig.yaml", *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert expected in line


def test_the_parameter_file_and_the_manual_name_every_parameter():
    for file in ("config/parameters.yaml", "docs/nodes.md"):
        text = (ROOT / file).read_text()
        assert not [
            n
            for kind in (CameraParameters, InterestSettings)
            for n in kind.model_fields
            if n not in text
        ]


def test_a_scene_survives_the_wire():
    rig, [(step, _)] = simulate(0, 0.1)
    scene, header = WearerPipeline(rig).update(step), header_message(0, "")
    sent = serialised(scene_message(scene, header, dict.fromkeys(scene.views, header)))
    received = read_scene(deserialize_message(sent, msg.Scene))
    assert (received.ground, list(received.poses)) == (scene.ground, list(scene.poses))
    for id, place in scene.places.items():
        assert received.places[id] == pytest.approx(place)
    for name, view in scene.views.items():
        assert received.views[name].boxes == pytest.approx(view.boxes)
        for got, person in zip(received.views[name].people, view.people, strict=True):
            assert (got.id, got.torso) == (person.id, None)
            assert got.head.deg == pytest.approx(person.head.deg)


def test_a_bad_scene_is_dropped_and_counted_while_overlays_are_watched(bench):
    bench.listen(cips := "/co_interest/detections", msg.CoInterests)
    bench.listen("/co_interest/overlay", Image)
    bench.start("node", "co_interest.node")
    scenes = bench.node.create_publisher(msg.Scene, "/wearer_id/scene", 10)
    bench.wait(lambda: scenes.get_subscription_count() and bench.node.count_publishers(cips))
    bench.status("co_interest: scenes")
    for person in (SOUND, replace(SOUND, box=(0, 0, 1e30, 5)), replace(SOUND, score=nan), SOUND):
        scenes.publish(serialised(sent(scene_of(person))))
    bench.wait(lambda: len(bench.heard[cips]) == 2)
    bench.status("co_interest: scenes", lambda s: s.values and value(s, "unreadable") == "2")


@pytest.mark.parametrize(
    ("chosen", "on_loopback"),
    [
        ({}, False),
        ({"ROS_LOCALHOST_ONLY": "1"}, True),
        ({"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}, True),
    ],
)
def test_a_users_choice_of_loopback_wins_over_our_profile(monkeypatch, chosen, on_loopback):
    monkeypatch.setattr(os, "environ", chosen | {PROFILE_VARIABLES[0]: str(DDS_PROFILE)})
    use_dds_profile()
    [profile] = filter(None, map(os.environ.get, PROFILE_VARIABLES))
    allowed = [address.text for address in ElementTree.parse(profile).findall(".//{*}address")]
    assert allowed == ["127.0.0.1"] * on_loopback
