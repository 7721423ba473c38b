"""The types that a loop's carry must keep, and that two branches must share."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from xp_keras._core.dtypes import BITS, COMPLEX_OF, FLOATING, RANK, REAL_PART
from xp_keras._core.shapes import is_known, lengths_differ, shape_of
from xp_keras._core.transformations import Arrays
from xp_keras._core.typing import Array, Dim, Kernel, Namespace
from xp_keras._operands.dtypes import SCALAR_RANK, default_name
from xp_keras._transforms.machinery import (
    array_in,
    failure,
    namespace_among,
    namespace_for,
    own_tree,
    renewing,
    type_text,
    within_ours,
)
from xp_keras._transforms.trees import NUMBERS, Container, Mismatch, flatten, leaves_like, leaves_of, paths, unflatten

_Result = TypeVar("_Result")
_MOST_ATTEMPTS = 16
_TYPE_OF = operator.attrgetter("dtype", "shape")


class _Unsettled(Exception):
    """A run has shown the backend, or the dtype that a Python number should have had."""


def _dtype_name(x: Array) -> str:
    return namespace_for([x])._backend.dtypes.names.get(x.dtype, "")


class Setting:
    """What a first run may have to correct: the namespace, and the dtypes of the Python numbers by their places."""

    def __init__(self, function: str, leaves: Sequence[Any]) -> None:
        self._function, self.beside = function, list(leaves)
        self.dtypes: dict[int, str] = {}
        self._choose(namespace_for(leaves))

    def _choose(self, xp: Namespace) -> None:
        #: The caller's namespace, and the one to compute with.
        self.callers, self.xp = xp, within_ours(xp)

    def meet(self, leaves: Sequence[Any]) -> None:
        """Start again if these are arrays of a backend that only a closure had."""
        xp = namespace_among(leaves)
        if xp is not None and self.xp._backend.title == "NumPy" != xp._backend.title:
            self.beside += leaves
            self._choose(xp)
            raise _Unsettled

    def settle(self, attempt: Callable[[], _Result]) -> _Result:
        for _ in range(_MOST_ATTEMPTS):
            try:
                return attempt()
            except _Unsettled:
                continue
        raise self.failure(TypeError, "its Python numbers settle on no dtype. Make arrays of them with xp.asarray.")

    def failure(self, kind: type[Exception], message: str) -> Exception:
        return failure(kind, self._function, self.callers, message)

    def _float_names(self) -> list[str]:
        names = [_dtype_name(x) for x in self.beside if type(x) not in NUMBERS]
        return [self.xp._backend.dtypes.enabled(REAL_PART.get(name, name)) for name in names if name in FLOATING]

    def needs_a_trial(self) -> bool:
        """Whether only the closure's arrays can tell the backend, or that a Python float should be float32."""
        has_floats = any([type(x) is float for x in self.beside])
        is_open = has_floats and not self._float_names() and default_name(self.xp, 2) == "float64"
        return is_open or namespace_among(self.beside) is None

    def learn_from(self, results: Any) -> None:
        """Note the results of a run on the Python numbers themselves."""
        self.beside += leaves_of(results)
        self._choose(namespace_for(self.beside))

    def dtype_for(self, number: Any) -> str:
        """A float takes the precision of the arrays at hand, as it would in arithmetic with them."""
        rank, floats = SCALAR_RANK[type(number)], self._float_names()
        if rank < 2 or not floats:
            return default_name(self.xp, rank)
        widest = max(sorted(floats), key=BITS.__getitem__)
        return widest if rank == 2 else COMPLEX_OF[widest]


class Template:
    """A tree of arrays, whose types another must have."""

    def __init__(self, setting: Setting, tree: Any, complaint: str, dtypes: dict[int, str] | None = None) -> None:
        """The `complaint` has the fields `path`, `first` and `second`. `dtypes` are those of its Python numbers."""
        self._setting, self._wording, self._leaves = setting, complaint, list[Any]()
        dtypes = dtypes or {}
        self.structure = flatten(tree, self._leaves)
        setting.meet(self._leaves)
        self.xp = setting.xp
        self.arrays = [
            array_in(
                setting.xp, x, setting.beside, dtypes.get(place) or setting.dtype_for(x) if type(x) in NUMBERS else None
            )
            for place, x in enumerate(self._leaves)
        ]

    def _complaint(self, path: str, first: str, second: str) -> Exception:
        return self._setting.failure(TypeError, self._wording.format(path=path, first=first, second=second))

    def leaves_of(self, tree: Any) -> list[Any]:
        leaves: list[Any] = []
        try:
            leaves_like(self.structure, tree, leaves)
        except Mismatch as found:
            raise self._complaint(found.path, found.first, found.second) from None
        return leaves

    def fit(self, tree: Any, *, may_settle: bool = True) -> list[Array]:
        """Return the arrays of another tree, or raise."""
        setting, xp, leaves = self._setting, self._setting.xp, self.leaves_of(tree)
        setting.meet(leaves if may_settle else ())
        arrays = [self._like(x, own) for x, own in zip(leaves, self.arrays, strict=True)]
        names = xp._backend.dtypes.names
        better = {
            # On NumPy an int64 would make float64 of any float.
            place: setting.dtype_for(0.0) if RANK[names[own.dtype]] < 2 == RANK[names[x.dtype]] else names[x.dtype]
            for place, (x, own, given) in enumerate(zip(arrays, self.arrays, self._leaves, strict=True))
            if type(given) in NUMBERS and x.dtype != own.dtype and RANK[names[x.dtype]] >= SCALAR_RANK[type(given)]
        }
        if better and may_settle:
            setting.dtypes |= better
            raise _Unsettled
        for place, (x, own) in enumerate(zip(arrays, self.arrays, strict=True)):
            if x.dtype != own.dtype or lengths_differ(x.shape, own.shape):
                raise self._complaint(paths(self.structure)[place], type_text(xp, own), type_text(xp, x))
        return arrays

    def renewal(self, sample: Any) -> Kernel:
        """Return what makes a carry of its own for the next step, which may write to it, of one such as `sample`.

        Types that one step keeps, the next keeps too. So it checks them only where it must make arrays of numbers.
        """
        leaves, structure = self.leaves_of(sample), self.structure
        if any([type(x) in NUMBERS for x in leaves]):
            return lambda tree: own_tree(structure, self.fit(tree, may_settle=False))
        own = [renewing(x) for x in leaves]
        if structure is None:
            return own[0]
        if isinstance(structure, Container) and structure.kind is tuple and not any(structure.children):
            return lambda tree: tuple(map(operator.call, own, tree if len(tree) == len(own) else self.leaves_of(tree)))
        return lambda tree: unflatten(structure, [*map(operator.call, own, self.leaves_of(tree))])

    def column(self, place: int, leaves: Sequence[Any]) -> list[Array]:
        """Return the arrays for what several trees have at one place, or raise."""
        xp, own = self._setting.xp, self.arrays[place]
        wanted = type(own), own.dtype, own.shape
        if set(map(type, leaves)) == {wanted[0]} and set(map(_TYPE_OF, leaves)) == {wanted[1:]}:
            return list(leaves)
        arrays = [self._like(x, own) for x in leaves]
        for x in arrays:
            if _TYPE_OF(x) != wanted[1:]:
                raise self._complaint(paths(self.structure)[place], type_text(xp, own), type_text(xp, x))
        return arrays

    def _like(self, leaf: Any, own: Array) -> Array:
        xp = self._setting.xp
        fits = type(leaf) in NUMBERS and SCALAR_RANK[type(leaf)] <= RANK[xp._backend.dtypes.names[own.dtype]]
        return array_in(xp, leaf, self._setting.beside, own.dtype if fits else None)


def of_length(xp: Namespace, arrays: Arrays, length: Dim) -> list[Array]:
    """State that the first axes have one length, where that is unknown. If they have not, the compiled code raises."""
    return [x if is_known(x.shape[0], length) else xp.reshape(x, (length, *shape_of(xp, x)[1:])) for x in arrays]


def in_shapes_of(xp: Namespace, arrays: Arrays, others: Arrays) -> list[Array]:
    """State that unknown lengths are those of the `others`. Where they are not, the compiled code raises."""
    return [
        x if is_known(*x.shape, *own.shape) else xp.reshape(x, shape_of(xp, own))
        for x, own in zip(arrays, others, strict=True)
    ]
