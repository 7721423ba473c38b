"""The arrays that a function reaches, where their own operators would refuse those of our tracers."""

import operator
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from xp_keras._core.context import context
from xp_keras._core.reach import Holder
from xp_keras._core.snapshots import Snapshot
from xp_keras._core.transformations import Followed
from xp_keras._core.typing import Kernel, Namespace


def _each_item(change: Kernel, value: Any) -> Any:
    items = [*map(change, value)] if isinstance(value, tuple) else []
    return getattr(value, "_make", tuple)(items) if items and any(map(operator.is_not, items, value)) else value


def _replace(holders: Iterable[Holder], change: Kernel) -> None:
    for holder in holders:
        before = holder.read()
        after = {place: change(value) for place, value in before.items()}
        if any([after[place] is not value for place, value in before.items()]):
            holder.write(after)


@contextmanager
def in_the_array_class(xp: Namespace, snapshot: Snapshot) -> Iterator[None]:
    """Within a `with` block, put arrays of `xp` in place of its base's. Writes to them reach those at its end."""
    boxes = {id(x): (x, xp.asarray(x)) for x in snapshot.arrays if xp._base._backend.arrays.is_plain(x)}
    originals: dict[int, tuple[Any, Any]] = {}

    def boxed(value: Any) -> Any:
        new = boxes[id(value)][1] if id(value) in boxes else _each_item(boxed, value)
        originals[id(new)] = new, value
        return new

    def unboxed(value: Any) -> Any:
        if id(value) in originals:
            return originals[id(value)][1]
        # The function may have stored what it computed of them.
        is_left = isinstance(value, Followed) and not (context.traces or value._has_gradient())  # type: ignore[attr-defined]
        return value._outside() if is_left else _each_item(unboxed, value)

    _replace(snapshot.holders, boxed)
    try:
        yield
    finally:
        _replace([*snapshot.holders, *snapshot.again().holders], unboxed)
        for x, box in boxes.values():
            if box._version:
                x[...] = box._outside()
