"""Spells in which one person is a co-interest person."""

from collections import Counter
from dataclasses import dataclass, field

from co_interest.settings import STAMP_ROUNDING_S
from crossview_core.scene import Attention, CoInterest, Episode

SHORTEST_S = 0.4
"""A briefer spell is a glance."""
LONGEST_GAP_S = 0.6
WATCHER_SHARE = 0.4
"""An episode's watchers watch in at least this share of its steps."""


@dataclass
class _Spell:
    id: int
    start: float
    end: float
    steps: int = 0
    confidence: float = 0.0
    watchers: Counter[int] = field(default_factory=Counter)
    announced: bool = False

    def add(self, t: float, cip: CoInterest) -> None:
        self.end, self.steps = t, self.steps + 1
        self.confidence += (cip.confidence - self.confidence) / self.steps
        self.watchers.update(cip.watchers)

    def episode(self, ended: bool) -> Episode:
        steady = sorted(p for p, n in self.watchers.items() if n >= WATCHER_SHARE * self.steps)
        return Episode(self.id, self.start, self.end, self.confidence, steady, ended)


class Episodes:
    def __init__(self) -> None:
        self._spells: dict[int, _Spell] = {}
        self._t = -float("inf")

    def update(self, attention: Attention) -> list[Episode]:
        """Each episode comes twice: soon after it starts, and when it has ended."""
        t, present = attention.scene.t, {cip.id for cip in attention.cips}
        news = self.flush() if t < self._t else []
        self._t = t
        for person, spell in list(self._spells.items()):
            if person not in present and t - spell.end > LONGEST_GAP_S + STAMP_ROUNDING_S:
                del self._spells[person]
                news += [spell.episode(ended=True)] * spell.announced
        for cip in attention.cips:
            spell = self._spells.setdefault(cip.id, _Spell(cip.id, t, t))
            spell.add(t, cip)
            if not spell.announced and t - spell.start >= SHORTEST_S - STAMP_ROUNDING_S:
                spell.announced = True
                news.append(spell.episode(ended=False))
        return news

    def flush(self) -> list[Episode]:
        """Ends those that are still going."""
        spells, self._spells = self._spells.values(), {}
        return [spell.episode(ended=True) for spell in spells if spell.announced]
