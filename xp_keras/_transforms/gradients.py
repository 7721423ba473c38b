"""One call of a function from `grad` or `value_and_grad`."""

from __future__ import annotations

from typing import Any

from xp_keras._core.context import collecting_checks, context, earlier_checks, pending_checks
from xp_keras._core.dtypes import FLOATING, REAL_FLOAT
from xp_keras._core.errors import SparseOperandError, TracingError
from xp_keras._core.transformations import Arrays
from xp_keras._core.trees import Flattened, Partition, described_value, path_text
from xp_keras._core.typing import Array, Kernel
from xp_keras._core.weak import Weak
from xp_keras._transforms.calls import Call, is_array, is_data
from xp_keras._transforms.routes import transformed


def _places(name: str, argnums: int | tuple[int, ...], count: int) -> list[int]:
    given = (argnums,) if isinstance(argnums, int) else argnums
    if not all([-count <= place < count for place in given]):
        raise TypeError(f"{name}(): argnums={argnums} names an argument that is missing. Pass those by position.")
    places = [place % count for place in given]
    if len(set(places)) != len(places):
        raise ValueError(f"{name}(): argnums={argnums} names an argument twice.")
    return places


def _call_for(name: str, f: Kernel, data: list[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
    """Numbers and NumPy's arrays go along with the other arguments, or else with the arrays of a closure."""
    call = Call(name, data)
    if not call.has_backend or not all(map(is_array, data)):
        call.meet([*Flattened(args, "args").leaves, *Flattened(kwargs, "kwargs").leaves])
    if not call.has_arrays:
        call.meet_closure([("f", f), ("args", args), ("kwargs", kwargs)])
    return call


def _inputs(call: Call, place: int, argument: Partition) -> list[Array]:
    call.check_holders(f"argument {place}", argument.node, argument.leaves, with_floats=True)
    inputs = [call.array(x) for x in argument.arrays]
    sparse = call.callers._backend.sparse
    for turn, x in enumerate(inputs):
        if sparse is not None and sparse.holds(x):
            found = f"argument {place}{path_text(argument.paths()[turn])} is sparse"
            raise call.error(SparseOperandError, f"{found}. Differentiate by its values, or use xp_keras.to_dense.")
        if call.dtype_name(x) not in FLOATING:
            found = f"argument {place}{path_text(argument.paths()[turn])} is {call.dtype_name(x)}"
            way_out = "Convert it with astype, or leave it out of argnums."
            raise call.error(TypeError, f"only floating arrays have gradients, and {found}. {way_out}")
    return inputs


def _scalar(call: Call, result: Any) -> Array:
    if is_data(result):
        result = call.array(result)
        if call.dtype_name(result) in REAL_FLOAT and not result.shape:
            return result
        problem = f"{call.type_text(result)}. Reduce it, as with xp.sum or xp.mean, to one real float."
    else:
        problem = f"{described_value(result)}. To return more, pass has_aux=True and return a pair."
    raise call.error(TypeError, f"the function must return a scalar, and gave {problem}")


def _check_for_nan(call: Call, number: Array, gradients: Arrays, checks: list[Array] | None) -> None:
    """Refuse or flag a NaN that the plain call may not have.

    A compiled loop or branch takes zeros back from a result that nothing uses, and they may meet an infinite slope.
    """
    xp, (value, *slopes) = call.xp, [call.array(call.returned(x)) for x in (number, *gradients)]
    is_finite = xp.isfinite(value)
    for flag in [xp.logical_and(xp.any(xp.isnan(x)), is_finite) for x in slopes]:
        if not xp._backend.tracing.is_concrete(flag):
            if checks is not None:
                checks.append(flag)
        elif flag:
            raise call.error(
                TracingError,
                "the gradient is NaN where the value is finite, and an unused result of a compiled loop or branch "
                "may be the cause. Write jit(grad(f)) in place of grad(jit(f)), which then gives the true gradient.",
            )


def _differentiated(
    name: str, f: Kernel, argnums: int | tuple[int, ...], has_aux: bool, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[Any, Any]:
    parts = {place: Partition(args[place], is_data, f"argument {place}") for place in _places(name, argnums, len(args))}
    given = [x for each in parts.values() for x in each.arrays]
    call = _call_for(name, f, given, args, kwargs)
    checks, earlier = pending_checks(call.xp), earlier_checks(call.xp)
    outputs: list[Any] = []

    def arguments_of(own: Call, arrays: Arrays) -> dict[int, Any]:
        rest = iter([own.returned(x, like) for x, like in zip(arrays, given, strict=True)])
        return {place: each.combine([next(rest) for _ in each.arrays]) for place, each in parts.items()}

    def of_arrays(inputs: Arrays) -> tuple[Arrays, Arrays]:
        inner = Call(name, inputs or given)
        watched = arguments_of(call, inputs)
        with collecting_checks(inner.xp, earlier, can_raise=checks is not None) as flags:
            result = f(*[watched.get(place, x) for place, x in enumerate(args)], **kwargs)
        if has_aux and not (isinstance(result, (tuple, list)) and len(result) == 2):
            found = described_value(result)
            raise call.error(TypeError, f"with has_aux=True, the function must return a pair, not {found}.")
        value, aux = result if has_aux else (result, None)
        aux = Partition(aux, lambda x: is_array(x) or isinstance(x, Weak), "aux")
        call.check_holders("aux", aux.node, aux.leaves)
        outputs[:] = value, aux
        others = [inner.array(x.wide if isinstance(x, Weak) else x) for x in aux.arrays]
        return [_scalar(inner, value)], [*others, *map(inner.array, flags)]

    inputs = [x for place, each in parts.items() for x in _inputs(call, place, each)]
    reads = [f, [x for place, x in enumerate(args) if place not in parts], kwargs]
    bodies = context.bodies
    (number,), others, found = transformed(call, "gradient", reads, of_arrays, inputs)
    value, aux = call.returned(number, outputs[0]), outputs[1]
    if checks is not None:
        checks += [call.array(call.returned(x)) for x in others[len(aux.arrays) :]]
    if context.bodies != bodies:
        _check_for_nan(call, number, found, checks)
    passed = [
        call.number(call.array(call.returned(x))) if isinstance(like, Weak) else call.returned(x, like)
        for x, like in zip(others, aux.arrays, strict=False)
    ]
    gradients = tuple(arguments_of(call, found).values())
    return (value, aux.combine(passed)) if has_aux else value, gradients[0] if isinstance(argnums, int) else gradients


def value_and_grad(f: Kernel, argnums: int | tuple[int, ...], has_aux: bool, /, *args: Any, **kwargs: Any) -> Any:
    return _differentiated("value_and_grad", f, argnums, has_aux, args, kwargs)


def grad(f: Kernel, argnums: int | tuple[int, ...], has_aux: bool, /, *args: Any, **kwargs: Any) -> Any:
    value, gradient = _differentiated("grad", f, argnums, has_aux, args, kwargs)
    return (gradient, value[1]) if has_aux else gradient
