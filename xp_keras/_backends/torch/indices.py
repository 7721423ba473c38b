"""The indices of torch's own functions while `jit` records. Inductor would end the process at one out of range."""

import itertools
import sys
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from xp_keras._backends.torch.wrapped import TorchArray
from xp_keras._core.context import pending_checks
from xp_keras._core.errors import TracingError, error
from xp_keras._core.weak import Weak

_INDEX_DTYPES = (torch.int32, torch.int64)


def _is_called_by_us() -> bool:
    frame: Any = sys._getframe(1)
    while frame.f_globals.get("__name__") == __name__ or frame.f_code.co_name == "__torch_function__":
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")).startswith("xp_keras.")


def _checked(index: Tensor, length: int, *, takes_negative: bool = False) -> Tensor:
    checks, least = pending_checks(sys.modules["xp_keras.torch"]), -length * takes_negative
    if checks is None or not length:
        return index
    checks.append(((index < least) | (index >= length)).any())
    return index.clamp(least, length - 1)


def _is_index(part: Any) -> bool:
    return isinstance(part, Tensor) and part.dtype in _INDEX_DTYPES


def _with_checks(x: Tensor, parts: list[Any]) -> list[Any]:
    widths = [0 if part is None or part is Ellipsis or type(part) is bool else _axes_used(part) for part in parts]
    axis, checked = 0, []
    for part, width in zip(parts, widths, strict=True):
        checked.append(
            _checked(part, x.shape[axis], takes_negative=True) if _is_index(part) and axis < x.ndim else part
        )
        axis += x.ndim - sum(widths) if part is Ellipsis else width
    return checked


def _axes_used(part: Any) -> int:
    return part.ndim if isinstance(part, Tensor) and part.dtype == torch.bool else 1


def _has_traced_bounds(part: Any) -> bool:
    return type(part) is slice and Weak in (type(part.start), type(part.stop))


def _is_position(part: Any) -> bool:
    return _is_index(part) and not part.ndim


def indexed(function: Any, x: Tensor, key: Any, *value: Any) -> Any:
    """`x[i]` would read a 0-d index as a Python integer, which a fake tensor has not."""
    parts = list(key) if type(key) is tuple else [key]
    if any([_has_traced_bounds(part) for part in parts]):
        # The array class knows a slice such as `x[i : i + 2]` to have one length.
        wrapped = TorchArray(x)
        if not value:
            return wrapped[key]._native()
        wrapped[key] = value[0]
        return x.copy_(wrapped._native())
    if not any(map(torch.is_tensor, parts)):
        return function(x, key, *value)
    if not value and any([torch.is_tensor(part) and part.dtype == torch.bool for part in parts]):
        raise shape_depends_on_values()
    parts = parts if _is_called_by_us() else _with_checks(x, parts)
    if value:
        count = len([*itertools.takewhile(_is_position, parts)])
        is_basic = count and all([type(part) in (int, slice) for part in parts[count:]])
        return function(x, (*[i[None] for i in parts[:count]], *parts[count:]) if is_basic else tuple(parts), *value)
    plain = [*itertools.takewhile(lambda part: type(part) in (int, slice) or _is_position(part), parts)]
    for axis in reversed([axis for axis, part in enumerate(plain) if _is_position(part)]):
        x = torch.ops.aten.index.Tensor(x, [*[None] * axis, parts.pop(axis)])
    return function(x, tuple(parts))


def shape_depends_on_values() -> Exception:
    return error(
        TracingError,
        "this cannot be compiled, since the result's shape depends on the values, and a traced array has none. "
        "Keep the shape fixed with xp.where, or do this outside the compiled function.",
    )


class _Indexing(NamedTuple):
    """The names of a function's first parameters, and among them those of its indices and of what they point into."""

    parameters: str
    indices: str
    into: str
    #: The axis, or the name of the parameter that has it. None stands for all elements.
    axis: int | str | None = "dim"
    takes_negative: bool = False


def _methods(names: str, how: _Indexing) -> dict[Any, _Indexing]:
    every = [*names.split(), *[f"{name}_" for name in names.split()]]
    return {getattr(owner, name): how for name in every for owner in (torch, Tensor) if hasattr(owner, name)}


_LOSS = _Indexing("input target weight size_average ignore_index", "target", "input", 1)
TAKING_INDICES = {
    **_methods(
        "gather index_select index_add index_copy index_reduce scatter scatter_add scatter_reduce",
        _Indexing("input dim index", "index", "input"),
    ),
    **_methods("index_fill", _Indexing("input dim index", "index", "input", takes_negative=True)),
    **_methods("take put", _Indexing("input index", "index", "input", None, takes_negative=True)),
    **_methods("take_along_dim", _Indexing("input indices dim", "indices", "input", takes_negative=True)),
    torch.embedding: _Indexing("weight indices", "indices", "weight", 0),
    functional.embedding: _Indexing("input weight", "input", "weight", 0),
    functional.embedding_bag: _Indexing("input weight", "input", "weight", 0),
    functional.one_hot: _Indexing("tensor num_classes", "tensor", "num_classes"),
    functional.cross_entropy: _LOSS,
    functional.nll_loss: _LOSS,
}


def with_checked_indices(function: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    how = TAKING_INDICES[function]
    names = how.parameters.split()
    given = dict(zip(names, args, strict=False)) | kwargs
    index: Any = given.get(how.indices)
    into = given.get(how.into)
    if not _is_index(index) or into is None or _is_called_by_us():
        return args, kwargs
    axis = given.get(how.axis) if isinstance(how.axis, str) else how.axis
    if isinstance(into, int):
        length = max(into, 0)
    else:
        length = into.numel() if axis is None or into.ndim < 2 else into.shape[axis]
    if how is _LOSS:
        is_ignored = index == given.get("ignore_index", -100)
        index = torch.where(is_ignored, index, _checked(torch.where(is_ignored, 0, index), length))
    else:
        index = _checked(index, length, takes_negative=how.takes_negative)
    if how.indices in kwargs:
        return args, kwargs | {how.indices: index}
    return [index if name == how.indices else x for name, x in itertools.zip_longest(names[: len(args)], args)], kwargs
