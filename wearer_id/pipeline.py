"""From one step's pictures to a scene."""

from typing import TYPE_CHECKING

from crossview_core.errors import InputError
from crossview_core.rig import Rig
from crossview_core.scene import Scene
from crossview_core.step import Step
from wearer_id.perception.perception import Perception
from wearer_id.registration.registration import Registration
from wearer_id.settings import WearerSettings

if TYPE_CHECKING:
    from wearer_id.pen.scorer import PenScorer


class WearerPipeline:
    def __init__(
        self, rig: Rig, settings: WearerSettings | None = None, live: bool = False
    ) -> None:
        self._rig, self._settings = rig, settings or WearerSettings()
        self._perception = Perception(rig, self._settings, live)
        self._pen: PenScorer | None = None
        if self._settings.method != "layout":
            if not rig.has_pictures:
                raise InputError("PEN needs pictures, and the rig has none; use the layout method")
            from wearer_id.pen import scorer

            self._pen = scorer.PenScorer(self._settings)
        self.reset()

    def reset(self) -> None:
        """Forgets every person, track and camera pose."""
        self._perception.reset()
        self._registration = Registration(self._rig, self._settings)
        self._last_t = -float("inf")

    def update(self, step: Step) -> Scene:
        """A step from before the last one starts afresh."""
        if step.t < self._last_t:
            self.reset()
        self._last_t = step.t
        views = self._perception.update(step.shots)
        return self._registration.update(step.t, views, self._pen and self._pen.score(step, views))
