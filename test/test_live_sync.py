import pytest

from crossview_core.inputs.live_sync import MAX_WAITING, LiveSync
from crossview_core.rig import Camera, Rig

RIG = Rig(cameras={"body1": Camera(role="body", topic="a"), "drone": Camera(role="top", topic="b")})


def play(seconds, stamp, take_every=1):
    """Two cameras at 10 Hz. `stamp(camera, now)` is None while that camera is quiet."""
    sync, steps = LiveSync(RIG), []
    for tick in range(seconds * 10):
        now = tick / 10
        for camera in ("drone", "body1"):
            if (t := stamp(camera, now)) is not None:
                sync.push(camera, t, tick, now)
        if tick % take_every == 0 and (step := sync.take(now)):
            steps.append((now, step))
    return sync, steps


def ticks(step):
    return {camera: message for camera, (_, message) in step.items()}


def test_the_newest_frames_win_when_work_is_slow():
    sync, steps = play(3, lambda _, now: now, take_every=7)
    assert [ticks(step) for _, step in steps] == [{"drone": n, "body1": n} for n in range(0, 30, 7)]
    assert (sync.feeds["drone"].received, sync.feeds["drone"].used) == (30, 5)


@pytest.mark.parametrize(("dead", "other"), [("drone", "body1"), ("body1", "drone")])
def test_a_dead_camera_stops_nothing_and_rejoins(dead, other):
    _, steps = play(8, lambda camera, now: None if camera == dead and 2 <= now < 5 else now)
    assert [list(step) for now, step in steps if 3.2 < now < 5] == [[other]] * 17
    assert [list(step) for now, step in steps if now > 5.5] == [["drone", "body1"]] * 24


def test_a_late_camera_is_waited_for():
    _, steps = play(5, lambda camera, now: now - 0.8 * (camera == "body1"))
    late = [ticks(step) for now, step in steps if now > 2]
    assert len(late) == 29
    assert all(step["body1"] == step["drone"] + 8 for step in late)


def test_a_camera_on_another_clock_pairs_by_arrival(caplog):
    _, steps = play(3, lambda camera, now: now + 43 * (camera == "body1"))
    assert ticks(steps[-1][1]) == {"drone": 29, "body1": 29}
    assert caplog.text.count("43.0 s") == 1


def test_a_looping_bag_is_answered_again():
    _, steps = play(6, lambda _, now: 100 + now % 3)
    assert [len(step) for now, step in steps if now >= 3.1] == [2] * 29


def test_a_slow_replay_still_waits_for_the_other_camera():
    sync = LiveSync(RIG)
    for n in range(8):
        sync.push("drone", 0.3 * n, n, now=0.9 * n)
        early = sync.take(0.9 * n + 0.01)
        sync.push("body1", 0.3 * n, n, now=0.9 * n + 0.02)
        step = sync.take(0.9 * n + 0.03)
    assert (early, ticks(step)) == ({}, {"drone": 7, "body1": 7})


def test_a_paused_replay_is_not_taken_for_another_clock():
    sync = LiveSync(RIG)
    for n in range(20):
        for camera in ("drone", "body1"):
            now = n / 10 + 5 * (n >= 10)
            sync.push(camera, n / 10, n, now)
            sync.take(now)
            assert [feed.shift for feed in sync.feeds.values()] == [0, 0]


def test_memory_is_bounded_while_nothing_is_taken():
    sync, _ = play(30, lambda _, now: now, take_every=1000)
    assert len(sync.feeds["drone"].waiting) == MAX_WAITING
