"""The paper's best-face fusion."""

from collections.abc import Iterable

from co_interest.looks import UNKNOWN_STD_DEG, Estimate


def best_faces(estimates: Iterable[Estimate]) -> dict[int, Estimate]:
    """A wearer looks along their camera. For anyone else, the view that is surest of them wins."""
    best: dict[int, Estimate] = {}
    for estimate in sorted(estimates, key=lambda e: (not e.worn, e.look.std_deg)):
        if estimate.look.std_deg < UNKNOWN_STD_DEG:
            best.setdefault(estimate.person, estimate)
    return best
