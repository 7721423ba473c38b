"""The symbols that stand for a model's dynamic lengths in `x.shape`."""

import math
import sys
from numbers import Integral
from typing import Any

from xp_keras._core.errors import TracingError, error
from xp_keras._core.typing import Namespace
from xp_keras._core.weak import Weak, rank_of


def needs_an_integer(xp: Namespace) -> TracingError:
    """The error takes its backend from `xp`."""
    return error(
        TracingError,
        "this cannot be compiled, since len, range, int and math need a plain integer, and the axis is dynamic. "
        "Arithmetic, slices and the functions of xp take x.shape[0] as it is. To loop, use xp_keras.scan.",
    )


@Integral.register
class Symbol(Weak):
    """A dynamic length, or an integer that is made of such. To branch on it makes a condition of the model."""

    __slots__ = ()

    def _with(self, result: Weak, others: Any) -> Any:
        if rank_of(result) != 1 or not all([type(x) in (Symbol, int, bool) for x in others]):
            return result
        if result.xp._backend.tracing.is_concrete(result.wide):
            return int(result.wide)
        symbol = Symbol(result.xp, result.wide)
        symbol.affine = result.affine
        return symbol

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(self.xp._backend.tracing.labels_of(self.wide))

    def __repr__(self) -> str:
        return self.xp._backend.tracing.formula_of(self.wide)

    def __index__(self, *options: Any, **more: Any) -> Any:
        raise needs_an_integer(self.xp)

    def __float__(self) -> float:
        # The `size` of array-api-compat, of which other libraries have copies, takes NaN for a length that is unknown.
        caller = sys._getframe(1)
        if caller.f_code.co_name == "size" and "array_api_compat" in caller.f_globals.get("__name__", ""):
            return math.nan
        raise needs_an_integer(self.xp)

    __int__ = __array__ = __index__
