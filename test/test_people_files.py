"""People files as other tools write them."""

import numpy as np
import pytest

from crossview_core.errors import InputError
from crossview_core.inputs.people_file import PeopleFile


@pytest.fixture
def read(tmp_path):
    def read(*lines):
        (tmp_path / "p.txt").write_text("\n".join(lines) + "\n")
        return PeopleFile(tmp_path / "p.txt")

    return read


def test_a_few_boxes_without_area_are_left_out_and_counted(read, caplog):
    people = read("1,1,5,5,9,9", "1,2,640,5,0,9", "1,3,5,5,8,8", "2,3,5,5,8,-1", "2,1,5,5,9,9")
    assert [[person.track for person in people.at(frame)] for frame in (1, 2)] == [[1, 3], [1]]
    assert "left out 2 boxes" in caplog.text


@pytest.mark.parametrize("scores", [(-0.48, 0.3, 2.1), (12, 55, 98), (0.1, 0.5, 0.9)])
def test_scores_keep_their_order_on_any_scale(read, scores):
    low, middle, high = (p.score for p in read(*(f"1,-1,5,5,9,9,{s}" for s in scores)).at(1))
    assert 0 < low < 0.5 <= middle < high <= 1


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("frame,id,x1,y1,x2,y2,score", "1,4,600,300,630,380,0.9"),
        ("frame,xmin,ymin,xmax,ymax,confidence,track_id", "1,600,300,630,380,0.9,4"),
        ("Frame;ID;cx;cy;w;h;conf", "1;4;615;340;30;80;0.9"),
        ("frame,id,bb_left,bb_top,bb_width,bb_height,conf", "1,4,600,300,30,80,0.9"),
    ],
)
def test_a_header_says_what_the_columns_hold(read, header, line):
    [person] = read(header, line).at(1)
    assert (person.box, person.track, person.score) == ((600, 300, 30, 80), 4, 0.9)


def test_corners_without_a_header_are_refused_with_the_cure(read):
    starts = np.random.default_rng(0).integers(100, 600, (20, 2))
    with pytest.raises(InputError, match="x1,y1,x2,y2"):
        read(*(f"1,-1,{x},{y},{x + 30},{y + 80}" for x, y in starts))


@pytest.mark.parametrize(
    "lines",
    [
        ("1,1,5,5,9,9,1,1,1", "1,2,5,5,90,9,1,3,1"),
        ("frame,id,x,y,w,h,label", "1,1,5,5,9,9,Person", "1,2,5,5,90,9,car"),
        ("frame,id,x,y,w,h,class", "1,1,5,5,9,9,0", "1,2,5,5,90,9,2"),
    ],
)
def test_a_car_is_no_person(read, lines):
    assert [person.track for person in read(*lines).at(1)] == [1]


def test_a_place_in_the_world_is_no_class(read):
    assert len(read("1,1,5,5,9,9,1,3.2,1,0", "1,2,5,5,9,9,1,-7.5,1,0").at(1)) == 2


def test_a_spreadsheets_title_and_decimal_commas(read):
    [person] = read("Gate, Monday", "", "frame;id;x;y;w;h", "1;4;10,5;20;30;80").at(1)
    assert person.box == (10.5, 20, 30, 80)
