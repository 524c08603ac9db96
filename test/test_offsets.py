from dataclasses import replace

import pytest
from boxes_only import simulate

from crossview_core.step import Step
from crossview_tools.timing_check import TimingCheck
from wearer_id.pipeline import WearerPipeline
from wearer_id.registration.offsets import Timeline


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
    offset = Timeline(rig.cameras["drone"], drone[::4]).offset(rig.cameras[camera], other[::12])
    assert offset.sure
    assert offset.seconds == pytest.approx(late_s, abs=0.2)


def test_a_camera_from_another_day_gets_no_offset(long):
    rig, _, views = long
    other_rig, steps = simulate(4, 40, cameras=("drone", "head"), fps=1)
    pipeline = WearerPipeline(other_rig)
    other = [pipeline.update(step).views["body1"] for step, _ in steps]
    timeline = Timeline(rig.cameras["drone"], [v["drone"] for v in views[:400:4]])
    assert not timeline.offset(other_rig.cameras["body1"], other).sure


@pytest.mark.parametrize("late", [0, 15, 80])
def test_a_run_says_which_camera_is_out_of_step(long, late):
    rig, steps, _ = long
    pipeline, check = WearerPipeline(rig), TimingCheck(rig)
    for (step, _), (later, _) in zip(steps[:200:2], steps[late::2], strict=False):
        shots = step.shots | {"body1": replace(later.shots["body1"], t=step.t)}
        check.add(pipeline.update(Step(step.t, shots)))
    warnings = list(check.warnings())
    assert [warning.split("'")[1] for warning in warnings] == ["body1"] * bool(late)
    assert [float(warning.split()[-1]) for warning in warnings] == pytest.approx(
        [late / 10] * bool(late), abs=0.2
    )
