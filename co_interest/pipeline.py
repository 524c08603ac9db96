"""From scenes to look directions and the co-interest persons."""

from co_interest.online.method import OnlineMethod
from co_interest.paper.method import PaperMethod
from co_interest.settings import InterestSettings
from crossview_core.scene import Attention, Scene


class InterestPipeline:
    """Answers every scene exactly once, in order: live at once, and else up to a window later."""

    def __init__(self, settings: InterestSettings | None = None, live: bool = False) -> None:
        self._settings, self._live = settings or InterestSettings(), live
        self._t: float
        self._start()

    def update(self, scene: Scene) -> list[Attention]:
        """A scene from before the last one starts afresh."""
        answers = self.flush() if scene.t < self._t else []
        self._t = scene.t
        return answers + self._method.update(scene)

    def flush(self) -> list[Attention]:
        """Answers the scenes that were waiting, and forgets the past."""
        answers = self._method.flush()
        self._start()
        return answers

    def _start(self) -> None:
        kind = OnlineMethod if self._settings.method == "online" else PaperMethod
        self._method: OnlineMethod | PaperMethod = kind(self._settings, self._live)
        self._t = -float("inf")
