"""The rig file: which cameras there are, and where their pictures come from."""

import re
import reprlib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.error import MarkedYAMLError

from crossview_core.errors import InputError, first_line, without_secrets
from crossview_core.limits import MAX_CAMERAS, MAX_RIG_BYTES, MAX_SIDE_PX

Role = Literal["top", "fixed", "body"]
Sync = Literal["newest", "strict"]
Side = Annotated[int, Field(gt=0, le=MAX_SIDE_PX)]
ROLES_BY_RANK: tuple[Role, ...] = ("top", "fixed", "body")
TRANSPORTS = "compressed|ffmpeg|foxglove|h264|h265"
"""What image_transport and camera drivers add to a raw topic's name."""


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        known = list(cls.model_fields)
        if not isinstance(values, dict):
            raise ValueError(f"expected 'key: value' pairs; the keys are {', '.join(known)}")
        for key in values:
            if key not in known:
                guess = "".join(f" ('{k}'?)" for k in get_close_matches(str(key).lower(), known, 1))
                # YAML splits an address at a comma, and the rest of its password becomes a key.
                shown = re.sub(".*@", "***@", str(key))
                raise ValueError(f"unknown key '{shown}'{guess}; the keys are {', '.join(known)}")
            if isinstance(values[key], str) and "://" in values[key]:
                raise ValueError(
                    f"'{key}' holds an address, and streams cannot be read; record it to a file, "
                    "or publish it as a topic"
                )
        return values


class Camera(_Section):
    role: Role
    video: Path | None = None
    topic: str | None = None
    people: Path | None = None
    size: tuple[Side, Side] | None = None
    hfov_deg: Annotated[float, Field(gt=5, le=240)] | None = None
    lens: Literal["pinhole", "fisheye"] | None = None
    camera_info: str | None = None
    """A calibration file, or a topic."""
    offset_s: float = 0.0
    rotate: Literal[0, 90, 180, 270] = 0
    """Degrees clockwise that right its pictures."""
    mirror: bool = False
    """Whether left and right are then swapped."""
    remote: bool = False
    """Live, a perception node beside it sends its people."""

    @field_validator("role", "lens", "rotate", mode="before")
    @classmethod
    def _as_meant(cls, value: Any) -> Any:
        """Capitals, a number in quotes, and a turn counter-clockwise."""
        if isinstance(value, str):
            value = int(value) if re.fullmatch(r"-?\d{1,3}", value) else value.lower()
        return value % 360 if isinstance(value, int) else value

    @model_validator(mode="after")
    def _require_a_source(self) -> "Camera":
        if not (self.video or self.topic or self.people):
            raise ValueError("no source; give it 'video', 'topic' or 'people'")
        if not (self.video or self.topic or self.size):
            raise ValueError("'people' without pictures needs 'size: [width, height]'")
        if self.lens == "pinhole" and (self.hfov_deg or 0) >= 170:
            raise ValueError("no pinhole lens is that wide; write 'lens: fisheye'")
        return self

    @property
    def sends_people(self) -> bool:
        return self.remote or not (self.topic or self.video)

    @property
    def calibration_file(self) -> Path | None:
        info = self.camera_info
        return Path(info) if info and info.lower().endswith((".yaml", ".yml")) else None

    @property
    def is_rectified(self) -> bool:
        """By ROS's naming, such as image_rect_color."""
        return bool(re.search("(?<![a-z])(rect|rectified|undistorted)(?![a-z])", self.topic or ""))

    @property
    def info_topic(self) -> str | None:
        """As given, or else the image topic's sibling."""
        if self.camera_info or not self.topic:
            return None if self.calibration_file else self.camera_info
        parent, slash, _ = re.sub(f"/({TRANSPORTS})$", "", self.topic).rpartition("/")
        return f"{parent}{slash}camera_info"


class Rig(_Section):
    cameras: Annotated[dict[str, Camera], Field(min_length=1, max_length=MAX_CAMERAS)]
    fps: Annotated[float, Field(ge=0.001, le=10_000)] | None = None
    sync: Sync = "newest"

    @property
    def sets_offsets(self) -> bool:
        """A user who corrects one clock is trusted about them all."""
        return any(camera.offset_s for camera in self.cameras.values())

    @property
    def has_pictures(self) -> bool:
        return any(camera.video or camera.topic for camera in self.cameras.values())

    @property
    def ranked(self) -> list[str]:
        """Camera names in the order in which they lead: top, then fixed, then body."""
        return sorted(self.cameras, key=lambda name: ROLES_BY_RANK.index(self.cameras[name].role))


def load_rig(path: Path) -> Rig:
    """The rig, with its paths resolved against the file's folder."""
    if not path.is_file():
        raise InputError(f"no rig file at {path}; 'crossview init' writes one")
    if path.stat().st_size > MAX_RIG_BYTES:
        raise InputError(f"{path} is no rig file, as those end at {MAX_RIG_BYTES // 1000} kB")
    try:
        rig = checked_rig(YAML(typ="safe", pure=True).load(path), path)
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}") from error
    except (YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not a YAML rig file: {first_line(error)}") from error

    def resolved(camera: Camera) -> Camera:
        files = {"video": camera.video, "people": camera.people}
        update: dict[str, Path | str] = {
            key: path.parent / file.expanduser() for key, file in files.items() if file
        }
        if camera.calibration_file:
            update["camera_info"] = str(path.parent / camera.calibration_file.expanduser())
        return camera.model_copy(update=update)

    cameras = {name: resolved(camera) for name, camera in rig.cameras.items()}
    return rig.model_copy(update={"cameras": cameras})


class _Shortened(reprlib.Repr):
    def repr_str(self, x: str, level: int) -> str:
        """A password must go first, as a shortened address no longer shows where it is."""
        return super().repr_str(without_secrets(x), level)


def checked_rig(document: object, source: object) -> Rig:
    try:
        return Rig.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "top level"
        cause = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "missing" and problem["loc"][-1] == "role":
            cause += "; it is top, fixed or body"
        elif not isinstance(problem["input"], dict | None):
            shown = _Shortened().repr(problem["input"])[:60]
            cause += f" (found {shown})"
        raise InputError(f"{source}: {place}: {cause}") from error
