"""Chooses the co-interest person through one window of frames."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from co_interest.energies import Candidates, frame_energy, transition_energy
from crossview_core.arrays import Array
from crossview_core.scene import CoInterest

MIN_WATCHERS = 2
"""Our addition to the non-CIP rule, which alone would fire whenever one of a pair looks over."""


def viterbi(frame_costs: Sequence[Array], transition_costs: Sequence[Array]) -> list[int]:
    """The cheapest path through a chain whose nodes may have different numbers of states."""
    total, came_from = frame_costs[0], []
    for transition, cost in zip(transition_costs, frame_costs[1:], strict=True):
        through = total[:, None] + transition
        came_from.append(through.argmin(axis=0))
        total = cost + through.min(axis=0)
    path = [int(total.argmin())]
    for choices in reversed(came_from):
        path.append(int(choices[path[-1]]))
    return path[::-1]


def solve_window(window: Sequence[Candidates], delta: float) -> list[list[CoInterest]]:
    """For each frame, its CIP or none. The confidence is the window's mean attention, phi."""
    answers: list[list[CoInterest]] = [[] for _ in window]
    peopled = [index for index, frame in enumerate(window) if frame.ids]
    if not peopled:
        return answers
    frames = [window[index] for index in peopled]
    transitions = [transition_energy(*pair) for pair in pairwise(frames)]
    path = viterbi([frame_energy(frame) for frame in frames], transitions)
    picks = list(zip(frames, path, strict=True))
    phi = float(np.mean([frame.attention[state] for frame, state in picks])) / 2
    watchers = [np.compress(frame.in_view[:, state], frame.ids).tolist() for frame, state in picks]
    if phi >= delta and np.median([len(ids) for ids in watchers]) >= MIN_WATCHERS:
        for index, (frame, state), ids in zip(peopled, picks, watchers, strict=True):
            answers[index] = [CoInterest(frame.ids[state], min(phi, 1.0), sorted(ids))]
    return answers
