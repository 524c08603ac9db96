"""Holds the scores of accuracy.json, so that no change costs accuracy unnoticed.

After a gain, `pytest -n0 test/test_accuracy.py --rebaseline` writes the new ones. Where CPUs
with and without AVX-512 VNNI differ by more than the tolerance, the file holds the worse score.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from test_commands import crossview

from crossview_lab.measure import measure
from crossview_tools import DEMO
from crossview_tools.evaluation import evaluate
from crossview_tools.run import RunOptions, run_recording
from wearer_id.settings import WearerSettings

BASELINE = Path(__file__).with_name("accuracy.json")
HELD = (
    *("people_f", "people_mask_iou", "idf1_fixed", "link_f", "cip_f"),
    *("wearer_accuracy", "wearer_wrong_rate", "yaw_error_deg", "body_yaw_error_deg"),
)
FROM_BOXES, FROM_MANY_PEOPLE, FROM_FEW_PEOPLE = 0.005, 0.015, 0.04
"""Tolerances. Pictures need more, as each kind of CPU rounds the networks' sums in its own way."""
DEGREES_PER_SHARE = 40
NOISE = ("--box-noise", 0.015, "--yaw-noise", 15, "--unknown-yaw", 0.3, "--no-track-numbers")


@pytest.fixture
def hold(request):
    def hold(name, scores, tolerance):
        baseline = json.loads(BASELINE.read_text())
        scores = {key: round(float(scores[key]), 3) for key in HELD if key in scores}
        if request.config.getoption("--rebaseline"):
            rows = sorted((baseline | {name: scores}).items())
            lines = ",\n".join(f" {json.dumps(key)}: {json.dumps(row)}" for key, row in rows)
            BASELINE.write_text(f"{{\n{lines}\n}}\n")
            return
        for key, held in baseline[name].items():
            lower_is_better = key.endswith(("_deg", "_wrong_rate"))
            loss = (scores[key] - held) * (1 if lower_is_better else -1)
            assert loss <= tolerance * (DEGREES_PER_SHARE if key.endswith("_deg") else 1), key

    return hold


def scores_of(recording, out, top_iou=0.5, **options):
    run_recording(recording, None, out / recording.name, RunOptions(video=False, **options))
    return evaluate(out / recording.name, recording / "truth.jsonl.gz", top_iou=top_iou)


@pytest.mark.parametrize(
    ("name", "options"),
    {
        "drone": ("--seed", 11, "--people", 12, "--leaving", 1),
        "hall": ("--seed", 12, "--people", 6, "--cameras", "fixed,fixed,head,chest"),
        "crowd": ("--seed", 13, "--people", 40, "--cips", 2),
    }.items(),
)
def test_simulated_boxes(hold, tmp_path, name, options):
    scene = ("--format", "boxes", "--seconds", 20, "--fps", 5, *NOISE, *options)
    crossview("simulate", "--out", tmp_path / "scene", *scene)
    hold(f"simulated boxes: {name}", scores_of(tmp_path / "scene", tmp_path / "out"), FROM_BOXES)


def test_the_rendered_demo(hold, tmp_path):
    hold("rendered pictures: demo", scores_of(DEMO, tmp_path), FROM_FEW_PEOPLE)


@pytest.mark.parametrize(
    ("name", "role", "overlap", "tolerance"),
    [
        ("crowds", "fixed", 0.3, FROM_MANY_PEOPLE),
        ("visdrone", "top", 0.3, FROM_MANY_PEOPLE),
        ("oblique_unicamp", "top", 0.5, FROM_FEW_PEOPLE),
        ("overhead_cvcr", "top", 0.3, FROM_FEW_PEOPLE),
        ("overhead_sdd", "top", 0, FROM_FEW_PEOPLE),
        ("mebow", "body", None, FROM_FEW_PEOPLE),
        ("pointing04", "body", None, FROM_FEW_PEOPLE),
    ],
)
def test_real_pictures(hold, real_data, name, role, overlap, tolerance):
    """Without an overlap, the boxes are given."""
    labels, given = real_data / name / "labels.json", overlap is None
    scores = measure(labels, role, WearerSettings(), given, 0.5 if given else overlap, "")
    hold(f"real pictures: {name}", scores, tolerance)


@pytest.mark.parametrize("name", ["pets", "rundle", "cvmhat/library_multi3"])
def test_real_recordings(hold, real_data, tmp_path, name):
    tolerance = FROM_BOXES if "cvmhat" in name else FROM_MANY_PEOPLE
    scores = scores_of(real_data / name, tmp_path)
    if "cvmhat" not in name:
        # One swap of ids moves a whole stretch.
        hold(f"real tracks: {name}", {"idf1_fixed": scores.pop("idf1_fixed")}, FROM_FEW_PEOPLE)
    hold(f"real recording: {name}", scores, tolerance)


@pytest.mark.parametrize("name", ["cip_figure", "cvmhat_pictures"])
def test_real_instants(hold, real_data, tmp_path, name):
    each = [
        {"wearer_wrong_rate": 0} | scores_of(folder, tmp_path, 0.3, single_frame=True)
        for folder in sorted(real_data.glob(f"{name}/*/"))
    ]
    means = {key: np.mean([scores.get(key, 0) for scores in each]) for key in each[0]}
    hold(f"real instants: {name}", means, FROM_FEW_PEOPLE)
