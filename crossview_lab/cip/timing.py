"""How soon the answers come, how far their confidence can be trusted, and false alarms."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from co_interest.episodes import Episodes
from crossview_core.scene import Attention
from crossview_lab.cip.observed import Observed

CONFIDENCE_EDGES = (0, 0.3, 0.5, 0.7, 0.9, 0.97, 1.001)
ENOUGH_IN_VIEW = 3


def reliability(answers: Iterable[tuple[float, bool]]) -> dict[str, dict[str, float | None]]:
    """Confidences, and whether each was right, in bands."""
    table = np.array(list(answers), float).reshape(-1, 2)
    rows: dict[str, dict[str, float | None]] = {}
    for low, high in pairwise(CONFIDENCE_EDGES):
        band = table[(low <= table[:, 0]) & (table[:, 0] < high)]
        stated, right = band.mean(axis=0).tolist() if len(band) else (None, None)
        rows[f"{low:g} to {min(high, 1):g}"] = {
            "answers": len(band),
            "stated": stated,
            "right": right,
        }
    return rows


def wearer_answers(steps: Sequence[Observed]) -> Iterator[tuple[float, bool]]:
    for step in steps:
        for camera, true in step.truth["wearers"].items():
            named = step.likeliest.get(camera)
            if named and named.id is not None:
                yield named.confidence, _is(step, named.id, {true["id"]} - {None})


def cip_answers(
    steps: Sequence[Observed], found: Sequence[Attention]
) -> Iterator[tuple[float, bool]]:
    for step, attention in zip(steps, found, strict=True):
        for cip in attention.cips if step.truth["cip"] is not None else []:
            yield cip.confidence, _is(step, cip.id, _true_cips(step))


def wearer_delays(steps: Sequence[Observed]) -> Iterator[float]:
    """Per camera, from first having three people in view to first naming its wearer."""
    for camera in {camera for step in steps for camera in step.truth["wearers"]}:
        start = end = np.inf
        for step in steps:
            true = step.truth["wearers"].get(camera, {}).get("id")
            shown = [p for p in step.truth["views"].get(camera, []) if not p.get("ignore")]
            if true is not None and len(shown) >= ENOUGH_IN_VIEW:
                start = min(start, step.scene.t)
            named = step.scene.wearers.get(camera)
            if named and named.id is not None and _is(step, named.id, {true}):
                end = min(end, step.scene.t)
        if np.isfinite(start):
            yield max(end - start, 0)


def cip_delays(steps: Sequence[Observed], found: Sequence[Attention]) -> Iterator[float]:
    """Per true episode; infinite for one that is missed."""
    waiting: dict[int, float] = {}
    before: set[int] = set()
    for step, attention in zip(steps, found, strict=True):
        now = _true_cips(step)
        waiting |= dict.fromkeys(now - before, step.scene.t)
        for person in list(waiting):
            if any(_is(step, cip.id, {person}) for cip in attention.cips):
                yield step.scene.t - waiting.pop(person)
            elif person not in now:
                yield waiting.pop(person) + np.inf
        before = now
    yield from (np.inf for _ in waiting)


def false_episodes(steps: Sequence[Observed], found: Sequence[Attention]) -> int:
    """Those in which the person is at no step a true CIP."""
    episodes = Episodes()
    news = [episode for attention in found for episode in episodes.update(attention)]
    return sum(
        not any(_is(s, e.id, _true_cips(s)) for s in steps if e.start <= s.scene.t <= e.end)
        for e in news + episodes.flush()
        if e.ended
    )


def _true_cips(step: Observed) -> set[int]:
    return {cip["id"] for cip in step.truth["cip"] or []}


def _is(step: Observed, person_id: int, true: set[int]) -> bool:
    """By most of the views in which their box matches anybody's."""
    matches = [who in true for who in step.true_ids(person_id)]
    return bool(matches) and 2 * sum(matches) >= len(matches)
