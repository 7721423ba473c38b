"""Going along the first axis of arrays in Python."""

from collections.abc import Iterable, Sequence
from itertools import repeat

from xp_keras._core.transformations import Arrays
from xp_keras._core.typing import Array, Namespace

#: Backends that compile a stack take long over many operands.
_MOST_STACKED = 128


def rows_of(xp: Namespace, xs: Arrays, length: int, reverse: bool) -> Iterable[Sequence[Array]]:
    """Return a row of each array for each step."""
    if not xs:
        return repeat((), length)
    # The array class would make a view of each row.
    rows = [xp.unstack(x) if hasattr(x, "_plain") else x for x in xs]
    return zip(*[list(each)[::-1] for each in rows] if reverse else rows, strict=True)


def stacked(xp: Namespace, rows: Sequence[Array], reverse: bool) -> Array:
    """Join what the steps of `rows_of` gave."""
    rows = rows[::-1] if reverse else rows
    blocks = [xp.stack(rows[start : start + _MOST_STACKED]) for start in range(0, len(rows), _MOST_STACKED)]
    return blocks[0] if len(blocks) == 1 else xp.concat(blocks)
