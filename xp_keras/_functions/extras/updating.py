"""`at`: assignments that return a new array, and so mean the same on every backend and under every compiler."""

from collections.abc import Callable
from typing import Any, Self

from xp_keras import _primitives as prims
from xp_keras._core.context import FOLLOWING
from xp_keras._core.declaration import public
from xp_keras._core.dtypes import COMPLEX, FLOATING, NUMERIC, ORDERED, RANK
from xp_keras._core.errors import check_choice, error
from xp_keras._core.libraries import is_writeable_array
from xp_keras._core.shapes import is_empty, length_of, shape_of, size_of
from xp_keras._core.transformations import following_namespace, lost_write
from xp_keras._core.typing import Array, Namespace
from xp_keras._core.weak import Weak, beside
from xp_keras._derived.binning import lowest_or_highest
from xp_keras._functions.standard.promotion import order_booleans
from xp_keras._functions.standard.statistics import accumulator
from xp_keras._operands.axes import EVERYTHING, flatten
from xp_keras._operands.creation import filled, fresh
from xp_keras._operands.dtypes import SCALAR_RANK, name_of, require_dtype
from xp_keras._operands.indexing.bounds import checked_indices
from xp_keras._operands.indexing.keys import Key, is_array, is_mask, read_key
from xp_keras._operands.indexing.selection import fit, flat_positions, is_everything, replace, select
from xp_keras._operands.indexing.windows import is_window
from xp_keras._operands.lists import as_array
from xp_keras._operands.promotion import cast, convert_all, operand, widen_half
from xp_keras._primitives.primitive import Primitive

#: In `set`, no primitive combines the old elements with the new.
_Combining = Primitive | None
#: Makes an update, and returns what becomes of its result.
_Runner = Callable[[Callable[[], Array]], Array]


def _value_for(xp: Namespace, x: Array, value: Any, *, keeps_kind: bool) -> Array:
    """Return `value` in the dtype of `x`. With `keeps_kind`, refuse what `x[index] += value` would."""
    value = beside(xp, [value], [x])[0] if isinstance(value, Weak) else value
    name, device = name_of(xp, x), xp._backend.devices.beside(x)
    if type(value) in SCALAR_RANK:
        rank, own = SCALAR_RANK[type(value)], type(value).__name__
    else:
        is_ours = xp._backend.arrays.adopt(value) is not None
        array = operand(xp, value) if is_ours else xp.asarray(value, device=device)
        own = name_of(xp, array)
        rank, value = 0 if is_empty(array) else RANK[own], array if is_ours else value
    if keeps_kind and rank > RANK[name]:
        raise error(
            TypeError, f"the result keeps the dtype {name}, which cannot hold {own}. Convert with astype first."
        )
    if type(value) in SCALAR_RANK:
        return convert_all(xp, [value], name, x)[0]
    return xp.astype(value, x.dtype, copy=False) if is_ours else xp.asarray(value, dtype=x.dtype, device=device)


def _paired(xp: Namespace, how: Primitive, old: Array, value: Array) -> Array:
    """Combine two arrays of one shape."""
    if how is prims.scatter_add or how is prims.scatter_multiply:
        return xp.add(old, value) if how is prims.scatter_add else xp.multiply(old, value)
    # Every backend's reductions share a gradient among ties.
    return (xp.max if how is prims.scatter_max else xp.min)(xp.stack([old, value]), axis=0)


def _only_mask(xp: Namespace, key: Key) -> int | None:
    """Return the place of the key's mask, if all else in it is a slice, None or one integer."""
    arrays = [place for place, each in enumerate(key.entries) if is_array(each) and (each.ndim or is_mask(xp, each))]
    is_one = len(arrays) == 1 and is_mask(xp, key.entries[arrays[0]]) and not is_empty(key.entries[arrays[0]])
    return arrays[0] if is_one else None


def _count_kept(entries: tuple[Any, ...]) -> int:
    return sum([entry is None or type(entry) is slice for entry in entries])


def _masked(xp: Namespace, how: _Combining, x: Array, key: Key, place: int, value: Array) -> Array | None:
    """Update by `where`, which needs no values of the mask. Return None if the selected get values of their own."""
    before, mask, after = key.entries[:place], key.entries[place], key.entries[place + 1 :]
    leading, trailing = _count_kept(before), _count_kept(after)
    rank, selected = leading + 1 + trailing, leading if key.is_adjacent else 0
    if value.ndim > rank or (value.ndim >= rank - selected and value.shape[selected - rank] != 1):
        return None
    spanned = (EVERYTHING,) * mask.ndim or (None,)
    entries = (*before, *spanned, *after)
    around = Key(entries, not any([is_array(entry) for entry in entries]), False)
    is_whole = all([is_everything(entry) for entry in entries])
    old = x if is_whole else select(xp, x, around)
    value = xp.squeeze(xp.expand_dims(value, tuple(range(rank - value.ndim))), selected)
    value = fit(xp, xp.expand_dims(value, tuple(range(leading, leading + len(spanned)))), shape_of(xp, old))
    mask = xp.expand_dims(mask, tuple(range(-trailing, 0)))
    # An infinity that the mask leaves out must not reach the gradient of the value.
    new = xp.where(mask, value if how is None else _paired(xp, how, xp.where(mask, old, True), value), old)
    return new if is_whole else replace(xp, x, around, new)


def _identity(xp: Namespace, how: Primitive, x: Array) -> Array:
    """Return the value that leaves any element as it is."""
    if how is prims.scatter_add or how is prims.scatter_multiply:
        return filled(xp, (), -0.0 if how is prims.scatter_add else 1, x)
    return filled(xp, (), lowest_or_highest(xp, x, lowest=how is prims.scatter_max), x)


def _scattered(xp: Namespace, how: Primitive, x: Array, key: Key, value: Array) -> Array:
    first, given, shape = key.entries[0], (key.given or key.entries)[0], shape_of(xp, x)
    if is_array(first) and not is_mask(xp, first) and all([is_everything(entry) for entry in key.entries[1:]]):
        rows, (chosen, is_outside) = x, checked_indices(xp, first, length_of(xp, x, 0), 0, given)
    else:
        rows, (chosen, is_outside) = flatten(xp, x), flat_positions(xp, x, key)
    row = shape_of(xp, rows)[1:]
    value = fit(xp, value, (*shape_of(xp, chosen), *row))
    if is_empty(value) or is_empty(x):
        return x
    if is_outside is not None:
        value = xp.where(xp.expand_dims(is_outside, tuple(range(-len(row), 0))), _identity(xp, how, value), value)
    value = value if chosen.ndim == 1 else xp.reshape(value, (size_of(xp, chosen), *row))
    result = cast(xp, how(xp, widen_half(xp, rows), widen_half(xp, value), flatten(xp, chosen)), x.dtype)
    return result if rows is x else xp.reshape(result, shape)


def _updated(xp: Namespace, how: _Combining, x: Array, key: Key, value: Array) -> Array:
    place = _only_mask(xp, key)
    if place is not None and (result := _masked(xp, how, x, key, place, value)) is not None:
        return result
    if how is None:
        return replace(xp, x, key, value)
    if not key.is_basic or any([is_window(entry) for entry in key.entries]):
        return _scattered(xp, how, x, key, value)
    old = select(xp, x, key)
    return replace(xp, x, key, _paired(xp, how, old, fit(xp, value, shape_of(xp, old))))


def _by_product(xp: Namespace, name: str, x: Array, key: Key, value: Array) -> Array:
    """Divide by, or raise to, the product of an element's values."""
    wide, shape = widen_half(xp, accumulator(xp, x, None)), shape_of(xp, x)
    products = _updated(xp, prims.scatter_multiply, filled(xp, shape, 1, wide), key, cast(xp, value, wide.dtype))
    if name_of(xp, x) in COMPLEX:
        # Multiplying by 1 turns an infinite part into NaN.
        counts = _updated(xp, prims.scatter_add, filled(xp, shape, 0, x, xp.int32), key, filled(xp, (), 1, x, xp.int32))
        products = xp.where(counts == 1, _updated(xp, None, products, key, cast(xp, value, wide.dtype)), products)
    is_chosen = _updated(xp, None, filled(xp, shape, False, x, xp.bool), key, filled(xp, (), True, x, xp.bool))
    # The other elements must not reach the gradient of the value.
    return xp.where(is_chosen, cast(xp, getattr(xp, name)(xp.where(is_chosen, wide, 1), products), x.dtype), x)


def _result(xp: Namespace, how: _Combining | str, x: Array, key: Key, value: Array) -> Array:
    if isinstance(how, str):
        return _by_product(xp, how, x, key, value)
    if how is not None and x.dtype == xp.bool:
        # As in NumPy, a sum of booleans is their "or", and a product their "and".
        how = prims.scatter_max if how is prims.scatter_add or how is prims.scatter_max else prims.scatter_min
        return cast(xp, _updated(xp, how, order_booleans(xp, x), key, order_booleans(xp, value)), x.dtype)
    return fresh(xp, _updated(xp, how, x, key, value), x)


#: For each method: what combines an element with its value, and the dtypes that it takes, if not all.
_METHODS: dict[str, tuple[_Combining | str, frozenset[str] | None, str]] = {
    "set": (None, None, ""),
    "add": (prims.scatter_add, None, ""),
    "subtract": (prims.scatter_add, NUMERIC, "numbers"),
    "multiply": (prims.scatter_multiply, None, ""),
    "divide": ("divide", FLOATING, "floating arrays, since the result keeps the dtype"),
    "power": ("pow", NUMERIC, "numbers"),
    "min": (prims.scatter_min, ORDERED, "real arrays"),
    "max": (prims.scatter_max, ORDERED, "real arrays"),
}


class Indexer:
    """What `at(x)` returns. Once it has an index, each method returns an array with the shape and dtype of `x`.

    That is a new one, unless `copy=False` asks for `x` to be changed and returned.
    """

    # Python would iterate through `__getitem__` for ever.
    __iter__ = None

    def __init__(
        self, xp: Namespace, x: Array, target: Any, index: tuple[Any, ...], run: _Runner = lambda update: update()
    ) -> None:
        """The `target` is `x` as the caller gave it. `index` holds the index, if there is one yet."""
        self._xp, self._x, self._target, self._index, self._run = xp, x, target, index, run

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self._xp, self._x, self._target, (*self._index, index), self._run)

    def __setitem__(self, index: Any, value: Any) -> None:
        xp = self._xp  # noqa: F841 - the error reads the backend's name here
        raise error(TypeError, "at() takes no assignment. Write x = xp.at(x)[index].set(value).")

    def _running_by(self, run: _Runner) -> "Indexer":
        return Indexer(self._xp, self._x, self._target, self._index, run)

    def _update(self, method: str, value: Any, copy: bool | None) -> Array:
        xp, x, target = self._xp, self._x, self._target
        if len(self._index) != 1:
            raise error(
                ValueError, f"it takes one index, not {len(self._index)}. Write xp.at(x)[i, j].{method}(value)."
            )
        check_choice("copy", copy, (None, True, False))
        if copy is False and not is_writeable_array(target):
            raise error(ValueError, "copy=False needs a writable array. Pass copy=None, or xp_keras.wrap the array.")
        if FOLLOWING and not hasattr(xp, "_base") and (follower := following_namespace((self._index, value))):
            if copy is False:
                raise lost_write()
            return follower.at(x, *self._index)._update(method, value, copy)
        result = self._run(lambda: self._computed(xp, x, method, value))
        if copy is not False:
            return result
        target[...] = result
        return target

    def _computed(self, xp: Namespace, x: Array, method: str, value: Any) -> Array:
        how, accepted, meaning = _METHODS[method]
        if accepted is not None:
            require_dtype(xp, x, accepted, f"it takes {meaning}")
        key, value = read_key(xp, x, self._index[0]), _value_for(xp, x, value, keeps_kind=how is not None)
        value = xp.negative(value) if method == "subtract" else value
        x, value, *entries = xp._backend.arrays.together([x, value, *key.entries])
        return _result(xp, how, x, Key(tuple(entries), key.is_basic, key.is_adjacent, key.given), value)

    def set(self, value: Any, /, copy: bool | None = None) -> Array:
        """Replace the elements. Of the values for a repeated index, the last stays."""
        return self._update("set", value, copy)

    def add(self, value: Any, /, copy: bool | None = None) -> Array:
        """Add to the elements, once for each time that the index names them."""
        return self._update("add", value, copy)

    def subtract(self, value: Any, /, copy: bool | None = None) -> Array:
        """Subtract from the elements, once for each time that the index names them."""
        return self._update("subtract", value, copy)

    def multiply(self, value: Any, /, copy: bool | None = None) -> Array:
        """Multiply the elements, once for each time that the index names them."""
        return self._update("multiply", value, copy)

    def divide(self, value: Any, /, copy: bool | None = None) -> Array:
        """Divide each element by the product of its values."""
        return self._update("divide", value, copy)

    def power(self, value: Any, /, copy: bool | None = None) -> Array:
        """Raise each element to the product of its values, as JAX does."""
        return self._update("power", value, copy)

    def min(self, value: Any, /, copy: bool | None = None) -> Array:
        """Keep the least of each element and its values. NaN propagates, and ties share a gradient equally."""
        return self._update("min", value, copy)

    def max(self, value: Any, /, copy: bool | None = None) -> Array:
        """Keep the greatest of each element and its values. NaN propagates, and ties share a gradient equally."""
        return self._update("max", value, copy)


@public()
def at(x: Array, /, *index: Any, xp: Namespace) -> Indexer:
    """Update a copy of `x`, as in `at(x)[index].set(value)`.

    The other methods are `add`, `subtract`, `multiply`, `divide`, `power`, `min` and `max`.
    The index is any that NumPy takes, and `at(x, index)` is the same. Repeated indices accumulate, and in `set` the
    last wins. A traced mask compiles if the value is the same for all that it selects. With `copy=False`, a
    method changes `x` itself, which must be writable.

    >>> xp.at(xp.asarray([10, 20, 30]))[xp.asarray([0, 2, 0])].add(1).tolist()
    [12, 20, 31]
    """
    return Indexer(xp, as_array(xp, x), x, index)
