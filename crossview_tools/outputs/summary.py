"""A run in a few lines."""

import time
from collections import Counter, defaultdict

from crossview_core.scene import Attention

LISTED = 5


class Summary:
    def __init__(self) -> None:
        self.steps = 0
        self._started = time.monotonic()
        self._most_people = 0
        self._wearers: dict[str, Counter[int | None]] = defaultdict(Counter)
        self._cips: Counter[int | None] = Counter()

    def add(self, attention: Attention) -> None:
        scene = attention.scene
        self.steps += 1
        counts = [len(view.people) for view in scene.views.values()]
        self._most_people = max([self._most_people, *counts])
        for camera, wearer in scene.wearers.items():
            self._wearers[camera][wearer.id] += 1
        self._cips.update(cip.id for cip in attention.cips)
        if not attention.cips:
            self._cips[None] += 1

    def __str__(self) -> str:
        seconds = time.monotonic() - self._started
        lines = [
            f"Steps: {self.steps} in {seconds:.1f} s ({self.steps / seconds:.1f} a second), "
            f"with up to {self._most_people} people in one view",
            *(
                f"Wearer of {camera}: {self._shares(counts, 'not in view or not sure')}"
                for camera, counts in self._wearers.items()
            ),
            f"Co-interest person: {self._shares(self._cips, 'nobody')}",
        ]
        return "\n".join(lines)

    def _shares(self, counts: Counter[int | None], no_answer: str) -> str:
        shares = [
            f"{no_answer if person is None else f'person {person}'} ({count / self.steps:.0%})"
            for person, count in counts.most_common()
            if count >= 0.005 * self.steps
        ]
        return ", ".join(shares[:LISTED] + ["others"] * (len(shares) > LISTED))
