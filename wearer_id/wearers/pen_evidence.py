"""What PEN's scores say about who wears a camera."""

from collections.abc import Mapping

import numpy as np

from crossview_core.arrays import Array
from wearer_id.identity.identities import TrackKey

PEN_WEIGHT = 0.5
"""PEN repeats its errors from picture to picture, and shares some with the layout."""


def pen_log_odds(scores: Mapping[TrackKey, float], people: list[list[TrackKey]]) -> Array:
    """Per person, then for someone out of view. PEN cannot tell that case, so it is the mean."""
    per_person = [[scores[track] for track in tracks if track in scores] for tracks in people]
    logits = PEN_WEIGHT * np.array(
        [np.mean(some) if some else np.nan for some in [*per_person, []]]
    )
    if np.isnan(logits).all():
        return np.zeros(len(logits))
    return np.nan_to_num(logits - np.log(np.nanmean(np.exp(logits))))
