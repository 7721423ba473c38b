# mypy: allow-untyped-calls
"""A pass over a jaxpr that keeps XLA from merging steps of arithmetic, which the plain call takes one by one.

XLA's simplifier rewrites `(x + a) - a`, `log(exp(x))`, `x * mask` and `i * i < 0` by laws that do not hold for floats
or for integers that wrap. And LLVM fuses a product with a sum in some of the places that compute a value but not in
others, so that an array may not contain its own maximum. Neither has an option. Both look no further than a barrier.
"""

from collections.abc import Iterator
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal, Primitive, jaxpr_as_fun
from jax.interpreters import ad, batching, mlir

from xp_keras._backends.jax.accelerators import is_on_an_accelerator
from xp_keras._backends.jax.derivatives import may_be_differentiated
from xp_keras._backends.jax.hooks import gensym
from xp_keras._backends.jax.powers import reads_an_exponent, unless_negative
from xp_keras._core.dtypes import INTEGRAL, REAL_FLOAT
from xp_keras._core.typing import Array, Kernel, Namespace

#: An identity to every transformation, which is lowered as its parameter `through`.
_BARRIER = Primitive("xp_keras_barrier")
_BARRIER.def_impl(lambda x, through: x)
_BARRIER.def_abstract_eval(lambda x, through: x)
ad.defjvp(_BARRIER, lambda tangent, x, through: tangent)
ad.primitive_transposes[_BARRIER] = lambda cotangent, x, through: [cotangent]
batching.defvectorized(_BARRIER)
mlir.register_lowering(_BARRIER, mlir.lower_fun(lambda x, through: through(x), multiple_results=False))


def of_stored_operands(*operands: Array, kernel: Kernel, xp: Namespace, **parameters: Any) -> Array:
    """Let every step that reads an operand see the same bits, also under a user's own `jax.jit`."""
    if may_be_differentiated(*operands):
        operands = tuple([_BARRIER.bind(x, through=lax.optimization_barrier) for x in operands])
    return kernel(*operands, **parameters)


def _from_simplifier(x: Array) -> Array:
    """This step costs nothing, since LLVM drops it. For an accelerator, the simplifier itself would."""
    if is_on_an_accelerator():
        return _from_llvm(x)
    bits = jnp.finfo(x.dtype)
    return lax.reduce_precision(x, bits.nexp, bits.nmant)


def _from_llvm(x: Array) -> Array:
    """Doubling a NaN changes no bit."""
    return lax.select(lax.ne(x, x), lax.add(x, x), x)


def _of_unknown_sign(x: Array) -> Array:
    return lax.select(lax.eq(x, lax.full_like(x, 0)), lax.neg(x), x)


def _without_negative_zero(x: Array) -> Array:
    return lax.select(lax.eq(x, lax.full_like(x, 0)), lax.full_like(x, 0), _from_simplifier(x))


def _as_it_is(x: Array) -> Array:
    return x


#: The barrier that follows each of these primitives. A quotient may become a product with the reciprocal.
_AFTER_FLOATS = {
    **dict.fromkeys("mul div square integer_pow pow".split(), _from_llvm),
    **dict.fromkeys("add add_any sub abs exp log sqrt rsqrt convert_element_type".split(), _from_simplifier),
}
#: The simplifier takes products and magnitudes not to be negative, and crashes on `&` or `|` of a narrowed integer.
_AFTER_INTEGERS = dict.fromkeys("mul square integer_pow abs convert_element_type".split(), _of_unknown_sign)


def _barrier_after(step: Any) -> Kernel | None:
    name = "mul" if _is_outer_product(step) else step.primitive.name
    if name not in _AFTER_FLOATS:
        return None
    dtype = step.outvars[0].aval.dtype.name
    if dtype not in REAL_FLOAT:
        return _AFTER_INTEGERS.get(name) if dtype in INTEGRAL else None
    if name == "add" and any([type(x) is Literal and x.val == 0 and not np.signbit(x.val) for x in step.invars]):
        # The simplifier drops this sum, which turns -0.0 into 0.0.
        return _without_negative_zero
    return _from_simplifier if _divides_exactly(step) else _AFTER_FLOATS[name]


def _is_outer_product(step: Any) -> bool:
    if step.primitive.name != "dot_general":
        return False
    (summed, _), _ = step.params["dimension_numbers"]
    return all([step.invars[0].aval.shape[axis] == 1 for axis in summed])


def _divides_exactly(step: Any) -> bool:
    """The plain call multiplies by the reciprocal only of a broadcast divisor, and XLA also by that of a constant."""
    if step.primitive.name != "div":
        return False
    result = step.outvars[0].aval
    return result.dtype.name in REAL_FLOAT and step.invars[1].aval.shape == result.shape


def _sets_apart(step: Any) -> bool:
    if step.primitive.name != "reduce_precision":
        return False
    bits = jnp.finfo(step.outvars[0].aval.dtype)
    return bool(step.params == {"exponent_bits": bits.nexp, "mantissa_bits": bits.nmant})


def _barrier(beside: Any, through: Kernel, operand: Any, result: Any) -> Any:
    return beside.replace(primitive=_BARRIER, invars=[operand], outvars=[result], params={"through": through})


class _Rewriter:
    def __init__(self, is_outermost: bool) -> None:
        self._is_outermost, self._new_variable, self._done = is_outermost, gensym(), dict[Jaxpr, Jaxpr]()

    def __call__(self, value: Any) -> Any:
        """Rewrite a jaxpr, or those in a step's parameter, such as the branches of a `cond`."""
        if isinstance(value, Jaxpr):
            if value not in self._done:
                self._done[value] = value.replace(eqns=list(self._steps(value)))
            return self._done[value]
        # Newer releases have one class for both.
        if isinstance(value, ClosedJaxpr):
            return ClosedJaxpr(self(value.jaxpr), value.consts)
        return tuple(map(self, value)) if type(value) is tuple else value

    def _hiding_divisor(self, division: Any, x: Any, y: Any) -> list[Any]:
        """Return steps that give `y` in a form that is no constant. Only the second way lets XLA fuse them."""
        hidden, other = self._new_variable(y.aval), self._new_variable(y.aval)
        if x.aval.shape not in ((), y.aval.shape):
            return [_barrier(division, lax.optimization_barrier, y, hidden)]
        never = self._new_variable(x.aval.update(dtype=np.dtype(bool), weak_type=False))
        steps = ((lax.lt_p, [x, x], never), (lax.neg_p, [y], other), (lax.select_n_p, [never, y, other], hidden))
        return [division.replace(primitive=each, invars=ins, outvars=[out], params={}) for each, ins, out in steps]

    def _steps(self, jaxpr: Jaxpr) -> Iterator[Any]:
        # By a converted mask and the call that made it, the same without its barrier.
        masks: dict[tuple[int, int], Any] = {}
        for old in jaxpr.eqns:
            # JAX's own `x * mask` converts and multiplies in one program, so it selects in the plain call too.
            call = id(old.source_info.traceback or old)
            operands = [masks.get((id(x), call), x) for x in old.invars]
            if _divides_exactly(old):
                hiding = self._hiding_divisor(old, *operands)
                yield from hiding
                operands[1] = hiding[-1].outvars[0]
            if self._is_outermost and reads_an_exponent(old):
                yield _barrier(old, unless_negative, operands[0], checked := self._new_variable(operands[0].aval))
                operands[0] = checked
            step = old.replace(invars=operands, params={key: self(each) for key, each in old.params.items()})
            if _sets_apart(step) and self._is_outermost:
                # It would cost a copy ahead of a matrix product.
                step = _barrier(step, _as_it_is, operands[0], step.outvars[0])
            if (through := _barrier_after(old)) is None:
                yield step
                continue
            result = self._new_variable(step.outvars[0].aval)
            yield step.replace(outvars=[result])
            yield _barrier(old, through, result, step.outvars[0])
            if step.primitive.name == "convert_element_type" and operands[0].aval.dtype == bool:
                masks[id(step.outvars[0]), call] = result


def with_barriers(traced: ClosedJaxpr, *, is_outermost: bool) -> Kernel:
    """Return a function that takes the steps of a jaxpr. Only the outermost can raise, or do without YNNPACK."""
    return jaxpr_as_fun(_Rewriter(is_outermost)(traced))  # type: ignore[no-any-return]
