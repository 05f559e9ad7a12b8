"""Type aliases shared by the numerical modules."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
