"""One call of a transformation: its namespace, and how its leaves become arrays and come back."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from xp_keras._array.boxing import Box
from xp_keras._array.ownership import Elements
from xp_keras._core.context import context
from xp_keras._core.dtypes import BITS, COMPLEX_OF, FLOATING, REAL_PART
from xp_keras._core.effects import check_holders
from xp_keras._core.snapshots import Snapshot
from xp_keras._core.transformations import Followed
from xp_keras._core.trees import Flattened, Node
from xp_keras._core.typing import Array, Namespace
from xp_keras._core.weak import NUMBERS, Weak, rank_of, wide_dtype
from xp_keras._dispatch import common_namespace, namespace_named, namespace_or_none
from xp_keras._operands.creation import copy_of
from xp_keras._operands.dtypes import default_name
from xp_keras._tracers.namespace import followed_namespace

_NUMPYS = (np.ndarray, np.generic)


def is_array(x: object) -> bool:
    return type(x) not in NUMBERS and namespace_or_none(x) is not None


def is_number(x: Any) -> bool:
    """Whether `x` is a Python number, or what stands for one in compiled code."""
    return type(x) in NUMBERS or isinstance(x, Weak) or (getattr(x, "weak_type", False) and not x.shape)


def is_data(x: object) -> bool:
    """Whether a leaf is an array or a number. Any other is static."""
    return isinstance(x, Weak) or type(x) in NUMBERS or is_array(x)


def _computing(xp: Namespace) -> Namespace:
    """Return the namespace of native arrays for a wrapped one, and for another library one with all our signatures."""
    is_own = hasattr(xp, "_kernels") and not xp.__name__.endswith(".wrapped")
    return xp if is_own else xp._plain


class Call:
    """`callers` is the namespace of the caller's arrays, and `xp` the one that the transformation computes with."""

    def __init__(self, name: str, leaves: Iterable[Any]) -> None:
        self.name = name
        self._arrays: list[Array] = []
        #: The first array that is not NumPy's. Numbers and NumPy's arrays go to its backend and its device.
        self._first: Array = None
        self.meet(leaves)

    def meet(self, leaves: Iterable[Any]) -> None:
        """Note more leaves. They may be the first to show the backend, if only a closure had its arrays."""
        arrays = [x.wide if isinstance(x, Weak) else x for x in leaves if isinstance(x, Weak) or is_array(x)]
        others = [x for x in (self._first, *arrays) if x is not None and not isinstance(x, _NUMPYS)]
        if others:
            self.callers = common_namespace(*others)
            self._first = next(x for x in others if namespace_or_none(x) is self.callers)
        else:
            self.callers = namespace_named("numpy")
        self._arrays += [x for x in leaves if is_array(x) and not is_number(x)]
        self.xp = _computing(self.callers)
        if context.traces:
            # Within one of our transformations, any closure may hold its arrays.
            self.xp = followed_namespace(self.xp)

    def meet_closure(self, roots: list[tuple[str, Any]]) -> None:
        """Take the backend from the arrays that these values lead to."""
        snapshot = Snapshot(roots, "torch", reads_large_arrays=False)
        arrays = [x for x in snapshot.arrays if snapshot.is_named(snapshot.route_of(x))] or snapshot.arrays
        self.meet([x for x in arrays if not isinstance(x, np.ndarray)][:1])

    @property
    def has_arrays(self) -> bool:
        return self.has_backend or len(self._arrays) > 0

    @property
    def has_backend(self) -> bool:
        """Whether it has met an array that is not NumPy's."""
        return self._first is not None

    def is_compiling(self) -> bool:
        return self.has_backend and self.xp._backend.transformations.is_compiling()

    # Errors

    @property
    def where(self) -> str:
        return f"{self.name}() on {self.callers._backend.title}"

    def error(self, kind: type[Exception], message: str) -> Exception:
        return kind(f"{self.where}: {message}")

    def dtype_name(self, x: Array) -> str:
        return namespace_or_none(x)._backend.dtypes.names.get(x.dtype, "")  # type: ignore[union-attr]

    def type_text(self, x: Any) -> str:
        if type(x) in NUMBERS or isinstance(x, Weak):
            return f"a Python {NUMBERS[rank_of(x)].__name__}"
        return f"{self.dtype_name(x)} of shape {tuple(x.shape)}" if is_array(x) else repr(x)

    def check_holders(self, name: Any, node: Node, leaves: Sequence[Any], *, with_floats: bool = False) -> None:
        others = [(place, x) for place, x in enumerate(leaves) if not is_data(x)]
        check_holders(self.where, name, node, others, with_floats=with_floats)

    def flatten(self, tree: Any, name: str) -> Flattened:
        """Take apart a tree whose arrays must all be seen."""
        flat = Flattened(tree, name)
        self.check_holders(name, flat.node, flat.leaves)
        return flat

    # From leaves to arrays

    @property
    def _device(self) -> Any:
        own = _computing(self.callers)
        return None if self._first is None else own._backend.devices.beside(own.asarray(self._first))

    def dtype_for(self, rank: int) -> str:
        """Return the dtype of a number that must become an array. A float takes the widest at hand."""
        floats = {REAL_PART.get(name, name) for name in map(self.dtype_name, self._typical()) if name in FLOATING}
        if rank < 2 or not floats:
            return default_name(self.xp, rank)
        widest = self.xp._backend.dtypes.enabled(max(sorted(floats), key=BITS.__getitem__))
        return widest if rank == 2 else COMPLEX_OF[widest]

    def _typical(self) -> list[Array]:
        """Keep one array of each dtype, so that many numbers beside many arrays take linear time."""
        arrays = [x if hasattr(x, "dtype") else self.xp.asarray(x) for x in self._arrays]
        self._arrays = list({self.dtype_name(x): x for x in arrays}.values())
        return self._arrays

    def array(self, x: Any, dtype: Any = None) -> Array:
        """Return a leaf as an array of `xp`. Only a number gets the `dtype`."""
        xp = self.xp
        if is_number(x):
            dtype = self.dtype_for(number_rank(x)) if dtype is None else dtype
            return xp.asarray(x, dtype=dtype, device=self._device if type(x) in NUMBERS else None)
        if isinstance(x, _NUMPYS) and not xp._backend.arrays.is_plain(x):
            return xp.asarray(np.asarray(x), device=self._device)
        return xp.asarray(x)

    def wide(self, x: Any, rank: int) -> Array:
        """Return the array that stands for a number in compiled code."""
        xp = self.xp
        if rank and (make := xp._backend.transformations.weak) is not None:
            weak = make(x)
            return weak if number_rank(weak) == rank else weak * NUMBERS[rank](1)
        return self.array(x, wide_dtype(xp, rank, self._device))

    # And back

    def eager_number(self, x: Any) -> Any:
        """Return a Python number as it behaves in compiled code, where the backend's weak arrays may stand for it."""
        if type(x) is bool:
            # An array of these can widen nothing, and Python's `~True` is -2.
            return self.returned(self.array(x)) if self.has_backend else np.bool_(x)
        weak = self.xp._backend.transformations.weak
        return weak(x) if weak is not None and type(x) in NUMBERS else x

    def number(self, wide: Array) -> Any:
        """The opposite of `wide`. A boolean array can widen nothing, and so stays one."""
        is_plain = wide.dtype == self.xp.bool or self.xp._backend.transformations.weak is not None
        return wide if is_plain else Weak(self.xp, wide)

    def returned(self, x: Array, like: Any = None) -> Array:
        """Return an array of `xp` as the user's code expects it: in the array class if the leaf `like` is."""
        if context.traces and not (followed := followed_namespace(self.xp))._base._backend.arrays.defers_operators:
            return followed.asarray(x)
        if isinstance(x, Followed):
            if hasattr(self.callers, "_base") or x._has_gradient():  # type: ignore[attr-defined]
                return x
            x = _computing(self.callers).asarray(x._outside())
        known = like if is_array(like) and not isinstance(like, (Followed, *_NUMPYS)) else self._first
        return type(known)(x) if isinstance(known, Box) and known._is_dense_native(x) else x

    def received(self, x: Array) -> Array:
        """Return a result of the inner machinery as an array of `xp`."""
        return self.array(self.returned(x))


def number_rank(x: Any) -> int:
    """`rank_of`, also for JAX's weak arrays."""
    return rank_of(x) if type(x) in NUMBERS or isinstance(x, Weak) else "bifc".index(x.dtype.kind)


def copied(x: Any) -> Any:
    """Return a leaf's present values. A body may write to its arguments, which a compiled one would keep to itself."""
    if type(x) is np.ndarray:
        return x.copy()
    if isinstance(x, Elements):
        snapshot = x._snapshot()
        # A tensor of TensorFlow's belongs to the graph that made it.
        return snapshot if snapshot._is_from_this_trace() else x._xp.asarray(x, copy=True)
    if isinstance(x, np.generic) or not is_array(x):
        return x
    xp = _computing(namespace_or_none(x))  # type: ignore[arg-type]
    if not xp._backend.arrays.takes_writes:
        return x
    return copy_of(xp, x) if xp._backend.arrays.is_plain(x) else xp.asarray(x, copy=True)
