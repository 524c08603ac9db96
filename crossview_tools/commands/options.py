"""What several commands share."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

from crossview_core.errors import InputError
from wearer_id.settings import WearerSettings

DEFAULTS = WearerSettings()


def described(setting: str, *names: str) -> object:
    return Option(*names, help=WearerSettings.model_fields[setting].description)


Out = Annotated[Path, Option(help="The folder to write to.")]
Device = Annotated[str, described("device")]
Detector = Annotated[str, described("detector")]
Masks = Annotated[str, described("masks")]
Weights = Annotated[str, described("weights")]
Assets = Annotated[Path | None, Option(help="A folder with avatars/ and textures/.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


def print_scores(scores: dict[str, float], as_json: bool = False) -> None:
    table = "\n".join(f"{name:<32}{value:8.3f}" for name, value in scores.items())
    print(json.dumps(scores) if as_json else table)


def require(modules: tuple[str, ...], cure: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise InputError(f"{sys.executable} has no module '{module}'; {cure}")


def require_rendering() -> None:
    require(("moderngl", "pygltflib"), "in the checkout, run: pip install '.[render]'")
