from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from boxes_only import simulate

from co_interest.episodes import Episodes
from co_interest.looks import Estimate, look_estimates
from co_interest.online.fusion import LookFusion
from co_interest.paper.crf import viterbi
from co_interest.paper.energies import candidates, transition_energy
from co_interest.paper.fusion import best_faces
from co_interest.pipeline import InterestPipeline
from co_interest.settings import InterestSettings
from crossview_core.geometry import bearing, wrap
from crossview_core.people import Angle, Person, View
from crossview_core.results import to_record
from crossview_core.scene import Attention, CameraPose, CoInterest, Scene, Wearer
from crossview_lab.simulation.scenario import Noise
from crossview_tools.scoring import Scorer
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


def fuse_looks(scene):
    return {person: best.look for person, best in best_faces(look_estimates(scene)).items()}


def answers(scenes, live=False, method="paper"):
    pipeline = InterestPipeline(InterestSettings(method=method), live)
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
    frame = candidates(scene, {1: Estimate(1, Angle(20, 5), "a", worn=False)}, theta_deg=45)
    assert frame.attention == pytest.approx([0, (0.618 + 1) / 2, 0.174 / 2], abs=1e-3)


def test_the_authors_code_averages_over_known_looks_halves_wearers_and_flips_the_change():
    scene = Scene(0, {}, places={1: (0, 0), 2: (5, 0), 3: (0, 5)})
    wearer = {1: Estimate(1, Angle(20, 5), "a", worn=True)}
    before, after = candidates(scene, {}, 45, True), candidates(scene, wearer, 45, True)
    assert after.attention == pytest.approx([0, 0.618 / 2 + 1 / 3, 0.174 / 2], abs=1e-3)
    rising = [transition_energy(before, after, as_coded)[1, 1] for as_coded in (False, True)]
    assert rising == pytest.approx([-0.838, -0.589], abs=1e-3)


@pytest.mark.parametrize("seed", range(20))
def test_turning_or_mirroring_a_scene_moves_every_look_with_it(seed):
    rng = np.random.default_rng(seed)
    camera, place = rng.normal(0, 5, (2, 2)) @ (1, 1j)
    heading, yaw, turn = rng.uniform(-180, 180, 3)

    def looks(move, heading, yaw):
        view = View("body", 0, (9, 9), [Person((0, 0, 1, 1), id=2, head=Angle(yaw, 10))])
        poses = {"me": CameraPose(move(camera).real, move(camera).imag, heading)}
        places = {2: (move(place).real, move(place).imag)}
        found = fuse_looks(Scene(0, {"me": view}, {"me": Wearer(1, 1)}, None, places, poses))
        return np.array([found[1].deg, found[2].deg])

    plain = looks(lambda z: z, heading, yaw)
    turned = looks(lambda z: z * np.exp(1j * np.radians(turn)) + 3, heading + turn, yaw)
    assert wrap(turned - plain - turn) == pytest.approx([0, 0], abs=1e-6)
    assert wrap(looks(np.conj, -heading, -yaw) + plain) == pytest.approx([0, 0], abs=1e-6)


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
    found = answers([from_above(n / 10, 4 if n < 20 else None) for n in range(40)], live=True)
    assert found[:20] == [4] * 20
    assert found[-5:] == [None] * 5


def test_one_of_a_pair_is_no_cip_though_the_papers_rule_says_so():
    scenes = [Scene(0, {}), from_above(0.1, 1, {id: PLACES[id] for id in (1, 2)}), Scene(0.2, {})]
    assert answers(scenes, method="online") == [None] * 3
    assert answers(scenes, method="paper") == [None, 1, None]


@pytest.mark.parametrize("fps", [5, 30])
def test_online_follows_a_change_within_a_second_at_any_rate(fps):
    targets = [2] * 3 * fps + [5] * 3 * fps + [None] * 3 * fps
    scenes = [from_above(n / fps, who) for n, who in enumerate(targets)]
    found = answers(scenes, live=True, method="online")
    settled = [n for n in range(len(targets)) if n % (3 * fps) >= fps]
    assert [found[n] for n in settled] == [targets[n] for n in settled]


def looking(scene, directions, std=10):
    view = scene.views["drone"]
    people = [replace(p, head=Angle(directions.get(p.id, p.head.deg), std)) for p in view.people]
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


def gazing(places, targets, seed=0, seconds=4, std=8):
    """Each person looks at a point, with some noise."""
    rng = np.random.default_rng(seed)
    return [
        looking(
            from_above(n / 10, None, places),
            {id: bearing(places[id], point) + rng.normal(0, std) for id, point in targets.items()},
        )
        for n in range(10 * seconds)
    ]


def cips_of(scenes):
    pipeline = InterestPipeline(live=True)
    return [pipeline.update(scene)[0].cips for scene in scenes]


def scattered(seed, people):
    cells = np.random.default_rng(seed).permutation(list(product(range(-3, 4), range(-2, 3))))
    return dict(
        enumerate(
            map(
                tuple,
                1.6 * cells[:people] + np.random.default_rng(seed).normal(0, 0.2, (people, 2)),
            ),
            1,
        )
    )


@pytest.mark.parametrize("seed", range(6))
def test_a_crowd_that_watches_a_screen_has_no_cip(seed):
    places = scattered(seed, 12)
    screen = (0, max(y for _, y in places.values()) + 2.5)
    assert not any(cips_of(gazing(places, dict.fromkeys(places, screen), seed))[10:])


@pytest.mark.parametrize("seed", range(6))
def test_vague_looks_that_lean_to_the_middle_make_no_cip(seed):
    places, errors = scattered(seed, 25), np.random.default_rng(seed).normal(0, 55, 26)
    misread = {id: bearing(place, (0, 0)) + errors[id] for id, place in places.items()}
    scenes = [looking(from_above(n / 5, None, places), misread, std=55) for n in range(50)]
    assert not any(cips_of(scenes))


def test_a_crowd_that_walks_one_way_has_no_cip():
    start = scattered(0, 10)
    scenes = [
        looking(
            from_above(n / 5, None, {id: (x + n / 4, y) for id, (x, y) in start.items()}),
            dict.fromkeys(start, 0),
        )
        for n in range(40)
    ]
    assert not any(cips_of(scenes))


def test_someone_on_the_line_of_sight_is_not_the_target():
    places = {1: (0, 8), 2: (0, 5.5), 3: (-2, 0), 4: (-1, 0), 5: (0, 0), 6: (1, 0), 7: (2, 0)}
    scenes = gazing(places, dict.fromkeys(range(2, 8), places[1]), std=4)
    assert {cip.id for cips in cips_of(scenes)[10:] for cip in cips} == {1}


@pytest.mark.parametrize("count", [2, 3])
def test_several_cips_each_with_their_watchers(count):
    places = scattered(3, 7 * count)
    wanted = {id: 1 + id % count for id in places if id > count}
    cips = cips_of(gazing(places, {id: places[cip] for id, cip in wanted.items()}))[-1]
    assert sorted(cip.id for cip in cips) == list(range(1, count + 1))
    assert np.mean([wanted.get(w) == cip.id for cip in cips for w in cip.watchers]) > 0.8


def test_unknown_directions_count_neither_way():
    scene = from_above(0, 1)
    crowded = from_above(0, 1, PLACES | {id: (20 + id, 9) for id in range(10, 40)})
    view = crowded.views["drone"]
    people = [p if p.id in PLACES else replace(p, head=None) for p in view.people]
    crowded = replace(crowded, views={"drone": replace(view, people=people)})
    for given in (scene, crowded):
        [cip] = cips_of([replace(given, t=n / 10) for n in range(20)])[-1]
        assert (cip.id, cip.watchers) == (1, [2, 3, 4, 5, 6])


def test_a_brief_flip_of_every_head_changes_nothing():
    scenes = [from_above(n / 10, 2) for n in range(30)]
    view = scenes[20].views["drone"]
    flipped = [replace(p, head=Angle(p.head.deg + 180, 35)) for p in view.people]
    scenes[20] = replace(scenes[20], views={"drone": replace(view, people=flipped)})
    assert [[cip.id for cip in cips] for cips in cips_of(scenes)[10:]] == [[2]] * 20


def seen_by(t, *heads, worn=None, torso=None):
    """One person in as many top views, and perhaps wearing a camera with this heading."""
    people = {
        f"top{n}": Person((0, 0, 1, 1), id=1, head=head, torso=torso)
        for n, head in enumerate(heads)
    }
    views = {name: View("top", t, (9, 9), [person]) for name, person in people.items()}
    poses = dict.fromkeys(views, CameraPose(0, 0, 90))
    if worn is not None:
        views["me"] = View("body", t, (9, 9), [Person((0, 0, 1, 1), id=id) for id in (2, 3, 4)])
        poses["me"] = CameraPose(0, 0, worn)
    return Scene(t, views, {"me": Wearer(1, 1)}, "top0", PLACES, poses)


def test_views_are_fused_by_their_sureness_across_the_seam():
    look = LookFusion().update(seen_by(0, Angle(175, 10), Angle(-165, 20), Angle(0, 50)))[1]
    assert look.deg == pytest.approx(179, abs=1)
    assert look.std_deg < 10


@pytest.mark.parametrize(("on_chest", "expected"), [(False, 0), (True, 50)])
def test_a_chest_cameras_heading_is_not_taken_for_a_gaze(on_chest, expected):
    fusion, torso = LookFusion(), 0 if on_chest else -50
    for n in range(40):
        head = Angle((50 if on_chest else 0) + (-1) ** n * 8, 15)
        look = fusion.update(seen_by(n / 10, head, worn=0, torso=Angle(torso, 15)))[1]
    assert wrap(look.deg - expected) == pytest.approx(0, abs=5)


def test_episodes_start_end_bridge_a_gap_and_skip_a_glance():
    spans = {5: [(1, 2), (2.3, 3)], 7: [(2.5, 2.7)], 8: [(4, 9)]}
    episodes, news = Episodes(), []
    for t in np.arange(50) / 10:
        cips = [
            CoInterest(id, 0.8, [1] + [2] * bool(t < 1.2))
            for id in spans
            if any(a <= t <= b for a, b in spans[id])
        ]
        news += [(t, episode) for episode in episodes.update(Attention(Scene(t, {}), {}, cips))]
    assert [(t, e.id, e.ended) for t, e in news] == [
        (1.4, 5, False),
        (3.7, 5, True),
        (4.4, 8, False),
    ]
    assert (news[1][1].start, news[1][1].end, news[1][1].watchers) == (1, 3, [1])
    assert [(e.id, e.end, e.ended) for e in episodes.flush()] == [(8, 4.9, True)]
