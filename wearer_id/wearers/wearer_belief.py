"""How likely each person is to wear one camera, built up over time."""

import numpy as np

from crossview_core.arrays import Array

UNSEEN_PEOPLE = 1.2
"""Before any evidence, the wearer is as likely to be out of view as to be one of this many."""
CHANGES_PER_S = 0.01
"""How often the answer changes unseen: tracks swap, or the camera is handed on."""
RETURN_S = 20.0
MOVED_TO_KNOWN, MOVED_TO_NEW = 0.04, 0.08
"""The chance that the person went with one of their tracks, if others keep their id."""
STRONGEST_EVIDENCE = 6.0
"""No single picture is trusted beyond these log odds."""


class WearerBelief:
    """A hidden Markov model over person ids, with "none of them" as its last state."""

    def __init__(self) -> None:
        self.ids: list[int] = []
        self.probabilities = np.ones(1)
        self._away: dict[int, float] = {}
        """Each missing person's share of the last state, which they get back if they return."""

    def advance(self, ids: list[int], elapsed_s: float, moves: list[tuple[int, int]]) -> None:
        """Moves the belief to the people who are there now, and on with tracks that change id."""
        before = dict(zip(self.ids, self.probabilities, strict=False))
        share_away = self.probabilities[-1] * np.exp(-elapsed_s / RETURN_S)
        before |= {person: share * share_away for person, share in self._away.items()}
        # Whoever is out of view, or just lost their track, may be one of the newcomers.
        new = np.array([person not in before for person in ids], float)
        for old, heir in moves:
            if heir in ids and old in before:
                new[ids.index(heir)] = 0
                share = 1 if old not in ids else MOVED_TO_KNOWN if heir in before else MOVED_TO_NEW
                before[heir] = before.get(heir, 0) + share * before[old]
                before[old] *= 1 - share
        kept = np.array([before.get(person, 0.0) for person in ids])
        outside = max(1 - kept.sum(), 0.0)
        self._away = {
            person: before[person] / outside
            for person in before.keys() - set(ids)
            if before[person] > 1e-3 and outside
        }
        entering = new / (new.sum() + UNSEEN_PEOPLE)
        belief = np.append(kept + outside * entering, outside * (1 - entering.sum()))
        fresh = np.append(np.ones(len(ids)), UNSEEN_PEOPLE) / (len(ids) + UNSEEN_PEOPLE)
        change = -np.expm1(-CHANGES_PER_S * elapsed_s) + 1e-9
        belief = (1 - change) * belief + change * fresh
        self.ids, self.probabilities = list(ids), belief / belief.sum()

    def favourite(self, least: float) -> int | None:
        """The index of the person who is at least this likely, if there is one."""
        best = int(self.probabilities.argmax())
        return best if best < len(self.ids) and self.probabilities[best] >= least else None

    def observe(self, evidence: Array, weight: float) -> None:
        """`weight` is how much of a new, independent picture this one amounts to."""
        relative = evidence - evidence.max()
        # Those beyond the limit keep their order, for a forced choice.
        relative = np.maximum(relative, 1e-3 * np.tanh(relative / 100) - STRONGEST_EVIDENCE)
        belief = self.probabilities * np.exp(weight * relative)
        self.probabilities = belief / belief.sum()
