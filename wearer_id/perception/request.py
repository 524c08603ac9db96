"""What the networks are asked about one picture. Importing it needs no torch."""

from typing import NamedTuple

from crossview_core.arrays import Array, Picture
from crossview_core.people import Person


class Request(NamedTuple):
    camera: str
    picture: Picture
    from_above: bool
    given: list[Person] | None
    """Ready-made people, in place of the detector's. Their head directions stay."""
    expected: Array
    """(n, 4) boxes of where people are thought to be, which sets the detector's scales."""
    mirrored: bool | None = None
    """Whether to read people in a mirror. With None, they are read both ways."""
