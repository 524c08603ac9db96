"""What a simulated recording holds."""

from dataclasses import dataclass

from crossview_core.errors import InputError

KINDS = ("drone", "head", "chest", "fixed")
MAX_CAMERAS = 16


@dataclass(frozen=True)
class Scenario:
    seed: int = 0
    seconds: float = 6.0
    people: int = 8
    cameras: tuple[str, ...] = ("drone", "head", "head", "fixed")
    cips: int = 1
    """How many are watched at once."""
    seated: int = 0
    leaving: int = 0
    """How many wearers walk out of the top and fixed views, and come back."""
    indoors: bool = False
    dark_clothes: bool = False
    fps: float = 10.0
    size: tuple[int, int] = (960, 540)
    gaze_deg: float = 7.0
    """How far heads stray from what their owners watch, as a standard deviation."""

    def __post_init__(self) -> None:
        worn = sum(kind in ("head", "chest") for kind in self.cameras)
        kinds = ", ".join(KINDS)
        for holds, rule in (
            (set(self.cameras) <= set(KINDS), f"cameras are {kinds}, not {','.join(self.cameras)}"),
            (0 < len(self.cameras) <= MAX_CAMERAS, f"a scene has 1 to {MAX_CAMERAS} cameras"),
            (2 <= self.people <= 100, "a scene has 2 to 100 people"),
            (worn <= self.people, f"{worn} body cameras need {worn} people"),
            (0 <= 2 * self.cips <= self.people, "each CIP needs a watcher; use fewer CIPs"),
            (0 <= self.leaving <= worn, f"at most the {worn} wearers can leave"),
            (0 <= self.seated <= self.people - self.leaving, "more are seated than stay"),
            (self.seconds > 0 and self.fps > 0, "seconds and fps must be above 0"),
            (all(64 <= s <= 4096 and s % 2 == 0 for s in self.size), "sides are even, 64 to 4096"),
        ):
            if not holds:
                raise InputError(rule)

    @property
    def steps(self) -> int:
        return max(round(self.seconds * self.fps), 1)


@dataclass(frozen=True)
class Noise:
    """How a detector's output differs from the truth."""

    box: float = 0.0
    """The standard deviation of each edge, as a share of the box's side."""
    missed: float = 0.0
    false_boxes: float = 0.0
    """Per view and step, on average."""
    yaw_deg: float = 0.0
    unknown_yaw: float = 0.0
    track_numbers: bool = True
