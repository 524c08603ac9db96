"""Joins the top and fixed views into layouts of people."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from crossview_core.arrays import Array
from crossview_core.people import View
from crossview_core.rig import Camera, Rig
from wearer_id.identity.acquaintance import Acquaintance
from wearer_id.identity.identities import Identities, TrackKey, track_keys
from wearer_id.registration.cameras.fixed_view import FixedView
from wearer_id.registration.cameras.top_view import TopView
from wearer_id.registration.fit.cues import Cues
from wearer_id.registration.fit.layout import Layout, Sighting
from wearer_id.registration.fit.solver import Problem
from wearer_id.registration.world.merging import first_layout, merged
from wearer_id.registration.world.standing_camera import StandingCamera

OVERLOOKED = {"top": 0.35, "fixed": 0.85}
"""How believable it is that such a camera misses someone. From above, nobody hides anybody."""
LEAST_STRETCH_STD = 0.05
TRACK_TRUST = {"top": 1.5, "fixed": 1.0}


@dataclass
class Ground:
    """The plane of one camera, with every view that could be placed on it."""

    camera: str
    layout: Layout
    tracks: list[list[TrackKey]]
    poses: dict[str, Array]
    ids: list[int] = field(default_factory=list)
    """Like `tracks`, in the layout's order."""


def plane_of(camera: Camera) -> TopView | FixedView:
    return TopView() if camera.role == "top" else FixedView(camera)


class GroundBuilder:
    def __init__(self, rig: Rig, identities: Identities) -> None:
        self._identities = identities
        self._planes = {
            name: plane_of(camera)
            for name in rig.ranked
            if (camera := rig.cameras[name]).role != "body"
        }
        self._cameras: dict[tuple[str, str], StandingCamera] = {}
        self._acquaintances: dict[str, Acquaintance] = defaultdict(Acquaintance)

    def update(self, t: float, views: dict[str, View]) -> list[Ground]:
        """The best-ranked view with people gives the first ground. Views that share nobody with
        it give further ones. Everyone in these views gets an id in `identities`."""
        seen = {n: plane.update(views[n]) for n, plane in self._planes.items() if n in views}
        waiting = [name for name in seen if views[name].people] or list(seen)[:1]
        grounds = []
        while waiting:
            ground = self._start(first := waiting.pop(0), seen[first], views[first])
            # A camera may overlap only one that is placed after it in the rig.
            for name in sorted(waiting, key=lambda name: not self._camera(name, first).settled):
                if self._attach(t, ground, name, seen[name], views):
                    waiting.remove(name)
            grounds.append(ground)
        self._identify(t, grounds, {name: views[name] for name in seen})
        return grounds

    def _start(self, name: str, seen: Sighting, view: View) -> Ground:
        plane = self._planes[name]
        layout = first_layout(
            seen, plane.own_pose, plane.footprint(), plane.scale_std, plane.stretch_std
        )
        tracks = [[track] for track in track_keys(name, view)]
        return Ground(name, layout, tracks, {name: plane.own_pose})

    def _camera(self, name: str, ground: str) -> StandingCamera:
        if (name, ground) not in self._cameras:
            drifts = any(isinstance(self._planes[view], TopView) for view in (name, ground))
            self._cameras[name, ground] = StandingCamera(self._planes[name].scale_std, drifts)
        return self._cameras[name, ground]

    def _attach(
        self, t: float, ground: Ground, name: str, seen: Sighting, views: dict[str, View]
    ) -> bool:
        tracks, camera = track_keys(name, views[name]), self._camera(name, ground.camera)
        known = [self._identities.last_id(group[0]) for group in ground.tracks]
        familiar = self._acquaintances[name].log_odds([number for _, number in tracks], known)
        blank = ground.layout._replace(stretch_std=self._planes[ground.camera].stretch_std)
        placement = camera.place(t, Problem(seen, blank, Cues.of(seen, blank, familiar)))
        if placement.pose is None:
            return False
        footprint, overlooked = (
            self._planes[name].footprint(),
            OVERLOOKED[views[ground.camera].role],
        )
        ground.layout, added = merged(
            ground.layout, seen, placement.pose, placement.links, footprint, overlooked
        )
        for detection, person in placement.links.items():
            ground.tracks[person].append(tracks[detection])
        ground.tracks += [[tracks[detection]] for detection in added]
        ground.poses[name] = placement.pose
        stretch, variance = camera.stretch
        std = float(np.sqrt(variance + LEAST_STRETCH_STD**2))
        if std < ground.layout.stretch_std:
            ground.layout = ground.layout._replace(stretch=float(stretch), stretch_std=std)
        return True

    def _identify(self, t: float, grounds: list[Ground], views: dict[str, View]) -> None:
        trust = {
            track: TRACK_TRUST[view.role] * person.score
            for name, view in views.items()
            for track, person in zip(track_keys(name, view), view.people, strict=True)
        }
        self._identities.begin(t)
        unplaced = dict(trust)
        links: dict[str, dict[int | None, int]] = {name: {} for name in self._planes}
        for ground in grounds:
            ground.ids = self._identities.assign(
                ground.tracks, trust, (ground.camera, ground.layout)
            )
            for group, person in zip(ground.tracks, ground.ids, strict=True):
                for name, number in group:
                    links[name][number] = person
                    unplaced.pop((name, number), None)
        self._identities.assign([[track] for track in unplaced], trust)
        for name, linked in links.items():
            self._acquaintances[name].update(t, linked)
