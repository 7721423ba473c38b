"""Running a whole function, or a composed kernel, as one compiled program, as jax.numpy does with its own."""

import functools
import inspect
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from xp_keras._backends.jax.barriers import with_barriers
from xp_keras._backends.jax.hooks import ArrayImpl
from xp_keras._core.context import changed, collecting_checks
from xp_keras._core.dtypes import FULL_FLOAT
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._rules.calls import SMALL_INTEGER, WIDE, holds_several
from xp_keras._rules.entry import Clause, Entry, FunctionFix

_WIDE = frozenset(map(np.dtype, WIDE))
_FLOATS = frozenset(map(np.dtype, FULL_FLOAT))
_TINY = float(np.finfo(np.float32).tiny)
_ATOMS = frozenset({type(None), bool, int, float, str})
_NOT_STATIC = object()
_DATA_PARAMETERS = ("ranks", "weights")


def fused_kernel(kernel: Kernel) -> Kernel:
    """Compile a kernel for each value of its parameters, but for those that are data."""

    @functools.partial(jax.jit, static_argnums=0)
    def compiled(options: tuple[tuple[str, Any], ...], data: dict[str, Any], *operands: Array) -> Any:
        # JAX keeps this trace, and may use it again under a transformation.
        with changed(checks=None, is_fusing=False):
            return kernel(*operands, **dict(options), **data)

    def run(*operands: Array, **parameters: Any) -> Any:
        data = {name: parameters.pop(name) for name in _DATA_PARAMETERS if name in parameters}
        data = {name: np.array(value) if type(value) is tuple else value for name, value in data.items()}
        return compiled(tuple(parameters.items()), data, *operands)

    return run


def _static(value: Any) -> Any:
    """Return an option as a key of JAX's cache, or _NOT_STATIC."""
    kind = type(value)
    if kind in _ATOMS or isinstance(value, (np.dtype, type)):
        return value
    if kind is not tuple and kind is not list:
        return _NOT_STATIC
    # Within a tuple, JAX would take 1.0 or True for 1.
    items = tuple(
        [each if type(each) is int else _NOT_STATIC if type(each) in (bool, float) else _static(each) for each in value]
    )
    return _NOT_STATIC if _NOT_STATIC in items else items


def _is_traceable(value: Any, *promoted: Any) -> bool:
    """Whether a Python number can be an input, whose weak type makes it promote as the number would."""
    if type(value) is float:
        # An input may be rounded to float32, and nobody could check that integers hold it.
        is_exact = abs(value) <= SMALL_INTEGER and float(np.float32(value)) == value
        if 0 < abs(value) < _TINY:
            return False
        beside = _WIDE if is_exact else _FLOATS
    elif type(value) is bool or (type(value) is int and -SMALL_INTEGER <= value <= SMALL_INTEGER):
        beside = _WIDE
    else:
        return False
    # Beside an array that is weak itself, a number and a weak input promote differently.
    dtypes = {None if x.weak_type else x.dtype for x in promoted if type(x) is ArrayImpl}
    return bool(dtypes) and dtypes <= beside


def _is_tolerance(value: Any, *promoted: Any) -> bool:
    """The same for a number that stays a float beside integers."""
    return _is_traceable(0 if type(value) is float else value, *promoted)


def _are_operands(values: Any, *promoted: Any) -> bool:
    return (type(values) is list or type(values) is tuple) and all(
        [type(x) is ArrayImpl or _is_traceable(x, *promoted) for x in values]
    )


class Fused(FunctionFix):
    """Compile the shared body, with its data as inputs and its options static.

    The body's checks of values become one more output. If that is true, the body runs again to raise its error.
    """

    label = "one compiled program"

    def __init__(self, finish: Kernel | None = None, *, in_steps: bool = False) -> None:
        #: What becomes of the program's result.
        self._finish = finish
        #: Whether each step is rounded as if it ran alone, which takes longer.
        self._in_steps = in_steps

    def clauses(self, entry: Entry, dtypes: frozenset[str]) -> list[Clause]:
        parameters, roles = entry.parameters, entry.declaration.roles
        promoted = [name for name in roles if roles[name] == "promoted" and not holds_several(parameters[name])]
        others = "".join(f", {name}" for name in promoted)
        tests, inputs = [], []
        for name, parameter in parameters.items():
            if name == "device":
                tests.append("device is None")
            elif name not in roles:
                tests.append(f"({name}_key := {entry.refer(_static)}({name})) is not {entry.refer(_NOT_STATIC)}")
            elif holds_several(parameter):
                tests.append(f"{entry.refer(_are_operands)}({name}{others})")
            else:
                is_input = _is_tolerance if name in ("rtol", "atol") else _is_traceable
                options = [entry.is_array(name), f"{entry.refer(is_input)}({name}{others})"]
                options += [f"{name} is None"] * (parameter.default is None)
                # Where a number is a pair, as in `pad`, both are inputs.
                options += [
                    f"_type({name}) is tuple and len({name}) == 2 and {entry.refer(_are_operands)}({name}{others})"
                ] * (roles[name] == "apart")
                tests.append(f"({' or '.join(options)})")
            inputs.append(name if name in roles or name == "device" else f"{name}_key")
        body = entry.running(entry.declaration.body, entry.xp)
        by_position = entry.compile(f"def {entry.name}({', '.join(parameters)}): return {body}", entry.name)
        call = f"{entry.refer(_compiled(entry.xp, by_position, roles, self._in_steps))}({', '.join(inputs)})"
        passed = f"(outputs := {call})[1] is None or {entry.refer(_is_false)}(outputs[1])"
        result = "outputs[0]" if self._finish is None else f"{entry.refer(self._finish)}(outputs[0])"
        return [Clause(tests, f"{result} if {passed} else {body}")]


def _is_false(flag: Array) -> bool:
    """Inside a user's trace, the flag is traced, although the arrays were concrete."""
    return type(flag) is ArrayImpl and not np.asarray(flag)


def _compiled(xp: Namespace, body: Kernel, data: Any, in_steps: bool) -> Kernel:
    static = [place for place, name in enumerate(inspect.signature(body).parameters) if name not in data]

    def with_checks(*arguments: Any) -> tuple[Any, Array | None]:
        with changed(is_fusing=True), collecting_checks(xp) as checks:
            result = body(*arguments)
        return result, functools.reduce(jnp.logical_or, checks) if checks else None

    def step_by_step(*arguments: Any) -> Any:
        traced, shapes = jax.make_jaxpr(lambda: with_checks(*arguments), return_shape=True)()
        return jax.tree.unflatten(jax.tree.structure(shapes), with_barriers(traced, is_outermost=False)())

    program = step_by_step if in_steps else with_checks
    program.__name__ = body.__name__
    # An operand decides the device even if its values are not used.
    return jax.jit(program, static_argnums=static, keep_unused=True)
