"""Chooses the co-interest person through one window of frames."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from co_interest.paper.energies import Candidates, frame_energy, transition_energy
from crossview_core.arrays import Array
from crossview_core.scene import CoInterest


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


def solve_window(
    window: Sequence[Candidates], delta: float, as_coded: bool = False, inter_frame: bool = True
) -> list[list[CoInterest]]:
    """For each frame, its CIP or none. The confidence is the window's mean attention, phi."""
    answers: list[list[CoInterest]] = [[] for _ in window]
    peopled = [index for index, frame in enumerate(window) if frame.ids]
    if not peopled:
        return answers
    frames = [window[index] for index in peopled]
    costs = [frame_energy(frame) for frame in frames]
    if as_coded:
        # The authors' path starts at the first frame's own best.
        costs[0] = np.where(np.arange(len(costs[0])) == costs[0].argmin(), 0, np.inf)
    moves = [inter_frame * transition_energy(a, b, as_coded) for a, b in pairwise(frames)]
    picks = list(zip(frames, viterbi(costs, moves), strict=True))
    phi = float(np.mean([frame.attention[state] for frame, state in picks])) / 2
    if phi >= delta:
        for index, (frame, state) in zip(peopled, picks, strict=True):
            watchers = sorted(np.compress(frame.in_view[:, state], frame.ids).tolist())
            answers[index] = [CoInterest(frame.ids[state], min(phi, 1.0), watchers)]
    return answers
