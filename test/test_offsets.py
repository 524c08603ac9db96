from dataclasses import replace

import pytest
from boxes_only import simulate

from crossview_core.inputs.recording import Recording
from crossview_core.step import Frame, Step
from crossview_tools.agreement_check import AgreementCheck
from wearer_id.pipeline import WearerPipeline
from wearer_id.registration.clock_drift import ClockDrift
from wearer_id.registration.offsets import find_offset
from wearer_id.registration.timeline import Timeline, probes_of


@pytest.fixture(scope="module")
def long():
    rig, steps = simulate(3, 100, cameras=("drone", "head", "fixed"))
    pipeline = WearerPipeline(rig)
    return rig, steps, [pipeline.update(step).views for step, _ in steps]


def from_zero(views):
    return [replace(view, t=view.t - views[0].t) for view in views]


@pytest.mark.parametrize(("camera", "late_s"), [("body1", 57.3), ("body1", -41.9), ("fixed1", 3.1)])
def test_a_camera_started_by_hand_is_placed_in_time(long, camera, late_s):
    rig, _, views = long
    skipped = {"drone": round(10 * max(-late_s, 0)), camera: round(10 * max(late_s, 0))}
    drone, other = (from_zero([v[name] for v in views[n:]]) for name, n in skipped.items())
    timeline = Timeline(rig.cameras["drone"], drone[::4])
    offset = find_offset(timeline, probes_of(rig.cameras[camera], other[::12]))
    assert offset.sure
    assert offset.seconds == pytest.approx(late_s, abs=0.2)


def test_a_camera_from_another_day_gets_no_offset(long):
    rig, _, views = long
    other_rig, steps = simulate(4, 40, cameras=("drone", "head"), fps=1)
    pipeline = WearerPipeline(other_rig)
    other = [pipeline.update(step).views["body1"] for step, _ in steps]
    timeline = Timeline(rig.cameras["drone"], [v["drone"] for v in views[:400:4]])
    assert not find_offset(timeline, probes_of(other_rig.cameras["body1"], other)).sure


@pytest.mark.parametrize("late", [0, 7, 15, 80])
def test_a_run_says_which_camera_is_out_of_step(long, late, monkeypatch):
    monkeypatch.setattr("crossview_tools.agreement_check.SUSPECT_S", 600)
    rig, steps, _ = long
    pipeline, check = WearerPipeline(rig), AgreementCheck(rig)
    for (step, _), (later, _) in zip(steps[:200:2], steps[late::2], strict=False):
        shots = step.shots | {"body1": replace(later.shots["body1"], t=step.t)}
        check.add(step, pipeline.update(Step(step.t, shots)))
    warnings = list(check.warnings(pipeline.perception))
    assert [warning.split("'")[1] for warning in warnings] == ["body1"] * bool(late)
    assert [float(warning.split()[-1]) for warning in warnings] == pytest.approx(
        [late / 10] * bool(late), abs=0.2
    )


@pytest.mark.parametrize("rate", [0, 0.0057, -0.01])
def test_a_clock_that_drifts_is_followed_and_a_sound_one_left_alone(tmp_path, monkeypatch, rate):
    rig, steps = simulate(1, 150, fps=4, cameras=("drone", "head"))

    def frames(name, rate):
        for step, _ in steps:
            yield Frame(step.t * (1 + rate), lambda shot=step.shots[name]: shot)

    opened = {"drone": frames("drone", 0), "body1": frames("body1", rate)}
    monkeypatch.setattr(Recording, "_open", lambda _, name, source: (opened[name], None))
    recording, pipeline, drift = Recording(tmp_path, rig), WearerPipeline(rig), ClockDrift(rig)
    for step in recording.steps():
        recording.clock_corrections.update(drift.update(pipeline.update(step)))
    lag_s = recording.clock_corrections["body1"] + 150 * rate
    assert abs(lag_s) <= (0.2 if rate else 0)
