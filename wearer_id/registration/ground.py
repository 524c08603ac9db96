"""Joins the top and fixed views into one layout of people."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from crossview_core.arrays import Array
from crossview_core.people import Angle, View
from crossview_core.rig import Rig
from wearer_id.registration.fitting import camera_pose
from wearer_id.registration.fixed_view import FixedView
from wearer_id.registration.identities import Identities, TrackKey
from wearer_id.registration.layout import Layout
from wearer_id.registration.standing_camera import StandingCamera
from wearer_id.registration.top_view import TopView

OWN_POSE = np.array([0, 0, np.pi / 2, 0, 0, 0])
SAME_PERSON_M = 1.0
"""Somebody unlinked this near a known person is more likely a failed link than a newcomer."""
POSE_ERROR = 0.06
"""What a fitted pose adds to a place's doubt, per metre from the camera."""
BEYOND_DOUBT = 0.95
FAMILIAR_LOG_ODDS = 1.5


@dataclass(frozen=True)
class Ground:
    camera: str
    layout: Layout
    ids: list[int]
    looks: list[Angle | None]
    """Both in the layout's order."""
    poses: dict[str, Array]


class GroundBuilder:
    """The best-ranked view that is present gives the ground. The others are fitted to it."""

    def __init__(self, rig: Rig, identities: Identities) -> None:
        self._identities = identities
        self._planes: dict[str, TopView | FixedView] = {
            name: TopView() if camera.role == "top" else FixedView(camera.hfov_deg)
            for name in rig.ranked
            if (camera := rig.cameras[name]).role != "body"
        }
        self._cameras: dict[tuple[str, str], StandingCamera] = {}

    def update(self, t: float, views: dict[str, View]) -> Ground | None:
        """Gives every person of those views an id in `identities`."""
        names = [name for name in self._planes if name in views]
        if not names:
            return None
        for name in names:
            self._planes[name].update(views[name])
        first = next((name for name in names if views[name].people), names[0])
        plane = self._planes[first]
        layout = Layout(
            *plane.places(), _presence(views[first]), plane.borders(), plane.stretch_std
        )
        placed = [[track] for track in track_keys(first, views[first])]
        unplaced: list[list[TrackKey]] = []
        poses = {first: OWN_POSE}

        for name in (name for name in names if name != first):
            seen, tracks = self._planes[name].sighting(), track_keys(name, views[name])
            known = [self._identities.last_id(group[0]) for group in placed]
            camera = self._cameras.setdefault((name, first), StandingCamera())
            placement = camera.place(t, seen, layout, familiarity(self._identities, tracks, known))
            for detection, person in placement.links.items():
                placed[person].append(tracks[detection])
            rest = np.array([i for i in range(len(tracks)) if i not in placement.links], int)
            if placement.pose is not None:
                poses[name] = placement.pose
                points = seen.on_ground(placement.pose)[rest]
                own_points, own_std = self._planes[name].places()
                std = (own_std + POSE_ERROR * np.linalg.norm(own_points, axis=1))[rest]
                apart = cdist(points, layout.points).min(axis=1) > np.maximum(
                    SAME_PERSON_M, 1.5 * std
                )
                presence = _presence(views[name])[rest]
                # Where the ground camera sees too, only a beyond-doubt detection overrules it.
                scores = np.array([person.score for person in views[name].people])[rest]
                apart &= ~layout.covers(points) | (scores > BEYOND_DOUBT)
                layout = _extended(layout, points[apart], std[apart], presence[apart])
                placed += [[tracks[index]] for index in rest[apart]]
                rest = rest[~apart]
            unplaced += [[tracks[index]] for index in rest]
        ids = self._identities.assign(t, placed + unplaced)
        return Ground(
            first, layout, ids[: len(placed)], _looks(placed, layout, views, poses), poses
        )


def track_keys(camera: str, view: View) -> list[TrackKey]:
    return [(camera, -1 if person.track is None else person.track) for person in view.people]


def familiarity(
    identities: Identities, tracks: list[TrackKey], people: list[int] | list[int | None]
) -> Array:
    """(tracks, people): a bonus where the two were last taken for the same person."""
    before = np.array([identities.last_id(track) or -1 for track in tracks])
    return FAMILIAR_LOG_ODDS * (before[:, None] == np.array([person or -2 for person in people]))


def _looks(
    groups: list[list[TrackKey]], layout: Layout, views: dict[str, View], poses: dict[str, Array]
) -> list[Angle | None]:
    """Where each person looks, by the top or fixed view that is surest of it."""
    cameras = {name: camera_pose(pose) for name, pose in poses.items()}
    heads = {(name, person.track): person.head for name in poses for person in views[name].people}
    looks = []
    for group, (x, y) in zip(groups, layout.points, strict=True):
        estimates = [
            cameras[name].on_ground(head, views[name].role, (x, y))
            for name, track in group
            if (head := heads.get((name, track)))
        ]
        looks.append(min(estimates, key=lambda look: look.std_deg, default=None))
    return looks


def _presence(view: View) -> Array:
    return np.array([min(0.3 + person.score, 1) for person in view.people])


def _extended(layout: Layout, points: Array, std: Array, presence: Array) -> Layout:
    return replace(
        layout,
        points=np.vstack([layout.points, points]),
        std=np.append(layout.std, std),
        presence=np.append(layout.presence, presence),
    )
