"""Floors on real recordings. docs/figures.md says where they come from."""

from co_interest.settings import InterestSettings
from crossview_tools.evaluation import evaluate
from crossview_tools.run import run_recording
from wearer_id.settings import WearerSettings


def scores(recording, out, **options):
    out = out / recording.name
    run_recording(recording, None, out, WearerSettings(), InterestSettings(), False, False, False)
    return evaluate(out, recording / "truth.jsonl.gz", **options)


def test_wearers_from_real_tracks(real_data, tmp_path):
    result = scores(real_data / "cvmhat" / "library_multi3", tmp_path)
    assert result["wearer_accuracy"] >= 0.95
    assert result["link_f"] >= 0.95


def test_wearers_from_real_pictures(real_data, tmp_path):
    results = [scores(folder, tmp_path) for folder in real_data.glob("cvmhat_pictures/*/")]
    assert sum(result["wearer_accuracy"] for result in results) >= 3
    assert not any(result.get("wearer_wrong_rate") for result in results)


def test_wearers_in_the_co_interest_papers_figure(real_data, tmp_path):
    results = [scores(folder, tmp_path, top_iou=0.3) for folder in real_data.glob("cip_figure/*/")]
    assert sum(round(3 * result["wearer_accuracy"]) for result in results) >= 3
    assert sum(result.get("wearer_wrong_rate", 0) for result in results) <= 1 / 3
