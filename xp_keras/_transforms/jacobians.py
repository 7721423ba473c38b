"""One call of a function from `jacfwd`, `jacrev` or `hessian`: a derivative, mapped over a basis."""

from __future__ import annotations

import functools
import itertools
from typing import Any

from xp_keras import _primitives as prims
from xp_keras._core.dtypes import COMPLEX, FLOATING
from xp_keras._core.shapes import shape_of, size_of
from xp_keras._core.transformations import Arrays
from xp_keras._core.typing import Array, Dim, Kernel, Namespace
from xp_keras._operands.axes import cut
from xp_keras._operands.creation import iota
from xp_keras._operands.loops import in_parts
from xp_keras._operands.promotion import cast
from xp_keras._transforms.calls import Call
from xp_keras._transforms.differentiating import ArgNums, Differentiated, check_for_nan
from xp_keras._transforms.routes import transformed


def _bounds(xp: Namespace, arrays: Arrays) -> list[Dim]:
    """Return where each array starts among the elements of all, and then their number."""
    with xp._backend.tracing.index_arithmetic():
        return [0, *itertools.accumulate([size_of(xp, x) for x in arrays])]


def _basis(xp: Namespace, arrays: Arrays) -> list[Array]:
    """Return the rows of one identity matrix, cut into the shapes of the arrays."""
    *starts, total = _bounds(xp, arrays)
    with xp._backend.tracing.index_arithmetic():
        masks = [
            iota(xp, total, x)[:, None] == iota(xp, size_of(xp, x), x) + start
            for x, start in zip(arrays, starts, strict=True)
        ]
    return [
        xp.reshape(cast(xp, mask, x.dtype), (total, *shape_of(xp, x))) for mask, x in zip(masks, arrays, strict=True)
    ]


def _pieces(xp: Namespace, stack: Array, arrays: Arrays, *, to_the_end: bool) -> list[Array]:
    """Cut an axis that goes along such a basis into the shapes of the arrays."""
    rest, found = shape_of(xp, stack)[1:], []
    for x, (start, stop) in zip(arrays, itertools.pairwise(_bounds(xp, arrays)), strict=True):
        part = stack if len(arrays) == 1 else cut(xp, stack, 0, start, stop)
        if to_the_end:
            part = prims.permute_dims(xp, part, axes=(*range(1, part.ndim), 0))
        found.append(
            prims.reshape(xp, part, shape=(*rest, *shape_of(xp, x)) if to_the_end else (*shape_of(xp, x), *rest))
        )
    return found


def _check_dtypes(call: Call, inputs: Arrays, outputs: Arrays, mapped: Arrays, holomorphic: bool) -> None:
    names = {call.dtype_name(x) for x in (*inputs, *outputs)}
    if not names <= FLOATING:
        problem = f"only floating results have derivatives, and one is {min(names - FLOATING)}"
        raise call.error(TypeError, f"{problem}. Convert it with astype, or return it as aux with has_aux=True.")
    if holomorphic and not names <= COMPLEX:
        raise call.error(
            TypeError, f"with holomorphic=True, all must be complex, and one array is {min(names - COMPLEX)}."
        )
    if not holomorphic and any([call.dtype_name(x) in COMPLEX for x in mapped]):
        what = "arguments" if mapped is inputs else "results"
        raise call.error(
            TypeError, f"it takes real {what}. Pass holomorphic=True, or use the real and imaginary parts."
        )


def _forward(function: Differentiated, own: Any) -> tuple[Arrays, Arrays, Arrays]:
    def column(tangents: Arrays) -> tuple[Arrays, Arrays]:
        outputs, others, found = own.jvp(function.run, function.inputs, tangents)
        return found, [*outputs, *others]

    stacks, shared = own.mapped(column, _basis(function.call.xp, function.inputs))
    outputs, others = in_parts(shared, len(stacks))
    return outputs, others, stacks


def _reverse(function: Differentiated, own: Any) -> tuple[Arrays, Arrays, Arrays]:
    outputs, others, pull_back = own.vjp(function.run, function.inputs, True)
    if not outputs:
        return outputs, others, []
    xp = getattr(outputs[0], "_plain", function.call.xp)
    if len(outputs) == 1 and not outputs[0].shape:
        return outputs, others, [x[None] for x in pull_back([xp.ones_like(outputs[0])])]
    return outputs, others, own.mapped(lambda given: (pull_back(given), []), _basis(xp, outputs))[0]


def jacobian(
    name: str,
    is_forward: bool,
    f: Kernel,
    argnums: ArgNums,
    has_aux: bool,
    holomorphic: bool,
    /,
    *args: Any,
    **kwargs: Any,
) -> Any:
    function = Differentiated(name, f, argnums, has_aux, args, kwargs)
    call, inputs = function.call, function.inputs
    xp, is_forward = call.xp, is_forward and bool(inputs)
    how, needs = (_forward, "jvp mapped") if is_forward else (_reverse, "vjp mapped")
    outputs, others, stacks = transformed(call, needs, function.reads, functools.partial(how, function))
    results, aux = function.finished(outputs, others)
    results, stacks = ([call.received(x) for x in each] for each in (results, stacks))
    _check_dtypes(call, inputs, results, inputs if is_forward else results, holomorphic)
    xp = getattr(xp, "_plain", xp)
    if is_forward:
        rows = [_pieces(xp, stack, inputs, to_the_end=True) for stack in stacks]
    else:
        if function.has_compiled_bodies:
            check_for_nan(call, results, stacks)
        columns = [_pieces(xp, stack, results, to_the_end=False) for stack in stacks]
        rows = [[column[place] for column in columns] for place in range(len(results))]
    found = function.result.combine([function.as_arguments(row) for row in rows])
    return (found, aux) if has_aux else found
