"""Finds how far a camera's clock is off, from when its people agree with another view's."""

import time
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from crossview_core.arrays import Array
from wearer_id.registration.timeline import SAMPLE_S, Probe, Timeline

LARGEST_S = 60.0
FINE_S = np.arange(-4, 5) * 0.1
FEWEST_PROBES = 4
BACKGROUND = 7
"""So many offsets are tried with every picture, to know how well it fits at any time."""
DISTINCT_S = 1.5
STRONGEST_PROBE, SURE = 12.0, 12.0
"""In log odds: the most that one picture may add, and the lead that the best offset needs."""
HOPELESS = 14.0
"""An offset that is this far behind the best is given up."""


class Offset(NamedTuple):
    seconds: float
    """To add to the camera's times."""
    lead: float
    """Its log odds over the best rival."""
    gain: float
    """The same, over no offset."""

    @property
    def sure(self) -> bool:
        return self.lead >= SURE


def find_offset(
    timeline: Timeline, probes: Sequence[Probe], deadline: float = inf
) -> Offset | None:
    """None if too few pictures show enough people, or `time.monotonic` passes the deadline."""
    if len(probes) < FEWEST_PROBES or not len(timeline.times):
        return None

    def fits(probe: Probe, offsets: Array) -> Array:
        return np.array(
            [
                probe.log_odds(
                    timeline.at(probe.t + offset) if time.monotonic() < deadline else None
                )
                for offset in offsets
            ]
        )

    zero = round(LARGEST_S / SAMPLE_S)
    offsets = np.arange(-zero, zero + 1) * SAMPLE_S
    scores, alive, yardsticks = np.zeros(len(offsets)), np.ones(len(offsets), bool), []
    for probe in probes:
        background = np.linspace(timeline.times[0], timeline.times[-1], BACKGROUND) - probe.t
        row, anywhere = fits(probe, offsets[alive]), fits(probe, background)
        known = [value for value in (*row, *anywhere) if not np.isnan(value)] or [0]
        usual = np.median(known if alive.all() else np.nan_to_num(anywhere, nan=min(known)))
        weight = min(STRONGEST_PROBE / (np.ptp(known) + 1e-9), 1)
        yardsticks.append((probe, usual, weight))
        scores[alive] += np.nan_to_num((row - usual) * weight)
        scores[~alive] = -inf
        rivals = np.where(abs(offsets - offsets[scores.argmax()]) > DISTINCT_S, scores, -inf)
        alive &= scores > scores.max() - HOPELESS
        rivalling = [zero, int(rivals.argmax())]
        alive[rivalling] = np.isfinite(scores[rivalling])
        lead = scores.max() - max(rivals.max(), 0)
        if lead > 2 * SURE and len(yardsticks) >= 2 * FEWEST_PROBES:
            break
    near = offsets[scores.argmax()] + FINE_S
    fine = sum(np.nan_to_num((fits(p, near) - usual) * weight) for p, usual, weight in yardsticks)
    # The middle of the peak, as its very top is noise.
    seconds = np.average(near, weights=np.exp((fine - np.max(fine)) / 2))
    found = Offset(round(float(seconds), 2) + 0.0, lead, scores.max() - scores[zero])
    return found if time.monotonic() < deadline else None
