"""The parameters of a distribution: their dtype, their shape and their domain."""

import functools
import math
from collections.abc import Callable
from typing import Any

from xp_keras._core.dtypes import REAL_FLOAT
from xp_keras._core.errors import error
from xp_keras._core.shapes import broadcast_lengths, shape_of
from xp_keras._core.typing import Array, DType, Namespace, Shape, ShapeLike
from xp_keras._functions.random.arguments import as_key, check_fits, drawn_name, drawn_shape, real_beside
from xp_keras._operands.checks import can_check, is_seen
from xp_keras._operands.creation import filled
from xp_keras._operands.dtypes import dtype_named
from xp_keras._operands.promotion import cast


class Draw:
    """One call that draws. It computes in float32 or float64, by the width of its result."""

    def __init__(
        self, xp: Namespace, key: Any, dtype: DType, default: str = "float32", accepted: frozenset[str] = REAL_FLOAT
    ) -> None:
        self._xp, self.key = xp, as_key(xp, key)
        kind = "a real float" if accepted == REAL_FLOAT else "a real number" if accepted > REAL_FLOAT else "an integer"
        self.name = drawn_name(xp, self.key, dtype, default, accepted, kind)
        self.working = "float64" if self.name.endswith("64") else "float32"
        self._masks: list[Array] = []

    def real(self, value: Any, what: str) -> Array:
        return real_beside(self._xp, value, self.key, dtype_named(self._xp, self.working), what)

    def require(self, holds: Array, message: str) -> Callable[[Array, float], Array]:
        """Raise unless it holds everywhere. Return what puts a harmless value where nobody can raise."""
        xp = self._xp
        if is_seen(xp, xp.logical_not(holds)):
            raise error(ValueError, message)
        if can_check(xp, holds):
            return lambda x, _: x
        self._masks.append(holds)
        return lambda x, harmless: xp.where(holds, x, harmless)

    def positive(self, value: Any, what: str, *, or_zero: bool = False) -> Array:
        x = self.real(value, what)
        message = f"{what} must be finite and {'not negative' if or_zero else 'positive'} in {self.working}."
        return self.require((x >= 0 if or_zero else x > 0) & (x < math.inf), message)(x, 1.0)

    def shape(self, shape: ShapeLike | None, **parameters: Shape | Array) -> Shape:
        """Return the shape of the draw, by default that of the parameters together."""
        xp = self._xp
        shapes = {what: x if isinstance(x, tuple) else shape_of(xp, x) for what, x in parameters.items()}
        if shape is None:
            return functools.reduce(broadcast_lengths, shapes.values(), ())
        asked = drawn_shape(xp, shape)
        for what, own in shapes.items():
            check_fits(xp, own, asked, what)
        return asked

    def result(self, x: Array) -> Array:
        """Give the dtype, and NaN or the least integer for parameters that failed a check without an error."""
        xp = self._xp
        x = cast(xp, x, dtype_named(xp, self.name))
        for holds in self._masks:
            if self.name in REAL_FLOAT:
                # A selection would give those a gradient of 0.
                x = x * xp.where(holds, filled(xp, (), 1, x), math.nan)
            else:
                x = xp.where(holds, x, xp.iinfo(x.dtype).min or xp.iinfo(x.dtype).max)
        return xp.asarray(x)
