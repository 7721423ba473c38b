"""From the leaves of a call's arguments to the inputs of its graph, and to the key under which that is cached."""

import importlib
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from xp_keras._array.array import WrappedArray
from xp_keras._core.backend import Compiler
from xp_keras._core.contents import ATOMS
from xp_keras._core.effects import library_name
from xp_keras._core.snapshots import Snapshot
from xp_keras._core.trees import Flattened, classes_in
from xp_keras._core.typing import Array, Kernel, Namespace
from xp_keras._dispatch import common_namespace, namespace_named, namespace_or_none
from xp_keras._jit.arguments import role_of

_BUILT_IN = (tuple, list, dict)


def is_static_record(container: Any) -> bool:
    """A hashable one without arrays may serve as a key or a sentinel, for which a copy would not do."""
    if type(container).__hash__ is None or isinstance(container, tuple) or container is None:
        return False
    return not any(map(namespace_or_none, Flattened(container, "an argument").leaves))


def _objects(static: Any) -> list[Any]:
    if isinstance(static, tuple):
        return [x for each in static for x in _objects(each)]
    return [] if type(static) in ATOMS else [static]


def _namespace_of(backend: str) -> Namespace:
    return importlib.import_module("xp_keras.onnx._traced") if backend == "onnx" else namespace_named(backend)


class InputSpec:
    """What the types of the leaves decide: which are inputs, and whose compiler takes them."""

    def __init__(self, f: Kernel, backend: str | None, arguments: Any, flat: Flattened) -> None:
        leaves = flat.leaves
        self._roots = [("the function", f), *[(kind.__name__, kind) for kind in classes_in(flat.node)]]
        self.arrays = [place for place, x in enumerate(leaves) if namespace_or_none(x) is not None]
        others = [leaves[place] for place in self.arrays if not isinstance(leaves[place], (np.ndarray, np.generic))]
        if others:
            # A dataclass may hold NumPy's arrays beside another backend's, as any object may. They are constants.
            outside = Flattened(arguments, is_leaf=lambda x: not isinstance(x, tuple) and type(x) not in _BUILT_IN)
            common_namespace(*others, *[x for x in outside.leaves if isinstance(x, np.ndarray)])
            self.arrays = [place for place in self.arrays if not isinstance(leaves[place], np.ndarray)]
        self.atoms_at = [place for place, x in enumerate(leaves) if type(x) in ATOMS]
        self.objects = sorted(set(range(len(leaves))).difference(self.arrays, self.atoms_at))
        source = common_namespace(*others) if others else namespace_named("numpy")
        target = source if backend is None or not self.arrays else _namespace_of(backend)
        if source is not target and others:
            raise TypeError(
                f"jit(backend={backend!r}) takes NumPy arrays, not those of {source.__name__}. Use to_numpy."
            )
        self.xp: Namespace = target._plain if target.__name__.endswith(".wrapped") else target
        self.compiler, self.to_host = self.xp._backend.compiler, source is not target
        self.is_compiled = bool(self.arrays) and type(self.compiler) is not Compiler
        given = [leaves[place] for place in self.arrays]
        #: Whether any argument is not as the compiler takes it, or is of the array class.
        self.converts = self.is_compiled and any(
            [isinstance(x, (WrappedArray, np.ndarray, np.generic)) or self.xp.asarray(x) is not x for x in given]
        )
        self._latest: tuple[list[Any], Snapshot] | None = None

    def inputs(self, given: list[Any]) -> list[Array]:
        """Return the namespace's arrays. A NumPy scalar goes to the device of the others."""
        xp, backend = self.xp, self.xp._backend
        if all([type(x) is np.ndarray and x.dtype in backend.dtypes.names for x in given]):
            return [backend.arrays.from_host(x, None, None) for x in given]
        arrays = [x if isinstance(x, np.generic) else xp.asarray(x) for x in given]
        if not any([isinstance(x, np.generic) for x in given]):
            return arrays
        dense = [x for x in arrays if backend.arrays.is_plain(x)]
        device = backend.devices.beside(dense[0]) if dense else None
        return [xp.asarray(x, device=device) if isinstance(x, np.generic) else x for x in arrays]

    def snapshot(self, flat: Flattened) -> Snapshot:
        """Return the state of the function and of the static objects. The last one serves while nothing has changed."""
        objects = [flat.leaves[place] for place in self.objects] if self.objects else []
        if flat.statics:
            objects += _objects(tuple(flat.statics))
        latest = self._latest
        if (
            latest is not None
            and (not objects or [*map(id, objects)] == [*map(id, latest[0])])
            and latest[1].is_current()
        ):
            return latest[1]
        roots = [*self._roots, *[(f"a {type(x).__name__}", x) for x in objects]]
        snapshot = Snapshot(roots, library_name(self.xp), inputs=self.compiler.takes_closures)
        self._latest = objects, snapshot
        return snapshot

    def atoms(self, leaves: list[Any]) -> Hashable:
        """0.0 and -0.0 are equal, and NaN is not equal to itself."""
        values = [leaves[place] for place in self.atoms_at]
        return tuple([repr(x) if type(x) is float or type(x) is complex else x for x in values])


def versions_of(given: Sequence[Any]) -> list[int]:
    return [x._root()._version if isinstance(x, WrappedArray) else 0 for x in given]


class BoundCall:
    """`given` are the arrays among the arguments. `inputs` are those as the compiler takes them, and the closure's."""

    __slots__ = ("flat", "given", "inputs", "snapshot", "spec", "versions")

    def __init__(self, spec: InputSpec, flat: Flattened) -> None:
        leaves = flat.leaves
        self.spec, self.flat, self.snapshot = spec, flat, spec.snapshot(flat)
        self.given = leaves if len(leaves) == len(spec.arrays) else [leaves[place] for place in spec.arrays]
        self.versions: Sequence[int] = ()
        self.inputs = self.given + self.snapshot.inputs
        if spec.converts:
            self.read()

    def read(self) -> None:
        """Take the present values, after noting how often each array has been written to."""
        self.versions = versions_of(self.given)
        self.inputs = self.spec.inputs(self.given) + self.snapshot.inputs

    def key(self) -> tuple[Any, ...] | None:
        """Return all that decides the graph, or None if the call is not to be compiled. The arrays' part is first."""
        spec = self.spec
        signature = spec.compiler.signature(self.inputs)
        if signature is None:
            return None
        roles = spec.converts and tuple(map(role_of, self.given, self.inputs))
        return spec, signature, roles, self.snapshot.key, spec.atoms(self.flat.leaves) if spec.atoms_at else ()
