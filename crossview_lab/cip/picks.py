"""What a method reports, in the one form that all are scored in."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

from crossview_core.scene import Attention, CoInterest, Scene
from crossview_lab.cip.observed import Observed


class Pick(NamedTuple):
    view: str
    person: int
    """An index into that view's people."""
    confidence: float


Method = Callable[[Sequence[Observed]], list[list[Pick]]]


class Streaming(Protocol):
    def update(self, scene: Scene) -> list[Attention]: ...

    def flush(self) -> list[Attention]: ...


def answers(method: Streaming, steps: Sequence[Observed]) -> list[Attention]:
    return [answer for step in steps for answer in method.update(step.scene)] + method.flush()


def streamed(make: Callable[[], Streaming]) -> Method:
    return lambda steps: [backtracked(a.scene, a.cips) for a in answers(make(), steps)]


def backtracked(scene: Scene, cips: Iterable[CoInterest]) -> list[Pick]:
    """From the ground back to each view that shows them."""
    confidences = {cip.id: cip.confidence for cip in cips}
    return [
        Pick(name, index, confidences[person.id])
        for name, view in scene.views.items()
        for index, person in enumerate(view.people)
        if person.id is not None and person.id in confidences
    ]


def tally(step: Observed, picks: Iterable[Pick]) -> Counter[tuple[str, str]]:
    """Counts of right, found and true, by the views' role and for all."""
    counts: Counter[tuple[str, str]] = Counter()
    if step.truth["cip"] is None:
        return counts
    cips = {cip["id"] for cip in step.truth["cip"]}

    def count(view: str, what: str) -> None:
        role = step.scene.views[view].role if view in step.scene.views else "absent"
        counts.update([(role, what), ("all", what)])

    for view, people in step.truth["views"].items():
        for person in people:
            if person["id"] in cips and not person.get("ignore"):
                count(view, "true")
    for pick in (pick for pick in picks if pick.view in step.true_people):
        true = step.true_people[pick.view].get(pick.person, {})
        if not (true.get("ignore") and true["id"] in cips):
            count(pick.view, "found")
            if true.get("id") in cips:
                count(pick.view, "right")
    return counts


def precision_recall_f(counts: Counter[tuple[str, str]], role: str) -> tuple[float, float, float]:
    right, found, true = (counts[role, what] for what in ("right", "found", "true"))
    return right / max(found, 1), right / max(true, 1), 2 * right / max(found + true, 1)
