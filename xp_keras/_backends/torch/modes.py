"""Watching torch's own functions while a user's function is recorded, differentiated or mapped."""

import functools
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from xp_keras._backends.torch.hooks import (
    TorchDispatchMode,
    arguments_by_name,
    backward_hooks,
    is_all_true,
    is_differentiated,
    is_literal,
    splits_dual,
    without_modes,
)
from xp_keras._backends.torch.indices import TAKING_INDICES, indexed, shape_depends_on_values, with_checked_indices
from xp_keras._core.context import pending_checks
from xp_keras._core.errors import TracingError, UnsupportedError, no_values
from xp_keras._core.transformations import Noted, lost_gradient, needs_tracers, uncompilable
from xp_keras._core.trees import Flattened, map_arrays
from xp_keras._core.weak import Weak

#: Ways out of torch that nobody takes on purpose to drop a gradient.
_CONVERSIONS = {Tensor.__float__, Tensor.__complex__, Tensor.__array__}
_READS = {*_CONVERSIONS, Tensor.__bool__, Tensor.__int__, Tensor.__index__, Tensor.item, Tensor.tolist, Tensor.numpy}
_OF_LISTS = {torch.tensor, torch.as_tensor, torch.asarray}
_GRAD: Any = Tensor.grad
_DATA: Any = Tensor.data
#: All that a mode sees of `pickle` and `copy.copy`, which make a new leaf.
_PICKLING = backward_hooks.__get__
_WITH_AUTOGRADS_STATE = {Tensor.backward, torch.autograd.backward, _GRAD.__get__, _GRAD.__set__}


class Differentiating(TorchFunctionMode):
    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if (
            function in _CONVERSIONS
            or function == _PICKLING
            or (function in _OF_LISTS and args and isinstance(args[0], (list, tuple)))
        ):
            tensors = filter(torch.is_tensor, Flattened(args[0]).leaves)
            if any([is_differentiated(x) for x in tensors]):
                raise lost_gradient()
        return function(*args, **kwargs or {})


class InForwardMode(Differentiating):
    """torch lacks the forward derivatives of some ops."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        try:
            return super().__torch_function__(function, types, args, kwargs)
        except UnsupportedError:
            raise
        except RuntimeError as failure:
            raise needs_tracers(f"torch has no forward derivative of {function.__name__}") from failure


class Batching(TorchFunctionMode):
    """`torch.func.vmap` cannot write a row into a tensor that has no batch, and lacks rules for some ops."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        try:
            return function(*args, **kwargs or {})
        except UnsupportedError:
            raise
        except (RuntimeError, IndexError) as failure:  # The second is what some raise for a batch of no rows.
            raise needs_tracers(f"torch cannot map {function.__name__}") from failure


#: One of these that is 0 or False turns off the draw of a dropout, an attention or a recurrent layer.
_SWITCHES = ("train", "training", "dropout", "dropout_p")


class _NotingSeededOps(TorchDispatchMode):
    def __init__(self, draws: list[str], name: str) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._draws, self._name = draws, name

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if torch.Tag.nondeterministic_seeded in op.tags:
            given = arguments_by_name(op, args, kwargs or {})
            if all([given.get(name, True) for name in (*_SWITCHES, *["p"] * ("train" in given))]):
                self._draws.append(f"torch's {self._name}")
        return op(*args, **kwargs or {})


@functools.cache
def _has_a_seeded_op(name: str) -> bool:
    packet: Any = getattr(torch.ops.aten, name, None)
    overloads = [getattr(packet, each) for each in packet.overloads()] if hasattr(packet, "overloads") else []
    return any([torch.Tag.nondeterministic_seeded in each.tags for each in overloads])


class NotingDraws(TorchFunctionMode):
    """Only the ops of the functions that may draw are watched, since that is slow and torch's loops refuse it."""

    def __enter__(self) -> Noted:
        super().__enter__()  # type: ignore[no-untyped-call]
        self._noted = Noted([], [])
        return self._noted

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(function, "__name__", "")
        may_draw = _has_a_seeded_op(name) or (getattr(function, "__module__", None) or "").startswith("torch.nn.")
        with _NotingSeededOps(self._noted.draws, name) if may_draw else nullcontext():
            return function(*args, **kwargs or {})


#: Only one thread records at a time.
RECORDINGS: list["Recording"] = []


class Recording(TorchFunctionMode):
    """Puts the graph's inputs in place of the tensors that a function finds in its closure."""

    def __init__(self, closure: Mapping[int, tuple[Tensor, Tensor]]) -> None:
        """By its id, each of those tensors with its input."""
        super().__init__()
        #: Why a graph could not do what the function does, if that has shown.
        self.obstacle: str | None = None
        self._closure, self._originals = closure, {id(traced): x for x, traced in closure.values()}
        self._layers: list[dict[int, Tensor]] = [{key: traced for key, (_, traced) in closure.items()}] * bool(closure)

    def __enter__(self) -> Any:
        RECORDINGS.append(self)
        return super().__enter__()  # type: ignore[no-untyped-call]

    def __exit__(self, *failure: Any) -> None:
        RECORDINGS.pop()
        super().__exit__(*failure)  # type: ignore[no-untyped-call]

    @contextmanager
    def substituting(self, tensors: Sequence[Tensor], others: Sequence[Tensor]) -> Iterator[None]:
        """Also put others in place of these recorded tensors."""
        self._layers.append(dict(zip(map(id, tensors), others, strict=False)))
        try:
            yield
        finally:
            self._layers.pop()

    def traced(self, tree: Any) -> Any:
        for layer in self._layers:
            tree = map_arrays(lambda x, layer=layer: layer[id(x)], tree, lambda x, layer=layer: id(x) in layer)  # type: ignore[misc]
        return tree

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function in _READS and id(args[0]) in self._closure:
            self.obstacle = "it reads the values of a tensor from outside"
            with without_modes():
                return function(*args, **kwargs or {})
        if (kwargs or {}).get("generator") is not None:
            self.obstacle = "it draws with a generator of its own"
        args, kwargs = self.traced((args, kwargs or {}))
        if Weak in types:
            with self:
                return Weak.__torch_function__(function, types, args, kwargs)
        if function is is_all_true and (checks := pending_checks(sys.modules["xp_keras.torch"])) is not None:
            # That is how torch's distributions validate their arguments.
            checks.append(~args[0].all())
            return True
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
            return indexed(function, *args)
        if function in TAKING_INDICES:
            args, kwargs = with_checked_indices(function, args, kwargs)
        result = function(*args, **kwargs)
        if isinstance(result, Tensor) and not all([type(length) is int for length in result.shape]):
            raise shape_depends_on_values()
        if function is splits_dual and result[1] is not None and result[1].device != result[0].device:
            # Under vmap, the zero tangent of a Python number ends up on the meta device.
            raise uncompilable("torch cannot record this jacfwd within jacfwd", "Use xp_keras.hessian")
        return self._originals.get(id(result), result)
