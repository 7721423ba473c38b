"""The types that a loop's carry must keep, and that two branches must share."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from xp_keras._core.containers import is_same
from xp_keras._core.dtypes import RANK
from xp_keras._core.shapes import is_known, lengths_differ, shape_of
from xp_keras._core.transformations import Arrays
from xp_keras._core.trees import Flattened, Mismatch, build, described_value, flatten_up_to, path_text, paths
from xp_keras._core.typing import Array, Dim, Kernel, Namespace
from xp_keras._core.weak import NUMBERS
from xp_keras._transforms.calls import Call, copied, is_data, is_number, number_rank

#: For each Python number by its place, the rank of its kind, or else the dtype of the array that it has met.
Kinds = dict[int, int | str]


class Template:
    """A tree whose structure and types others must have. A Python number in it gives way to a 0-d array."""

    def __init__(self, call: Call, tree: Any, name: str, complaint: str, kinds: Kinds | None = None) -> None:
        """The `complaint` has the fields `path`, `first` and `second`. `kinds` is filled as other trees are fitted."""
        flat = Flattened(tree, name)
        call.meet(flat.leaves)
        call.check_holders(name, flat.node, flat.leaves)
        self._call, self._wording, self.node, self.leaves = call, complaint, flat.node, flat.leaves
        self.places = [place for place, x in enumerate(self.leaves) if is_data(x)]
        self._kinds = {} if kinds is None else kinds
        for place in self.places:
            if is_number(self.leaves[place]):
                self._kinds.setdefault(place, number_rank(self.leaves[place]))
        #: The leaves of the tree that was fitted last.
        self.latest = self.leaves
        self._renewals: list[Kernel] = [_never] * len(self.leaves)

    def _complaint(self, path: str, first: str, second: str) -> Exception:
        first = first.replace("a leaf", "an array")
        return self._call.error(TypeError, self._wording.format(path=path, first=first, second=second))

    def leaves_of(self, tree: Any) -> list[Any]:
        try:
            return flatten_up_to(self.node, tree)
        except Mismatch as found:
            raise self._complaint(found.path, found.first, found.second) from None

    def _type_of(self, place: int) -> tuple[int | str, tuple[Any, ...]]:
        if place in self._kinds:
            return self._kinds[place], ()
        x = self._call.array(self.leaves[place])
        return self._call.dtype_name(x), x.shape

    def check(self, place: int, x: Any) -> None:
        """Raise unless a leaf suits its place. Where a number stands, note what it has become."""
        call, own = self._call, self.leaves[place]
        if not is_data(own) or not is_data(x):
            if is_same(own, x):
                return
            first, second = ("an array", described_value(x)) if is_data(own) else (repr(own), call.type_text(x))
            raise self._complaint(path_text(paths(self.node)[place]), first, "None" if x is None else second)
        call.meet([x])
        kind, shape = self._type_of(place)
        rank = kind if isinstance(kind, int) else RANK[kind]
        if is_number(x):
            suits = not shape and (isinstance(kind, int) or number_rank(x) <= rank)
            found: int | str = max(kind, number_rank(x)) if isinstance(kind, int) else kind
        else:
            x = call.array(x)
            found = call.dtype_name(x)
            suits = not lengths_differ(x.shape, shape) and (found == kind or (rank == kind and RANK[found] >= rank))
        if not suits:
            first = call.type_text(own) if isinstance(kind, int) else f"{kind} of shape {tuple(shape)}"
            raise self._complaint(path_text(paths(self.node)[place]), first, call.type_text(x))
        if place in self._kinds:
            self._kinds[place] = found

    # In Python

    def renewed(self, tree: Any) -> Any:
        """Check a tree, and return one with arrays of its own, since the next step may write to them."""
        if self.node is None:
            x = self._renewals[0](tree)
            return self._renewed_slowly(0, tree) if x is _UNLIKE else x
        leaves = self.leaves_of(tree)
        own = [*map(operator.call, self._renewals, leaves)]
        for place, x in enumerate(own):
            if x is _UNLIKE:
                own[place] = self._renewed_slowly(place, leaves[place])
        return build(self.node, iter(own))

    def _renewed_slowly(self, place: int, x: Any) -> Any:
        if type(x) in (np.float64, np.int64) and self._call.has_backend and isinstance(self._kinds.get(place), int):
            # As in compiled code, a number stays one when it meets such a scalar.
            x = x.item()
        self.check(place, x)
        call, kind = self._call, self._kinds.get(place)
        if not is_data(x):
            self._renewals[place] = lambda other: other if other is x else _UNLIKE
            return x
        if is_number(x) and isinstance(kind, int):
            number = call.eager_number(x)
            if number is x and type(x) is NUMBERS[kind]:
                self._renewals[place] = lambda other: other if type(other) is type(x) else _UNLIKE
            return number
        array = call.returned(call.array(x, self._type_of(place)[0] if is_number(x) else None), x)
        if type(array) is not type(x) and (call.has_backend or not isinstance(x, np.generic)):
            self._renewals[place] = _never
            return copied(array)
        self._renewals[place] = _renewal(call.xp, x)
        return copied(x)

    def column(self, place: int, leaves: Sequence[Any]) -> list[Array]:
        """Return the arrays for what several trees that were `renewed` have at one place."""
        is_plain = self._call.xp._backend.arrays.is_plain(leaves[0]) or not self._call.has_backend
        if is_plain and place not in self._kinds and len(set(map(type, leaves))) == 1:
            return list(leaves)
        kind = self._type_of(place)[0]
        dtype = self._call.dtype_for(kind) if isinstance(kind, int) else kind
        return [self._call.array(x, dtype) for x in leaves]

    # In compiled code

    def arrays(self, leaves: Sequence[Any] | None = None) -> list[Array]:
        """Return the data among its own leaves, or among others that suit them, as arrays."""
        call, arrays = self._call, []
        for place in self.places:
            x = (self.leaves if leaves is None else leaves)[place]
            kind = self._type_of(place)[0] if is_number(x) else None
            arrays.append(call.wide(x, kind) if isinstance(kind, int) else call.array(x, kind))
        return arrays

    def fit(self, tree: Any) -> list[Array]:
        self.latest = self.leaves_of(tree)
        for place, x in enumerate(self.latest):
            self.check(place, x)
        return self.arrays(self.latest)

    def tree(self, arrays: Arrays, like: Sequence[Any] | None = None) -> Any:
        """Return the tree around copies of such arrays."""
        call, leaves = self._call, list(self.leaves)
        for place, x in zip(self.places, arrays, strict=True):
            is_weak = isinstance(self._kinds.get(place), int)
            leaves[place] = call.number(x) if is_weak else copied(call.returned(x, (like or self.leaves)[place]))
        return build(self.node, iter(leaves))


_UNLIKE = object()


def _never(x: Any) -> Any:
    return _UNLIKE


def _renewal(xp: Namespace, sample: Array) -> Kernel:
    """Return `copied`, but quick, and only for arrays of the type of `sample`."""
    kind, dtype, shape, copy = type(sample), sample.dtype, sample.shape, copied
    if isinstance(sample, np.generic) or (xp._backend.arrays.is_plain(sample) and not xp._backend.arrays.takes_writes):
        copy = _itself
    elif xp._backend.arrays.is_plain(sample) and not hasattr(sample, "_snapshot"):
        copy = xp._kernels["copy"][dtype]
    return lambda x: copy(x) if type(x) is kind and x.dtype is dtype and x.shape == shape else _UNLIKE


def _itself(x: Any) -> Any:
    return x


def of_length(xp: Namespace, arrays: Arrays, length: Dim) -> list[Array]:
    """State that the first axes have one length, where that is unknown. If they have not, the compiled code raises."""
    return [x if is_known(x.shape[0], length) else xp.reshape(x, (length, *shape_of(xp, x)[1:])) for x in arrays]


def in_shapes_of(xp: Namespace, arrays: Arrays, others: Arrays) -> list[Array]:
    """State that unknown lengths are those of the `others`. Where they are not, the compiled code raises."""
    return [
        x if is_known(*x.shape, *own.shape) else xp.reshape(x, shape_of(xp, own))
        for x, own in zip(arrays, others, strict=True)
    ]
