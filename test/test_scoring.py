import numpy as np
import pytest

from crossview_core.errors import InputError
from crossview_core.mask import Mask
from crossview_tools.evaluation import read_records
from crossview_tools.scoring import Scorer


def person(id, place, **more):
    return {"id": id, "box": [20 * place, 0, 10, 10], **more}


def score(result, truth):
    scorer = Scorer({"drone": "top", "me": "body"})
    scorer.add(result, truth)
    return scorer.scores()


TRUTH = {
    "views": {
        "drone": [person(1, 0), person(2, 1, look_deg=350), person(3, 2, look_deg=0)],
        "me": [person(2, 0), person(3, 1), person(None, 2, ignore=True)],
    },
    "wearers": {"me": {"id": 1}},
    "cip": [{"id": 2}],
}


def test_every_score_on_a_case_worked_by_hand():
    result = {
        "views": {
            "drone": [person(7, 0), person(8, 1, look_deg=10), person(9, 2), person(5, 6)],
            "me": [person(8, 0), person(7, 1), person(None, 2)],
        },
        "wearers": {"me": {"id": 9}},
        "cip": [{"id": 8}, {"id": 9}],
    }
    expected = {
        "people_precision": 5 / 6,
        "people_recall": 1,
        "wearer_accuracy": 0,
        "wearer_wrong_rate": 1,
        "look_error_deg": (20 + 90) / 2,
        "link_precision": 1 / 2,
        "link_recall": 1 / 2,
        "cip_top_precision": 1 / 2,
        "cip_body_f": 1,
        "cip_f": 4 / 5,
    }
    scores = score(result, TRUTH)
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def test_an_angle_that_was_saved_as_text_is_read_or_refused_by_name(tmp_path):
    line = '{"frame": 1, "views": {"a": [{"box": [0, 0, 9, 9], "yaw_deg": "%s"}]}}'
    (file := tmp_path / "truth.jsonl").write_text(line % "12.5")
    assert next(read_records(file))["views"]["a"][0]["yaw_deg"] == 12.5
    file.write_text(line % "left")
    with pytest.raises(InputError, match="yaw_deg"):
        next(read_records(file))


@pytest.mark.parametrize(("left", "wrong"), [(200, 1), (9, 1), (6, 0)])
def test_naming_a_box_that_is_not_on_the_wearer_is_wrong(left, wrong):
    named = {"id": 7, "box": [left, 0, 10, 10]}
    scores = score({"views": {"drone": [named]}, "wearers": {"me": {"id": 7}}}, TRUTH)
    assert (scores["wearer_accuracy"], scores["wearer_wrong_rate"]) == (0, wrong)


def test_idf1_is_that_of_motmetrics():
    """Its release 1.4.0 gives this value. Places 0 to 2 hold the three true people."""
    scorer = Scorer({"drone": "top"})
    truth = {"views": {"drone": [person(place + 1, place) for place in range(3)]}}
    for ids in ["789", "789", "7-9", "879", "87-", "85-", "8564", "8564"]:
        found = [person(int(id), place) for place, id in enumerate(ids) if id != "-"]
        scorer.add({"views": {"drone": found}}, truth)
    assert scorer.scores()["idf1_top"] == pytest.approx(0.5106382978723404)


def test_no_answer_is_a_miss_but_not_wrong():
    scores = score({}, TRUTH)
    assert (scores["wearer_accuracy"], scores["cip_recall"]) == (0, 0)
    assert "wearer_wrong_rate" not in scores


def test_a_windowed_mask_scores_against_a_full_one():
    whole = np.zeros((30, 40), bool)
    whole[5:9, 10:16] = True
    ours = Mask.of(np.ones((4, 4)), left=10, top=5).in_picture((40, 30))
    truth = {"views": {"drone": [person(1, 0, mask=Mask.of(whole).in_picture((40, 30)))]}}
    wearers = {"wearers": {"me": {"id": 1}}}
    scores = score({"views": {"drone": [person(1, 0, mask=ours)]}} | wearers, truth | wearers)
    assert scores["wearer_mask_iou"] == pytest.approx(4 / 6)
    assert scores["wearer_mask_accuracy"] == 1


def test_idf1_counts_a_swap_against_the_shorter_stretch():
    scorer = Scorer({"drone": "top"})
    truth = {"views": {"drone": [person(1, 0), person(2, 1)]}}
    for first, second in [(7, 8)] * 3 + [(8, 7)]:
        scorer.add({"views": {"drone": [person(first, 0), person(second, 1)]}}, truth)
    assert scorer.scores()["idf1_top"] == 3 / 4


@pytest.mark.parametrize(("top_iou", "expected"), [(0.5, 0), (0, 1)])
def test_loose_labels_can_be_matched_by_centre(top_iou, expected):
    scorer = Scorer({"drone": "top"}, top_iou)
    scorer.add(
        {"views": {"drone": [person(1, 1)]}}, {"views": {"drone": [{"box": [0, 0, 90, 90]}]}}
    )
    assert scorer.scores()["people_f"] == expected
