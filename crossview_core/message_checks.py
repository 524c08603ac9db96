"""Refuses those of our messages that no crossview would send. Anybody may publish on a topic."""

import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from crossview_core.errors import InputError
from crossview_core.geometry import as_boxes
from crossview_core.limits import MAX_CAMERAS, MAX_PEOPLE, MAX_SIDE_PX
from crossview_core.mask import Mask
from crossview_core.rig import ROLES_BY_RANK

REACH = 20
"""In sides of the picture: how far beyond it a box of the hidden parts too may go."""
LARGEST = 1e6
RUN_LENGTHS = re.compile("([P-o]{0,6}[0-O])+")


def check_scene(message: Any) -> None:
    cameras = {view.camera for view in message.views}
    _require(len(message.views) <= MAX_CAMERAS, "it has too many views")
    _require(len(message.places) <= MAX_CAMERAS * MAX_PEOPLE, "it has too many places")
    placed = {pose.camera for pose in message.poses} | {message.ground} - {""}
    _require(placed <= cameras, "its ground or a pose is of a camera without a view")
    _require(_within([(place.x, place.y) for place in message.places]), "a place is no number")
    _require(_within([(p.x, p.y, p.heading) for p in message.poses]), "a pose is no number")
    _require(
        _within([wearer.confidence for wearer in message.wearers]), "a confidence is no number"
    )
    for view in message.views:
        _require(view.role in ROLES_BY_RANK, f"'{view.role[:20]}' is no role")
        _check_view(view)


def check_sightings(message: Any) -> None:
    count, size = len(message.view.people), max(message.view.width, message.view.height)
    _check_view(message.view)
    complete = (len(message.head_spots), len(message.colours)) == (3 * count, 6 * count)
    _require(complete, f"its heads and colours are not those of {count} people")
    spots, colours, pan = (
        np.where(np.isnan(values), 0, values)
        for values in (message.head_spots, message.colours, message.pan)
    )
    _require(_within(spots, 10 * REACH * size), "a head is far beyond the picture")
    _require(_within(colours - 128, 128), "a colour is not from 0 to 255")
    _require(_within(pan, LARGEST**2), "its pan is infinite")


def _check_view(view: Any) -> None:
    size, people = (view.width, view.height), view.people
    _require(0 < min(size) <= max(size) <= MAX_SIDE_PX, f"no picture is {size[0]}x{size[1]}")
    _require(len(people) <= MAX_PEOPLE, f"a view has over {MAX_PEOPLE} people")
    boxes = as_boxes([(p.box.left, p.box.top, p.box.width, p.box.height) for p in people])
    _require(_within(boxes, REACH * max(size)), "a box is no number, or far beyond the picture")
    _require((boxes[:, 2:] > 0).all(), "a box is empty")
    _require(_within([p.score - 0.5 for p in people], 0.501), "a score is not from 0 to 1")
    _require(_within([x for p in people for x in p.foot], REACH * max(size)), "a foot is no number")
    angles = [(d.angle, d.std) for p in people for d in (p.head, p.torso) if d.known]
    _require(_within(angles), "a direction is no number")
    for mask in (person.mask for person in people if person.mask.width):
        start, end = (mask.left, mask.top), (mask.left + mask.width, mask.top + mask.height)
        inside = min(start) >= 0 and mask.height > 0 and np.less_equal(end, size).all()
        _require(inside, "a mask goes past the picture's edge")
        _require(_decodes(Mask(*start, mask.width, mask.height, mask.counts)), "a mask is damaged")


def _decodes(mask: Mask) -> bool:
    try:
        return bool(RUN_LENGTHS.fullmatch(mask.counts) and mask.pixels().size)
    except ValueError:
        return False


def _within(values: ArrayLike, largest: float = LARGEST) -> bool:
    return bool((np.abs(values) <= largest).all())


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise InputError(f"a message is dropped, as {fault}")
