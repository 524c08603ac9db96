"""crossview from Python, without ROS. docs/python.md describes these names."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from co_interest.pipeline import InterestPipeline
from co_interest.settings import InterestSettings
from crossview_core.arrays import Picture
from crossview_core.errors import InputError
from crossview_core.inputs.recording import Recording
from crossview_core.limits import check_picture_size
from crossview_core.people import Person
from crossview_core.rig import checked_rig
from crossview_core.scene import CoInterest, Wearer
from crossview_core.step import Shot, Step
from crossview_tools import DEMO
from wearer_id.pipeline import WearerPipeline
from wearer_id.settings import WearerSettings

__all__ = [
    "DEMO",
    "Answer",
    "Crowd",
    "InputError",
    "InterestSettings",
    "WearerSettings",
    "pictures_of",
]


@dataclass(frozen=True)
class Answer:
    people: dict[str, list[Person]]
    wearers: dict[str, Wearer]
    cips: list[CoInterest]


class Crowd:
    """Follows one crowd through the pictures of its cameras."""

    def __init__(
        self,
        cameras: Mapping[str, str | Mapping[str, Any]],
        wearers: WearerSettings | None = None,
        interest: InterestSettings | None = None,
    ) -> None:
        """Each camera is given by its role, or by the keys that it would have in a rig file."""
        keys = {name: {"role": c} if isinstance(c, str) else c for name, c in cameras.items()}
        self._rig = checked_rig(
            {"cameras": {n: {**c, "video": ""} for n, c in keys.items()}}, "cameras"
        )
        self._wearers = WearerPipeline(self._rig, wearers)
        self._interest = InterestPipeline(interest, live=True)

    def step(self, t: float, pictures: Mapping[str, Picture]) -> Answer:
        """`t` is in seconds. Pictures are RGB; a camera that has none just now is left out."""
        for name, picture in pictures.items():
            if name not in self._rig.cameras:
                raise InputError(
                    f"no camera '{name}'; the cameras are {', '.join(self._rig.cameras)}"
                )
            if (
                np.shape(picture)[2:] != (3,)
                or np.asarray(picture).dtype != np.uint8
                or not np.size(picture)
            ):
                raise InputError(
                    f"camera '{name}': a picture is uint8, of shape (height, width, 3)"
                )
            check_picture_size(picture.shape[1], picture.shape[0], f"the picture of '{name}'")
        shots = {name: Shot.of(t, np.ascontiguousarray(p)) for name, p in pictures.items()}
        [attention] = self._interest.update(self._wearers.update(Step(t, shots)))
        scene = attention.scene
        return Answer(
            {name: view.people for name, view in scene.views.items()}, scene.wearers, attention.cips
        )


def pictures_of(
    recording: str | Path, rig: str | Path | None = None
) -> Iterator[tuple[float, dict[str, Picture]]]:
    """The time and the pictures of each step of a recording, as `crossview run` pairs them."""
    for step in Recording(Path(recording), Path(rig) if rig else None).steps():
        yield step.t, {name: s.picture for name, s in step.shots.items() if s.picture is not None}
