"""Names for the arrays that cross module borders."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Picture: TypeAlias = NDArray[Any]
"""(height, width, 3) uint8, RGB."""
Box: TypeAlias = tuple[float, float, float, float]
"""Left, top, width and height in pixels."""
