"""Line segments that a body picture shares with a top or fixed one."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol
from zipfile import BadZipFile

import cv2
import numpy as np
import torch
from torch.nn import functional

from crossview_core.arrays import Array, Picture
from crossview_core.errors import InputError, first_line
from wearer_id.perception.detections import resized
from wearer_id.perception.dinov2.backbone import PATCH, Backbone
from wearer_id.perception.runtime import Runtime

MAX_LINES = 300
SEGMENT_PIXELS, FEATURE_PIXELS = 416 * 234, 336 * 196
POINTS_PER_LINE = 5
UNLIKE, ALIKE = 0.35, 0.85
"""The cosines between descriptors that give a confidence of 0 and of 1."""

Pair = tuple[str, str]
"""A body camera, and a top or fixed one."""


class LineMatches(NamedTuple):
    ego: Array
    exo: Array
    """(matches, 2 ends, x and y) in the pixels of the body picture and of the other."""
    confidence: Array


class LineMatcher(Protocol):
    def match(
        self, instant: str, pictures: Mapping[str, Picture], pairs: Sequence[Pair]
    ) -> list[LineMatches]: ...


def line_matcher(folder: str, runtime: Runtime) -> LineMatcher:
    return StoredMatches(Path(folder)) if folder else DinoMatcher(runtime)


class DinoMatcher:
    """OpenCV's segments, paired where each is the other's nearest in DINOv2's features."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._backbone = runtime, runtime.adopt(Backbone())
        self._detector = cv2.createLineSegmentDetector()

    @torch.inference_mode()
    def match(
        self, instant: str, pictures: Mapping[str, Picture], pairs: Sequence[Pair]
    ) -> list[LineMatches]:
        segments = {name: self._segments(pictures[name]) for name in set().union(*pairs)}
        described = {name: self._describe(pictures[name], segments[name]) for name in segments}
        matches = []
        for ego, exo in pairs:
            alike = np.pad(described[ego] @ described[exo].T, (0, 1))
            favourite = alike.argmax(axis=1)
            mutual = alike.argmax(axis=0)[favourite] == np.arange(len(alike))
            rows = np.flatnonzero(mutual & (alike.max(axis=1) > UNLIKE))
            confidence = np.interp(alike[rows, favourite[rows]], (UNLIKE, ALIKE), (0, 1))
            matches.append(
                LineMatches(segments[ego][rows], segments[exo][favourite[rows]], confidence)
            )
        return matches

    def _segments(self, picture: Picture) -> Array:
        small = resized(picture, np.sqrt(SEGMENT_PIXELS / picture[..., 0].size))
        found = self._detector.detect(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY))[0]
        ends = np.reshape([] if found is None else found, (-1, 2, 2))
        longest = np.argsort(-np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1))[:MAX_LINES]
        return ends[longest] * len(picture) / len(small)

    def _describe(self, picture: Picture, segments: Array) -> Array:
        """Per segment, the mean of the features along it, as a unit vector."""
        small = resized(picture, np.sqrt(FEATURE_PIXELS / picture[..., 0].size), PATCH)
        features = self._backbone(self._runtime.upload([small])).float()
        # What all patches of a picture share is its light and its camera.
        grid = (features - features.mean(dim=1)).mT.unflatten(2, (len(small) // PATCH, -1))
        ends = 2 * segments / picture.shape[1::-1] - 1
        points = torch.tensor(np.linspace(ends[:, 0], ends[:, 1], POINTS_PER_LINE))
        along = functional.grid_sample(grid, points[None].to(grid), align_corners=False)
        return functional.normalize(along[0].mean(dim=1).T).cpu().numpy()


class StoredMatches:
    """Matches from another tool, such as GlueStick, as FOLDER/INSTANT/EGO-EXO.npz."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"no folder of line matches at {folder}")
        self._folder = folder

    def match(
        self, instant: str, pictures: Mapping[str, Picture], pairs: Sequence[Pair]
    ) -> list[LineMatches]:
        return [_read(self._folder / instant / f"{ego}-{exo}.npz") for ego, exo in pairs]


def _read(path: Path) -> LineMatches:
    try:
        with np.load(path) as file:
            confidence = file["confidence"].ravel().clip(0, 1)
            ego, exo = (file[key].reshape(len(confidence), 2, 2) for key in ("ego", "exo"))
    except (OSError, KeyError, ValueError, BadZipFile) as error:
        raise InputError(
            f"cannot read line matches from {path} ({first_line(error)}); it holds 'ego' and "
            "'exo' of shape (n, 2, 2), and 'confidence' of shape (n,)"
        ) from error
    return LineMatches(ego, exo, confidence)
