"""Checks of values on Dask. They become a task that the results wait for, so nothing is computed early."""

import functools
from collections.abc import Callable
from typing import Any

from xp_keras._core.context import collecting_checks, context
from xp_keras._core.trees import Partition
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._functions.extras.updating import Indexer
from xp_keras._operands.checks import any_of


class FailedCheckError(IndexError, ValueError):
    """A flag does not tell which of the two the plain call would raise."""


def unless_failed(block: Array, failed: Any, function: str) -> Array:
    if failed:
        raise FailedCheckError(
            f"{function}() on Dask: an index is out of range, or an argument has a value that it does not take. "
            "To see which, call it on computed arrays."
        )
    return block


def _checked(xp: Namespace, name: str, run: Callable[[], Any]) -> Any:
    if context.traces:
        return run()
    with collecting_checks(xp) as flags:
        result = run()
    if type(result) is Indexer:
        return result._running_by(functools.partial(_checked, xp, name))
    if not flags:
        return result
    failed, parts = any_of(xp, flags), Partition(result, xp._backend.arrays.is_plain)
    if not parts.arrays:
        # It wrote to an argument, or gave a number.
        return unless_failed(result, failed, name)
    return parts.combine([x.map_blocks(unless_failed, failed, name, meta=x._meta) for x in parts.arrays])


def with_lazy_checks(xp: Namespace, function: Kernel) -> Kernel:
    @functools.wraps(function)
    def checking(*args: Any, **kwargs: Any) -> Any:
        return _checked(xp, function.__name__, lambda: function(*args, **kwargs))

    return checking
