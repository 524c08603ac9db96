"""What people wear, as far as a few numbers tell it."""

import numpy as np

from crossview_core.arrays import Picture
from crossview_core.people import Person
from wearer_id.perception.crops import crop
from wearer_id.perception.soft_mask import SoftMask

BANDS_M = np.array([[0.22, 0.6], [0.95, 1.45]])
"""The chest and the legs, measured down from the head's centre."""
LEAST_PIXELS = 12


def clothing_colours(picture: Picture, person: Person, mask: SoftMask) -> tuple[float, ...]:
    """Mean RGB of the chest, then of the legs; NaN if hidden. From above, one mean of it all."""
    rows, columns = mask.logits.shape
    left, top, width, height = mask.window
    if spot := person.head_spot:
        below_m = (top + (np.arange(rows) + 0.5) * height / rows - spot.y) / spot.pixels_per_m
        bands = (below_m > BANDS_M[:, :1]) & (below_m < BANDS_M[:, 1:])
    else:
        bands = np.array([[True], [False]])
    weights = (bands[..., None] & (mask.logits > 1)).reshape(2, -1).astype(np.float32)
    pixels = crop(picture, (left, top, width, height), (columns, rows)).reshape(-1, 3)
    counts = weights.sum(axis=1, keepdims=True)
    return tuple(
        (weights @ pixels / np.where(counts < LEAST_PIXELS, np.nan, counts)).ravel().tolist()
    )
