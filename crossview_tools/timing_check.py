"""Tells, at the end of a run, which cameras do not agree with the others in time."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from crossview_core.people import View
from crossview_core.rig import Rig
from crossview_core.scene import Scene
from wearer_id.registration.offsets import LARGEST_S, PROBED_S, SAMPLE_S, Timeline

TOLERATED_S = 0.3
WELL_LINKED = 0.6

log = logging.getLogger("crossview")


class TimingCheck:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._views: dict[str, list[View]] = defaultdict(list)

    def add(self, scene: Scene) -> None:
        for name, view in scene.views.items():
            kept = self._views[name]
            if (
                not kept
                or kept[-1].t + SAMPLE_S - 0.02 <= view.t <= kept[0].t + PROBED_S + LARGEST_S
            ):
                kept.append(replace(view, people=[replace(p, mask=None) for p in view.people]))

    def warnings(self) -> Iterator[str]:
        leader, *others = self._rig.ranked
        if self._rig.cameras[leader].role == "body":
            return
        timeline = Timeline(self._rig.cameras[leader], self._views[leader])
        known = {person.id for view in self._views[leader] for person in view.people}
        for name in others:
            camera, views = self._rig.cameras[name], self._views[name]
            if (near := timeline.offset(camera, views, quick=True)) is None:
                continue
            linked = [person.id in known for view in views for person in view.people]
            if not near.seconds and (near.sure or sum(linked) >= WELL_LINKED * len(linked)):
                continue
            log.info("Checking whether camera '%s' is in step with '%s'", name, leader)
            far = timeline.offset(camera, views)
            if far and far.sure and abs(far.seconds) > TOLERATED_S:
                yield (
                    f"camera '{name}' does not agree with '{leader}' in time, so its answers are "
                    f"not to be trusted; set its offset_s to {camera.offset_s + far.seconds:.2f}"
                )
            elif far and not far.sure and sum(linked) < WELL_LINKED / 2 * len(linked):
                yield (
                    f"camera '{name}' seldom agrees with '{leader}'; if they film the same people, "
                    "check its role and its offset_s"
                )
