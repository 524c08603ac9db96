"""Complete sets of pictures only, by message_filters."""

from types import SimpleNamespace
from typing import Any

from rclpy.time import Time

from crossview_core.errors import InputError
from crossview_core.inputs.live_sync import LiveSync
from crossview_core.rig import Rig

QUEUE = 10
SLOP_S = 0.1
MAX_CAMERAS = 11
"""message_filters takes exponential time in the number of cameras."""


class StrictSync(LiveSync[Any]):
    def __init__(self, rig: Rig) -> None:
        super().__init__(rig)
        if len(rig.cameras) > MAX_CAMERAS:
            raise InputError(f"strict sync takes at most {MAX_CAMERAS} cameras; use 'newest'")
        self._newest: dict[str, tuple[float, Any]] = {}
        self._restart()

    def push(self, camera: str, stamp: float, message: Any, now: float) -> None:
        super().push(camera, stamp, message, now)
        t = self._time_of(camera, stamp)
        header = SimpleNamespace(stamp=Time(nanoseconds=max(round(t * 1e9), 0)).to_msg())
        self._filters[camera].signalMessage(SimpleNamespace(header=header, frame=(t, message)))

    def take(self, now: float) -> dict[str, tuple[float, Any]]:
        with self.lock:
            newest, self._newest = self._newest, {}
            for camera in newest:
                self.feeds[camera].used += 1
                self._last_t = newest[camera][0]
        return newest

    def _complete(self, *messages: Any) -> None:
        with self.lock:
            self._newest = dict(zip(self.feeds, (m.frame for m in messages), strict=True))

    def _restart(self) -> None:
        """A synchroniser stalls for good once time goes back."""
        try:
            import message_filters
        except ModuleNotFoundError as error:
            raise InputError(
                "strict sync needs ROS's message_filters package; install it, or use 'newest'"
            ) from error
        super()._restart()
        self._newest = {}
        self._filters = {camera: message_filters.SimpleFilter() for camera in self.feeds}
        synchroniser = message_filters.ApproximateTimeSynchronizer(
            [*self._filters.values()], QUEUE, SLOP_S
        )
        synchroniser.registerCallback(self._complete)
