"""What each parameter of the trees may be. It stands apart, so that a check needs no Numba."""

from typing import Annotated, Literal

from catgrid.core.errors import CatgridError
from catgrid.core.settings import Range

DEEPEST = 1_000_000
DEEPEST_OBLIVIOUS = 16

Shape = Literal["cart", "levelwise", "oblivious", "frugal"]
Ensembling = Literal["single", "forest", "boosted"]
Auto = Literal["auto"]
Rounds = Annotated[int, Range(1, 1_000_000)]
Depth = Annotated[int, Range(1, DEEPEST)]
Rate = Annotated[float, Range(1e-9, 2)]
Bins = Annotated[int, Range(2, 255)]
Leaf = Annotated[float, Range(1, 10**12)]
Penalty = Annotated[float, Range(0, 10**12)]
Sample = Annotated[float, Range(1e-9, 1)]
Jobs = Annotated[int, Range(-1024, 1024)]


def checked_depth(shape: str, depth: int | None) -> int:
    """The depth to grow to, where None is the deepest that the shape allows."""
    deepest = DEEPEST_OBLIVIOUS if shape == "oblivious" else DEEPEST
    if depth and depth > deepest:
        raise CatgridError(
            f"depth is {depth}, but an oblivious tree stores 2**depth leaves. "
            f"Give at most {deepest}."
        )
    return int(depth or deepest)
