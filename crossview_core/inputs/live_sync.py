"""Puts live cameras in step. The newest frames win, and no camera can hold up the others."""

import logging
from collections import deque
from dataclasses import dataclass, field
from statistics import median
from threading import Lock
from typing import Generic, TypeVar

from crossview_core.inputs.clocks import RESTART_S, clock_shift, skew_warning
from crossview_core.rig import Rig
from crossview_core.step import RECENT_S

QUIET_S = 1.0
PATIENCE_S = 0.15
"""How long a step waits for a camera beyond that camera's usual delay."""
MAX_WAITING = 60
HISTORY = 7

Message = TypeVar("Message")

log = logging.getLogger("crossview")


@dataclass(frozen=True)
class Arrival(Generic[Message]):
    t: float
    arrived: float
    message: Message


@dataclass
class Feed(Generic[Message]):
    waiting: deque[Arrival[Message]] = field(default_factory=lambda: deque(maxlen=MAX_WAITING))
    times: deque[tuple[float, float]] = field(default_factory=lambda: deque(maxlen=HISTORY))
    """Of the latest frames: their own time, and when they arrived."""
    shift: float = 0.0
    received: int = 0
    used: int = 0
    last_used: Arrival[Message] | None = None
    skew_warning: str | None = None

    @property
    def period(self) -> float:
        if len(self.times) < 2:
            return 0.0
        return (self.times[-1][1] - self.times[0][1]) / (len(self.times) - 1)

    @property
    def lag(self) -> float:
        return median(self.lags)

    @property
    def lags(self) -> list[float]:
        return [arrived - t - self.shift for t, arrived in self.times]

    def age(self, now: float) -> float:
        return now - self.times[-1][1] if self.times else float("inf")

    def alive(self, now: float) -> bool:
        return self.age(now) < max(QUIET_S, 2 * min(self.period, 2.0))


class LiveSync(Generic[Message]):
    """One thread may push while another takes. `now` is any steady clock, in seconds."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self.feeds: dict[str, Feed[Message]] = {name: Feed() for name in rig.ranked}
        self.clock_corrections: dict[str, float] = {}
        """Seconds to add to the times of cameras whose clocks have drifted."""
        self.lock = Lock()
        self._last_t: float | None = None

    def push(self, camera: str, stamp: float, message: Message, now: float) -> None:
        t, feed = self._time_of(camera, stamp), self.feeds[camera]
        with self.lock:
            feed.received += 1
            if feed.times and t < feed.times[-1][0] - RESTART_S:
                self._restart()
            elif feed.times and t < feed.times[-1][0]:
                return
            feed.times.append((t, now))
            feed.waiting.append(Arrival(t, now, message))

    def take(self, now: float) -> dict[str, tuple[float, Message]]:
        """The next step's times and messages, the leading camera's first; empty if none is due."""
        with self.lock:
            if not (alive := self.compare_clocks(now)):
                return {}
            leader = next(iter(alive.values()))
            for lead in reversed(leader.waiting):
                t = lead.t + leader.shift
                if self._last_t is not None and t <= self._last_t:
                    break
                overdue = now - lead.arrived - PATIENCE_S + leader.lag
                if all(
                    _has_reached(f, t) or overdue > max(f.lag, leader.lag) for f in alive.values()
                ):
                    self._last_t = t
                    nearest = {name: _take_nearest(feed, t) for name, feed in alive.items()}
                    return {name: frame for name, frame in nearest.items() if frame}
            return {}

    def compare_clocks(self, now: float) -> dict[str, Feed[Message]]:
        """Shifts the cameras that are on another clock. Returns those that are alive."""
        alive = {name: feed for name, feed in self.feeds.items() if feed.alive(now)}
        lags = {name: feed.lag for name, feed in alive.items() if len(feed.times) == HISTORY}
        # A camera that is already in use keeps its clock, so that time does not jump.
        anchor = max(lags, key=lambda name: alive[name].used > 0, default="")
        for name in lags:
            own, usual = alive[name].lags, alive[anchor].lags
            # A stall or a slow replay moves the lags too, but leaves their ranges overlapping.
            if max(min(own) - max(usual), min(usual) - max(own)) <= 0:
                alive[name].skew_warning = None
                continue
            shift = 0 if self._rig.sets_offsets else clock_shift(name, anchor, lags)
            alive[name].shift += shift
            # People come later than pictures, by the time that it takes to find them.
            if not any(self._rig.cameras[camera].remote for camera in (name, anchor)):
                alive[name].skew_warning = skew_warning(
                    name, anchor, lags[name] - shift - lags[anchor]
                )
        return alive

    def _time_of(self, camera: str, stamp: float) -> float:
        return stamp + self._rig.cameras[camera].offset_s + self.clock_corrections.get(camera, 0)

    def _restart(self) -> None:
        if self._last_t is not None:
            log.info("Time went back; starting afresh")
        self._last_t = None
        for feed in self.feeds.values():
            feed.waiting.clear()
            feed.times.clear()


def _has_reached(feed: Feed[Message], t: float) -> bool:
    """Whether no frame that is still to come would be nearer to `t`."""
    # By its stamps, as a replayed bag may arrive at any speed.
    spacing = (feed.times[-1][0] - feed.times[0][0]) / max(len(feed.times) - 1, 1)
    return feed.times[-1][0] + feed.shift + spacing / 2 >= t


def _take_nearest(feed: Feed[Message], t: float) -> tuple[float, Message] | None:
    nearest = min(feed.waiting, key=lambda arrival: abs(arrival.t + feed.shift - t))
    while feed.waiting[0] is not nearest:
        feed.waiting.popleft()
    if abs(nearest.t + feed.shift - t) > RECENT_S:
        return None
    feed.used += nearest is not feed.last_used
    feed.last_used = nearest
    return nearest.t + feed.shift, nearest.message
