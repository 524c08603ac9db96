"""The most that crossview takes. Each lies above real use, and what exceeds it is refused."""

from crossview_core.errors import InputError

MAX_CAMERAS = 64
MAX_RIG_BYTES = 100_000
MAX_SIDE_PX = 8192
MAX_PEOPLE = 500
"""In one view at one step."""
MAX_FRAMES = 10_000_000
"""In a people file: over 90 hours at 30 fps."""


def check_picture_size(width: int, height: int, source: object) -> None:
    if max(width, height) > MAX_SIDE_PX:
        raise InputError(
            f"{source} is {width}x{height}, and {MAX_SIDE_PX} a side is the limit; scale it down"
        )
