# mypy: allow-untyped-decorators
"""Keeping MLX's own `vmap` from our composed functions.

It misreads memory for `&`, `|`, `^` and shifts between a mapped array and another, which many shared bodies use.
"""

from typing import Any

import mlx.core as mx

from xp_keras._core.errors import UnsupportedError
from xp_keras._core.trees import map_arrays
from xp_keras._functions import DECLARATIONS
from xp_keras._functions.extras.updating import Indexer
from xp_keras._rules.entry import Clause, Entry, FunctionFix

#: These use no such operator, or only hand arrays on.
MAPPED = (
    "add subtract multiply divide negative positive abs square sqrt reciprocal exp log log2 log10 sin cos tan tanh "
    "maximum minimum clip where equal not_equal less less_equal greater greater_equal isnan isinf isfinite "
    "logical_and logical_or logical_not floor ceil real imag conj matmul tensordot vecdot "
    "sum prod max min mean var std all any argmax argmin cumulative_sum sort argsort "
    "asarray astype copy stop_gradient zeros_like ones_like full_like shape ndim size result_type "
    "reshape ravel broadcast_to broadcast_arrays expand_dims squeeze permute_dims transpose matrix_transpose moveaxis "
    "flip concat stack unstack apply_along_axis apply_over_axes apply_where piecewise"
).split()
_MAPPED = {DECLARATIONS[name] for name in MAPPED}
UNMAPPED = " ".join(["at", *[name for name, each in DECLARATIONS.items() if each.roles and each not in _MAPPED]])


def _unmappable(name: str, result: Any) -> Any:
    """Only a rule can tell `vmap` from the other transformations, once the function has returned."""
    if type(result) is Indexer:
        return result._running_by(lambda update: _unmappable(name, update()))
    same = mx.custom_function(lambda x: x)

    @same.vmap
    def _(*batch: Any) -> Any:
        raise UnsupportedError(
            f"{name}() on MLX: mlx.core.vmap may give wrong values for its bitwise operators. Use xp_keras.vmap."
        )

    return map_arrays(same, result, lambda x: isinstance(x, mx.array))


class Unmapped(FunctionFix):
    label = "refused"

    def clauses(self, entry: Entry, dtypes: frozenset[str]) -> list[Clause]:
        shared = entry.running(entry.declaration.body, entry.xp)
        return [Clause([], f"{entry.refer(_unmappable)}({entry.name!r}, {shared})")]
