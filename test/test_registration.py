from dataclasses import replace

import numpy as np
import pytest
from boxes_only import simulate, without
from odd_cameras import odd_world

from co_interest.pipeline import InterestPipeline
from crossview_core.optics import Optics
from crossview_core.people import Person
from crossview_core.results import to_record
from crossview_core.rig import Rig
from crossview_core.scene import Attention
from crossview_core.step import Step
from crossview_lab.simulation.scenario import Noise
from crossview_tools.scoring import Scorer
from wearer_id.pipeline import WearerPipeline
from wearer_id.settings import WearerSettings
from wearer_id.wearers.turning import TurnMatch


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


PAIR = ("drone", "head")


@pytest.mark.parametrize(
    "oddity",
    [
        {"hfov_deg": None},
        {"fisheye_deg": 120, "hfov_deg": None},
        {"fisheye_deg": 170, "hfov_deg": 170},
        {"fisheye_deg": 150, "hfov_deg": None, "lens": "fisheye"},
        {"down_deg": 18},
        {"roll_deg": 20},
    ],
    ids=str,
)
def test_any_lens_held_any_way(oddity):
    world = odd_world(**oddity)
    result = scores(*(simulate(seed, 6, kind=world, cameras=PAIR, fps=4) for seed in range(5)))
    assert result["wearer_accuracy"] > 0.75
    assert result["wearer_wrong_rate"] < 0.02
    assert result["link_precision"] > 0.95


def test_camera_info_stands_in_for_a_wrong_field_of_view():
    focal, world = 960 / np.radians(160), odd_world(160, hfov_deg=60)
    optics = Optics.of(
        "a", (1920, 1080), (2 * focal, 0, 960, 0, 2 * focal, 540, 0, 0, 1), [0] * 4, "equidistant"
    )
    recordings = [simulate(seed, 4, kind=world, cameras=PAIR, fps=4) for seed in range(3)]
    assert scores(*recordings)["link_f"] < 0.5
    for step, _ in (step for _, steps in recordings for step in steps):
        step.shots["body1"] = replace(step.shots["body1"], optics=optics)
    assert scores(*recordings)["link_f"] > 0.9


def test_the_wearers_own_arms_mislead_nobody():
    recordings = [simulate(seed, 6, cameras=PAIR, fps=4) for seed in range(5)]
    clean = scores(*recordings)
    for step, _ in (step for _, steps in recordings for step in steps):
        step.shots["body1"].people.extend(Person((x, 380, 220, 160)) for x in (120, 600))
    result = scores(*recordings)
    assert result["wearer_accuracy"] > clean["wearer_accuracy"] - 0.05
    assert result["link_precision"] > 0.97


def test_fixed_cameras_alone_in_a_small_room():
    cameras = ("fixed", "fixed", "head", "chest")
    result = scores(
        *(simulate(s, 8, people=5, indoors=True, cameras=cameras, fps=5) for s in range(5))
    )
    assert result["link_fixed_fixed_f"] > 0.9
    assert result["wearer_accuracy"] > 0.7
    assert result["wearer_wrong_rate"] < 0.02


def test_two_people_in_a_kitchen():
    options = {"people": 2, "indoors": True, "cameras": ("fixed", "head"), "fps": 4}
    result = scores(*(simulate(seed, 20, **options) for seed in range(8)))
    assert result["wearer_accuracy"] > 0.35
    assert result["wearer_wrong_rate"] < 0.03


def test_a_fixed_camera_in_another_place_is_not_linked_but_names_its_own_wearer():
    rig, here = simulate(0, 8, cameras=("fixed", "head"), fps=4)
    _, there = simulate(1, 8, cameras=("fixed",), fps=4)
    elsewhere = rig.cameras["fixed1"]
    pipeline, shared, named = WearerPipeline(Rig(cameras={"far": elsewhere} | rig.cameras)), [], []
    for (step, _), (other, _) in zip(here, there, strict=True):
        scene = pipeline.update(Step(step.t, {"far": other.shots["fixed1"]} | step.shots))
        far, near = ({p.id for p in scene.views[name].people} for name in ("far", "fixed1"))
        shared.append(len(far & near))
        named.append(scene.wearers["body1"].id in near)
    assert np.mean(shared) < 0.5
    assert np.mean(named[8:]) > 0.8


def named_truly(rig, steps):
    """Per step, the true id of whoever is named as the wearer of body1."""
    pipeline, answers = WearerPipeline(rig), []
    for step, truth in steps:
        scene = pipeline.update(step)
        person = scene.views["drone"].find(scene.wearers["body1"].id)
        gaps = {
            p["id"]: abs(np.subtract(p["box"], person.box)).sum()
            for p in truth["views"]["drone"]
            if person
        }
        answers.append(min(gaps, key=gaps.get, default=None))
    return answers


@pytest.mark.parametrize("seed", range(3))
def test_a_camera_is_handed_on(seed):
    rig, steps = simulate(seed, 12, people=14, cameras=("drone", "head", "head"), fps=5)
    first, second = (wearer["person"] for wearer in steps[0][1]["wearers"].values())
    for step, _ in steps[30:]:
        step.shots["body1"], step.shots["body2"] = step.shots["body2"], step.shots["body1"]
    answers = named_truly(rig, steps)
    assert (answers[29], answers[-1]) == (first, second)
    assert set(answers[40:]) <= {second, None}


@pytest.mark.parametrize("seed", range(3))
def test_the_wearer_is_found_again_after_the_drones_tracks_swap(seed):
    rig, steps = simulate(seed, 12, Noise(box=0.01), people=14, cameras=PAIR, fps=5)
    for step, _ in steps[30:]:
        step.shots["drone"].people[:] = [
            replace(p, track=p.track % 14 + 1) for p in step.shots["drone"].people
        ]
    wearer, answers = steps[0][1]["wearers"]["body1"]["person"], named_truly(rig, steps)
    assert answers[29] == answers[-1] == wearer
    assert set(answers[38:]) <= {wearer, None}


def test_a_wearer_leaves_and_returns():
    rig, steps = simulate(2, 18, people=14, cameras=PAIR, fps=4)
    wearer = steps[0][1]["wearers"]["body1"]["person"]
    steps[20:44] = [
        (without(step, truth, lambda _, id: id == wearer), truth) for step, truth in steps[20:44]
    ]
    answers = named_truly(rig, steps)
    assert answers[19] == answers[-1] == wearer
    assert set(answers[24:44]) == {None}


def test_whoever_turns_with_the_camera_is_favoured_and_keeping_still_is_no_evidence():
    def facing(*degrees):
        return np.exp(1j * np.radians(degrees))[:, None] * [10.0**-2, 0]

    match, ids = TurnMatch(), [1, 2, 3]
    match.update(0, 0.0, ids, facing(0, 0, 0))
    along, still, against = match.update(1, np.radians(60), ids, facing(60, 0, -60))
    assert along > 1 and max(still, against) < 0
    assert match.update(2, 0.0, ids, facing(60, 0, -60)).max() <= 0
    assert match.update(3, None, ids, facing(0, 0, 0)) is None


def test_confidence_is_honest():
    rough, answers = Noise(0.04, 0.15, 0.5, 20, 0.4, track_numbers=False), []
    for seed in range(16):
        rig, steps = simulate(seed, 5, rough, people=4 + seed % 8, cameras=PAIR, fps=4)
        pipeline = WearerPipeline(rig, WearerSettings(forced_choice=True))
        # One wearer in six is out of view, about as often as the prior has it.
        hidden = steps[0][1]["wearers"]["body1"]["person"] * (seed % 6 == 0)
        for step, truth in steps:
            if hidden:
                step = without(step, truth, lambda _, id, gone=hidden: id == gone)
            scene, scorer = pipeline.update(step), Scorer({"drone": "top", "body1": "body"}, 0.3)
            scorer.add(to_record(Attention(scene, {}, []), 0, 0), truth)
            answers.append((scene.wearers["body1"].confidence, scorer.scores()["wearer_accuracy"]))
    confidence, right = np.array(answers).T
    for band in (confidence < 0.6, (confidence >= 0.6) & (confidence < 0.97), confidence >= 0.97):
        assert band.sum() > 15
        assert -0.1 < right[band].mean() - confidence[band].mean() < 0.25
