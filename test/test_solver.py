"""The compiled solver against plain arithmetic."""

import numpy as np
import pytest
from boxes_only import simulate

from wearer_id.pipeline import WearerPipeline
from wearer_id.registration.fit import solver
from wearer_id.registration.fit.cues import Cues
from wearer_id.registration.fit.layout import NOBODY, POSE_SIZE
from wearer_id.registration.timeline import Timeline, probes_of


@pytest.mark.parametrize("seed", range(3))
def test_the_jacobian_is_that_of_finite_differences(seed):
    rig, [(step, _)] = simulate(seed, 0.1, people=12, cameras=("drone", "fixed"))
    views = WearerPipeline(rig).update(step).views
    layout = Timeline(rig.cameras["drone"], [views["drone"]]).at(0)
    seen = probes_of(rig.cameras["fixed1"], [views["fixed1"]])[0].seen
    problem = solver.Problem(
        seen, layout, Cues.of(seen, layout, np.zeros((seen.size, layout.size)))
    )
    pose = np.random.default_rng(seed).normal([-15, 0, 0, 0, 0, 0, 0, 0], 0.1)

    def pair_at(pose):
        detections, people, gains = solver._workspace(problem)
        solver._compare(problem, pose, NOBODY, 1.0, detections, people, gains)
        return 0, detections[0], people[0]

    pair, hessian, gradient = pair_at(pose), np.zeros((POSE_SIZE,) * 2), np.zeros(POSE_SIZE)
    solver._add_match(seen, pair, pose, 1.0, 1.0, hessian, gradient)

    def errors_at(pose):
        """Gauss-Newton holds the deviations still."""
        _, detection, person = pair_at(pose)
        person[solver.BEARING_VARIANCE :] = pair[2][solver.BEARING_VARIANCE :]
        return np.array(solver._errors(seen, (0, detection, person), 1.0)[:2])

    nudges = 1e-6 * np.eye(POSE_SIZE)
    jacobian = np.array([errors_at(pose + d) - errors_at(pose - d) for d in nudges]) / 2e-6
    weighted = jacobian * solver.TAILS / (solver.TAILS + errors_at(pose) ** 2)
    assert gradient == pytest.approx(-weighted @ errors_at(pose), rel=1e-4, abs=1e-7)
    assert hessian == pytest.approx(weighted @ jacobian.T, rel=1e-4, abs=1e-7)
