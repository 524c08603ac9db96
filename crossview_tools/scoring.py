"""Scores results against truth. People are matched by their boxes, never by their ids."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations

import numpy as np
from pycocotools import mask as coco

from crossview_core.arrays import Array
from crossview_core.geometry import as_boxes, best_pairs, box_iou, centres, wrap
from crossview_core.results import Record
from crossview_core.rig import Role

UNKNOWN_ANGLE_COST_DEG = 90
ASTRAY = 0.1
"""A named box that overlaps the wearer's this little is somebody else, or nobody."""
ANGLE_KEYS = ("look_deg", "body_deg", "yaw_deg", "body_yaw_deg")

Scores = dict[str, float]


class _ViewPair:
    """One camera's reported and true people at one step."""

    def __init__(self, found: list[Record], true: list[Record], min_iou: float) -> None:
        self.found, self.true, self.min_iou = found, true, min_iou
        self.counted = [person for person in true if not person.get("ignore")]
        pairs = best_pairs(self.fits(found, true))
        self.pairs = [
            (person, true[pairs[i]] if i in pairs else None) for i, person in enumerate(found)
        ]
        self.pairs = [(a, b) for a, b in self.pairs if not (b and b.get("ignore"))]

    def overlaps(self, first: Record | None, second: Record | None) -> bool:
        if first is None or second is None:
            return False
        return bool(self.fits([first], [second])[0, 0])

    def fits(self, found: list[Record], true: list[Record]) -> Array:
        """Overlaps, 0 where too small. A `min_iou` of 0 asks for the centre in the true box."""
        ours, theirs = (as_boxes([person["box"] for person in side]) for side in (found, true))
        overlap = box_iou(ours, theirs)
        inside = (abs(centres(ours)[:, None] - centres(theirs)) <= theirs[:, 2:] / 2).all(axis=2)
        return overlap * (overlap > self.min_iou if self.min_iou else inside)


class Scorer:
    def __init__(self, roles: Mapping[str, Role], top_iou: float = 0.5) -> None:
        self._roles, self._top_iou = roles, top_iou
        self._sums: Counter[str] = Counter()
        self._together: dict[str, Counter[tuple[int, int]]] = defaultdict(Counter)

    def add(self, result: Record, truth: Record) -> None:
        """A step without a result is scored as one without answers: pass {}."""
        views = {
            name: _ViewPair(
                result.get("views", {}).get(name, []),
                people,
                self._top_iou if self._roles[name] == "top" else 0.5,
            )
            for name, people in truth.get("views", {}).items()
        }
        for name, view in views.items():
            self._add_people(view, self._roles[name])
            ids = [(a.get("id"), b.get("id")) for a, b in view.pairs if b]
            self._together[name].update((a, b) for a, b in ids if a is not None and b is not None)
        for camera, wearer in truth.get("wearers", {}).items():
            named = result.get("wearers", {}).get(camera, {})
            self._add_wearer(
                named, wearer, [v for n, v in views.items() if self._roles[n] != "body"]
            )
        for first, second in combinations(views, 2):
            kind = sorted((self._roles[first], self._roles[second]))
            if kind != ["body", "body"]:
                prefix = "link" if kind == ["body", "top"] else f"link_{kind[0]}_{kind[1]}"
                self._add_links(views[first], views[second], prefix)
        if truth.get("cip") is not None:
            for name, view in views.items():
                self._add_cips(view, result.get("cip") or [], truth["cip"], self._roles[name])

    def scores(self) -> Scores:
        """Only the scores that the truth allows, in a steady order."""
        scores = {}
        for key in list(self._sums):
            name, _, part = key.partition("/")
            if part == "count":
                scores[name] = self._sums[f"{name}/sum"] / self._sums[key]
            elif part == "true" and (true := self._sums[key]) + self._sums[f"{name}/found"]:
                right, found = self._sums[f"{name}/right"], self._sums[f"{name}/found"]
                scores[f"{name}_precision"] = right / max(found, 1)
                scores[f"{name}_recall"] = right / max(true, 1)
                scores[f"{name}_f"] = 2 * right / (found + true)
        for role in ("fixed", "top"):
            cameras = [
                ids for name, ids in self._together.items() if ids and self._roles[name] == role
            ]
            if cameras:
                boxes = self._sums[f"people_{role}/found"] + self._sums[f"people_{role}/true"]
                scores[f"idf1_{role}"] = 2 * sum(map(_identity_matches, cameras)) / boxes
        return dict(sorted(scores.items()))

    def _mean(self, name: str, value: float) -> None:
        self._sums.update({f"{name}/sum": value, f"{name}/count": 1})

    def _tally(self, names: Iterable[str], right: int, found: int, true: int) -> None:
        for name in names:
            self._sums.update(
                {f"{name}/right": right, f"{name}/found": found, f"{name}/true": true}
            )

    def _angle(self, name: str, found: float | None, true: float | None) -> None:
        if true is not None:
            error = UNKNOWN_ANGLE_COST_DEG if found is None else abs(float(wrap(found - true)))
            self._mean(name.replace("_deg", "_error_deg"), error)

    def _add_people(self, view: _ViewPair, role: Role) -> None:
        matched = [(found, true) for found, true in view.pairs if true]
        self._tally(("people", f"people_{role}"), len(matched), len(view.pairs), len(view.counted))
        for found, true in matched:
            for key in ANGLE_KEYS:
                self._angle(key, found.get(key), true.get(key))
                if true.get(key) is not None and (std := found.get(key.replace("deg", "std_deg"))):
                    covered = abs(wrap(found[key] - true[key])) <= 2 * std
                    self._mean(key.replace("deg", "within_2_std"), float(covered))
            if true.get("foot") and found.get("foot"):
                distance = np.hypot(*np.subtract(found["foot"], true["foot"]))
                self._mean("foot_error_px", float(distance))
            if true.get("mask"):
                self._mean("people_mask_iou", _mask_iou(found, true))

    def _add_wearer(self, named: Record, wearer: Record, views: list[_ViewPair]) -> None:
        self._angle("heading_deg", named.get("heading_deg"), wearer.get("heading_deg"))
        for view in views:
            answer, true = _find(view.found, named.get("id")), _find(view.true, wearer.get("id"))
            if true and true.get("ignore"):
                continue
            right = view.overlaps(answer, true)
            if answer:
                other = any(view.overlaps(answer, person) for person in view.counted)
                astray = true is not None and box_iou(answer["box"], true["box"])[0, 0] <= ASTRAY
                self._mean("wearer_wrong_rate", (other or astray) and not right)
            if true:
                self._mean("wearer_accuracy", right)
            if true and true.get("mask"):
                overlap = _mask_iou(answer, true)
                self._mean("wearer_mask_iou", overlap)
                self._mean("wearer_mask_accuracy", overlap > 0.5)

    def _add_links(self, first: _ViewPair, second: _ViewPair, name: str) -> None:
        ours, theirs = (
            {found["id"]: true for found, true in view.pairs if found.get("id") is not None}
            for view in (first, second)
        )
        linked = [(ours[person], theirs[person]) for person in ours.keys() & theirs.keys()]
        right = sum(
            1 for a, b in linked if a and b and a.get("id") is not None and a["id"] == b.get("id")
        )
        true = sum(1 for person in first.counted if _find(second.counted, person.get("id")))
        self._tally([name], right, len(linked), true)

    def _add_cips(
        self, view: _ViewPair, found: list[Record], true: list[Record], role: Role
    ) -> None:
        reported = [person for cip in found if (person := _find(view.found, cip["id"]))]
        actual = [person for cip in true if (person := _find(view.true, cip["id"]))]
        outcome = _ViewPair(reported, actual, view.min_iou)
        right = sum(1 for _, match in outcome.pairs if match)
        self._tally(("cip", f"cip_{role}"), right, len(outcome.pairs), len(outcome.counted))


def _identity_matches(together: Counter[tuple[int, int]]) -> int:
    """The most boxes that one steady pairing of reported and true ids gets right."""
    rows, columns = (np.unique(ids, return_inverse=True)[1] for ids in zip(*together, strict=True))
    counts = np.zeros((rows.max() + 1, columns.max() + 1))
    counts[rows, columns] = list(together.values())
    return int(sum(counts[pair] for pair in best_pairs(counts).items()))


def _find(people: list[Record], person_id: int | None) -> Record | None:
    return next((p for p in people if person_id is not None and p.get("id") == person_id), None)


def _mask_iou(found: Record | None, true: Record) -> float:
    if not (found and found.get("mask")):
        return 0.0
    return float(coco.iou([found["mask"]], [true["mask"]], [False])[0][0])
