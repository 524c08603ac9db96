"""Ready-made detections in MOTChallenge text form."""

import csv
import logging
import math
from array import array
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np

from crossview_core.arrays import Array
from crossview_core.errors import InputError
from crossview_core.inputs.people_columns import (
    PERSON_NAMES,
    Columns,
    as_chances,
    is_person,
    look_like_corners,
)
from crossview_core.limits import MAX_FRAMES, MAX_PEOPLE
from crossview_core.people import Angle, Person

COLUMNS = "frame,id,left,top,width,height,score"
UNSTATED_STD_DEG = 20.0
FRAME, TRACK, BOX, SCORE, KIND, LINE = 0, 1, slice(2, 6), 6, 9, 10
FEWEST_TO_JUDGE, TITLE_LINES = 10, 10

log = logging.getLogger("crossview")


class PeopleFile:
    """Held as one table, as a file need not be in the order of its frames."""

    def __init__(self, path: Path) -> None:
        table, columns = _table(path)
        self.last_frame = int(table[:, FRAME].max(initial=0))
        table = _people_only(table, columns, path)
        table[:, SCORE] = as_chances(table[:, SCORE])
        self._rows = table[np.argsort(table[:, FRAME], kind="stable")]
        self._frames = self._rows[:, FRAME].astype(int)
        if not len(table):
            log.warning("%s holds no people", path)
        numbered = table[table[:, TRACK] >= 0][:, [LINE, TRACK, FRAME]].astype(np.int64)
        numbered = numbered[np.lexsort(numbered.T)]
        repeated = numbered[1:][(numbered[1:] == numbered[:-1])[:, 1:].all(axis=1)]
        for line, track, frame in repeated[:1]:
            raise InputError(
                f"{path}, line {line}: id {track} is twice in frame {frame}; -1 means none"
            )
        frames, counts = np.unique(self._frames, return_counts=True)
        for frame in frames[counts > MAX_PEOPLE][:1]:
            raise InputError(
                f"{path}: frame {frame} has over {MAX_PEOPLE} people, which is the limit"
            )

    def at(self, frame: int) -> list[Person]:
        """Frames count from 1."""
        start, end = np.searchsorted(self._frames, (frame, frame + 1))
        return [
            Person(
                tuple(box),
                score,
                track=int(track) if track >= 0 else None,
                head=None if math.isnan(yaw) else Angle(yaw, std),
            )
            for _, track, *box, score, yaw, std, _, _ in self._rows[start:end].tolist()
        ]


def _table(path: Path) -> tuple[Array, Columns]:
    numbers, columns = array("d"), Columns()
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        opening = list(islice(file, TITLE_LINES))
        titles = _title_lines(opening)
        for line, text in enumerate(chain(opening[titles:], file), start=titles + 1):
            try:
                cells = _cells(text)
                first = cells[0].lower()
                if not first[:1].isdigit() and (named := Columns.of_header(cells)):
                    columns = named
                elif any(cells) and not first.startswith(("#", "sep=", "frame")):
                    numbers.extend([*_row(cells, columns), line])
            except (ValueError, csv.Error) as error:
                problem = f"{path}, line {line}: {error}; lines are {COLUMNS}"
                # A writer that was killed leaves half a line.
                if text.endswith("\n") or not numbers or text.count(",") >= 6:
                    raise InputError(problem) from error
                log.warning("%s is cut off in line %d, which is left out", path, line)
    return np.frombuffer(numbers).reshape(-1, LINE + 1), columns


def _title_lines(opening: list[str]) -> int:
    """How many lines of words stand above a header."""
    with suppress(ValueError, csv.Error):
        for count, cells in enumerate(map(_cells, opening)):
            if cells[0].isdigit() or Columns.of_header(cells):
                return 0 if cells[0].isdigit() else count
    return 0


def _people_only(table: Array, columns: Columns, path: Path) -> Array:
    # MOTChallenge marks the entries to be ignored with a score of 0.
    table = table[table[:, SCORE] != 0]
    people, empty = (
        is_person(table[:, KIND], table[:, TRACK]),
        (table[:, BOX][:, 2:] <= 0).any(axis=1),
    )
    boxes = table[people & ~empty, BOX]
    if empty.sum() > len(table) / 2 or (len(boxes) and boxes.max() <= 1.5):
        raise InputError(
            f"{path}: its boxes are not in pixels, or have no area; lines are {COLUMNS}"
        )
    if not columns.named and len(boxes) >= FEWEST_TO_JUDGE and look_like_corners(boxes):
        raise InputError(
            f"{path}: columns 5 and 6 look like a box's far corner; if so, add the first line "
            f"'frame,id,x1,y1,x2,y2,score', and if not, '{COLUMNS}'"
        )
    for left_out, cause in (
        (empty, "no width or height"),
        (~people, "a class that is no person's"),
    ):
        if left_out.any():
            count, first = left_out.sum(), table[left_out, LINE][0]
            log.warning(
                "%s: left out %d boxes with %s, first in line %d", path, count, cause, first
            )
    return table[people & ~empty]


def _cells(text: str) -> list[str]:
    if "\0" in text:
        raise ValueError("this is not UTF-8 text; save it as 'CSV UTF-8'")
    delimiter = next((mark for mark in ";\t," if mark in text), " ")
    [row] = csv.reader([text.strip(" \r\n")], delimiter=delimiter, skipinitialspace=True)
    # Spreadsheets take semicolons where the comma is the decimal mark.
    return [(cell.replace(",", ".") if delimiter == ";" else cell).strip() for cell in row] or [""]


def _row(cells: list[str], columns: Columns) -> list[float]:
    if len(cells) <= max(columns.places[name] for name in columns.form):
        raise ValueError(f"{len(cells)} comma-separated values are too few")
    value = {name: cells[place] for name, place in columns.places.items() if place < len(cells)}.get
    frame, track = _number(value("frame", "")), _number(value("id") or "-1")
    box = columns.box(*(_number(value(name, "")) for name in columns.form))
    if not 1 <= frame <= MAX_FRAMES or frame % 1 or track % 1 or track >= 2**31:
        raise ValueError(f"frame and id are whole numbers, and frames run from 1 to {MAX_FRAMES}")
    if max(map(abs, box)) > 1e6:
        raise ValueError("a box is in pixels, and this one is far beyond any picture")
    score, head = _number(value("score") or "1"), [math.nan, 0]
    if (yaw := value("yaw")) and yaw.lower() != "nan":
        head = [_number(yaw), abs(_number(value("std") or str(UNSTATED_STD_DEG)))]
    return [frame, track, *box, score, *head, _kind(value("kind", ""), columns.named)]


def _kind(cell: str, is_class: bool) -> float:
    """A class by its name gets its number in COCO's order; -1 is none."""
    try:
        return _number(cell or "-1")
    except ValueError:
        return 0 if cell.lower() in PERSON_NAMES else 99 if is_class else -1


def _number(cell: str) -> float:
    try:
        if math.isfinite(value := float(cell)):
            return value
    except ValueError:
        pass
    raise ValueError(f"{cell[:30]!r} is not a number")
