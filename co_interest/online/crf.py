"""A chain CRF whose state is the set of people who are being watched, which may be empty."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import combinations

import numpy as np
from scipy.special import expit, logit

from co_interest.online.watching import Watching, log_odds
from crossview_core.arrays import Array

MOST_AT_ONCE, MIN_WATCHERS = 3, 2
SHORTLIST = 8
INDEPENDENT_S = 0.45
CHANGES_PER_S = 0.12
STRONGEST_EVIDENCE = 9.0
COST_PER_OBSERVER = 0.05
"""What the looks must keep gaining for each CIP."""
FULLY_TRUSTED_OBSERVERS, SMALL_GROUP_DOUBT = 9, 1.2

State = frozenset[int]


@dataclass(frozen=True)
class Node:
    watching: Watching
    elapsed_s: float
    """Since the node before; infinite for the first."""
    potentials: dict[tuple[int, ...], Array] = field(default_factory=dict)
    """Per shortlist, as a node stays in the window for many steps."""


class Chain:
    """What lies before the window is summed up in the belief at its start."""

    def __init__(self) -> None:
        self._belief: dict[State, float] = {}

    def advance(self, window: Sequence[Node]) -> dict[int, float]:
        """Moves on to the window's first node. Returns each likely person's chance there."""
        people = self._shortlist(window)
        members = _memberships(len(people))
        states = _states(people)
        sizes = members.sum(axis=0)
        fresh = np.maximum(len(window[0].watching.ids), 2.0) ** -sizes * 0.5 ** np.maximum(
            sizes - 1, 0
        )
        fresh /= fresh.sum()
        kept = np.array([self._belief.get(state, 0.0) for state in states])
        for node in window:
            if people not in node.potentials:
                node.potentials[people] = _potential(node, people, members)
        potentials = [node.potentials[people] for node in window]

        change = _change(window[0])
        forward = ((1 - change) * kept + (1 - (1 - change) * kept.sum()) * fresh) * potentials[0]
        self._belief = dict(zip(states, (forward / forward.sum()).tolist(), strict=True))
        backward = np.ones(len(states))
        for node, potential in zip(window[:0:-1], potentials[:0:-1], strict=True):
            backward *= potential
            backward += _change(node) * (fresh @ backward - backward)
            backward /= backward.max()
        chances = members @ (forward * backward) / (forward @ backward)
        return dict(zip(people, _tempered(chances, window[0].watching).tolist(), strict=True))

    def _shortlist(self, window: Sequence[Node]) -> tuple[int, ...]:
        """Those believed in so far, the most watched, and whoever best explains the rest."""
        ranked = [p for state, chance in self._belief.items() if chance > 0.1 for p in state]
        leads = []
        for node in (window[0], window[-1]) if len(window) > 1 else window:
            watching = node.watching
            if watching.observers:
                best = watching.odds[..., watching.singles.argsort()[-1:]]
                for scores in (watching.singles, log_odds((watching.odds + best) / 2)):
                    leads.append([watching.ids[column] for column in np.argsort(-scores)])
        ranked += [person for rank in zip(*leads, strict=False) for person in rank]
        return tuple(sorted(list(dict.fromkeys(ranked))[:SHORTLIST]))


def _potential(node: Node, people: Sequence[int], members: Array) -> Array:
    """Per state, by one step's looks. The first state is the empty one."""
    watching, sizes = node.watching, members.sum(axis=0)
    cost = COST_PER_OBSERVER * len(watching.observers)
    scores = log_odds(watching.columns(people) @ (members / np.maximum(sizes, 1))) - sizes * cost
    # With no past, a sight must pay for being one of many, as each person does in the prior.
    choice = np.log(max(len(watching.ids), 2)) if np.isinf(node.elapsed_s) else 0
    scores[0] = max(watching.elsewhere - cost - choice, 0)
    scores[sizes > max(len(watching.ids) // (1 + MIN_WATCHERS), 1)] = -np.inf
    relative = np.maximum(scores - scores.max(), -STRONGEST_EVIDENCE)
    return np.exp(relative * min(node.elapsed_s / INDEPENDENT_S, 1))


def _tempered(chances: Array, watching: Watching) -> Array:
    """In a small group, two or three looks meet by chance and then stay so for seconds."""
    share = np.clip(len(watching.observers) / FULLY_TRUSTED_OBSERVERS, 0.5, 1)
    return expit(share * logit(chances.clip(1e-9, 1 - 1e-9)) - SMALL_GROUP_DOUBT * (1 - share))


def _change(node: Node) -> float:
    return float(-np.expm1(-CHANGES_PER_S * node.elapsed_s))


@cache
def _memberships(people: int) -> Array:
    """(people, states)."""
    states = _states(tuple(range(people)))
    return np.array(
        [[person in state for state in states] for person in range(people)], float
    ).reshape(people, len(states))


def _states(people: tuple[int, ...]) -> list[State]:
    return [State(some) for size in range(MOST_AT_ONCE + 1) for some in combinations(people, size)]
