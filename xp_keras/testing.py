"""Assertions for the arrays of any backend. They check namespace, shape, dtype and values, in that order."""

import contextlib
from typing import Any

import numpy as np

from xp_keras._convert import to_numpy
from xp_keras._core.dtypes import FLOATING, FORMAT
from xp_keras._core.errors import type_name
from xp_keras._dispatch import namespace_or_none

__all__ = ["assert_close", "assert_equal", "assert_less"]

_SHOWN = 5


def assert_equal(
    actual: Any,
    expected: Any,
    *,
    check_dtype: bool = True,
    check_namespace: bool = True,
    check_shape: bool = True,
    err_msg: str = "",
) -> None:
    """Raise an AssertionError, with `err_msg` as its last line, unless the arrays are the same. NaN equals NaN.

    `expected` may also be a number or nested lists, which say nothing about dtype and namespace. Without
    `check_shape`, it broadcasts.
    """
    __tracebackhide__ = True
    options = {"check_dtype": check_dtype, "check_namespace": check_namespace, "check_shape": check_shape}
    assert_close(actual, expected, rtol=0, err_msg=err_msg, **options)


def assert_close(
    actual: Any,
    expected: Any,
    *,
    rtol: float | None = None,
    atol: float = 0.0,
    equal_nan: bool = True,
    check_dtype: bool = True,
    check_namespace: bool = True,
    check_shape: bool = True,
    err_msg: str = "",
) -> None:
    """Like `assert_equal`, but let floats differ by `atol + rtol * abs(expected)`.

    By default `rtol` asks for two thirds of the digits of `actual`: about 2e-5 in float32 and 4e-11 in float64.
    """
    __tracebackhide__ = True
    got, want = _comparable_values(actual, expected, check_dtype, check_namespace, check_shape)
    layout = FORMAT.get(got.dtype.name)
    if rtol is None:
        rtol = 0 if layout is None else layout.eps ** (2 / 3)
    if not (rtol >= 0 and atol >= 0):
        raise ValueError(f"assert_close() takes no negative or NaN tolerance, and got rtol={rtol}, atol={atol}.")
    with np.errstate(all="ignore"):
        precise, reference = (x.astype(complex if x.dtype.kind == "c" else float) for x in (got, want))
        distance = abs(precise - reference)
        is_near = np.isfinite(reference) & (distance <= atol + rtol * abs(reference)) & bool(rtol or atol)
        differs = np.asarray(~((got == want) | is_near | (np.isnan(precise) & np.isnan(reference) & equal_nan)))
    if differs.any():
        limits = f" by more than rtol={rtol:.2g}, atol={atol:.2g}" if rtol or atol else ""
        greatest = f"The greatest difference is {np.asarray(distance)[differs].max():.3g}."
        raise _failure(differs, f"differ{limits}", got, "expected", want, greatest, err_msg)


def assert_less(
    actual: Any,
    bound: Any,
    *,
    check_dtype: bool = True,
    check_namespace: bool = True,
    check_shape: bool = True,
    err_msg: str = "",
) -> None:
    """Like `assert_equal`, but each element must be below that of `bound`. A number bounds them all, and NaN fails."""
    __tracebackhide__ = True
    is_number = isinstance(bound, (int, float))
    got, want = _comparable_values(actual, bound, check_dtype, check_namespace, check_shape and not is_number)
    if "c" in (got.dtype.kind, want.dtype.kind):
        raise TypeError("assert_less() takes real arrays. Compare their abs.")
    with np.errstate(invalid="ignore"):
        fails = np.asarray(~(got < want))
    if fails.any():
        raise _failure(fails, "are not less", got, "expected below", want, err_msg)


def _failure(fails: Any, fault: str, got: Any, relation: str, want: Any, *remarks: str) -> AssertionError:
    places = np.argwhere(fails)[:_SHOWN].tolist()
    shown = [f"  at {place}: {got[tuple(place)]}, {relation} {want[tuple(place)]}" for place in places]
    return AssertionError(
        "\n".join([f"{fails.sum()} of {fails.size} elements {fault}.", *shown, *filter(None, remarks)])
    )


def _comparable_values(
    actual: Any, expected: Any, check_dtype: bool, check_namespace: bool, check_shape: bool
) -> tuple[Any, Any]:
    __tracebackhide__ = True
    xp, other = namespace_or_none(actual), namespace_or_none(expected)
    if xp is None:
        raise AssertionError(f"The result is {type_name(actual)}, not an array.")
    if check_namespace and other is not None and other is not xp:
        raise AssertionError(f"The namespace is {xp.__name__}, expected {other.__name__}.")
    got, want = to_numpy(actual), np.asarray(expected) if other is None else to_numpy(expected)
    if other is None and want.dtype.kind not in "biufc":
        raise TypeError(f"The expected value must be an array, a number or lists of them, not {type_name(expected)}.")
    if not check_shape:
        with contextlib.suppress(ValueError):
            got, want = np.broadcast_arrays(got, want)
    if got.shape != want.shape:
        raise AssertionError(f"The shape is {got.shape}, expected {want.shape}.")
    if check_dtype and other is not None and got.dtype.name != want.dtype.name:
        raise AssertionError(f"The dtype is {got.dtype.name}, expected {want.dtype.name}.")
    if other is None and got.dtype.name in FLOATING and (want.dtype.kind != "c" or got.dtype.kind == "c"):
        # A literal such as 0.1 stands for the nearest number of the result's dtype.
        with np.errstate(over="ignore"):
            want = want.astype(got.dtype)
    return got, want
