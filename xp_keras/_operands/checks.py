"""Checks of values, which an array may not have at hand."""

import functools
import operator
from collections.abc import Callable, Sequence

from xp_keras._core.context import context, pending_checks
from xp_keras._core.errors import TracingError, error
from xp_keras._core.shapes import broadcasts_to, is_known, lengths_differ, shape_of
from xp_keras._core.transformations import Followed
from xp_keras._core.typing import Array, Dim, Namespace, Shape

_KEEP_THE_SHAPE = "Keep the shape fixed with xp.where"


def _depends_on_values(way_out: str) -> TracingError:
    return error(
        TracingError,
        "this cannot be compiled, since the result's shape depends on the values, and a traced array has none. "
        f"{way_out}, or call this outside the compiled or mapped function.",
    )


def has_values_now(xp: Namespace) -> bool:
    """Whether no transformation is running that hands out arrays without values."""
    return not (_are_our_values_hidden() or xp._backend.tracing.hides_values())


def _are_our_values_hidden() -> bool:
    return not all([trace.keeps_values for trace in context.traces])


def may_size_results(xp: Namespace) -> bool:
    """Whether a shape can depend on the values of the arrays that the running transformations hand out."""
    return has_values_now(xp) or (xp._backend.tracing.has_symbols() and not _are_our_values_hidden())


def require_concrete(xp: Namespace, x: Array) -> None:
    """Raise unless `x` has values, for a function that has to read them."""
    if not xp._backend.tracing.is_concrete(x):
        raise _depends_on_values(_KEEP_THE_SHAPE)


def require_open_shape(xp: Namespace, x: Array, way_out: str = _KEEP_THE_SHAPE) -> None:
    """Raise unless a result's shape can depend on the values of `x`, as it also can in a model."""
    if not xp._backend.tracing.may_size_a_result(x):
        raise _depends_on_values(way_out)


def refuse_if(xp: Namespace, is_wrong: bool | Array, kind: type[Exception], message: str) -> None:
    """Raise for a test of lengths that holds. If they are unknown, the model fails when it runs."""
    if not isinstance(is_wrong, bool):
        if xp._backend.tracing.has_symbols():
            check_later(xp, lambda: is_wrong)
    elif is_wrong:
        raise error(kind, message)


def checked_shape(xp: Namespace, x: Array) -> Shape:
    """Return a shape for the checks below. An unknown length is None, unless a model can check it."""
    shape = tuple(x.shape)
    return shape_of(xp, x) if None in shape and xp._backend.tracing.has_symbols() else shape


def is_shorter(xp: Namespace, length: Dim, least: Dim) -> bool | Array:
    """A test for `refuse_if`. A backend's own symbol for a length may have no answer to it."""
    return (is_known(length, least) or xp._backend.tracing.has_symbols()) and length < least


def _check_unless_same(xp: Namespace, first: Dim, second: Dim, is_wrong: Callable[[Dim, Dim], Array]) -> None:
    tracing = xp._backend.tracing
    if not is_known(first, second) and tracing.has_symbols() and not tracing.is_same_length(first, second):
        check_later(xp, lambda: is_wrong(first, second))


def lengths_clash(xp: Namespace, first: Sequence[Dim], second: Sequence[Dim]) -> bool:
    """Whether lengths that must be equal are known to differ. For unknown ones, this adds a check to the model."""
    if is_known(*first, *second):
        return tuple(first) != tuple(second)
    if lengths_differ(first, second):
        return True
    for a, b in zip(first, second, strict=True):
        _check_unless_same(xp, a, b, operator.ne)
    return False


def cannot_broadcast(xp: Namespace, own: Sequence[Dim], shape: Sequence[Dim]) -> bool:
    """As `lengths_clash`, for lengths that must broadcast to a shape."""
    if not broadcasts_to(own, shape):
        return True
    for length, whole in zip(own[::-1], shape[::-1], strict=False):
        if not (is_known(length) and length == 1):
            _check_unless_same(xp, length, whole, lambda a, b: (a != b) & (a != 1))
    return False


def can_check(xp: Namespace, x: Array) -> bool:
    """Whether the values of `x` are at hand for validation."""
    backend = xp._backend
    return bool(backend.tracing.is_concrete(x) and not backend.tracing.is_lazy(x) and 0 not in x.shape)


def is_seen(xp: Namespace, condition: Array) -> bool:
    """Whether `condition` holds anywhere, as far as its values are at hand: for validating arguments."""
    if can_check(xp, condition):
        return bool(xp.any(condition) if condition.ndim else condition)
    check_later(xp, lambda: condition)
    return False


def check_later(xp: Namespace, is_wrong: Callable[[], Array]) -> None:
    """Hand a test of values that are not at hand to the transformation that will make it after the call."""
    pending = pending_checks(xp)
    if pending is None:
        xp._backend.tracing.check_alone(is_wrong)
    elif 0 not in (mask := is_wrong()).shape:
        flag = xp.any(mask) if mask.ndim else mask
        # A derivative's rule may compute with our tracers' arrays after the last of their traces.
        pending.append(flag._outside() if isinstance(flag, Followed) and not context.traces else flag)


def is_sure_to_raise(xp: Namespace) -> bool:
    """Whether a failed check keeps the results from the caller. Any other program may run within `jax.jit` or such."""
    return pending_checks(xp) is not None and (context.graph is not None or context.is_fusing)


def any_of(xp: Namespace, flags: Sequence[Array]) -> Array:
    """Return whether one of these checks has failed."""
    return functools.reduce(xp.logical_or, map(xp.asarray, flags))


def has_negative(xp: Namespace, x: Array) -> bool:
    """Whether a negative number can be seen among integers."""
    if can_check(xp, x):
        return bool(xp._backend.arrays.extent(x)[0] < 0)
    check_later(xp, lambda: xp.less(x, 0))
    return False
