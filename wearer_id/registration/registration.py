"""From every view's tracked people to a scene."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import replace

import numpy as np

from crossview_core.arrays import Array
from crossview_core.geometry import bearing, best_pairs
from crossview_core.people import View
from crossview_core.rig import Rig
from crossview_core.scene import HEADING_STD_DEG, CameraPose, Scene, Wearer
from wearer_id.identity.identities import Identities, TrackKey, track_keys
from wearer_id.registration.cameras.body_view import body_sighting
from wearer_id.registration.cameras.lens import Lens
from wearer_id.registration.fit.layout import HEADING, STRETCH
from wearer_id.registration.fit.placement import Placement
from wearer_id.registration.world.ground import Ground, GroundBuilder
from wearer_id.settings import WearerSettings
from wearer_id.wearers.body_camera import BodyCamera, BodyPicture
from wearer_id.wearers.pen_evidence import pen_log_odds
from wearer_id.wearers.wearer_belief import WearerBelief

PenScores = Mapping[str, Mapping[TrackKey, float]]


class Registration:
    def __init__(self, rig: Rig, settings: WearerSettings) -> None:
        self._rig, self._settings = rig, settings
        self._identities = Identities()
        self._builder = GroundBuilder(rig, self._identities)
        self._worn = [name for name, camera in rig.cameras.items() if camera.role == "body"]
        self._bodies: dict[str, dict[str, BodyCamera]] = {}
        """Per ground that was in use at the last step, and per body camera."""
        self._pans: dict[str, float | None] = {}
        self._t: float | None = None

    def update(self, t: float, views: dict[str, View], pen: PenScores | None = None) -> Scene:
        grounds = self._builder.update(t, views)
        wearers = dict.fromkeys(self._worn, Wearer())
        if not grounds:
            return Scene(t, views, wearers)
        self._advance(t, grounds)
        present = [name for name in self._worn if name in views]
        links, poses = {}, {name: Placement(pose) for name, pose in grounds[0].poses.items()}
        for name in present:
            placements = self._place(name, views[name], grounds, (pen or {}).get(name))
            ground, best = max(zip(grounds, placements, strict=True), key=lambda p: len(p[1].links))
            links[name] = {index: ground.ids[k] for index, k in best.links.items()}
            if placements[0].pose is not None:
                poses[name] = placements[0]
        wearers |= self._name_wearers(grounds, present)

        labelled = {}
        for name, view in views.items():
            ids = [self._identities.last_id(track) for track in track_keys(name, view)]
            if name in links:
                others = {
                    i: person for i, person in links[name].items() if person != wearers[name].id
                }
                ids = [others.get(index) for index in range(len(ids))]
            people = [replace(p, id=id) for p, id in zip(view.people, ids, strict=True)]
            labelled[name] = replace(view, people=people)
        return _scene(t, labelled, wearers, grounds[0], poses)

    def belief(self, camera: str) -> dict[int, float]:
        """How likely each person on the first ground is to wear this camera."""
        belief = next(iter(self._bodies.values()))[camera].belief
        return dict(zip(belief.ids, belief.probabilities.tolist(), strict=False))

    def _advance(self, t: float, grounds: list[Ground]) -> None:
        """A new ground inherits the beliefs of the last first one, as ids outlast cameras."""
        earlier = next(iter(self._bodies.values()), {})
        elapsed_s = 0 if self._t is None else t - self._t
        trusts_layout = self._settings.method != "pen"
        self._bodies = {
            ground.camera: self._bodies.get(ground.camera)
            or {
                name: BodyCamera(
                    deepcopy(earlier[name].belief) if earlier else WearerBelief(), trusts_layout
                )
                for name in self._worn
            }
            for ground in grounds
        }
        for ground in grounds:
            for body in self._bodies[ground.camera].values():
                body.belief.advance(ground.ids, elapsed_s, self._identities.moves)
        self._t = t

    def _place(
        self, name: str, view: View, grounds: list[Ground], pen: Mapping[TrackKey, float] | None
    ) -> list[Placement]:
        lens = Lens.of(self._rig.cameras[name], view)
        before, self._pans[name] = self._pans.get(name), view.pan
        turn = None
        if before is not None and view.pan is not None:
            turn = 2 * lens.edge * (view.pan - before) / view.size[0]
        tracks = [person.track for person in view.people]
        picture = BodyPicture(view.t, body_sighting(view, lens), tracks, turn)
        return [
            self._bodies[ground.camera][name].place(
                picture, ground, pen_log_odds(pen, ground.tracks) if pen else None
            )
            for ground in grounds
        ]

    def _name_wearers(self, grounds: list[Ground], present: list[str]) -> dict[str, Wearer]:
        """No two cameras get the same wearer, and a camera without a picture gets none."""
        ids = [person for ground in grounds for person in ground.ids]
        if not present or not ids:
            return {}
        beliefs = np.hstack(
            [
                _shared_out([self._bodies[g.camera][name].belief.probabilities for name in present])
                for g in grounds
            ]
        )
        wearers = {}
        for row, column in best_pairs(beliefs + 1e-12).items():
            confidence = float(beliefs[row, column])
            if self._settings.forced_choice or confidence >= self._settings.min_confidence:
                wearers[present[row]] = Wearer(ids[column], confidence)
        return wearers


def layout_log_odds(rig: Rig, views: dict[str, View]) -> Array:
    """For one body view and one other, with no memory: each of the other's people as the wearer."""
    registration, (other, body) = Registration(rig, WearerSettings(method="layout")), rig.ranked
    people, belief = registration.update(0, views).views[other].people, registration.belief(body)
    return np.log([belief[person.id or 0] for person in people])


def _shared_out(beliefs: list[Array]) -> Array:
    """Each camera's belief, discounted by the chance that another camera has that person."""
    table = np.array(beliefs)
    vacant = np.maximum(1 - table[:, :-1], 1e-6)
    table[:, :-1] *= vacant.prod(axis=0) / vacant
    return (table / table.sum(axis=1, keepdims=True))[:, :-1]


def _scene(
    t: float,
    views: dict[str, View],
    wearers: dict[str, Wearer],
    ground: Ground,
    poses: dict[str, Placement],
) -> Scene:
    """A fixed camera's ground is made true. A top view's keeps its picture's proportions."""
    stretch = 0.0 if views[ground.camera].role == "top" else ground.layout.stretch
    scale, cameras = (1, np.exp(stretch)), {}
    for name, placement in poses.items():
        pose = np.asarray(placement.pose)
        ahead = (np.cos(pose[HEADING]), np.sin(pose[HEADING]) * np.exp(stretch - pose[STRETCH]))
        x, y = (pose[:2] * scale * (views[name].role != "top")).tolist()
        std_deg = max(float(np.degrees(placement.heading_std)), HEADING_STD_DEG)
        cameras[name] = CameraPose(x, y, float(bearing((0, 0), ahead) % 360), std_deg)
    places = dict(zip(ground.ids, map(tuple, (ground.layout.points * scale).tolist()), strict=True))
    return Scene(t, views, wearers, ground.camera, places, cameras)
