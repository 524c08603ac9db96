from collections import Counter
from dataclasses import replace

import pytest
from boxes_only import rig_of, simulate

from co_interest.pipeline import InterestPipeline
from crossview_core.geometry import match_boxes
from crossview_core.results import to_record
from crossview_core.rig import Rig
from crossview_core.step import Step
from crossview_tools.scoring import Scorer
from crossview_tools.simulation.cameras import ROLES
from wearer_id.pipeline import WearerPipeline
from wearer_id.settings import WearerSettings


def scores(steps, *cameras):
    wearers, interest = WearerPipeline(rig_of(*cameras)), InterestPipeline(sliding=True)
    scorer = Scorer(ROLES)
    for step, truth in steps:
        [attention] = interest.update(wearers.update(step))
        scorer.add(to_record(attention, 0, 0), truth)
    return scorer.scores()


@pytest.mark.parametrize("seed", range(3))
def test_a_whole_rig_is_linked(seed):
    result = scores(simulate(seed, seconds=8))
    assert result["wearer_accuracy"] > 0.8
    assert result["wearer_wrong_rate"] < 0.02
    assert result["link_f"] > 0.9
    assert result["link_fixed_top_f"] > 0.95
    assert result["look_error_deg"] < 12


@pytest.mark.parametrize("seed", range(3))
def test_a_fixed_camera_can_stand_in_for_the_drone(seed):
    cameras = ("fixed1", "body1", "body2")
    result = scores(simulate(seed, seconds=8, cameras=cameras), *cameras)
    assert result["wearer_accuracy"] > 0.7
    assert result["wearer_wrong_rate"] < 0.03


def test_nobody_is_named_when_the_wearer_is_out_of_view():
    cameras, named = ("drone", "body1"), []
    for seed in range(5):
        pipeline = WearerPipeline(rig_of(*cameras))
        steps = simulate(seed, 5, cameras=cameras, hidden=lambda _, t, p, worn: p == worn["body1"])
        named += [pipeline.update(step).wearers["body1"].id is not None for step, _ in steps]
    assert sum(named) < 0.05 * len(named)


def test_the_wearer_is_kept_while_their_camera_sees_nobody():
    steps = simulate(0, 7, hidden=lambda camera, t, *_: ROLES[camera] == "body" and t > 4)
    pipeline = WearerPipeline(rig_of())
    wearers = [pipeline.update(step).wearers["body1"].id for step, _ in steps]
    assert wearers[40] is not None
    assert set(wearers[40:]) == {wearers[40]}


def test_ids_outlast_the_drone():
    pipeline, ids = WearerPipeline(rig_of()), Counter()
    for step, truth in simulate(1, 8):
        shots = {name: s for name, s in step.shots.items() if name != "drone" or not 3 < s.t < 6}
        view, true = pipeline.update(Step(step.t, shots)).views["fixed1"], truth["views"]["fixed1"]
        for found, actual in match_boxes(view.boxes, [p["box"] for p in true]).items():
            ids[true[actual]["id"], view.people[found].id] += 1
    assert sum(count for _, count in ids.most_common(9)) > 0.95 * ids.total()


def test_a_second_top_view_is_linked_whatever_its_turn():
    drone = rig_of("drone").cameras["drone"]
    pipeline = WearerPipeline(Rig(cameras={"drone": drone, "other": drone}))
    step, _ = next(simulate(0, 1))
    shot = step.shots["drone"]
    turned = [
        replace(p, box=(2 * y, 2 * (960 - x - w), 2 * h, 2 * w))
        for p in shot.people
        for x, y, w, h in [p.box]
    ]
    other = replace(shot, size=(1080, 1920), people=turned)
    scene = pipeline.update(Step(0, {"drone": shot, "other": other}))
    assert [p.id for p in scene.views["other"].people] == [
        p.id for p in scene.views["drone"].people
    ]
    assert (scene.poses["other"].heading_deg + 180) % 360 == pytest.approx(180, abs=4)


def test_two_cameras_never_share_a_wearer_even_when_forced():
    pipeline = WearerPipeline(rig_of(), WearerSettings(forced_choice=True))
    for step, _ in simulate(0, 2):
        scene = pipeline.update(Step(step.t, step.shots | {"body2": step.shots["body1"]}))
        assert len({wearer.id for wearer in scene.wearers.values()} - {None}) == 2


@pytest.mark.parametrize("people", [0, 1, 2])
def test_a_nearly_empty_scene_gives_no_answer(people):
    pipeline = WearerPipeline(rig_of())
    for step, _ in simulate(0, 1, hidden=lambda c, t, p, worn: p >= people or ROLES[c] == "body"):
        scene = pipeline.update(step)
        assert [wearer.id for wearer in scene.wearers.values()] == [None, None]
        assert len(scene.views["drone"].people) == people


def test_time_going_back_gives_the_same_answers_again():
    pipeline, steps = WearerPipeline(rig_of()), [step for step, _ in simulate(0, 1)]
    assert [pipeline.update(step) for step in steps] == [pipeline.update(step) for step in steps]
