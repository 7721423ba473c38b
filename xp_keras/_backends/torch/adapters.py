"""torch's own functions, for the rows whose arguments or results they spell otherwise."""

from typing import Any

import torch
from torch import Tensor

from xp_keras._backends import numbers
from xp_keras._core.typing import Kernel


def floating(x: Tensor) -> Tensor:
    return x if x.is_floating_point() else x.to(dtype=torch.get_default_dtype())


def in_double(function: Kernel) -> Kernel:
    """Return a function of one float32 tensor that loses no digit of it."""
    return lambda x: function(x.double()).float()


def pair_in_double(function: Kernel) -> Kernel:
    return lambda a, x: function(a.double(), x.double()).float()


def distances(XA: Tensor, XB: Tensor) -> Tensor:
    """Products cancel between close points. In double precision they leave all of float32's digits for the others."""
    a, b = XA.double(), XB.double()
    if a.shape[-2] * b.shape[-2] > 2**10:
        found = torch.cdist(a, b, compute_mode="use_mm_for_euclid_dist")
        if found.min() > 1e-3 * max(a.norm(dim=-1).max(), b.norm(dim=-1).max()):
            return found.float()
    return torch.cdist(a, b, compute_mode="donot_use_mm_for_euclid_dist").float()


def grids(arrays: Any, indexing: str) -> tuple[Tensor, ...]:
    return tuple([x.clone(memory_format=torch.contiguous_format) for x in torch.meshgrid(arrays, indexing=indexing)])


def heaviside(x1: Tensor, x2: Tensor) -> Tensor:
    return floating(x1.heaviside(x2))


def arange(start: int, stop: int | None, step: int, dtype: Any, device: Any) -> Tensor:
    return (
        torch.arange(0, start, step, dtype=dtype, device=device)
        if stop is None
        else torch.arange(start, stop, step, dtype=dtype, device=device)
    )


def linspace(start: float, stop: float, num: int, endpoint: bool, dtype: Any, device: Any) -> Tensor:
    return torch.tensor(numbers.spaced(start, stop, num, endpoint), dtype=dtype, device=device)


def frequencies(*, half: bool) -> Kernel:
    return lambda n, d, dtype, device: torch.tensor(numbers.frequencies(n, d, half=half), dtype=dtype, device=device)


def kaiser(M: int, beta: float) -> Tensor:
    return torch.kaiser_window(M, False, beta, dtype=torch.float64).to(torch.get_default_dtype())


def eye(n_rows: int, n_cols: int | None, k: int, dtype: Any, device: Any) -> Tensor:
    matrix = torch.zeros(n_rows, n_rows if n_cols is None else n_cols, dtype=dtype, device=device)
    matrix.diagonal(k).fill_(1)
    return matrix


def expand_dims(x: Tensor, axis: Any) -> Tensor:
    if type(axis) is int:
        return x.unsqueeze(axis)
    rank = x.ndim + len(axis)
    for each in sorted([each + rank if each < 0 else each for each in axis]):
        x = x.unsqueeze(each)
    return x


def flip(x: Tensor, axis: Any) -> Tensor:
    return x.flip(tuple(range(x.ndim)) if axis is None else axis)


def roll(x: Tensor, shift: Any, axis: Any) -> Tensor:
    return x.roll(shift, () if axis is None else axis)


def split(ary: Tensor, indices_or_sections: Any, axis: int) -> list[Tensor]:
    return list(ary.tensor_split(indices_or_sections, axis))


def split_by(function: Kernel) -> Kernel:
    return lambda ary, indices_or_sections: list(function(ary, indices_or_sections))


def pad(array: Tensor, pad_width: int, constant_values: Any) -> Tensor:
    return torch.constant_pad_nd(
        array, (pad_width,) * 2 * array.ndim, 0 if constant_values is None else constant_values
    )


def indices_by(function: Kernel) -> Kernel:
    return lambda n, k, m: function(n, n if m is None else m, k).unbind()


def variance(x: Tensor, axis: Any, correction: float, ddof: float, keepdims: bool) -> Tensor:
    return torch.var(x, axis, correction=correction or ddof, keepdim=keepdims)


def deviation(x: Tensor, axis: Any, correction: float, ddof: float, keepdims: bool) -> Tensor:
    return variance(x, axis, correction, ddof, keepdims).sqrt_()


def variables(m: Tensor, rowvar: bool) -> Tensor:
    return (m if rowvar else m.t()).to(dtype=torch.promote_types(m.dtype, torch.get_default_dtype()))


def cov(m: Tensor, rowvar: bool, bias: bool, ddof: int | None, fweights: Any) -> Tensor:
    return torch.cov(variables(m, rowvar), correction=1 - bias if ddof is None else ddof, fweights=fweights)


def median(a: Tensor, axis: int | None, keepdims: bool) -> Tensor:
    if axis is None:
        middle = median(a.reshape(-1), 0, False)
        return middle.reshape((1,) * a.ndim) if keepdims else middle
    length = a.shape[axis]
    return a.sort(axis)[0].narrow(axis, (length - 1) // 2, 2 - length % 2).mean(axis, keepdims)


def quantile_by(function: Kernel, scale: int) -> Kernel:
    def quantile(a: Tensor, q: Any, axis: int | None, method: str, keepdims: bool) -> Any:
        # torch finds the ranks in the dtype of the values.
        levels = (q.double() if type(q) is Tensor else q) / scale
        return function(a.double(), levels, axis, keepdims, interpolation=method).to(a.dtype)

    return quantile


def gradient(f: Tensor, axis: Any) -> Any:
    slopes = torch.gradient(floating(f), dim=axis)
    return slopes[0] if len(slopes) == 1 else slopes


def searchsorted(x1: Tensor, x2: Tensor, side: str, sorter: Any) -> Tensor:
    return torch.searchsorted(x1.contiguous() if sorter is None else x1.take(sorter), x2.contiguous(), side=side)


def cross(x1: Tensor, x2: Tensor, axis: int) -> Any:
    return torch.linalg.cross(*torch.broadcast_tensors(x1, x2), dim=axis)  # type: ignore[no-untyped-call]


def cross_of_floats(x1: Tensor, x2: Tensor, axis: int) -> Tensor:
    """torch's own fuses a product into the difference, so that parallel vectors do not give 0."""
    return (x1 * x2.roll(-1, axis)).sub_(x1.roll(-1, axis) * x2).roll(-1, axis)


def lstsq(a: Tensor, b: Tensor, rcond: float | None) -> tuple[Tensor, ...]:
    solution, residuals, rank, values = torch.linalg.lstsq(a, b, rcond, driver="gelsd")
    return solution, residuals, rank.int(), values
