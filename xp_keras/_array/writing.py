"""The public functions that write to their first argument, where that is of the array class."""

from xp_keras._array.ownership import Elements
from xp_keras._core.typing import Kernel
from xp_keras._rules.entry import Entry


def entry_lines(entry: Entry, function: Kernel) -> list[str]:
    """Return a body around `function`, which would write to the native array, and with no lock."""
    target = next(iter(entry.parameters))
    as_given, new_values = entry.passing_all(function), entry.passing_all(function, inplace="False")
    return [
        f"if not inplace or not isinstance({target}, {entry.refer(Elements)}):",
        f"    return {as_given}",
        # The new values are made from all of the old ones, so no other thread may write in between.
        f"with {target}._writable_root()._exclusive():",
        f"    {target}._store({target}._xp.asarray({new_values}))",
    ]
