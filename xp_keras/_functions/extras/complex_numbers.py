"""Telling complex numbers from real ones, and converting between them."""

from typing import Any

from xp_keras._core.declaration import public
from xp_keras._core.dtypes import BITS, COMPLEX, COMPLEX_OF, FORMAT, INTEGRAL
from xp_keras._core.typing import Array, Namespace
from xp_keras._operands.checks import require_concrete
from xp_keras._operands.dtypes import dtype_named, name_of
from xp_keras._operands.lists import as_array
from xp_keras._operands.promotion import at_least_default_float, cast


@public("x")
def iscomplex(x: Array, *, xp: Namespace) -> Array:
    """Test for an imaginary part other than zero.

    >>> xp.iscomplex(xp.asarray([1 + 0j, 1j])).tolist()
    [False, True]
    """
    x = as_array(xp, x)
    return xp.imag(x) != 0 if name_of(xp, x) in COMPLEX else xp.zeros_like(x, dtype=xp.bool)


@public("x")
def iscomplexobj(x: Any, *, xp: Namespace) -> bool:
    """Whether the dtype is complex, whatever the values.

    >>> xp.iscomplexobj(xp.asarray([1 + 0j]))
    True
    """
    return name_of(xp, as_array(xp, x)) in COMPLEX


@public("x")
def isrealobj(x: Any, *, xp: Namespace) -> bool:
    """Whether the dtype is not complex, whatever the values.

    >>> xp.isrealobj(xp.asarray([1 + 0j]))
    False
    """
    return name_of(xp, as_array(xp, x)) not in COMPLEX


@public("a", needs_values=True)
def real_if_close(a: Array, tol: float = 100, *, xp: Namespace) -> Array:
    """Return the real part if every imaginary part is below `tol`, and else `a`. A `tol` above 1 counts in epsilons.

    >>> xp.real_if_close(xp.asarray([2 + 1e-20j])).tolist()
    [2.0]
    """
    a = as_array(xp, a)
    if name_of(xp, a) not in COMPLEX:
        return a
    require_concrete(xp, a)
    bound = tol * FORMAT[name_of(xp, a)].eps if tol > 1 else tol
    return xp.real(a) if xp.all(xp.less(xp.abs(xp.imag(a)), bound)) else a


@public("a")
def sort_complex(a: Array, *, xp: Namespace) -> Array:
    """Sort along the last axis, by the real part and then the imaginary part, into a complex array.

    >>> xp.sort_complex(xp.asarray([2, 1])).tolist()
    [(1+0j), (2+0j)]
    """
    ordered = xp.sort(as_array(xp, a))
    name = name_of(xp, ordered)
    if name in COMPLEX:
        return ordered
    is_short = name in INTEGRAL and BITS[name] <= 16
    real = cast(xp, ordered, xp.float32) if is_short else at_least_default_float(xp, ordered)
    return cast(xp, real, dtype_named(xp, COMPLEX_OF[name_of(xp, real)]))
