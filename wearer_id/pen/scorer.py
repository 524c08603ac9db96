"""Scores everyone in the top and fixed views as the wearer of each body camera."""

from itertools import product
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from crossview_core.arrays import Array
from crossview_core.people import View
from crossview_core.step import Step
from wearer_id.identity.identities import TrackKey
from wearer_id.pen.inputs import (
    as_figures,
    drawn_lines,
    person_crop,
    seen_people,
    silhouette,
    squeezed,
)
from wearer_id.pen.lines import LineMatcher, line_matcher
from wearer_id.pen.network import Pen, Samples
from wearer_id.pen.size import size_of
from wearer_id.perception.runtime import Runtime
from wearer_id.perception.weights import load_fitting
from wearer_id.settings import WearerSettings


def load_pen(folder: Path | None, name: str = "pen") -> Pen:
    return load_fitting(lambda weights: Pen(size_of(weights)), name, folder)


class PenScorer:
    def __init__(self, settings: WearerSettings, matcher: LineMatcher | None = None) -> None:
        self._runtime = runtime = Runtime.choose(
            settings.device, settings.plain, settings.precision
        )
        self._network = runtime.adopt(load_pen(settings.weights_folder))
        self._matcher = matcher or line_matcher(settings.line_matches, runtime)

    @torch.inference_mode()
    def score(self, step: Step, views: dict[str, View]) -> dict[str, dict[TrackKey, float]]:
        """Per body camera, a logit for each candidate. Views without a picture take no part."""
        runtime, size = self._runtime, self._network.size
        pictures = {n: shot.picture for n, shot in step.shots.items() if shot.picture is not None}
        masks = {n: {p.track: p.mask for p in views[n].people if p.mask} for n in pictures}
        egos = [name for name in pictures if views[name].role == "body"]
        exos = [name for name in pictures if name not in egos and masks[name]]
        if not egos or not exos:
            return {}
        candidates = [(name, track, mask) for name in exos for track, mask in masks[name].items()]
        pairs = list(product(egos, exos))
        lines = [
            drawn_lines(matches, [views[name].size for name in pair], size.frame)
            for pair, matches in zip(
                pairs, self._matcher.match(str(step.number), pictures, pairs), strict=True
            )
        ]
        slots = [seen_people(pictures[name], [*masks[name].values()], size.crop) for name in egos]
        frames = runtime.upload([squeezed(pictures[name], size.frame) for name in exos])
        silhouettes = [silhouette(mask, views[n].size, size.frame) for n, _, mask in candidates]
        exo_of = self._tensor([exos.index(name) for name, _, _ in candidates])
        body, candidate = self._tensor(np.indices((len(egos), len(candidates)))).flatten(1)
        samples = Samples(
            runtime.upload([*np.concatenate(slots)]).unflatten(0, (len(egos), -1)),
            runtime.upload([person_crop(pictures[n], m, size.crop) for n, _, m in candidates]),
            as_figures(frames[exo_of], self._tensor(silhouettes), runtime),
            (self._tensor(lines) / 255).to(runtime.dtype),
            body,
            candidate,
            body * len(exos) + exo_of[candidate],
        )
        logits = self._network(samples)["pen"].view(len(egos), -1).tolist()
        keys = [(name, -1 if track is None else track) for name, track, _ in candidates]
        return {
            ego: dict(zip(keys, row, strict=True)) for ego, row in zip(egos, logits, strict=True)
        }

    def _tensor(self, values: Array | list) -> Tensor:
        return torch.from_numpy(np.array(values)).to(self._runtime.device)
