"""The signatures and the manuals. The work is imported late, since it would import NumPy.

An error takes a function's name from the stack, so each inner function is named as its maker is.
"""

# Dynamo cannot evaluate the annotations of an inner function.
from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

_Carry = TypeVar("_Carry")
_Result = TypeVar("_Result")
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _check_callable(name: str, *functions: object) -> None:
    for f in functions:
        if not callable(f):
            raise TypeError(f"{name}() takes a function, not {type(f).__name__}.")


def _places(name: str, f: object, argnums: Any) -> int | tuple[int, ...]:
    _check_callable(name, f)
    is_sequence = isinstance(argnums, (tuple, list, range))
    if not all([type(place) is int for place in (argnums if is_sequence else [argnums])]):
        raise TypeError(f"{name}() takes an integer or a sequence of them as argnums, not {argnums!r}.")
    return tuple(argnums) if is_sequence else argnums


def value_and_grad(
    f: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., tuple[Any, Any]]:
    """Return a function that gives the result of `f`, and its gradient as `grad` does."""
    places = _places("value_and_grad", f, argnums)

    @functools.wraps(f)
    def value_and_grad(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        from xp_keras._transforms.gradients import value_and_gradient

        return value_and_gradient("value_and_grad", f, places, has_aux, args, kwargs)

    return value_and_grad


def grad(f: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Callable[..., Any]:
    """Return a function that gives the gradient of `f`, a real scalar, by the arguments that `argnums` names.

    Each of those may be nested in tuples, lists, mappings and dataclasses, and its gradient is nested alike.
    With `has_aux`, `f` returns a pair whose second part is passed on: the result is `(gradient, aux)`.
    """
    places = _places("grad", f, argnums)

    @functools.wraps(f)
    def grad(*args: Any, **kwargs: Any) -> Any:
        from xp_keras._transforms.gradients import value_and_gradient

        value, gradient = value_and_gradient("grad", f, places, has_aux, args, kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return grad


def vmap(f: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0) -> Callable[..., Any]:
    """Return a function that maps `f` over an axis of its arguments, with no loop in Python.

    `in_axes` has an axis for all arguments, or one entry for each, where None shares an argument among all rows.
    An entry may be nested as its argument is. Keyword arguments are mapped along their first axes.
    `out_axes` says in the same way where the results get the mapped axis.
    """
    _check_callable("vmap", f)

    @functools.wraps(f)
    def vmap(*args: Any, **kwargs: Any) -> Any:
        from xp_keras._transforms.mapping import mapped_call

        return mapped_call(f, in_axes, out_axes, args, kwargs)

    return vmap


def _hidden_from_dynamo(function: _Function) -> _Function:
    """Dynamo would unroll a loop. Our `jit` notices that it stopped here, and records the function in another way."""

    def stand_in(*args: Any, **kwargs: Any) -> Any:
        from xp_keras._backends.torch.outside_dynamo import loop_that_needs_xp_keras_jit

        return loop_that_needs_xp_keras_jit(function, *args, **kwargs)

    function._torchdynamo_inline = stand_in  # type: ignore[attr-defined]
    return function


@_hidden_from_dynamo
def scan(
    f: Callable[[_Carry, Any], tuple[_Carry, Any]],
    init: _Carry,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
) -> tuple[_Carry, Any]:
    """Run `carry, y = f(carry, x)` for each row `x` of `xs`, and return the last carry and the stacked `y`.

    All three may be nested. The carry must keep its structure, shapes and dtypes. Without `xs`, give a `length`.
    With `reverse`, the rows are taken from the last, and each `y` still stands where its `x` does.
    """
    from xp_keras._transforms import loops

    _check_callable("scan", f)
    return loops.scan(f, init, xs, length, reverse)


@_hidden_from_dynamo
def while_loop(cond_fun: Callable[[_Carry], Any], body_fun: Callable[[_Carry], _Carry], init: _Carry) -> _Carry:
    """Run `carry = body_fun(carry)` while `cond_fun(carry)` holds, and return the last carry.

    The carry may be nested, and must keep its structure, shapes and dtypes.
    """
    from xp_keras._transforms import loops

    _check_callable("while_loop", cond_fun, body_fun)
    return loops.while_loop(cond_fun, body_fun, init)  # type: ignore[no-any-return]


@_hidden_from_dynamo
def cond(pred: Any, true_fun: Callable[..., _Result], false_fun: Callable[..., _Result], *operands: Any) -> _Result:
    """Return `true_fun(*operands)` if the scalar `pred` holds, and else `false_fun(*operands)`.

    Their results must agree in structure, shapes and dtypes. To check that, both may be called.
    """
    from xp_keras._transforms import branches

    _check_callable("cond", true_fun, false_fun)
    return branches.cond(pred, true_fun, false_fun, operands)  # type: ignore[no-any-return]
