"""Resolving the rows for primitives into one kernel per primitive and dtype."""

from collections.abc import Iterable
from typing import Any

from xp_keras._core.backend import lacking
from xp_keras._core.errors import error
from xp_keras._core.rules import Rule
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._primitives.primitive import PRIMITIVES, Primitive
from xp_keras._rules.fixes import Derive, KernelFix, Refuse, Site


def _reject(name: str, accepted: frozenset[str]) -> Kernel:
    def kernel(*operands: Array, **parameters: Any) -> Array:
        kinds = sorted({dtype.rstrip("0123456789").lstrip("u").replace("bfloat", "float") for dtype in accepted})
        raise error(TypeError, f"it takes {' or '.join(kinds)} arrays, not {name}. Convert with astype first.")

    return kernel


def _lacking(name: str) -> Kernel:
    def kernel(*operands: Array, **parameters: Any) -> Array:
        raise lacking(name)

    return kernel


def _either(when: Kernel, fixed: Kernel, otherwise: Kernel) -> Kernel:
    def kernel(*operands: Array, **parameters: Any) -> Array:
        return (fixed if when(*operands, **parameters) else otherwise)(*operands, **parameters)

    return kernel


def resolve_kernel(xp: Namespace, primitive: Primitive, dtype: str, rules: Iterable[Rule]) -> Kernel:
    """Return the backend's kernel for `primitive` and `dtype` under `rules`, which all name it."""
    rejection = _reject(dtype, primitive.dtypes)
    if dtype not in primitive.dtypes:
        return rejection
    if dtype == "float64" and "complex128" in primitive.result_dtypes(dtype) and not hasattr(xp, "complex128"):
        return _lacking("complex128")
    kernel = xp._backend.kernels.native(xp, primitive.name, dtype)
    if kernel is None:
        fix = Refuse("Convert the array to another backend.") if primitive.generic is None else Derive()
        kernel = fix.build(Site(xp, primitive, dtype, rejection), "the library has no such function")
    for rule in rules:
        if dtype in rule.dtypes and isinstance(rule.fix, KernelFix):
            fixed = rule.fix.build(Site(xp, primitive, dtype, kernel), rule.why)
            kernel = fixed if rule.when is None else _either(rule.when, fixed, kernel)
    return kernel


def resolve_kernels(xp: Namespace) -> dict[str, dict[Any, Kernel]]:
    """Return the kernel for every primitive and dtype."""
    rows: dict[str, list[Rule]] = {name: [] for name in PRIMITIVES}
    for rule in xp._backend.rules:
        for name in rule.names.split() if isinstance(rule.fix, KernelFix) else ():
            rows[name].append(rule)
    dtypes = xp._backend.dtypes.names
    return {
        name: {dtype: resolve_kernel(xp, PRIMITIVES[name], dtypes[dtype], rules) for dtype in dtypes}
        for name, rules in rows.items()
    }
