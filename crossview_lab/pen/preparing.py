"""Turns instants into queries, once, so that every method then works on the same ones."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from crossview_core.arrays import Array, Picture
from crossview_core.errors import InputError
from crossview_core.mask import Mask
from crossview_core.people import View
from crossview_core.rig import Rig
from crossview_core.step import Shot
from crossview_lab.parallel import in_parallel
from crossview_lab.pen.instants import Instant, Source
from crossview_lab.pen.queries import Queries, Query, save_queries
from wearer_id.pen import inputs
from wearer_id.pen.lines import LineMatcher, LineMatches, line_matcher
from wearer_id.pen.size import Size
from wearer_id.perception.runtime import Runtime
from wearer_id.registration.registration import layout_log_odds
from wearer_id.settings import WearerSettings
from wearer_id.tracking.views import Perception

QUERIES_PER_FILE = 300


def prepare(preparer: "Preparer", folder: Path) -> Queries:
    """Parts that are already in `folder` are kept."""
    parts = [(folder / f"{n:05}", part) for n, part in enumerate(preparer.source.parts())]
    missing = [(path, part) for path, part in parts if not path.exists()]
    room = Runtime.choose(preparer.settings.device).room_for_processes()
    in_parallel(preparer.write, missing, f"Preparing {folder.name} queries", room)
    if not len(queries := Queries(folder)):
        raise InputError(
            f"there are no {folder.name} queries; one takes a body picture, and a top or fixed "
            "picture in which the truth has its wearer's mask"
        )
    return queries


@dataclass
class Preparer:
    source: Source
    size: Size
    settings: WearerSettings
    detect: bool = False
    """Candidates come from perception, as in the paper's tests, and not from the truth."""
    noise: bool = False
    """Body pictures are replaced by noise, for the EgoRate."""

    def write(self, piece: tuple[Path, Any]) -> None:
        folder, part = piece
        unfinished = folder.parent.with_name(f"{folder.parent.name} {folder.name}")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        queries = (q for instant in self.source.instants(part) for q in self._queries(instant))
        for number, chunk in enumerate(iter(lambda: list(islice(queries, QUERIES_PER_FILE)), [])):
            save_queries(chunk, unfinished / f"{number:05}.safetensors")
        folder.parent.mkdir(exist_ok=True)
        unfinished.rename(folder)

    @cached_property
    def _matcher(self) -> LineMatcher:
        # Stored matches are of the real pictures, and would leak them into the noise.
        stored = "" if self.noise else self.settings.line_matches
        return line_matcher(stored, Runtime.choose(self.settings.device, self.settings.plain))

    @cached_property
    def _perception(self) -> Perception:
        return Perception.for_any_rig(self.settings)

    def _queries(self, instant: Instant) -> Iterator[Query]:
        rng = np.random.default_rng(_number(instant.scene, instant.name) % 2**32)
        pictures = {n: s.picture for n, s in instant.step.shots.items() if s.picture is not None}
        egos = [name for name in instant.wearers if name in pictures]
        exos = [n for n in instant.masks if n in pictures and instant.cameras[n].role != "body"]
        pairs = [(a, b) for a, b in product(egos, exos) if instant.wearers[a] in instant.masks[b]]
        if self.noise:
            pictures |= {name: _noise_like(pictures[name], rng) for name in egos}
        used = sorted(set().union(*pairs))
        views = self._views(instant, pictures, [n for n in used if self._detects(instant, n)])
        masks = {name: instant.masks[name] for name in used if name not in views}
        for name, view in views.items():
            masks[name] = {index: p.mask for index, p in enumerate(view.people) if p.mask}
        described = {
            name: self._describe(pictures[name], masks[name], is_ego=name in egos) for name in used
        }
        for (ego, exo), matches in zip(
            pairs, self._matcher.match(instant.name, pictures, pairs), strict=True
        ):
            sizes = [instant.step.shots[name].size for name in (ego, exo)]
            wearer = instant.masks[exo][instant.wearers[ego]]
            overlaps = np.array([mask.iou(wearer, sizes[1]) for mask in masks[exo].values()])
            layout = np.zeros(len(overlaps))
            if self.detect:
                rig = Rig(cameras={name: instant.cameras[name] for name in (ego, exo)})
                layout = layout_log_odds(rig, {n: views[n] for n in (ego, exo)})[list(masks[exo])]
            ghosts = _scattered(matches, sizes, rng)
            yield (described[ego] | described[exo]) | {
                "scene": np.array([_number(instant.scene)]),
                "lines": inputs.drawn_lines(matches, sizes, self.size.frame)[None],
                "ghost_lines": inputs.drawn_lines(ghosts, sizes, self.size.frame)[None],
                "candidate_identity": np.array(
                    [_number(instant.scene, person) for person in masks[exo]], np.int64
                ),
                "candidate_likeness": _likeness(
                    masks[ego], masks[exo], {ego, exo}.isdisjoint(views)
                ),
                "candidate_overlap": overlaps,
                "candidate_wears": overlaps > 0.5,
                "candidate_layout": layout,
            }

    def _detects(self, instant: Instant, camera: str) -> bool:
        return self.detect or camera not in instant.masks

    def _views(
        self, instant: Instant, pictures: dict[str, Picture], names: list[str]
    ) -> dict[str, View]:
        if not names:
            return {}
        cameras = {n: instant.cameras[n].model_copy(update={"people": None}) for n in names}
        self._perception.reset(Rig(cameras=cameras))
        return self._perception.update({name: Shot.of(0, pictures[name]) for name in names})

    def _describe(self, picture: Picture, masks: dict[int, Mask], is_ego: bool) -> Query:
        crop, frame, people = self.size.crop, self.size.frame, list(masks.values())
        whole = inputs.squeezed(picture, frame)[None]
        if is_ego:
            return {"ego": whole, "seen_people": inputs.seen_people(picture, people, crop)[None]}
        size = (picture.shape[1], picture.shape[0])
        crops = [inputs.person_crop(picture, mask, crop) for mask in people]
        silhouettes = [inputs.silhouette(mask, size, frame) for mask in people]
        return {
            "exo": whole,
            "count": np.array([len(people)]),
            "candidate_crop": np.array(crops, np.uint8).reshape(-1, crop, crop, 3),
            "candidate_silhouette": np.array(silhouettes, np.uint8).reshape(-1, frame, frame),
        }


def _likeness(seen: dict[int, Mask], candidates: dict[int, Mask], labelled: bool) -> Array:
    """(candidates, slots): the slot that shows each, or else the spare ones. None if unlabelled."""
    ids = list(seen)
    shown = np.array([ids[index] for index in inputs.slotted(list(seen.values()))], int)
    own = np.pad(np.equal.outer(list(candidates), shown), ((0, 0), (0, inputs.SLOTS - len(shown))))
    spare = np.arange(inputs.SLOTS) >= len(shown)
    return np.where(own.any(axis=1, keepdims=True), own, spare) & labelled


def _scattered(matches: LineMatches, sizes: list[tuple[int, int]], rng: Generator) -> LineMatches:
    """A ghost sample's lines: as many, as long and as bright as the real ones, but anywhere."""

    def moved(segments: Array, size: tuple[int, int]) -> Array:
        lengths = np.linalg.norm(segments[:, 0] - segments[:, 1], axis=1)
        turns = rng.uniform(0, np.pi, len(segments))
        halves = np.c_[np.cos(turns), np.sin(turns)] * lengths[:, None] / 2
        middles = rng.uniform(0, size, (len(segments), 2))
        return np.stack([middles - halves, middles + halves], axis=1)

    return matches._replace(ego=moved(matches.ego, sizes[0]), exo=moved(matches.exo, sizes[1]))


def _noise_like(picture: Picture, rng: Generator) -> Picture:
    return (128 + 58 * rng.standard_normal(picture.shape, np.float32)).clip(0, 255).astype(np.uint8)


def _number(*names: object) -> int:
    return int.from_bytes(blake2b(repr(names).encode(), digest_size=7).digest(), "big")
