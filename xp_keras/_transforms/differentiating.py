"""What all derivatives share: a call of the user's function as one of flat arrays, and the trees that must match."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xp_keras._core.context import collecting_checks, context, earlier_checks, pending_checks
from xp_keras._core.dtypes import FLOATING, RANK
from xp_keras._core.errors import SparseOperandError, TracingError
from xp_keras._core.transformations import Arrays
from xp_keras._core.trees import Flattened, Mismatch, Partition, described_value, flatten_up_to, path_text
from xp_keras._core.typing import Array, Kernel
from xp_keras._core.weak import Weak
from xp_keras._operands.checks import any_of, checked_shape, lengths_clash
from xp_keras._operands.loops import chosen, in_parts, merged
from xp_keras._transforms.calls import Call, is_array, is_data, is_number, number_rank
from xp_keras._transforms.templates import in_shapes_of

ArgNums = int | tuple[int, ...]


def _places(name: str, argnums: ArgNums, count: int) -> list[int]:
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
            way_out = "leave it out of argnums" if call.name not in ("jvp", "vjp") else "close over it"
            raise call.error(
                TypeError, f"only floating arrays have gradients, and {found}. Convert it with astype, or {way_out}."
            )
    return inputs


def matching(call: Call, what: str, tree: Any, whose: str, parts: Partition, likes: Arrays) -> list[Array]:
    """Return the leaves of a tree of tangents or cotangents, for the arrays of `parts`, which have the types `likes`.

    None stands for zeros. An entry of `likes` that is None has no derivative, and its leaf is passed over.
    """
    advice = "They must agree in structure, shapes and dtypes."
    try:
        leaves = flatten_up_to(parts.node, tree, with_none=True)
    except Mismatch as found:
        problem = f"{what}{found.path} is {found.second} where {whose}{found.path} is {found.first}"
        raise call.error(TypeError, f"{problem.replace('a leaf', 'an array')}. {advice}") from None
    vectors = []
    for turn, (place, like) in enumerate(zip(parts.places, likes, strict=True)):
        x = None if like is None else leaves[place]
        if x is not None:
            if is_data(x) and not (is_number(x) and number_rank(x) > RANK[call.dtype_name(like)]):
                call.meet([x])
                x = call.array(x, like.dtype)
            if (
                not is_array(x)
                or x.dtype != like.dtype
                or lengths_clash(call.xp, checked_shape(call.xp, x), checked_shape(call.xp, like))
            ):
                path, found_type = (
                    path_text(parts.paths()[turn]),
                    call.type_text(x) if is_data(x) else described_value(x),
                )
                problem = f"{what}{path} is {found_type} where {whose}{path} is {call.type_text(like)}"
                raise call.error(TypeError, f"{problem}. {advice}")
            (x,) = in_shapes_of(call.xp, [x], [like])
        vectors.append(x)
    return vectors


class Differentiated:
    """A function of the arguments that `argnums` names. A backend's machinery calls it with their arrays."""

    #: After a call: the result, and whether each of its arrays is floating.
    result: Partition
    is_floating: list[bool]

    def __init__(
        self,
        name: str,
        f: Kernel,
        argnums: ArgNums,
        has_aux: bool,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        tangents: tuple[Any, ...] = (),
    ) -> None:
        """The tangents may be the only arrays, and so decide the backend and the dtype of a number."""
        self._f, self._argnums, self._has_aux, self._kwargs = f, argnums, has_aux, kwargs
        places = _places(name, argnums, len(args))
        self._parts = {place: Partition(args[place], is_data, f"argument {place}") for place in places}
        self._given = [x for each in self._parts.values() for x in each.arrays]
        self.call = call = _call_for(name, f, self._given, (*args, *tangents), kwargs)
        self._checks, self._earlier = pending_checks(call.xp), earlier_checks(call.xp)
        self.inputs = [x for place, each in self._parts.items() for x in _inputs(call, place, each)]
        self._constants = [None if place in places else x for place, x in enumerate(args)]
        self.reads = [f, self._constants, kwargs]
        self._bodies = context.bodies

    def _arguments(self, arrays: Arrays) -> dict[int, Any]:
        rest = iter([self.call.returned(x, like) for x, like in zip(arrays, self._given, strict=True)])
        return {place: each.combine([next(rest) for _ in each.arrays]) for place, each in self._parts.items()}

    def as_arguments(self, arrays: Arrays) -> Any:
        """Nest an array for each input as `argnums` and the arguments are."""
        trees = tuple(self._arguments(arrays).values())
        return trees[0] if isinstance(self._argnums, int) else trees

    def check(self, inner: Call, result: Any) -> None:
        """Raise unless the function may return this."""

    def run(self, inputs: Arrays) -> tuple[Arrays, Arrays]:
        """Return the floating results, and then the other results, the arrays of `aux` and the flags."""
        call, watched = self.call, self._arguments(inputs)
        inner = Call(call.name, inputs or self._given)
        with collecting_checks(inner.xp, self._earlier, can_raise=self._checks is not None) as flags:
            result = self._f(*[watched.get(place, x) for place, x in enumerate(self._constants)], **self._kwargs)
        if self._has_aux and not (isinstance(result, (tuple, list)) and len(result) == 2):
            found = described_value(result)
            raise call.error(TypeError, f"with has_aux=True, the function must return a pair, not {found}.")
        value, aux = result if self._has_aux else (result, None)
        self._aux = Partition(aux, lambda x: is_array(x) or isinstance(x, Weak), "aux")
        call.check_holders("aux", self._aux.node, self._aux.leaves)
        self.check(inner, value)
        self.result = Partition(value, is_data, "the result")
        call.check_holders("the result", self.result.node, self.result.leaves)
        results = [inner.array(x) for x in self.result.arrays]
        self.is_floating = [inner.dtype_name(x) in FLOATING for x in results]
        others = chosen(results, [not flag for flag in self.is_floating])
        others += [inner.array(x.wide if isinstance(x, Weak) else x) for x in self._aux.arrays]
        return chosen(results, self.is_floating), [*others, *map(inner.array, flags)]

    def finished(self, outputs: Arrays, others: Arrays) -> tuple[list[Array], Any]:
        """Pass the flags on, and return the arrays of the result, and `aux`."""
        call = self.call
        rest, passed, flags = in_parts(others, len(self.is_floating) - len(outputs), len(self._aux.arrays))
        if self._checks is not None:
            self._checks += [call.received(x) for x in flags]
        aux = [
            call.number(call.received(x)) if isinstance(like, Weak) else call.returned(x, like)
            for x, like in zip(passed, self._aux.arrays, strict=True)
        ]
        return merged(outputs, rest, self.is_floating), self._aux.combine(aux)

    def as_result(self, arrays: Sequence[Array]) -> Any:
        return self.result.combine(map(self.call.returned, arrays, self.result.arrays))

    @property
    def has_compiled_bodies(self) -> bool:
        return context.bodies != self._bodies


def check_for_nan(call: Call, values: Arrays, gradients: Arrays) -> None:
    """Refuse or flag a NaN that the plain call may not have.

    A compiled loop or branch takes zeros back from a result that nothing uses, and they may meet an infinite slope.
    """
    xp = call.xp
    values, gradients = ([call.received(x) for x in each] for each in (values, gradients))
    if not (values and gradients):
        return
    has_nan = any_of(xp, [xp.any(xp.isnan(x)) for x in gradients])
    flag = xp.logical_and(has_nan, xp.logical_not(any_of(xp, [~xp.all(xp.isfinite(x)) for x in values])))
    if not xp._backend.tracing.is_concrete(flag):
        if (checks := pending_checks(xp)) is not None:
            checks.append(flag)
    elif flag:
        raise call.error(
            TracingError,
            "the gradient is NaN where the value is finite, and an unused result of a compiled loop or branch "
            "may be the cause. Write jit(grad(f)) in place of grad(jit(f)), which then gives the true gradient.",
        )
