"""Kernels from a namespace that follows the standard, such as those of array-api-compat."""

from typing import Any

from xp_keras._core.typing import Kernel
from xp_keras._primitives.primitive import PRIMITIVES


def kernels_from(library: Any) -> dict[str, Kernel]:
    """Express the primitives by the standard's functions in `library`."""
    linalg: Any = getattr(library, "linalg", None)
    fft: Any = getattr(library, "fft", None)

    def reduction(function: Kernel) -> Kernel:
        return lambda x, axes, keepdims: function(x, axis=axes, keepdims=keepdims)

    def accumulation(function: Kernel) -> Kernel:
        return lambda x, axes, keepdims: function(x, axis=axes, dtype=x.dtype, keepdims=keepdims)

    def triangle(x: Any, k: int, lower: bool) -> Any:
        return (library.tril if lower else library.triu)(x, k=k)

    same_name = [name for name, primitive in PRIMITIVES.items() if primitive.family == "elementwise"]
    same_name += ["matmul", "argmax", "argmin"]
    kernels: dict[str, Kernel] = {
        **{name: getattr(library, name) for name in same_name if hasattr(library, name)},
        **{name: reduction(getattr(library, name)) for name in ("max", "min", "all", "any", "mean")},
        **{name: accumulation(getattr(library, name)) for name in ("sum", "prod")},
        **{
            name: getattr(linalg, name)
            for name in ("cholesky", "det", "slogdet", "inv", "solve", "eig", "eigh", "eigvalsh", "svdvals")
            if hasattr(linalg, name)
        },
        "where": lambda x1, x2, condition: library.where(condition, x1, x2),
        "astype": lambda x, dtype: library.astype(x, dtype),
        "copy": lambda x: library.asarray(x, copy=True),
        "reshape": lambda x, shape: library.reshape(x, shape),
        "broadcast_to": lambda x, shape: library.broadcast_to(x, shape),
        "permute_dims": lambda x, axes: library.permute_dims(x, axes),
        "flip": lambda x, axes: library.flip(x, axis=axes),
        "slice": lambda x, key: x[(*key, ...)],
        "concat": lambda *arrays, axis: library.concat(arrays, axis=axis),
        "stack": lambda *arrays, axis: library.stack(arrays, axis=axis),
        "tile": lambda x, counts: library.tile(x, counts),
        "repeat_each": lambda x, count, axis: library.repeat(x, count, axis=axis),
        "triangle": triangle,
        "diagonal": lambda x, offset: linalg.diagonal(x, offset=offset),
        "take": lambda x, indices, axis: library.take(x, indices, axis=axis),
        "take_along_axis": lambda x, indices, axis: library.take_along_axis(x, indices, axis=axis),
        "flatnonzero": lambda x: library.nonzero(x)[0],
        "compress": lambda x, mask: x[mask],
        "var": lambda x, axes, correction, keepdims: library.var(
            x, axis=axes, correction=correction, keepdims=keepdims
        ),
        "cumulative_sum": lambda x, axis: library.cumulative_sum(x, axis=axis, dtype=x.dtype),
        "cumulative_prod": lambda x, axis: library.cumulative_prod(x, axis=axis, dtype=x.dtype),
        "sort": lambda x, axis, stable: library.sort(x, axis=axis, stable=stable),
        "argsort": lambda x, axis: library.argsort(x, axis=axis, stable=True),
        "searchsorted": lambda ordered, values, side: library.searchsorted(ordered, values, side=side),
        "qr": lambda x, full: linalg.qr(x, mode="complete" if full else "reduced"),
        "svd": lambda x, full: linalg.svd(x, full_matrices=full),
        "fftn": lambda x, axes, norm: fft.fftn(x, axes=axes, norm=norm),
        "ifftn": lambda x, axes, norm: fft.ifftn(x, axes=axes, norm=norm),
        "rfft": lambda x, axis, norm: fft.rfft(x, axis=axis, norm=norm),
        "irfft": lambda x, n, axis, norm: fft.irfft(x, n=n, axis=axis, norm=norm),
    }
    # A library for an older revision of the standard lacks these, and then they are derived.
    recent = {name: name for name in ("take_along_axis", "cumulative_prod", "searchsorted")} | {"repeat_each": "repeat"}
    return {name: kernel for name, kernel in kernels.items() if name not in recent or hasattr(library, recent[name])}
