import numpy as np
import pytest
from boxes_only import simulate

from crossview_core.geometry import bearing, box_iou, match_boxes, wrap
from crossview_core.inputs.recording import Recording
from crossview_lab.simulation.assets import load_assets
from crossview_lab.simulation.figure import simple_figure
from crossview_lab.simulation.pose import Pose, apply_pose
from crossview_lab.simulation.record import record
from crossview_lab.simulation.scenario import Noise, Scenario
from crossview_tools.evaluation import read_records


def test_a_seed_fixes_the_scene():
    assert simulate(4, 1) == simulate(4, 1) != simulate(5, 1)


@pytest.mark.parametrize(("people", "cips"), [(2, 0), (2, 1), (14, 2), (100, 3)])
def test_watchers_look_at_their_cip_in_the_drones_picture(people, cips):
    _, steps = simulate(1, 5, people=people, cips=cips, cameras=("drone",))
    truth = steps[-1][1]
    seen = {person["id"]: person for person in truth["views"]["drone"]}
    assert len(truth["cip"]) == cips
    for cip in truth["cip"]:
        target = np.multiply(seen[cip["id"]]["foot"], (1, -1))
        errors = [
            wrap(seen[id]["look_deg"] - bearing(np.multiply(seen[id]["foot"], (1, -1)), target))
            for id in cip["watchers"]
        ]
        assert np.median(np.abs(errors)) < 20


def test_a_wearer_leaves_the_view_and_returns():
    _, steps = simulate(0, 30, leaving=1, cameras=("drone", "head"), fps=2)
    in_view = [truth["wearers"]["body1"]["id"] is not None for _, truth in steps]
    assert (in_view[0], in_view[30], in_view[-1]) == (True, False, True)


def test_noise_is_as_set():
    noise = Noise(box=0.03, missed=0.2, unknown_yaw=0.4, yaw_deg=20)
    found, true, turns, shifts = [], 0, [], []
    for step, truth in simulate(0, 20, noise, cameras=("drone",))[1]:
        people, actual = step.shots["drone"].people, truth["views"]["drone"]
        found, true = found + people, true + len(actual)
        for a, b in match_boxes([p.box for p in people], [p["box"] for p in actual]).items():
            shifts.append((people[a].box[0] - actual[b]["box"][0]) / actual[b]["box"][2])
            if people[a].head:
                turns.append(wrap(people[a].head.deg - actual[b]["look_deg"]))
    measured = (np.std(shifts), 1 - len(found) / true, 1 - len(turns) / len(found), np.std(turns))
    assert measured == pytest.approx((0.03, 0.2, 0.4, 20), rel=0.15)


@pytest.mark.parametrize(("form", "indoors"), [("videos", False), ("bag", True)])
def test_pictures_without_assets_agree_with_the_boxes(opengl, tmp_path, form, indoors):
    scenario = Scenario(3, 0.2, 6, ("drone", "chest", "fixed"), seated=1, indoors=indoors)
    record(scenario, tmp_path / "p", form, None, Noise())
    record(scenario, tmp_path / "b", "boxes", None, Noise())
    source = [tmp_path / "p/bag", tmp_path / "p/rig.yaml"] if form == "bag" else [tmp_path / "p"]
    assert [len(step.shots) for step in Recording(*source).steps()] == [3, 3]
    drawn, plain = (next(read_records(tmp_path / name / "truth.jsonl.gz")) for name in "pb")
    assert drawn["wearers"]["body1"]["id"] not in [p["id"] for p in drawn["views"]["body1"]]
    for camera in ("drone", "fixed1"):
        outlines = {person["id"]: person["box"] for person in plain["views"][camera]}
        overlaps = [box_iou(p["box"], outlines[p["id"]])[0, 0] for p in drawn["views"][camera]]
        assert np.median(overlaps) > 0.55


@pytest.mark.parametrize("head_deg", [0, 70, 200])
@pytest.mark.parametrize("built_in", [True, False])
def test_the_nose_points_where_the_label_says(request, built_in, head_deg):
    if built_in:
        avatar = simple_figure(np.random.default_rng(0))
    else:
        avatar = load_assets(request.getfixturevalue("assets")).avatars[2]
    nose = np.argmax(avatar.mesh.positions[:, 0] * (avatar.share("Head") > 0.9))
    mesh, head = apply_pose(avatar, Pose(torso_deg=head_deg - 50, head_deg=head_deg))
    assert abs(wrap(bearing(head[:2], mesh.positions[nose, :2]) - head_deg)) < 6
