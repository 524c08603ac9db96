"""The best picture so far of each person."""

from base64 import b64encode
from typing import NamedTuple

import numpy as np

from crossview_core.inputs.image_messages import jpeg_bytes
from crossview_core.scene import Scene
from crossview_core.step import Step
from wearer_id.perception.crops import crop

SIZE = (120, 160)
FORGET_S = 30.0


class _Portrait(NamedTuple):
    merit: float
    jpeg: bytes


class Portraits:
    def __init__(self) -> None:
        self._best: dict[int, _Portrait] = {}
        self._seen_at: dict[int, float] = {}
        self.wanted: set[int] = set()
        """These are never forgotten."""

    def add(self, step: Step, scene: Scene) -> None:
        for name, view in scene.views.items():
            picture = step.shots[name].picture
            for person in view.people:
                if picture is None or person.id is None or not person.mask:
                    continue
                self._seen_at[person.id] = scene.t
                left, top, width, height = person.box
                # Large, upright and facing the camera; a body view's link must come on top of that.
                facing = (
                    1 + np.cos(np.radians(person.head.deg)) / 2
                    if person.head and view.role != "top"
                    else 0.5
                )
                merit = (
                    min(height, 2.5 * width, 250)
                    * person.score
                    * facing
                    * (0.7 if view.role == "body" else 1)
                )
                if person.id not in self._best or merit > 1.1 * self._best[person.id].merit:
                    tall = 1.1 * max(height, width * SIZE[1] / SIZE[0])
                    wide = tall * SIZE[0] / SIZE[1]
                    window = (left + (width - wide) / 2, top + (height - tall) / 2, wide, tall)
                    self._best[person.id] = _Portrait(
                        merit, jpeg_bytes(crop(picture, window, SIZE), 85).tobytes()
                    )
        for gone in [p for p, t in self._seen_at.items() if scene.t - t > FORGET_S]:
            del self._seen_at[gone]
            if gone not in self.wanted:
                del self._best[gone]

    def data_url(self, person: int) -> str | None:
        best = self._best.get(person)
        return best and f"data:image/jpeg;base64,{b64encode(best.jpeg).decode()}"
