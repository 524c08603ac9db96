"""From every view's tracked people to a scene."""

from dataclasses import replace

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import best_pairs
from crossview_core.people import View
from crossview_core.rig import Rig
from crossview_core.scene import Scene, Wearer
from wearer_id.registration.body_camera import BodyCamera
from wearer_id.registration.body_view import body_sighting
from wearer_id.registration.facing import Facing
from wearer_id.registration.fitting import camera_pose
from wearer_id.registration.ground import Ground, GroundBuilder, familiarity, track_keys
from wearer_id.registration.identities import Identities
from wearer_id.registration.placement import Placement
from wearer_id.settings import WearerSettings


class Registration:
    def __init__(self, rig: Rig, settings: WearerSettings) -> None:
        self._rig, self._settings = rig, settings
        self._identities = Identities()
        self._builder = GroundBuilder(rig, self._identities)
        self._bodies = {name: BodyCamera() for name, c in rig.cameras.items() if c.role == "body"}
        self._ground_camera: str | None = None
        self._t: float | None = None

    def update(self, t: float, views: dict[str, View]) -> Scene:
        ground = self._builder.update(t, views)
        if ground is None:
            return Scene(t, views, dict.fromkeys(self._bodies, Wearer()))
        for body in self._bodies.values():
            body.belief.advance(ground.ids, 0 if self._t is None else t - self._t)
            if ground.camera != self._ground_camera:
                body.forget_ground()
        self._ground_camera, self._t = ground.camera, t

        placements = {
            name: self._place(name, views[name], ground) for name in self._bodies if name in views
        }
        wearers = self._name_wearers(ground.ids, present=list(placements))
        labelled = {}
        for name, view in views.items():
            tracks = track_keys(name, view)
            ids = [self._identities.last_id(track) for track in tracks]
            if name in placements:
                links = {index: ground.ids[k] for index, k in placements[name].links.items()}
                links = {index: id for index, id in links.items() if id != wearers[name].id}
                ids = [links.get(index) for index in range(len(tracks))]
                for index, person in links.items():
                    self._identities.note(t, tracks[index], person)
            people = [replace(p, id=id) for p, id in zip(view.people, ids, strict=True)]
            labelled[name] = replace(view, people=people)

        poses = ground.poses | {n: p.pose for n, p in placements.items() if p.pose is not None}
        places = dict(zip(ground.ids, map(tuple, ground.layout.points.tolist()), strict=True))
        cameras = {name: camera_pose(pose) for name, pose in poses.items()}
        return Scene(t, labelled, wearers, ground.camera, places, cameras)

    def _place(self, name: str, view: View, ground: Ground) -> Placement:
        seen = body_sighting(view, self._rig.cameras[name].hfov_deg)
        familiar = familiarity(self._identities, track_keys(name, view), ground.ids)
        facing = Facing(ground.looks, [person.head for person in view.people])
        return self._bodies[name].place(view.t, seen, ground.layout, familiar, facing)

    def _name_wearers(self, ids: list[int], present: list[str]) -> dict[str, Wearer]:
        """No two cameras get the same wearer, and a camera without a picture gets none."""
        wearers = dict.fromkeys(self._bodies, Wearer())
        if not present or not ids:
            return wearers
        beliefs = np.array([self._bodies[name].belief.probabilities for name in present])
        # Each belief is discounted by the chance that another camera has that person.
        vacant = np.maximum(1 - beliefs[:, :-1], 1e-6)
        beliefs[:, :-1] *= vacant.prod(axis=0) / vacant
        beliefs = (beliefs / beliefs.sum(axis=1, keepdims=True))[:, :-1]
        for row, column in best_pairs(beliefs + 1e-12).items():
            confidence = float(beliefs[row, column])
            if self._settings.forced_choice or confidence >= self._settings.min_confidence:
                wearers[present[row]] = Wearer(ids[column], confidence)
        return wearers


def layout_log_odds(rig: Rig, views: dict[str, View]) -> Array:
    """For one body view and one other, with no memory: each of the other's people as the wearer."""
    registration = Registration(rig, WearerSettings())
    scene = registration.update(0, views)
    [body] = registration._bodies.values()
    odds = dict(zip(body.belief._ids, np.log(body.belief.probabilities), strict=False))
    return np.array([odds[person.id] for person in scene.views[rig.ranked[0]].people])
