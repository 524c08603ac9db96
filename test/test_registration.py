from dataclasses import replace

import pytest
from boxes_only import simulate, without

from co_interest.pipeline import InterestPipeline
from crossview_core.results import to_record
from crossview_core.rig import Rig
from crossview_core.step import Step
from crossview_tools.scoring import Scorer
from crossview_tools.simulation.scenario import Noise
from wearer_id.pipeline import WearerPipeline
from wearer_id.settings import WearerSettings


def scores(*recordings):
    """Pooled over the recordings."""
    scorer = Scorer({name: camera.role for name, camera in recordings[0][0].cameras.items()})
    for rig, steps in recordings:
        wearers, interest = WearerPipeline(rig), InterestPipeline(live=True)
        for step, truth in steps:
            [attention] = interest.update(wearers.update(step))
            scorer.add(to_record(attention, 0, 0), truth)
    return scorer.scores()


def test_a_whole_rig_is_linked():
    result = scores(*(simulate(seed, 8) for seed in range(4)))
    assert result["wearer_accuracy"] > 0.8
    assert result["wearer_wrong_rate"] < 0.02
    assert result["link_f"] > 0.9
    assert result["link_fixed_top_f"] > 0.95
    assert result["look_error_deg"] < 12


def test_rough_boxes_cost_answers_but_add_no_wrong_ones():
    rough = Noise(0.04, 0.15, 0.5, yaw_deg=20, unknown_yaw=0.4, track_numbers=False)
    result = scores(*(simulate(seed, 8, rough) for seed in range(4)))
    assert result["wearer_accuracy"] > 0.6
    assert result["wearer_wrong_rate"] < 0.03


def test_a_fixed_camera_can_stand_in_for_the_drone():
    result = scores(*(simulate(seed, 8, cameras=("fixed", "head", "chest")) for seed in range(4)))
    assert result["wearer_accuracy"] > 0.7
    assert result["wearer_wrong_rate"] < 0.03


def test_nobody_is_named_when_the_wearer_is_out_of_view():
    named = []
    for seed in range(24):
        rig, steps = simulate(seed, 5, cameras=("drone", "head"), fps=4)
        pipeline, wearer = WearerPipeline(rig), steps[0][1]["wearers"]["body1"]["person"]
        for step, truth in steps:
            scene = pipeline.update(without(step, truth, lambda _, id, gone=wearer: id == gone))
            named.append(scene.wearers["body1"].id is not None)
    assert sum(named) < 0.05 * len(named)


def test_the_wearer_is_kept_while_their_camera_sees_nobody():
    rig, steps = simulate(0, 8)
    pipeline = WearerPipeline(rig)
    known = [pipeline.update(step).wearers["body1"].id for step, _ in steps[:50]][-1]
    blind = [without(*step, lambda camera, _: camera == "body1") for step in steps[50:]]
    assert known is not None
    assert {pipeline.update(step).wearers["body1"].id for step in blind} == {known}


def test_ids_outlast_the_drone():
    rig, steps = simulate(1, 8)
    for step, _ in steps[30:60]:
        del step.shots["drone"]
    assert scores((rig, steps))["idf1_fixed"] > 0.95


def test_a_second_top_view_is_linked_whatever_its_turn():
    rig, [(step, _)] = simulate(0, 0.1, cameras=("drone",))
    pipeline = WearerPipeline(Rig(cameras=rig.cameras | {"other": rig.cameras["drone"]}))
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
    rig, steps = simulate(0, 2)
    pipeline = WearerPipeline(rig, WearerSettings(forced_choice=True))
    for step, _ in steps:
        scene = pipeline.update(Step(step.t, step.shots | {"body2": step.shots["body1"]}))
        assert len({wearer.id for wearer in scene.wearers.values()} - {None}) == 2


@pytest.mark.parametrize("people", [0, 1, 2])
def test_a_nearly_empty_scene_gives_no_answer(people):
    rig, steps = simulate(0, 1)
    pipeline = WearerPipeline(rig)
    for step in steps:
        scene = pipeline.update(without(*step, lambda camera, id: id > people or "body" in camera))
        assert [wearer.id for wearer in scene.wearers.values()] == [None, None]
        assert len(scene.views["drone"].people) == people


def test_time_going_back_gives_the_same_answers_again():
    rig, steps = simulate(0, 1)
    pipeline = WearerPipeline(rig)
    first, second = ([pipeline.update(step) for step, _ in steps] for _ in range(2))
    assert first == second
