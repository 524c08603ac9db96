import cv2
import numpy as np
import pytest

from crossview_core.people import Angle, HeadSpot, Person
from crossview_core.step import Shot
from wearer_id.perception.soft_mask import SoftMask
from wearer_id.tracking.key_frames import KeyFrames
from wearer_id.tracking.tracker import Tracker


def at(x, y=100, **fields):
    return Person((x, y, 30, 30), **fields)


def seen(tracker, t, people, picture=None, masks=()):
    """`people` is None for a frame that the detector skips."""
    tracker.advance(Shot(t, (640, 360), picture))
    if people is not None:
        tracker.correct(people, masks)
    return [person for person, _ in tracker.people()]


def numbers(*arguments):
    return [person.track for person in seen(*arguments)]


def texture(seed, size):
    noise = np.random.default_rng(seed).integers(0, 255, (size[1] // 8, size[0] // 8), np.uint8)
    return cv2.cvtColor(cv2.resize(noise, size), cv2.COLOR_GRAY2RGB)


def test_people_keep_their_numbers_while_they_cross():
    tracker = Tracker("top")
    steps = [numbers(tracker, n / 10, [at(100 + 7 * n), at(300 - 7 * n, 104)]) for n in range(30)]
    assert steps == [[1, 2]] * 30


def test_a_missed_person_is_reported_briefly_and_found_again():
    tracker = Tracker("top")
    for n in range(5):
        numbers(tracker, n / 10, [at(100)])
    missed = [len(seen(tracker, t, [])) for t in (0.5, 0.8, 1.4)]
    assert missed == [1, 1, 0]
    assert numbers(tracker, 1.5, [at(104)]) == [1]


def test_a_doubtful_detection_continues_a_track_but_starts_none():
    tracker = Tracker("top")
    numbers(tracker, 0, [at(100)])
    assert numbers(tracker, 0.1, [at(101, score=0.3), at(400, score=0.3)]) == [1]


def test_given_track_numbers_are_trusted():
    tracker = Tracker("top", trusting=True)
    first = numbers(tracker, 0, [at(100, track=8), at(400, track=0)])
    assert numbers(tracker, 0.1, [at(100, track=0), at(400, track=8)]) == first[::-1]


def test_a_jerk_of_the_camera_by_one_persons_spacing_swaps_nobody():
    noise = np.random.default_rng(0).integers(0, 255, (18, 40), np.uint8)
    ground = cv2.cvtColor(cv2.resize(noise, (800, 360)), cv2.COLOR_GRAY2RGB)
    ground[95:135] = 90
    tracker = Tracker("top")
    assert numbers(tracker, 0, [at(200), at(245), at(290)], ground[:, :640]) == [1, 2, 3]
    assert numbers(tracker, 0.1, [at(155), at(200), at(245)], ground[:, 45:685]) == [1, 2, 3]


def test_a_doubtful_newcomer_must_be_seen_twice():
    tracker = Tracker("top")
    steps = [[at(100)], *[[at(100), at(400, score=0.6)]] * 2]
    assert [numbers(tracker, n / 10, people) for n, people in enumerate(steps)] == [
        [1],
        [1],
        [1, 2],
    ]


def test_directions_are_steadied_on_the_circle_and_survive_a_flip():
    tracker, heads = Tracker("fixed"), []
    for n, (deg, std) in enumerate([(179, 15), (-179, 15), (178, 15), (0, 50), (-178, 15)]):
        [person] = seen(tracker, n / 10, [at(9, head=Angle(deg, std))])
        heads.append(abs(person.head.deg))
    assert min(heads) > 177


@pytest.mark.parametrize("role", ["top", "fixed", "body"])
def test_between_detections_a_person_is_followed_in_the_picture(role):
    def picture(x):
        canvas = texture(0, (640, 360))
        canvas[100:220, x : x + 48] = texture(1, (48, 120))
        return canvas

    tracker, box = Tracker(role), (200, 100, 48, 120)
    mask = SoftMask(np.full((30, 12), 5.0), box)
    seen(tracker, 0, [Person(box, head=Angle(30, 10))], picture(200), [mask])
    for n in range(1, 4):
        [person] = seen(tracker, n / 10, None, picture(200 + 5 * n))
    assert person.box == pytest.approx((215, 100, 48, 120), abs=2)
    assert person.head.deg == pytest.approx(30)
    assert person.head.std_deg > 12


def test_a_track_follows_the_head_when_someone_in_front_cuts_the_box():
    tracker, head = Tracker("fixed"), HeadSpot(130, 115, 100)
    for n in range(5):
        numbers(tracker, n / 10, [Person((100, 100, 60, 170), head_spot=head)])
    assert numbers(tracker, 0.5, [Person((118, 100, 24, 35), head_spot=head)]) == [1]


@pytest.mark.parametrize("fps", [10, 30])
def test_cameras_take_turns_at_key_frames_and_a_turning_one_gets_more(fps):
    hurried = {"a": False, "b": False, "turning": True}
    keys = KeyFrames(hurried, 0.4, live=False)
    chosen = [[c for c in hurried if keys.take(c, n / fps, hurried[c])] for n in range(4 * fps)]
    counts = [sum(name in step for step in chosen) for name in hurried]
    assert chosen[0] == list(hurried)
    assert not any({"a", "b"} <= set(step) for step in chosen[1:])
    assert 10 <= counts[0] <= counts[1] <= 11 and counts[2] >= 20


@pytest.mark.parametrize(("cost_s", "per_step"), [(0.01, 5), (0.04, 2)])
def test_live_cameras_take_turns_only_on_a_slow_machine(cost_s, per_step):
    keys, counts = KeyFrames("abcde", 0.1, live=True), []
    for t in 0.3 * np.arange(20):
        counts.append(sum(keys.take(c, t, False) for c in keys.allowed(dict.fromkeys("abcde", t))))
        keys.note_step(cost_s * counts[-1])
    assert counts[10:] == [per_step] * 10
