"""Watching torch's own functions while a user's function is recorded, differentiated or mapped."""

import itertools
import sys
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from xp_keras._backends.torch.hooks import is_literal
from xp_keras._core.context import pending_checks
from xp_keras._core.errors import TracingError, UnsupportedError, error, no_values
from xp_keras._core.transformations import lost_gradient, needs_tracers
from xp_keras._core.trees import Flattened, map_arrays
from xp_keras._core.weak import Weak

#: Ways out of torch that nobody takes on purpose to drop a gradient.
_CONVERSIONS = {Tensor.__float__, Tensor.__complex__, Tensor.__array__}
_READS = {*_CONVERSIONS, Tensor.__bool__, Tensor.__int__, Tensor.__index__, Tensor.item, Tensor.tolist, Tensor.numpy}
_OF_LISTS = {torch.tensor, torch.as_tensor, torch.asarray}
_GRAD: Any = Tensor.grad
_DATA: Any = Tensor.data
_WITH_AUTOGRADS_STATE = {Tensor.backward, torch.autograd.backward, _GRAD.__get__, _GRAD.__set__}
_ALONG_AN_AXIS = "gather index_select index_add index_add_ index_copy scatter scatter_ scatter_add scatter_add_".split()
_INDEX_DTYPES = (torch.int32, torch.int64)


class Differentiating(TorchFunctionMode):
    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function in _CONVERSIONS or (function in _OF_LISTS and args and isinstance(args[0], (list, tuple))):
            tensors = filter(torch.is_tensor, Flattened(args[0]).leaves)
            if torch.is_grad_enabled() and any([x.requires_grad for x in tensors]):
                raise lost_gradient()
        return function(*args, **kwargs or {})


class Batching(TorchFunctionMode):
    """`torch.func.vmap` cannot write a row into a tensor that has no batch, and lacks rules for some ops."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        try:
            return function(*args, **kwargs or {})
        except UnsupportedError:
            raise
        except (RuntimeError, IndexError) as failure:  # The second is what some raise for a batch of no rows.
            raise needs_tracers(f"torch cannot map {function.__name__}") from failure


def _is_called_by_us() -> bool:
    frame: Any = sys._getframe(1)
    while frame.f_globals.get("__name__") == __name__ or frame.f_code.co_name == "__torch_function__":
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")).startswith("xp_keras.")


def _checked(index: Tensor, length: int, *, takes_negative: bool) -> Tensor:
    """Inductor would end the process at an index that is out of range."""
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


def _is_position(part: Any) -> bool:
    return _is_index(part) and not part.ndim


def _indexed(function: Any, x: Tensor, key: Any, *value: Any) -> Any:
    """`x[i]` would read a 0-d index as a Python integer, which a fake tensor has not."""
    parts = list(key) if type(key) is tuple else [key]
    if not any(map(torch.is_tensor, parts)):
        return function(x, key, *value)
    if not value and any([torch.is_tensor(part) and part.dtype == torch.bool for part in parts]):
        raise _shape_depends_on_values()
    parts = parts if _is_called_by_us() else _with_checks(x, parts)
    if value:
        count = len([*itertools.takewhile(_is_position, parts)])
        is_basic = count and all([type(part) in (int, slice) for part in parts[count:]])
        return function(x, (*[i[None] for i in parts[:count]], *parts[count:]) if is_basic else tuple(parts), *value)
    plain = [*itertools.takewhile(lambda part: type(part) in (int, slice) or _is_position(part), parts)]
    for axis in reversed([axis for axis, part in enumerate(plain) if _is_position(part)]):
        x = torch.ops.aten.index.Tensor(x, [*[None] * axis, parts.pop(axis)])
    return function(x, tuple(parts))


def _shape_depends_on_values() -> Exception:
    return error(
        TracingError,
        "this cannot be compiled, since the result's shape depends on the values, and a traced array has none. "
        "Keep the shape fixed with xp.where, or do this outside the compiled function.",
    )


def _along(x: Tensor, dim: int, index: Tensor, *rest: Any) -> tuple[Any, ...]:
    return x, dim, _checked(index, x.shape[dim] if x.ndim else 1, takes_negative=False), *rest


#: torch's other functions that take indices, with what checks their arguments.
_TAKING_INDICES: dict[Any, Any] = {
    torch.nn.functional.embedding: lambda ids, table, *rest: (
        _checked(ids, len(table), takes_negative=False),
        table,
        *rest,
    ),
    **{getattr(owner, name): _along for name in _ALONG_AN_AXIS for owner in (torch, Tensor) if hasattr(owner, name)},
}


class Recording(TorchFunctionMode):
    """Puts the graph's inputs in place of the tensors that a function finds in its closure."""

    def __init__(self, closure: Mapping[int, tuple[Tensor, Tensor]]) -> None:
        """By its id, each of those tensors with its input."""
        super().__init__()
        self._closure, self._originals = closure, {id(traced): x for x, traced in closure.values()}

    def traced(self, tree: Any) -> Any:
        return map_arrays(lambda x: self._closure[id(x)][1], tree, lambda x: id(x) in self._closure)

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        args, kwargs = self.traced((args, kwargs or {})) if self._closure else (args, kwargs or {})
        if Weak in types:
            with self:
                return Weak.__torch_function__(function, types, args, kwargs)
        if function in _READS and not is_literal(args[0]):
            raise no_values()
        if function == _DATA.__get__:
            return args[0].detach()
        if function == _DATA.__set__ and args[0].untyped_storage() is args[1].untyped_storage():
            return None
        if function in _WITH_AUTOGRADS_STATE or function == _DATA.__set__:
            raise TracingError(
                "jit() on torch: a compiled function cannot call backward, use a tensor's grad, or replace its data. "
                "Do that outside it, or compile xp_keras.grad(f)."
            )
        if function in (Tensor.__getitem__, Tensor.__setitem__):
            return _indexed(function, *args)
        if function in _TAKING_INDICES and len(args) > 1 + (function is not torch.nn.functional.embedding):
            args = args if _is_called_by_us() else _TAKING_INDICES[function](*args)
        result = function(*args, **kwargs)
        if isinstance(result, Tensor) and not all([type(length) is int for length in result.shape]):
            raise _shape_depends_on_values()
        return self._originals.get(id(result), result)
