"""What several commands share."""

import json
import sys
from collections.abc import Mapping
from enum import Enum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel
from typer import Option

from crossview_core.errors import InputError
from wearer_id.settings import WearerSettings

DEFAULTS = WearerSettings()


class NumberType(str, Enum):
    auto = "auto"
    int8 = "int8"
    half = "half"
    float32 = "float32"


def described(setting: str, *names: str, of: type[BaseModel] = WearerSettings) -> object:
    """An option with the help and the range of a setting."""
    field = of.model_fields[setting]
    limits = {
        key: getattr(rule, key)
        for rule in field.metadata
        for key in ("ge", "le")
        if hasattr(rule, key)
    }
    return Option(*names, help=field.description, min=limits.get("ge"), max=limits.get("le"))


Out = Annotated[Path, Option(help="The folder to write to.")]
Device = Annotated[str, described("device")]
Precision = Annotated[NumberType, described("precision")]
Detector = Annotated[str, described("detector")]
Masks = Annotated[str, described("masks")]
Weights = Annotated[str, described("weights")]
LineMatches = Annotated[str, described("line_matches")]
Assets = Annotated[Path | None, Option(help="A folder with avatars/ and textures/.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


def print_scores(scores: dict[str, float], as_json: bool = False) -> None:
    table = "\n".join(f"{name:<32}{value:8.3f}" for name, value in scores.items())
    print(json.dumps(scores) if as_json else table)


def print_table(title: str, rows: Mapping[str, Mapping[str, float | None]]) -> None:
    """As Markdown, which also reads well in a terminal."""
    columns = list(next(iter(rows.values()), ["score"]))
    width = max(map(len, (title, *rows)))
    print(f"| {title:<{width}} | {' | '.join(f'{column:>6}' for column in columns)} |")
    print(f"| {'-' * width} | {' | '.join('-' * max(len(column), 6) for column in columns)} |")
    for name, row in rows.items():
        cells = (_cell(v).rjust(max(len(k), 6)) for k, v in row.items())
        print(f"| {name:<{width}} | {' | '.join(cells)} |")


def _cell(value: float | None) -> str:
    return "" if value is None else str(value) if isinstance(value, int) else f"{value:.3f}"


def require(modules: tuple[str, ...], cure: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise InputError(f"{sys.executable} has no module '{module}'; {cure}")


def require_ros() -> None:
    require(("rclpy", "crossview"), "source your colcon workspace, or 'pip install ./ros_wheels'")


def require_rendering() -> None:
    require(("moderngl", "pygltflib"), "in the checkout, run: pip install '.[render]'")
