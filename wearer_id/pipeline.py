"""From one step's pictures to a scene."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from crossview_core.errors import InputError
from crossview_core.people import Person, View
from crossview_core.rig import Camera, Rig, Role
from crossview_core.scene import Scene
from crossview_core.step import Step
from wearer_id.registration.registration import Registration
from wearer_id.settings import WearerSettings
from wearer_id.tracking.views import Perception

if TYPE_CHECKING:
    from wearer_id.pen.scorer import PenScorer


class WearerPipeline:
    def __init__(
        self, rig: Rig, settings: WearerSettings | None = None, live: bool = False
    ) -> None:
        self._rig, self._settings = rig, settings or WearerSettings()
        self.perception = Perception(rig, self._settings, live)
        self._pen: PenScorer | None = None
        if self._settings.method != "layout":
            if not rig.has_pictures:
                raise InputError("PEN needs pictures, and the rig has none; use the layout method")
            from wearer_id.pen import scorer

            self._pen = scorer.PenScorer(self._settings)
        self.reset()

    @property
    def device(self) -> str:
        return self.perception.device

    def warm_up(self) -> None:
        """Compiles what a first step would, so that live answers start at once."""
        people = [Person((150 * n, 100 + 10 * n * n, 30, 90), track=n) for n in range(1, 4)]
        roles: dict[str, Role] = {"a": "fixed", "b": "fixed", "c": "body"}
        rig = Rig(cameras={name: Camera(role=role, video=Path()) for name, role in roles.items()})
        views = {name: View(role, 0, (640, 480), people) for name, role in roles.items()}
        Registration(rig, self._settings).update(0, views)

    def reset(self) -> None:
        """Forgets every person, track and camera pose."""
        self.perception.reset()
        self._registration = Registration(self._rig, self._settings)
        self._last_t = -float("inf")

    def update(self, step: Step) -> Scene:
        """A step from before the last one starts afresh."""
        if step.t < self._last_t:
            self.reset()
        self._last_t = step.t
        return self._register(step, self.perception.update(step.shots))

    def stream(self, steps: Iterable[Step]) -> Iterator[tuple[Step, Scene]]:
        """The same scenes for a recording's steps, sooner, as it works a few steps ahead."""
        return ((s, self._register(s, views)) for s, views in self.perception.stream(steps))

    def _register(self, step: Step, views: dict[str, View]) -> Scene:
        pen = self._pen.score(step, views) if self._pen else None
        return self._registration.update(step.t, views, pen)
