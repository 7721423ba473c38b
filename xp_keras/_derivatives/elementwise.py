"""The derivatives of the elementwise primitives. At ties and kinks they are JAX's."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import COMPLEX
from xp_keras._core.shapes import length_of
from xp_keras._core.typing import Array, DType, Kernel, Namespace
from xp_keras._derived.floats import unit_sign
from xp_keras._operands.axes import cut
from xp_keras._operands.cases import is_needed
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import cast


def unbroadcast(xp: Namespace, g: Array, x: Array, whole: Array, core: int = 0) -> Array:
    """Sum a cotangent over the axes along which `x` was broadcast to `whole`. The last `core` axes take no part."""
    shape, spread = x.shape, whole.shape
    if shape == spread and None not in shape:
        return g
    if extra := len(spread) - len(shape):
        g = xp.sum(g, axis=tuple(range(extra)))
    axes = range(-len(shape), -core)
    if ones := tuple([axis for axis in axes if shape[axis] == 1 and spread[axis] != 1]):
        g = xp.sum(g, axis=ones, keepdims=True)
    for axis in [axis for axis in axes if shape[axis] is None]:
        # An unknown length may turn out to be 1.
        if not xp._backend.tracing.is_same_length(length := length_of(xp, x, axis), length_of(xp, whole, axis)):
            total = xp.sum(g, axis=axis, keepdims=True)
            # The whole may also be empty.
            g = xp.where(length == 1, total, cut(xp, xp.concat([g, total], axis=axis), axis, 0, length))
    return g


def _of_one(rule: Callable[..., Array]) -> Kernel:
    """`rule` takes the namespace, the cotangent, the operand and the result."""
    return lambda xp, wanted, g, y, x: (rule(xp, g, x, y),)


def _of_two(*rules: Callable[..., Array] | None) -> Kernel:
    """Each rule takes the namespace, the cotangent, the operands and the result."""

    def pull_back(xp: Namespace, wanted: Sequence[bool], g: Array, y: Array, *operands: Array) -> list[Array]:
        return [
            unbroadcast(xp, rule(xp, g, *operands, y), x, y) if is_wanted and rule else None
            for rule, x, is_wanted in zip(rules, operands, wanted, strict=False)
        ]

    return pull_back


def _is_complex(xp: Namespace, x: Array) -> bool:
    return name_of(xp, x) in COMPLEX


def _nonzero(xp: Namespace, x: Array) -> Array:
    return xp.where(x == 0, 1, x)


def _direction(xp: Namespace, x: Array, length: Array, half_length: Callable[[], Array]) -> Array:
    """Divide by a length, which can overflow where its half does not."""
    is_long = xp.isinf(length)
    if is_needed(xp, is_long):
        x, length = xp.where(is_long, x / 2, x), xp.where(is_long, half_length(), length)
    return x / _nonzero(xp, length)


def _abs(xp: Namespace, g: Array, x: Array, y: Array) -> Array:
    if _is_complex(xp, x):
        return g * _direction(xp, xp.conj(x), y, lambda: xp.abs(x / 2))
    return xp.where(x >= 0, g, -g)


def _sign(xp: Namespace, g: Array, x: Array, y: Array) -> Array:
    if not _is_complex(xp, x):
        return None
    return xp.where(x == 0, 0, (g - xp.conj(y) * xp.real(g * y)) / _nonzero(xp, xp.abs(x)))


def _asinh(xp: Namespace, g: Array, x: Array, y: Array) -> Array:
    return g / (xp.sqrt(1 + x * 1j) * xp.sqrt(1 - x * 1j) if _is_complex(xp, x) else xp.hypot(x, 1.0))


def _share(xp: Namespace, g: Array, more: Array, less: Array) -> Array:
    """Give `more` the cotangent where it is the greater, and half of it at a tie."""
    # A selection by an irregular mask takes NumPy several times as long as all of this.
    return g * ((cast(xp, more > less, g.dtype) + cast(xp, more >= less, g.dtype)) * 0.5)


def _by_angle(xp: Namespace, g: Array, side: Array, other: Array) -> Array:
    radius = xp.hypot(side, other)
    return g * (side / radius / radius)


def _of_sum(xp: Namespace, g: Array, x: Array, other: Array) -> Array:
    """The part of `exp(x)` in `exp(x) + exp(other)`. Equal infinities have equal parts."""
    is_tie = xp.isinf(x) & (x == other)
    return g * xp.special.expit(xp.where(is_tie, 0.0, x) - xp.where(is_tie, 0.0, other))


def _astype(xp: Namespace, wanted: Any, g: Array, y: Array, x: Array, *, dtype: DType) -> tuple[Array]:
    return (cast(xp, xp.real(g) if _is_complex(xp, g) and not _is_complex(xp, x) else g, x.dtype),)


def _same(xp: Namespace, g: Array, *others: Array) -> Array:
    return g


_TWO_BY_ROOT_PI = 2 / math.sqrt(math.pi)
_OF_ONE: dict[Any, Callable[[Namespace, Array, Array, Array], Array]] = {
    prims.acos: lambda xp, g, x, y: -g / (xp.sqrt(1 - x) * xp.sqrt(1 + x)),
    prims.acosh: lambda xp, g, x, y: g / (xp.sqrt(x - 1) * xp.sqrt(x + 1)),
    prims.asin: lambda xp, g, x, y: g / (xp.sqrt(1 - x) * xp.sqrt(1 + x)),
    prims.asinh: _asinh,
    prims.atan: lambda xp, g, x, y: g / (x * x + 1),
    prims.atanh: lambda xp, g, x, y: g / ((1 - x) * (1 + x)),
    prims.cos: lambda xp, g, x, y: -g * xp.sin(x),
    prims.cosh: lambda xp, g, x, y: g * xp.sinh(x),
    prims.sin: lambda xp, g, x, y: g * xp.cos(x),
    prims.sinh: lambda xp, g, x, y: g * xp.cosh(x),
    prims.tan: lambda xp, g, x, y: g * (y * y + 1),
    prims.tanh: lambda xp, g, x, y: g * (1 - y * y),
    prims.exp: lambda xp, g, x, y: g * y,
    prims.expm1: lambda xp, g, x, y: g * xp.exp(x),
    prims.log: lambda xp, g, x, y: g / x,
    prims.log1p: lambda xp, g, x, y: g / (x + 1),
    prims.log2: lambda xp, g, x, y: g / x / math.log(2),
    prims.log10: lambda xp, g, x, y: g / x / math.log(10),
    prims.sqrt: lambda xp, g, x, y: g / (y + y),
    prims.cbrt: lambda xp, g, x, y: g / (y * y * 3),
    prims.reciprocal: lambda xp, g, x, y: -g * y * y,
    prims.erf: lambda xp, g, x, y: g * xp.exp(-x * x) * _TWO_BY_ROOT_PI,
    prims.erfc: lambda xp, g, x, y: g * xp.exp(-x * x) * -_TWO_BY_ROOT_PI,
    prims.erfinv: lambda xp, g, x, y: g * xp.exp(y * y) / _TWO_BY_ROOT_PI,
    prims.expit: lambda xp, g, x, y: g * (y * (1 - y)),
    prims.gammaln: lambda xp, g, x, y: g * prims.digamma(xp, x),
    prims.negative: lambda xp, g, x, y: -g,
    prims.square: lambda xp, g, x, y: g * (x + x),
    prims.sign: _sign,
    prims.abs: _abs,
    prims.real: lambda xp, g, x, y: cast(xp, g, x.dtype),
    prims.imag: lambda xp, g, x, y: prims.complex(xp, xp.zeros_like(g), -g),
    prims.conj: lambda xp, g, x, y: xp.conj(g),
    prims.copy: _same,
}
_OF_TWO: dict[Any, tuple[Callable[[Namespace, Array, Array, Array, Array], Array] | None, ...]] = {
    prims.add: (_same, _same),
    prims.subtract: (_same, lambda xp, g, a, b, y: -g),
    prims.multiply: (lambda xp, g, a, b, y: g * b, lambda xp, g, a, b, y: g * a),
    prims.divide: (lambda xp, g, a, b, y: g / b, lambda xp, g, a, b, y: -g * y / b),
    prims.pow: (
        lambda xp, g, a, b, y: g * b * xp.pow(a, xp.where((b == 0) & (a == 0), 1, b - 1)),
        lambda xp, g, a, b, y: g * y * xp.log(_nonzero(xp, a)),
    ),
    prims.atan2: (lambda xp, g, a, b, y: _by_angle(xp, g, b, a), lambda xp, g, a, b, y: _by_angle(xp, -g, a, b)),
    prims.copysign: (lambda xp, g, a, b, y: xp.where(a >= 0, g, -g) * unit_sign(xp, b), None),
    prims.hypot: (
        lambda xp, g, a, b, y: g * _direction(xp, a, y, lambda: xp.hypot(a / 2, b / 2)),
        lambda xp, g, a, b, y: g * _direction(xp, b, y, lambda: xp.hypot(a / 2, b / 2)),
    ),
    prims.logaddexp: (lambda xp, g, a, b, y: _of_sum(xp, g, a, b), lambda xp, g, a, b, y: _of_sum(xp, g, b, a)),
    prims.nextafter: (_same, None),
    prims.remainder: (_same, lambda xp, g, a, b, y: -g * xp.round((a - y) / b)),
    prims.fmod: (_same, lambda xp, g, a, b, y: -g * xp.round((a - y) / b)),
    prims.maximum: (lambda xp, g, a, b, y: _share(xp, g, a, b), lambda xp, g, a, b, y: _share(xp, g, b, a)),
    prims.minimum: (lambda xp, g, a, b, y: _share(xp, g, b, a), lambda xp, g, a, b, y: _share(xp, g, a, b)),
    prims.complex: (lambda xp, g, a, b, y: xp.real(g), lambda xp, g, a, b, y: -xp.imag(g)),
}
_OF_WHERE: tuple[Callable[[Namespace, Array, Array, Array, Array, Array], Array], ...] = (
    lambda xp, g, a, b, condition, y: xp.where(condition, g, 0),
    lambda xp, g, a, b, condition, y: xp.where(condition, 0, g),
)

#: An elementwise step has a diagonal Jacobian, so each of these takes a tangent as it does a cotangent.
SLOPES: dict[Any, Sequence[Callable[..., Array] | None]] = {
    **{primitive: (rule,) for primitive, rule in _OF_ONE.items()},
    **_OF_TWO,
    prims.where: _OF_WHERE,
}
PULL_BACKS: dict[Any, Kernel] = {
    **{primitive: _of_one(rule) for primitive, rule in _OF_ONE.items()},
    **{primitive: _of_two(*rules) for primitive, rules in _OF_TWO.items()},
    prims.where: _of_two(*_OF_WHERE),
    prims.astype: _astype,
}
