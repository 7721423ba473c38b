"""The arrays that a function reaches, where their own operators would refuse those of our tracers."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from xp_keras._core.snapshots import Snapshot
from xp_keras._core.typing import Namespace


@contextmanager
def in_the_array_class(xp: Namespace, snapshot: Snapshot) -> Iterator[None]:
    """Within a `with` block, put arrays of `xp` in place of its base's. Writes to them reach those at its end."""
    boxes = {id(x): (x, xp.asarray(x)) for x in snapshot.arrays if xp._base._backend.arrays.is_plain(x)}
    originals: dict[int, tuple[Any, Any]] = {}

    def boxed(value: Any) -> Any:
        new = boxes[id(value)][1] if id(value) in boxes else value
        items = [*map(boxed, value)] if isinstance(value, tuple) else []
        if items and any(map(operator.is_not, items, value)):
            new = getattr(value, "_make", tuple)(items)
        originals[id(new)] = new, value
        return new

    def replace(change: Any) -> None:
        for holder in snapshot.holders:
            before = holder.read()
            after = {place: change(value) for place, value in before.items()}
            if any([after[place] is not value for place, value in before.items()]):
                holder.write(after)

    replace(boxed)
    try:
        yield
    finally:
        replace(lambda value: originals.get(id(value), (None, value))[1])
    for x, box in boxes.values():
        if box._version:
            x[...] = box._outside()
