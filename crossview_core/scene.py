"""What the two pipelines conclude about one step.

The ground is the plane that one top or fixed camera sees: x to its picture's right, y up its
picture, in roughly metres, with directions counter-clockwise from x.
"""

import math
from dataclasses import dataclass, field

from crossview_core.people import Angle, View
from crossview_core.rig import Role

HEADING_STD_DEG = 3.0
"""How well a placed camera's heading is known at best."""


@dataclass(frozen=True)
class CameraPose:
    x: float
    y: float
    heading_deg: float
    """Where it points; for a top camera, where its picture's top edge lies."""
    heading_std_deg: float = HEADING_STD_DEG

    def on_ground(self, angle: Angle, role: Role, place: tuple[float, float]) -> Angle:
        """The direction of someone at `place` whom this camera sees at `angle`."""
        if role == "top":
            zero = self.heading_deg - 90
        else:
            zero = math.degrees(math.atan2(place[1] - self.y, place[0] - self.x)) + 180
        return Angle((zero + angle.deg) % 360, angle.std_deg)


@dataclass(frozen=True)
class Wearer:
    id: int | None = None
    confidence: float = 0.0


@dataclass(frozen=True)
class Scene:
    t: float
    views: dict[str, View]
    """The cameras that gave a picture, their people under common ids."""
    wearers: dict[str, Wearer] = field(default_factory=dict)
    ground: str | None = None
    """The camera whose ground this is; None without a top or fixed view."""
    places: dict[int, tuple[float, float]] = field(default_factory=dict)
    poses: dict[str, CameraPose] = field(default_factory=dict)
    """The cameras that could be placed."""


@dataclass(frozen=True)
class CoInterest:
    id: int
    confidence: float
    watchers: list[int]


@dataclass(frozen=True)
class Episode:
    id: int
    start: float
    end: float
    """The last step at which they were a CIP, so far."""
    confidence: float
    watchers: list[int]
    ended: bool


@dataclass(frozen=True)
class Attention:
    scene: Scene
    looks: dict[int, Angle]
    """Each person's fused look direction on the ground, where known."""
    cips: list[CoInterest]

    def look_in_top_view(self, camera: str, person_id: int | None) -> float | None:
        pose = self.scene.poses.get(camera)
        if pose is None or person_id not in self.looks:
            return None
        return (self.looks[person_id].deg - pose.heading_deg + 90) % 360
