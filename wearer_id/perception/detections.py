"""What is done to the pictures that go into a detector, and to the people who come out."""

from dataclasses import replace
from itertools import combinations
from math import dist

import cv2

from crossview_core.arrays import Picture
from crossview_core.people import Person

CONFIDENT = 0.5
"""Each detector scales its scores so that this one separates people from doubts."""
SAME_HEAD_M = 0.1


def resized(picture: Picture, scale: float, multiple: int = 1) -> Picture:
    """Scaled, each side rounded to a multiple."""
    width, height = (
        max(1, round(side * scale / multiple)) * multiple for side in picture.shape[1::-1]
    )
    return scaled_to(picture, (width, height))


def scaled_to(picture: Picture, size: tuple[int, int]) -> Picture:
    width, height = size
    # Area averaging is quick only by a factor of two, and bilinear is faithful up to that.
    while picture.shape[1] >= 2 * width and picture.shape[0] >= 2 * height:
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return (
        picture if picture.shape[1::-1] == (width, height) else cv2.resize(picture, (width, height))
    )


def own_heads(people: list[Person]) -> list[Person]:
    """Someone half hidden may be read with the head of whoever is in front. They lose it."""
    spots = [(index, person.head_spot) for index, person in enumerate(people) if person.head_spot]
    borrowed = set()
    for (a, first), (b, second) in combinations(spots, 2):
        if dist(first[:2], second[:2]) < SAME_HEAD_M * first.pixels_per_m:
            borrowed.add(max(a, b, key=lambda index: _head_misfit(people[index])))
    return [
        replace(person, head_spot=None, head=None) if index in borrowed else person
        for index, person in enumerate(people)
    ]


def _head_misfit(person: Person) -> float:
    assert person.head_spot
    left, top, width, _ = person.box
    x, y, scale = person.head_spot
    return dist((x, y), (left + width / 2, top + 0.12 * scale)) / scale + 0.2 * (1 - person.score)
