from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from boxes_only import simulate

from co_interest.crf import viterbi
from co_interest.energies import candidates
from co_interest.looks import fuse_looks
from co_interest.pipeline import InterestPipeline
from co_interest.settings import InterestSettings
from crossview_core.geometry import bearing, wrap
from crossview_core.people import Angle, Person, View
from crossview_core.results import to_record
from crossview_core.scene import CameraPose, Scene, Wearer
from crossview_tools.scoring import Scorer
from crossview_tools.simulation.scenario import Noise
from wearer_id.pipeline import WearerPipeline

PLACES = dict(enumerate([(0, 0), (4, 1), (3, -3), (-1, 4), (-4, 0), (-2, -4)], start=1))


def from_above(t, target, places=PLACES):
    """Everyone looks at the target, or outwards if there is none."""
    people = []
    for id, place in places.items():
        look = bearing(place, places[target]) if target else bearing(places[1], place)
        box = (*np.multiply(place, 50), 30, 30)
        people.append(Person(box, id=id, head=Angle(float(look), 10)))
    view = View("top", t, (640, 480), people)
    return Scene(t, {"drone": view}, {}, "drone", places, {"drone": CameraPose(0, 0, 90)})


def answers(scenes, sliding=False, method="paper"):
    pipeline = InterestPipeline(InterestSettings(method=method), sliding)
    results = [result for scene in scenes for result in pipeline.update(scene)] + pipeline.flush()
    assert [result.scene for result in results] == scenes
    return [result.cips[0].id if result.cips else None for result in results]


@pytest.mark.parametrize("seed", range(20))
def test_viterbi_finds_what_brute_force_finds(seed):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 5, rng.integers(1, 6))
    frames = [rng.random(size) for size in sizes]
    moves = [rng.random(pair) for pair in pairwise(sizes)]

    def cost(path):
        within = sum(frame[state] for frame, state in zip(frames, path, strict=True))
        return within + sum(move[pair] for move, pair in zip(moves, pairwise(path), strict=True))

    assert tuple(viterbi(frames, moves)) == min(product(*map(range, sizes)), key=cost)


@pytest.mark.parametrize(("yaw", "look"), [(0, 270), (90, 0), (180, 90), (-90, 180)])
def test_a_yaw_lands_on_the_ground(yaw, look):
    view = View("body", 0, (9, 9), [Person((0, 0, 1, 1), id=2, head=Angle(yaw, 10))])
    poses = {"me": CameraPose(1, 1, 70)}
    looks = fuse_looks(Scene(0, {"me": view}, {"me": Wearer(1, 1)}, None, {2: (1, 5)}, poses))
    assert wrap(looks[2].deg - look) == pytest.approx(0)
    assert looks[1].deg == 70


def test_the_surest_view_wins_and_a_guess_counts_as_unknown():
    def view(*heads):
        return View("top", 0, (9, 9), [Person((0, 0, 1, 1), id=i, head=h) for i, h in heads])

    views = {"a": view((1, Angle(10, 30)), (2, Angle(0, 80))), "b": view((1, Angle(50, 9)))}
    poses = dict.fromkeys(views, CameraPose(0, 0, 90))
    assert fuse_looks(Scene(0, views, {}, "a", PLACES, poses)) == {1: Angle(50, 9)}


def test_attention_is_the_papers_v_plus_f():
    scene = Scene(0, {}, places={1: (0, 0), 2: (5, 0), 3: (0, 5)})
    frame = candidates(scene, {1: Angle(20, 5)}, theta_deg=45)
    assert frame.attention == pytest.approx([0, (0.618 + 1) / 2, 0.174 / 2], abs=1e-3)


@pytest.mark.parametrize("method", ["online", "paper"])
@pytest.mark.parametrize("seed", range(5))
def test_the_answer_does_not_depend_on_how_the_ground_is_turned(seed, method):
    turn = np.exp(1j * np.random.default_rng(seed).uniform(0, 7))
    turned = {id: complex(*place) * turn for id, place in PLACES.items()}
    places = {id: (z.real, z.imag * (-1) ** seed) for id, z in turned.items()}
    assert answers([from_above(0, 3, places)], method=method) == [3]


@pytest.mark.parametrize("fps", [6, 30])
def test_windows_follow_the_attention(fps):
    window = round(fps * 50 / 30)
    targets = [2] * window + [None] * window + [5] * (window // 2)
    assert answers([from_above(n / fps, who) for n, who in enumerate(targets)]) == targets


def test_one_stray_frame_is_smoothed_over():
    targets = [1] * 5 + [None] + [1] * 5
    assert answers([from_above(n / 10, who) for n, who in enumerate(targets)]) == [1] * 11


def test_a_sliding_window_answers_at_once_and_lets_go():
    found = answers([from_above(n / 10, 4 if n < 20 else None) for n in range(40)], sliding=True)
    assert found[:20] == [4] * 20
    assert found[-5:] == [None] * 5


@pytest.mark.parametrize("method", ["online", "paper"])
def test_empty_scenes_and_a_pair_have_no_cip(method):
    pair = {id: PLACES[id] for id in (1, 2)}
    assert (
        answers([Scene(0, {}), from_above(0.1, 1, pair), Scene(0.2, {})], method=method)
        == [None] * 3
    )


@pytest.mark.parametrize("fps", [5, 30])
def test_online_follows_a_change_within_a_second_at_any_rate(fps):
    targets = [2] * 3 * fps + [5] * 3 * fps + [None] * 3 * fps
    found = answers([from_above(n / fps, who) for n, who in enumerate(targets)], method="online")
    settled = [n for n in range(len(targets)) if n % (3 * fps) >= fps]
    assert [found[n] for n in settled] == [targets[n] for n in settled]


def looking(scene, directions):
    view = scene.views["drone"]
    people = [replace(p, head=Angle(directions.get(p.id, p.head.deg), 10)) for p in view.people]
    return replace(scene, views={"drone": replace(view, people=people)})


def test_online_beats_the_papers_method_on_the_same_noisy_crowds():
    scorers = {method: Scorer({"drone": "top"}) for method in ("online", "paper")}
    for seed in range(6):
        rig, steps = simulate(seed, 15, Noise(yaw_deg=15), cameras=("drone",), fps=5)
        wearers = WearerPipeline(rig)
        scenes = [wearers.update(step) for step, _ in steps]
        for method, scorer in scorers.items():
            pipeline = InterestPipeline(InterestSettings(method=method))
            results = [result for s in scenes for result in pipeline.update(s)] + pipeline.flush()
            for result, (_, truth) in zip(results, steps, strict=True):
                scorer.add(to_record(result, 0, 0), truth)
    online, paper = (scorer.scores()["cip_f"] for scorer in scorers.values())
    assert 0.4 < paper < online - 0.1
    assert online > 0.8


def test_online_finds_nobody_in_a_queue_that_faces_one_way():
    places = {n: (1.5 * n, 0.2 * (n % 2)) for n in range(1, 9)}
    scenes = [looking(from_above(n / 5, 8, places), dict.fromkeys(places, 0)) for n in range(20)]
    assert answers(scenes, method="online") == [None] * 20
