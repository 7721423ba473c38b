"""The signatures and the manuals. The work is imported late, since it would import NumPy."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from xp_keras._core.dynamo import outside_dynamo
from xp_keras._core.wrappers import wrapper_of

_Carry = TypeVar("_Carry")
_Result = TypeVar("_Result")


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
    from xp_keras._transforms import gradients

    return wrapper_of(f, functools.partial(gradients.value_and_grad, f, _places("value_and_grad", f, argnums), has_aux))


def grad(f: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Callable[..., Any]:
    """Return a function that gives the gradient of `f`, a real scalar, by the arguments that `argnums` names.

    Each of those may be nested in containers, and its gradient is nested alike.
    With `has_aux`, `f` returns a pair whose second part is passed on: the result is `(gradient, aux)`.
    """
    from xp_keras._transforms import gradients

    return wrapper_of(f, functools.partial(gradients.grad, f, _places("grad", f, argnums), has_aux))


def jvp(
    fun: Callable[..., Any], primals: Sequence[Any], tangents: Sequence[Any], has_aux: bool = False
) -> tuple[Any, ...]:
    """Return `fun(*primals)`, and its derivative in the direction of `tangents`, by forward mode.

    The tangents have the structure, shapes and dtypes of the primals. With `has_aux`, `aux` is a third result.
    """
    from xp_keras._transforms import gradients

    _check_callable("jvp", fun)
    return gradients.jvp(fun, primals, tangents, bool(has_aux))  # type: ignore[no-any-return]


def vjp(fun: Callable[..., Any], *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """Return `fun(*primals)`, and a function from a cotangent of that to a tuple of those of the primals.

    The function may be called any number of times. With `has_aux`, `aux` is a third result.
    """
    from xp_keras._transforms import gradients

    _check_callable("vjp", fun)
    return gradients.vjp(fun, primals, bool(has_aux))  # type: ignore[no-any-return]


def _jacobian(name: str, is_forward: bool, fun: Callable[..., Any], argnums: Any, *options: bool) -> Callable[..., Any]:
    from xp_keras._transforms import jacobians

    return wrapper_of(
        fun, functools.partial(jacobians.jacobian, name, is_forward, fun, _places(name, fun, argnums), *options)
    )


def jacfwd(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False, holomorphic: bool = False
) -> Callable[..., Any]:
    """Return a function that gives the Jacobian of `fun`, by forward mode, which suits few inputs.

    It has the result's axes and then the argument's. For containers, each leaf of the result holds an argument's tree.
    """
    return _jacobian("jacfwd", True, fun, argnums, has_aux, holomorphic)


def jacrev(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False, holomorphic: bool = False
) -> Callable[..., Any]:
    """Return a function that gives the Jacobian as `jacfwd` does, by reverse mode, which suits few outputs."""
    return _jacobian("jacrev", False, fun, argnums, has_aux, holomorphic)


def hessian(
    fun: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False, holomorphic: bool = False
) -> Callable[..., Any]:
    """Return a function that gives the second derivatives of `fun`: `jacfwd(jacrev(fun))`."""
    options = argnums, has_aux, holomorphic
    return _jacobian("hessian", True, _jacobian("hessian", False, fun, *options), *options)


def vmap(f: Callable[..., Any], in_axes: Any = 0, out_axes: Any = 0) -> Callable[..., Any]:
    """Return a function that maps `f` over an axis of its arguments, with no loop in Python.

    `in_axes` has an axis for all arguments, or one entry for each, where None shares an argument among all rows.
    An entry may be nested as its argument is. Keyword arguments are mapped along their first axes.
    `out_axes` says in the same way where the results get the mapped axis.
    """
    from xp_keras._transforms import mapping

    _check_callable("vmap", f)
    return wrapper_of(f, functools.partial(mapping.vmap, f, in_axes, out_axes))


@outside_dynamo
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
    return loops.scan(f, init, xs, length, bool(reverse))  # type: ignore[no-any-return]


@outside_dynamo
def while_loop(cond_fun: Callable[[_Carry], Any], body_fun: Callable[[_Carry], _Carry], init: _Carry) -> _Carry:
    """Run `carry = body_fun(carry)` while `cond_fun(carry)` holds, and return the last carry.

    The carry may be nested, and must keep its structure, shapes and dtypes.
    """
    from xp_keras._transforms import loops

    _check_callable("while_loop", cond_fun, body_fun)
    return loops.while_loop(cond_fun, body_fun, init)  # type: ignore[no-any-return]


@outside_dynamo
def fori_loop(lower: Any, upper: Any, body_fun: Callable[[Any, _Carry], _Carry], init_val: _Carry) -> _Carry:
    """Run `value = body_fun(i, value)` for `i` from `lower` up to but without `upper`, and return the last value.

    The bounds may be traced. The value may be nested, and must keep its structure, shapes and dtypes.
    """
    from xp_keras._transforms import loops

    _check_callable("fori_loop", body_fun)
    return loops.fori_loop(lower, upper, body_fun, init_val)  # type: ignore[no-any-return]


def associative_scan(
    fn: Callable[[_Carry, _Carry], _Carry], elems: _Carry, reverse: bool = False, axis: int = 0
) -> _Carry:
    """Return the running results of an associative `fn` along `axis`, in a number of steps that grows as log n.

    `fn` combines two trees like `elems`, element by element along that axis. With `reverse`, it starts at the end.
    """
    from xp_keras._transforms import associative

    _check_callable("associative_scan", fn)
    return associative.associative_scan(fn, elems, bool(reverse), axis)  # type: ignore[no-any-return]


@outside_dynamo
def cond(pred: Any, true_fun: Callable[..., _Result], false_fun: Callable[..., _Result], *operands: Any) -> _Result:
    """Return `true_fun(*operands)` if the scalar `pred` holds, and else `false_fun(*operands)`.

    Where `pred` has a value, only that one runs. Compiled, their results must agree in structure, shapes and dtypes.
    """
    from xp_keras._transforms import branches

    _check_callable("cond", true_fun, false_fun)
    return branches.cond(pred, true_fun, false_fun, operands)  # type: ignore[no-any-return]
