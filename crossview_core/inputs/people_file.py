"""Ready-made detections in MOTChallenge text form."""

import csv
import logging
import math
from array import array
from pathlib import Path

import numpy as np

from crossview_core.errors import InputError
from crossview_core.limits import MAX_FRAMES, MAX_PEOPLE
from crossview_core.people import Angle, Person

COLUMNS = "frame,id,left,top,width,height,score"
UNSTATED_STD_DEG = 20.0
FRAME, TRACK, LINE = 0, 1, 9

log = logging.getLogger("crossview")


class PeopleFile:
    """Held as one table, as a file need not be in the order of its frames."""

    def __init__(self, path: Path) -> None:
        table = np.frombuffer(_numbers(path)).reshape(-1, LINE + 1)
        self._rows = table[np.argsort(table[:, FRAME], kind="stable")]
        self._frames = self._rows[:, FRAME].astype(int)
        self.last_frame = int(self._frames.max(initial=0))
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
            for _, track, *box, score, yaw, std, _ in self._rows[start:end].tolist()
        ]


def _numbers(path: Path) -> array:
    numbers = array("d")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line, text in enumerate(file, start=1):
            try:
                if row := _parse(text):
                    numbers.extend([*row, line])
            except (ValueError, csv.Error) as error:
                problem = f"{path}, line {line}: {error}; lines are {COLUMNS}"
                # A writer that was killed leaves half a line.
                if text.endswith("\n") or not numbers or text.count(",") >= 6:
                    raise InputError(problem) from error
                log.warning("%s is cut off in line %d, which is left out", path, line)
    return numbers


def _parse(text: str) -> list[float] | None:
    if "\0" in text:
        raise ValueError("this is not UTF-8 text; save it as 'CSV UTF-8'")
    # Semicolons first, so that a decimal comma is refused and not misread.
    delimiter = next((mark for mark in ";\t," if mark in text), " ")
    [row] = csv.reader([text.strip(" \r\n")], delimiter=delimiter, skipinitialspace=True)
    cells = [cell.strip() for cell in row]
    if not any(cells) or cells[0].startswith(("#", "sep=")) or cells[0].lower().startswith("frame"):
        return None
    if len(cells) < 6:
        raise ValueError(f"{len(cells)} comma-separated values are too few")
    cells += [""] * 6
    frame, track, left, top, width, height = map(_number, cells[:6])
    if not 1 <= frame <= MAX_FRAMES or frame % 1 or track % 1 or track >= 2**31:
        raise ValueError(f"frame and id are whole numbers, and frames run from 1 to {MAX_FRAMES}")
    if min(width, height) <= 0 or max(map(abs, (left, top, width, height))) > 1e6:
        raise ValueError("a box is in pixels, with a width and height above 0")
    score, head = _number(cells[6] or "1"), [math.nan, 0]
    if cells[10] and cells[10].lower() != "nan":
        head = [_number(cells[10]), abs(_number(cells[11] or str(UNSTATED_STD_DEG)))]
    # MOTChallenge marks the entries to be ignored with a score of 0.
    return (
        [frame, track, left, top, width, height, score if 0 < score <= 1 else 1, *head]
        if score
        else None
    )


def _number(cell: str) -> float:
    try:
        if math.isfinite(value := float(cell)):
            return value
    except ValueError:
        pass
    raise ValueError(f"{cell[:30]!r} is not a number")
