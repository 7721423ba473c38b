"""Recording a decomposition twice: as itself, which NumPy evaluates, and as the steps that a model takes."""

import dataclasses
from typing import Any

from xp_keras._array.ownership import unboxed
from xp_keras._backends.recording.linalg import bodies
from xp_keras._backends.recording.transformations import node_of
from xp_keras._core.shapes import shape_of, size_of
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._graph.lengths import lengths_of
from xp_keras._graph.nodes import Node
from xp_keras._graph.recording import known_values
from xp_keras._graph.traces import make
from xp_keras._rules.fixes import KernelFix, Site

DECOMPOSITIONS = "cholesky inv det slogdet solve solve_triangular lu qr eigh eigvalsh svd svdvals"


def _shared_matrix(xp: Namespace, a: Array) -> Array | None:
    """Return the one matrix that a stack repeats, if it is plain to see."""
    x = unboxed(a)
    if type(x) is Node:
        x = x.operands[0] if x.op == "broadcast_to" else None
        values = None if x is None else known_values(x)
        x = x if values is None else values
    elif not any(x.strides[:-2]):
        x = x[(0,) * (x.ndim - 2)]
    if a.ndim == 2 or x is None or x.shape[-2:] != a.shape[-2:] or set(x.shape[:-2]) - {1}:
        return None
    return xp.reshape(type(a)(x), shape_of(xp, a)[-2:])


def _run(xp: Namespace, name: str, operands: tuple[Array, ...], parameters: dict[str, Any]) -> Any:
    """A matrix that all systems of a stack share is factored once, with all their right-hand sides as columns."""
    body = getattr(bodies, name)
    if len(operands) == 1 or (a := _shared_matrix(xp, operands[0])) is None:
        return body(*operands, **parameters, xp=xp)
    b = xp.moveaxis(operands[1], -2, 0)
    columns = xp.reshape(b, (shape_of(xp, b)[0], size_of(xp, b, range(1, b.ndim))))
    return xp.moveaxis(xp.reshape(body(a, columns, **parameters, xp=xp), shape_of(xp, b)), 0, -2)


@dataclasses.dataclass(frozen=True)
class InSteps(KernelFix):
    """It needs the condition `traced`."""

    label = "derived"

    def build(self, site: Site, why: str) -> Kernel:
        xp, name = site.xp, site.primitive.name

        def kernel(*operands: Array, **parameters: Any) -> Any:
            with xp._backend.tracing.index_arithmetic():
                found = _run(xp, name, operands, parameters)
            whole = make(name, tuple(map(node_of, operands)), parameters, operands[0].dtype, ())
            results = []
            for place, x in enumerate(map(node_of, found if isinstance(found, tuple) else (found,))):
                node = make("computed", (x, whole), {"place": place}, x.dtype, lengths_of(x))
                # A singular matrix gives NaN, whatever the user has promised.
                node.is_finite = False
                results.append(xp._backend.arrays.array_type(node))
            return tuple(results) if isinstance(found, tuple) else results[0]

        return kernel
