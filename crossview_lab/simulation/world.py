"""A crowd with cameras in and around it, and the truth about both."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from crossview_core.arrays import Array, Box
from crossview_core.geometry import bearing, wrap
from crossview_core.results import Record
from crossview_core.rig import Role
from crossview_lab.simulation.crowd import Crowd
from crossview_lab.simulation.pinhole import Pinhole
from crossview_lab.simulation.scenario import Scenario

ROLES: dict[str, Role] = {"drone": "top", "head": "body", "chest": "body", "fixed": "fixed"}
HFOV_RANGES_DEG = {"drone": (70, 80), "head": (82, 100), "chest": (90, 110), "fixed": (60, 85)}
MIN_VISIBLE = 0.15
"""Someone of whom less is in sight is marked to be ignored."""
LONGEST_TICK_S = 0.1


@dataclass(frozen=True)
class Mount:
    kind: str
    hfov_deg: int
    wearer: int | None
    around_deg: float
    lift: float
    """From 0 to 1: how high, within what is usual for its kind."""

    @property
    def role(self) -> Role:
        return ROLES[self.kind]


class World:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        rng = np.random.default_rng(scenario.seed)
        people = iter(rng.permutation(scenario.people).tolist())
        self.mounts: dict[str, Mount] = {}
        counts: Counter[str] = Counter()
        around = rng.uniform(0, 360)
        for kind in scenario.cameras:
            stem = "drone" if kind == "drone" else ROLES[kind]
            counts[stem] += 1
            self.mounts[f"{stem}{counts[stem]}".replace("drone1", "drone")] = Mount(
                kind,
                int(rng.integers(*HFOV_RANGES_DEG[kind])),
                next(people) if ROLES[kind] == "body" else None,
                around + 115 * counts[stem] + rng.uniform(-25, 25),
                rng.random(),
            )
        wearers = [mount.wearer for mount in self.mounts.values() if mount.wearer is not None]
        self.crowd = Crowd(scenario, wearers[: scenario.leaving], rng)
        self.half_room = np.array([1.15, 0.8]) * self.crowd.radius + 1.6

    def frames(self) -> Iterator[int]:
        """Moves the world on between frames, which count from 1."""
        ticks = int(np.ceil(1 / self.scenario.fps / LONGEST_TICK_S))
        for frame in range(1, self.scenario.steps + 1):
            yield frame
            for _ in range(ticks):
                self.crowd.advance(1 / self.scenario.fps / ticks)

    def camera(self, name: str) -> Pinhole:
        mount, crowd = self.mounts[name], self.crowd
        if mount.wearer is not None:
            on_head = mount.kind == "head"
            heading = (crowd.head_deg if on_head else crowd.torso_deg)[mount.wearer]
            height = crowd.heights[mount.wearer] - (0.08 if on_head else 0.42)
            position = np.append(crowd.places[mount.wearer] + 0.12 * _unit(heading), height)
            down = 12 * mount.lift - 4 * (not on_head) + 2 * np.sin(crowd.t + mount.wearer)
        elif mount.kind == "drone":
            sway = crowd.t + mount.around_deg
            height = (2.4 + 0.6 * mount.lift) * crowd.radius + 1
            position = np.array([0.6 * np.sin(sway / 3), 0.5 * np.cos(sway / 4), height])
            heading, down = 90 + 10 * np.sin(sway / 9), 90
        else:
            ahead = _unit(mount.around_deg)
            distance, height = 2.2 * crowd.radius, 2.8 + 1.7 * mount.lift
            if self.scenario.indoors:
                distance, height = min(self.half_room / abs(ahead)) - 0.2, 2.5 + 0.5 * mount.lift
            position = np.append(-distance * ahead, height)
            heading, down = mount.around_deg, np.degrees(np.arctan((height - 0.8) / distance))
        return Pinhole.aimed(position, heading, down, mount.hfov_deg, self.scenario.size)

    def true_person(
        self, name: str, camera: Pinhole, person: int, box: Box, visible: float
    ) -> Record:
        role, crowd = self.mounts[name].role, self.crowd
        place = crowd.places[person]
        head, torso = (
            round(_apparent_angle(camera, role, place, degrees[person]), 1)
            for degrees in (crowd.head_deg, crowd.torso_deg)
        )
        record: Record = {"id": person + 1, "box": list(box), "visible": round(visible, 2)}
        if role == "top":
            foot = camera.project(np.append(place, 0)).round(1).tolist()
            record |= {"look_deg": head, "body_deg": torso, "foot": foot}
        else:
            record |= {"yaw_deg": head, "body_yaw_deg": torso}
        return record | ({"ignore": True} if visible < MIN_VISIBLE else {})

    def truth(self, frame: int, views: dict[str, list[Record]]) -> Record:
        roles = {name: mount.role for name, mount in self.mounts.items()}
        in_view = {p["id"] for n, people in views.items() if roles[n] != "body" for p in people}
        wearers: dict[str, Record] = {}
        for name, mount in self.mounts.items():
            if mount.wearer is not None:
                person = mount.wearer + 1
                wearers[name] = {"id": person if person in in_view else None, "person": person}
                if "drone" in self.mounts:
                    axis = self.camera(name).axes[2]
                    place, heading = (
                        self.crowd.places[mount.wearer],
                        float(bearing((0, 0), axis[:2])),
                    )
                    seen = _apparent_angle(self.camera("drone"), "top", place, heading)
                    wearers[name]["heading_deg"] = round(seen, 1)
        return {
            "frame": frame,
            "t": (frame - 1) / self.scenario.fps,
            "roles": roles,
            "views": views,
            "wearers": wearers,
            "cip": [
                {"id": person + 1, "watchers": [watcher + 1 for watcher in watchers]}
                for person, watchers in self.crowd.cips().items()
            ],
        }

    def rig_entry(self, name: str) -> Record:
        """What a user would know of a camera, without its source."""
        mount = self.mounts[name]
        return {"role": mount.role} | ({"hfov_deg": mount.hfov_deg} if mount.role == "body" else {})


def _apparent_angle(camera: Pinhole, role: Role, place: Array, direction_deg: float) -> float:
    """A direction on the ground as a view's results give it: a look from above, else a yaw."""
    if role == "top":
        start, end = camera.project(np.c_[[place, place + _unit(direction_deg)], [0, 0]]) * (1, -1)
        return float(bearing(start, end) % 360)
    return float(wrap(direction_deg - bearing(camera.position[:2], place) - 180))


def _unit(degrees: float) -> Array:
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
