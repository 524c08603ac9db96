"""Ready-made detections in MOTChallenge text form."""

import csv
import math
from pathlib import Path

from crossview_core.errors import InputError
from crossview_core.people import Angle, Person

COLUMNS = "frame,id,left,top,width,height,score"
UNSTATED_STD_DEG = 20.0


def read_people(path: Path) -> dict[int, list[Person]]:
    """People by frame number, counted from 1."""
    frames: dict[int, list[Person]] = {}
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line, text in enumerate(file, start=1):
            # Semicolons first, so that a decimal comma is refused and not misread.
            [row] = csv.reader([text], delimiter=next((d for d in ";\t" if d in text), ","))
            cells = [cell.strip() for cell in row]
            if not any(cells) or cells[0].startswith("#") or cells[0].lower() == "frame":
                continue
            try:
                frame, person = _parse(cells)
                others = frames.setdefault(frame, [])
                if person.track is not None and any(p.track == person.track for p in others):
                    raise ValueError(f"id {person.track} is twice in frame {frame}; -1 means none")
            except ValueError as error:
                raise InputError(f"{path}, line {line}: {error}; lines are {COLUMNS}") from error
            # MOTChallenge marks the entries to be ignored with a score of 0.
            if person.score:
                others.append(person)
    return frames


def _parse(cells: list[str]) -> tuple[int, Person]:
    if len(cells) < 6:
        raise ValueError(f"{len(cells)} comma-separated values are too few")
    cells = cells + [""] * 6
    frame, track, left, top, width, height = map(_number, cells[:6])
    if frame < 1 or frame % 1 or track % 1:
        raise ValueError("frame and id must be whole numbers, and frames count from 1")
    if min(width, height) <= 0:
        raise ValueError("width and height must be above 0")
    score = _number(cells[6] or "1")
    head = None
    if cells[10]:
        head = Angle(_number(cells[10]), abs(_number(cells[11] or str(UNSTATED_STD_DEG))))
    return int(frame), Person(
        (left, top, width, height),
        score if 0 <= score <= 1 else 1.0,
        track=int(track) if track >= 0 else None,
        head=head,
    )


def _number(cell: str) -> float:
    try:
        if math.isfinite(value := float(cell)):
            return value
    except ValueError:
        pass
    raise ValueError(f"{cell[:30]!r} is not a number")
