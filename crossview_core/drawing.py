"""Draws results over pictures."""

import colorsys
import math
from collections.abc import Mapping

import cv2
import numpy as np

from crossview_core.arrays import Array, Picture
from crossview_core.people import Person, View
from crossview_core.scene import Attention

Colour = tuple[int, ...]
CIP_COLOUR = (255, 230, 0)
UNLINKED_COLOUR = (170, 170, 170)
WHITE = (255, 255, 255)
SHOWN_STD_DEG = 60
TILE, BLANK = (640, 360), 45
UNLINKED_LABEL = 65535
GOLDEN_RATIO = 0.618034


def person_colour(person_id: int | None) -> Colour:
    """The same in every view and every run."""
    if person_id is None:
        return UNLINKED_COLOUR
    # Yellow is kept for the co-interest person.
    hue = 0.25 + 0.83 * (person_id * GOLDEN_RATIO % 1)
    return tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue % 1, 0.75, 1))


def thumbnail(size: tuple[int, int], picture: Picture | None) -> Picture:
    """A picture of this size fitted into a tile, or a blank one in its place."""
    scale = min(np.divide(TILE, size))
    width, height = (max(round(side * scale), 1) for side in size)
    if picture is None:
        return np.full((height, width, 3), BLANK, np.uint8)
    return cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)


def mosaic(cameras: list[str], tiles: Mapping[str, Picture]) -> Picture:
    columns = math.ceil(math.sqrt(max(len(cameras), 1)))
    rows = max(math.ceil(len(cameras) / columns), 1)
    canvas = np.zeros((rows * TILE[1], columns * TILE[0], 3), np.uint8)
    for index, camera in enumerate(cameras):
        top, left = np.multiply(divmod(index, columns), TILE[::-1])
        if (tile := tiles.get(camera)) is None:
            draw_label(canvas, f"{camera}: no picture", np.array([left + 4, top + 16]), WHITE)
        else:
            canvas[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
    return canvas


def label_image(view: View) -> Array:
    """Per pixel the id of the person, 0 for none, and UNLINKED_LABEL for someone without one."""
    labels = np.zeros(view.size[::-1], np.uint16)
    for person in view.people:
        if mask := person.mask:
            label = (
                UNLINKED_LABEL if person.id is None else (person.id - 1) % (UNLINKED_LABEL - 1) + 1
            )
            labels[mask.top :, mask.left :][: mask.height, : mask.width][mask.pixels()] = label
    return labels


def draw_view(canvas: Picture, camera: str, attention: Attention) -> None:
    """`canvas` is the camera's picture at any scale."""
    scene = attention.scene
    view = scene.views[camera]
    scale = canvas.shape[1] / view.size[0]
    worn = {wearer.id: name for name, wearer in scene.wearers.items() if wearer.id is not None}
    cips = {cip.id for cip in attention.cips}
    for person in view.people:
        _tint(canvas, person, scale)
    for person in sorted(view.people, key=lambda person: person.id in cips):
        colour, is_cip = person_colour(person.id), person.id in cips
        corner, sides = np.reshape(person.box, (2, 2)) * scale
        edge = CIP_COLOUR if is_cip else colour
        cv2.rectangle(canvas, _pixel(corner), _pixel(corner + sides), edge, 3 if is_cip else 1)
        if view.role == "top":
            look = attention.look_in_top_view(camera, person.id)
            if look is not None:
                offset = 34 * np.array([np.cos(np.radians(look)), -np.sin(np.radians(look))])
                _arrow(canvas, corner + sides / 2, offset, colour)
        elif person.head and person.head.std_deg < SHOWN_STD_DEG:
            yaw = np.radians(person.head.deg)
            head = corner + sides * (0.5, 0.07)
            _arrow(canvas, head, np.array([24 * np.sin(yaw), 10 * np.cos(yaw)]), WHITE)
        words = ["?" if person.id is None else str(person.id)]
        words += [worn[person.id]] if person.id in worn else []
        draw_label(canvas, " ".join(words + ["CIP"] * is_cip), corner - (0, 3), edge)

    title = camera
    if wearer := scene.wearers.get(camera):
        known = f"worn by {wearer.id} ({wearer.confidence:.0%})"
        title += f": {'wearer not in view or not sure' if wearer.id is None else known}"
    draw_label(canvas, title, np.array([4, 16]), WHITE)


def draw_label(canvas: Picture, text: str, corner: Array, colour: Colour) -> None:
    font = (cv2.FONT_HERSHEY_SIMPLEX, 0.42)
    (width, height), _ = cv2.getTextSize(text, *font, 1)
    rows, columns, _ = canvas.shape
    corner = np.maximum(np.minimum(corner, (columns - width, rows - 3)), (0, height))
    cv2.rectangle(canvas, _pixel(corner + (0, 2)), _pixel(corner + (width, -height)), (0, 0, 0), -1)
    cv2.putText(canvas, text, _pixel(corner), *font, colour, 1, cv2.LINE_AA)


def _tint(canvas: Picture, person: Person, scale: float) -> None:
    if (mask := person.mask) is None:
        return
    left, top = int(mask.left * scale), int(mask.top * scale)
    area = canvas[top : top + round(mask.height * scale), left : left + round(mask.width * scale)]
    if area.size:
        inside = cv2.resize(mask.pixels().view(np.uint8), (area.shape[1], area.shape[0])) > 0
        area[inside] = 0.6 * area[inside] + 0.4 * np.array(person_colour(person.id))


def _arrow(canvas: Picture, start: Array, offset: Array, colour: Colour) -> None:
    cv2.arrowedLine(canvas, _pixel(start), _pixel(start + offset), colour, 2, cv2.LINE_AA, 0, 0.25)


def _pixel(point: Array) -> tuple[int, int]:
    return round(point[0]), round(point[1])
