"""Reads a results file and a truth file, and scores one against the other."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator

from crossview_core.arrays import Box
from crossview_core.errors import InputError
from crossview_core.results import RESULTS_FILE, Record
from crossview_core.rig import Role, load_rig
from crossview_tools.scoring import Scorer, Scores

_ANGLES = TypeAdapter(dict[str, float | None])


class _Entry(BaseModel):
    model_config = ConfigDict(extra="allow")
    id: int | None = None

    @model_validator(mode="after")
    def _angles_are_numbers(self) -> "_Entry":
        extra = self.model_extra or {}
        extra |= _ANGLES.validate_python({k: v for k, v in extra.items() if k.endswith("_deg")})
        return self


class _Person(_Entry):
    box: Box


class _Line(BaseModel):
    frame: int
    roles: dict[str, Role] = {}
    views: dict[str, list[_Person]] = {}
    wearers: dict[str, _Entry] = {}
    cip: list[_Entry] | None = None


def evaluate(results: Path, truth: Path, rig: Path | None = None, top_iou: float = 0.5) -> Scores:
    """Steps are paired by `frame`. A true step without a result counts as unanswered."""
    results = results / RESULTS_FILE if results.is_dir() else results
    given = {name: camera.role for name, camera in load_rig(rig).cameras.items()} if rig else {}
    roles, unread = dict(given), read_records(results)
    scorer = Scorer(roles, top_iou)
    waiting: dict[int, Record] = {}
    for record in read_records(truth):
        roles |= record["roles"]
        # Results are read only as far as needed, so that a long run need not fit in memory.
        while record["frame"] not in waiting or not record["views"].keys() <= roles.keys():
            if (answer := next(unread, None)) is None:
                break
            waiting[answer["frame"]] = answer
            roles |= answer["roles"] | given | record["roles"]
        if unknown := sorted(record["views"].keys() - roles.keys()):
            raise InputError(
                f"{truth} has a camera '{unknown[0]}' whose role {results} does not give; "
                "check that they belong together, or add --rig FILE"
            )
        scorer.add(waiting.pop(record["frame"], {}), record)
    if not (scores := scorer.scores()):
        raise InputError(f"{truth} holds nothing to score; it needs 'views' with people")
    return scores


def read_records(path: Path) -> Iterator[Record]:
    if not path.is_file():
        raise InputError(f"no file at {path}; give a .jsonl or .jsonl.gz file")
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    number = 0
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            for line in file:
                number += 1
                if line.strip():
                    yield _Line.model_validate_json(line).model_dump()
    except ValidationError as error:
        problem = error.errors()[0]
        place = "".join(f"{part}: " for part in problem["loc"])
        raise InputError(
            f"{path}, line {number}: {place}{problem['msg']}; each line is one step as JSON"
        ) from error
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is not whole gzip after line {number}: {error}") from error


def truth_file(folder: Path) -> Path:
    files = sorted(folder.glob("truth.jsonl*"))
    if not files:
        raise InputError(f"{folder} holds no truth.jsonl or truth.jsonl.gz")
    return files[0]
