"""Tells, at the end of a run, which cameras are turned, mirrored or out of step."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from crossview_core.people import View
from crossview_core.rig import Rig
from crossview_core.scene import Scene
from crossview_core.step import Shot, Step
from crossview_tools.orientation import advice, turned, unmirrored
from wearer_id.registration.clock_drift import Clock, ClockDrift
from wearer_id.registration.offsets import LARGEST_S, SURE, find_offset
from wearer_id.registration.timeline import PROBED_S, SAMPLE_S, Timeline, probes_of
from wearer_id.tracking.views import Perception

TOLERATED_S = 0.3
WELL_LINKED = 0.7
KEPT_PICTURES = 4
SHARE_OF_RUN = 0.08
SUSPECT_S = 3.0
"""However short the run was, a camera that seldom agreed with the others is worth this long."""

log = logging.getLogger("crossview")


class AgreementCheck:
    def __init__(self, rig: Rig) -> None:
        self._rig, self._started = rig, time.monotonic()
        self.drift = ClockDrift(rig)
        self._views: dict[str, list[View]] = defaultdict(list)
        self._shots: dict[str, list[Shot]] = defaultdict(list)

    def add(self, step: Step, scene: Scene) -> dict[str, float]:
        """Returns the corrections for clocks that drift."""
        for name, view in scene.views.items():
            kept = self._views[name]
            if (
                kept
                and not kept[-1].t + SAMPLE_S - 0.02 <= view.t <= kept[0].t + PROBED_S + LARGEST_S
            ):
                continue
            kept.append(replace(view, people=[replace(p, mask=None) for p in view.people]))
            # Ever further apart, so that a few pictures span a run of any length.
            if view.role != "top" and len(kept).bit_count() == 1:
                self._shots[name] = [*self._shots[name], step.shots[name]][-KEPT_PICTURES:]
        return self.drift.update(scene)

    def warnings(self, perception: Perception) -> Iterator[str]:
        """Each names a cause that the pictures show. Where they show none, it says nothing."""
        now, cameras, leader = time.monotonic(), self._rig.cameras, self._rig.ranked[0]
        suspects = [name for name in self._rig.ranked if name in self._views and self._is_odd(name)]
        deadline = now + max(SHARE_OF_RUN * (now - self._started), SUSPECT_S * bool(suspects))
        turns = {name: perception.turn_to_right(self._shots[name]) for name in suspects}
        faults = {name: turned(cameras[name], turn) for name, turn in turns.items() if turn}
        upright = {name: views for name, views in self._views.items() if name not in faults}
        faults |= unmirrored(self._rig, upright, deadline)
        for name, righted in faults.items():
            yield f"camera '{name}': {advice(cameras[name], righted)}"
        if cameras[leader].role == "body" or leader in faults:
            return
        for name in suspects:
            clock = self.drift.clocks.get(name, Clock())
            if name == leader or name in faults or clock.drifts or time.monotonic() > deadline:
                continue
            timeline = Timeline(cameras[leader], self._views[leader])
            found = find_offset(timeline, probes_of(cameras[name], self._views[name]), deadline)
            if not (found and found.sure and abs(found.seconds) > TOLERATED_S):
                continue
            if found.gain > SURE or clock.surely_off_by_s > TOLERATED_S / 2:
                yield (
                    f"camera '{name}' does not agree with '{leader}' in time; "
                    f"set its offset_s to {cameras[name].offset_s + found.seconds:.2f}"
                )

    def _is_odd(self, name: str) -> bool:
        """Whether the run itself gave cause to doubt this camera."""
        clock, views = self.drift.clocks.get(name), self._views[name]
        elsewhere = {
            person.id
            for other in self._views.keys() - {name}
            for view in self._views[other]
            for person in view.people
        }
        linked = [p.id is not None and p.id in elsewhere for view in views for p in view.people]
        is_late = clock is not None and clock.surely_off_by_s > TOLERATED_S
        return is_late or sum(linked) <= WELL_LINKED * len(linked)
