"""`lax.while_loop`, with the reverse-mode derivative that it lacks."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from xp_keras._backends.jax.custom import with_derivative
from xp_keras._backends.jax.derivatives import may_be_differentiated
from xp_keras._core.transformations import Arrays, Derivative
from xp_keras._core.typing import Array, Namespace
from xp_keras._derivatives import control
from xp_keras._operands.derivatives import or_zeros
from xp_keras._operands.loops import chosen, in_parts, spread


def _is_float(x: Any) -> bool:
    return isinstance(x, jax.Array) and jnp.issubdtype(x.dtype, jnp.inexact)


def _replaced(arrays: Arrays, flags: Sequence[bool], new: Arrays) -> list[Array]:
    return [x if other is None else other for x, other in zip(arrays, spread(new, flags), strict=True)]


class _Traced:
    """A function of the carry, as one of the tracers in its closure and then of the carry."""

    def __init__(self, function: Callable[[Arrays], Arrays], init: Arrays) -> None:
        traced = jax.make_jaxpr(lambda *carry: list(function(carry)))(*init)
        self._jaxpr, self._is_input = traced.jaxpr, [isinstance(x, jax.core.Tracer) for x in traced.consts]
        self._constants = [None if flag else x for x, flag in zip(traced.consts, self._is_input, strict=True)]
        self._inputs = [*chosen(traced.jaxpr.constvars, self._is_input), *traced.jaxpr.invars]
        #: Its owner takes these away, since a derivative must not keep them.
        self.closure = chosen(traced.consts, self._is_input)

    def run(self, arrays: Arrays) -> list[Array]:
        closure, carry = in_parts(arrays, sum(self._is_input))
        return jaxpr_as_fun(ClosedJaxpr(self._jaxpr, _replaced(self._constants, self._is_input, closure)))(*carry)  # type: ignore[no-any-return]

    def reached(self, flags: Sequence[bool]) -> list[bool]:
        found = set(map(id, chosen(self._inputs, flags)))
        for step in self._jaxpr.eqns:
            if step.primitive.name != "stop_gradient" and not found.isdisjoint(map(id, step.invars)):
                found.update(map(id, step.outvars))
        return [id(x) in found for x in self._jaxpr.outvars]

    def pull(self, arrays: Arrays, given: Arrays, wanted: Sequence[bool]) -> Arrays:
        is_given = [x is not None for x in given]
        _, back = jax.vjp(
            lambda *own: chosen(self.run(_replaced(arrays, wanted, own)), is_given), *chosen(arrays, wanted)
        )
        return spread(back(chosen(given, is_given)), wanted)

    def push(self, arrays: Arrays, tangents: Arrays) -> tuple[Arrays, Arrays]:
        has = [x is not None for x in tangents]
        outputs, found = jax.jvp(
            lambda *own: self.run(_replaced(arrays, has, own)), chosen(arrays, has), chosen(tangents, has)
        )
        return outputs, [t if _is_float(y) else None for y, t in zip(outputs, found, strict=True)]


def while_loop(goes_on: Callable[[Arrays], Array], step: Callable[[Arrays], Arrays], init: Arrays) -> Arrays:
    test, body = _Traced(lambda carry: [goes_on(carry)], init), _Traced(step, init)
    arrays, parts = [*test.closure, *body.closure, *init], (len(test.closure), len(body.closure))
    test.closure, body.closure = [], []
    is_input, is_output = [*map(_is_float, arrays)], [*map(_is_float, init)]
    fixed = _replaced(arrays, is_input, [lax.stop_gradient(x) for x in chosen(arrays, is_input)])
    for_test, closure, first = in_parts(fixed, *parts)
    count, *last = lax.while_loop(
        lambda now: test.run([*for_test, *now[1:]])[0],
        lambda now: [control.next_count(jnp, now[0]), *body.run([*closure, *now[1:]])],
        [jnp.zeros((), jnp.int32), *first],
    )
    if not (any(is_output) and may_be_differentiated(*chosen(arrays, is_input))):
        return last
    is_constant = [not flag for flag in is_input]

    def unpacked(given: Arrays) -> tuple[Arrays, Array, list[Arrays]]:
        outputs, inputs, (count,), constants = in_parts(given, sum(is_output), sum(is_input), 1)
        return outputs, count, [*in_parts(_replaced(spread(inputs, is_input), is_constant, constants), *parts)]

    def push(xp: Namespace, given: Arrays, tangents: Arrays) -> Arrays:
        outputs, _, (for_test, closure, init) = unpacked(given)
        own = spread(tangents, is_input)[parts[0] :]
        _, found = control.while_forward(
            xp, lambda now: test.run([*for_test, *now])[0], body.push, body.reached, closure, init, own
        )
        return or_zeros(xp, chosen(found, is_output), outputs)

    def pull(xp: Namespace, given: Arrays, cotangents: Arrays, wanted: Sequence[bool]) -> Arrays:
        _, count, (_, closure, init) = unpacked(given)
        asked = [bool(flag) for flag in spread(wanted, is_input)[parts[0] :]]
        steps = control.Body(body.run, body.pull)
        found = control.while_back(xp, steps, closure, init, count, spread(cotangents, is_output), asked)
        return chosen([*[None] * parts[0], *found], is_input)

    operands = [*chosen(last, is_output), *chosen(arrays, is_input), count, *chosen(arrays, is_constant)]
    derivative = Derivative(sum(is_output), sum(is_input), push, pull)
    return _replaced(last, is_output, with_derivative(sys.modules["xp_keras.jax"], derivative, operands))
