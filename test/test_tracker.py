import cv2
import numpy as np

from crossview_core.people import Angle, Person
from crossview_core.step import Shot
from wearer_id.perception.tracker import Tracker


def at(x, y=100, **fields):
    return Person((x, y, 30, 30), **fields)


def numbers(tracker, t, people, picture=None):
    return [p.track for p in tracker.update(Shot(t, (640, 360), picture, people))[0]]


def test_people_keep_their_numbers_while_they_cross():
    tracker = Tracker("top")
    steps = [numbers(tracker, n / 10, [at(100 + 7 * n), at(300 - 7 * n, 104)]) for n in range(30)]
    assert steps == [[1, 2]] * 30


def test_a_missed_person_is_reported_briefly_and_found_again():
    tracker = Tracker("top")
    for n in range(5):
        numbers(tracker, n / 10, [at(100)])
    missed = [len(tracker.update(Shot(t, (640, 360), None, []))[1]) for t in (0.5, 0.8, 1.2)]
    assert missed == [1, 1, 0]
    assert numbers(tracker, 1.3, [at(104)]) == [1]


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
        [person], _ = tracker.update(Shot(n / 10, (640, 360), None, [at(9, head=Angle(deg, std))]))
        heads.append(abs(person.head.deg))
    assert min(heads) > 177
