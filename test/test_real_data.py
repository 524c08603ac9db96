"""Floors on real boxes. docs/figures.md says where they come from; -n0 -s prints figures."""

import gzip
import json

import numpy as np
import pytest

from co_interest.pipeline import InterestPipeline
from crossview_core.geometry import box_iou
from crossview_core.inputs.recording import Recording
from crossview_core.people import Angle, Person, View
from crossview_core.results import to_record
from crossview_core.rig import Camera, Rig
from crossview_core.scene import Attention, CameraPose, Scene
from crossview_core.step import Shot, Step
from crossview_tools.evaluation import read_records
from crossview_tools.scoring import Scorer
from wearer_id.pipeline import WearerPipeline


def pooled(folders, change):
    """`change(camera, shot, truth, rng)` gives the people to use. Also returns the share named."""
    scorer, named, rng = Scorer({"drone": "top", "body1": "body"}), [], np.random.default_rng(0)
    for folder in folders:
        recording = Recording(folder)
        pipeline = WearerPipeline(recording.rig)
        for step, truth in zip(
            recording.steps(), read_records(folder / "truth.jsonl.gz"), strict=False
        ):
            shots = {
                n: Shot(s.t, s.size, people=change(n, s, truth, rng)) for n, s in step.shots.items()
            }
            scene = pipeline.update(Step(step.t, shots))
            scorer.add(to_record(Attention(scene, {}, []), 0, 0), truth)
            named.append(scene.wearers["body1"].id is not None)
    result = scorer.scores() | {"named": np.mean(named)}
    print(
        {
            key: round(float(value), 4)
            for key, value in result.items()
            if key[:4] in ("wear", "link", "name")
        }
    )
    return result


def roughened(camera, shot, truth, rng):
    boxes = []
    for person in (person for person in shot.people if rng.random() > 0.15):
        corner, sides = np.reshape(person.box, (2, 2))
        start, end = rng.normal([corner, corner + sides], 0.04 * sides)
        boxes.append((*start, *(end - start)))
    for _ in range(rng.poisson(0.5) if shot.people else 0):
        sides = np.array(shot.people[rng.integers(len(shot.people))].box[2:])
        boxes.append((*rng.uniform(0, np.maximum(shot.size - sides, 1)), *sides))
    return [Person(box) for box in boxes]


def without_the_wearer(camera, shot, truth, rng):
    worn = [p["box"] for p in truth["views"]["drone"] if p["id"] == truth["wearers"]["body1"]["id"]]
    return [
        p for p in shot.people if camera != "drone" or box_iou(p.box, worn).max(initial=0) < 0.6
    ]


@pytest.fixture
def pairs(real_data):
    return sorted(real_data.glob("cvmhat/*_g?"))


def test_every_pair_with_the_authors_boxes(pairs):
    result = pooled(pairs, lambda camera, shot, *_: shot.people)
    assert result["wearer_accuracy"] >= 0.998
    assert result["link_f"] >= 0.993


def test_every_pair_with_rough_boxes(pairs):
    result = pooled(pairs, roughened)
    assert result["wearer_accuracy"] >= 0.98
    assert result["link_f"] >= 0.89


def test_nobody_is_named_once_the_wearers_box_is_gone(pairs):
    assert pooled(pairs, without_the_wearer)["named"] == 0


def test_seven_fixed_cameras_are_linked_without_track_numbers(real_data):
    truths, size = list(read_records(real_data / "wildtrack/truth.jsonl.gz")), (1920, 1080)
    roles = dict.fromkeys(truths[0]["views"], "fixed")
    pipeline = WearerPipeline(
        Rig(cameras={n: Camera(role="fixed", people=n, size=size) for n in roles})
    )
    scorer = Scorer(roles)
    for n, truth in enumerate(truths):
        people = {name: [Person(p["box"]) for p in view] for name, view in truth["views"].items()}
        scene = pipeline.update(
            Step(n / 2, {k: Shot(n / 2, size, people=v) for k, v in people.items()})
        )
        scorer.add(to_record(Attention(scene, {}, []), 0, 0), truth)
    print(result := scorer.scores()["link_fixed_fixed_f"])
    assert result >= 0.965


def test_the_watchers_of_a_cip_in_real_conversations_are_more_often_their_group(real_data):
    instants = []
    for path in sorted(real_data.glob("groups/*.jsonl.gz")):
        with gzip.open(path) as file:
            instants += [instant for instant in map(json.loads, file) if instant.get("groups")]
    with_cip, watchers, others = 0, [], []
    for instant in instants:
        people = [
            Person((0, 0, 1, 1), id=p["id"], head=Angle(p["look_deg"], 10))
            for p in instant["people"]
        ]
        places = {p["id"]: (p["x_m"], p["y_m"]) for p in instant["people"]}
        views, poses = {"a": View("top", 0, (9, 9), people)}, {"a": CameraPose(0, 0, 90)}
        [attention] = InterestPipeline(live=True).update(Scene(0, views, {}, "a", places, poses))
        with_cip += bool(attention.cips)
        for cip in attention.cips:
            group = next((group for group in instant["groups"] if cip.id in group), [])
            watchers += [person in group for person in cip.watchers]
            others += [person in group for person in places.keys() - {cip.id, *cip.watchers}]
    print(
        f"{with_cip} of {len(instants)}; {sum(watchers)} of {len(watchers)} watchers in the group"
    )
    assert with_cip == pytest.approx(16, abs=3)
    assert np.mean(watchers) > max(0.5, 2 * np.mean(others))
