"""The public functions that return views of the array class, as they do of NumPy's arrays.

Most are the shared bodies, run over kernels that record each step. In the others, `xp._plain` makes no views.
"""

from typing import Any

from xp_keras import _primitives as prims
from xp_keras._array.ownership import Elements
from xp_keras._array.views import Diagonal, Part, Reinterpreted, Reshaped, Sliced, Turned, Undecided
from xp_keras._core.dtypes import BITS, COMPLEX
from xp_keras._core.shapes import is_known, lengths_differ, normalize_axes
from xp_keras._core.subscripts import labels_of, output_labels, read_arguments
from xp_keras._core.typing import Array, Axes, DType, Kernel, Namespace, Shape, ShapeLike
from xp_keras._functions.standard.manipulation import new_shape
from xp_keras._operands.dtypes import dtype_name, name_of
from xp_keras._operands.indexing.keys import Key, held_fixed
from xp_keras._operands.indexing.layout import (
    Layout,
    c_ordered,
    depends_on_unknown_lengths,
    reshaped,
    with_unit_axes,
)
from xp_keras._operands.lists import as_array
from xp_keras._operands.promotion import beside_arrays, operand


def _new(xp: Namespace, result: Array) -> Array:
    return xp._backend.arrays.adopt(result)


def _for_plain(value: Any) -> Any:
    return value._operand() if isinstance(value, Elements) else value


def _reshaped(shape: Shape, layout: Layout | None = None) -> Reshaped:
    return Reshaped(shape if is_known(*shape) else tuple([held_fixed(length) for length in shape]), layout)


def recording_kernels(plain: Namespace) -> dict[str, dict[Any, Kernel]]:
    """Return the kernels of `plain`, with those that only rearrange elements returning views."""

    def permute_dims(x: Array, axes: tuple[int, ...]) -> Array:
        return x._view(Turned((), axes))

    def change_unit_axes(x: Array, shape: Shape) -> Array:
        layout = x._scattered_layout()
        return x._view(_reshaped(shape, None if layout is None else with_unit_axes(layout, x.shape, shape)))

    def cut(x: Array, key: tuple[Any, ...]) -> Array:
        if all([type(entry) is int for entry in key]):
            return x._of(prims.slice(plain, x._operand(), key=key))
        return x._view(Sliced(Key(key, True, True)), lambda values: prims.slice(plain, values, key=key))

    recording: dict[str, Kernel] = {"permute_dims": permute_dims, "reshape": change_unit_axes, "slice": cut}
    kernels: dict[str, dict[Any, Kernel]] = plain._kernels
    return kernels | {name: dict.fromkeys(kernels[name], kernel) for name, kernel in recording.items()}


def reshape(x: Array, /, shape: ShapeLike, *, copy: bool | None = None, xp: Namespace) -> Array:
    x = operand(xp, x)
    if copy:
        return x._of(xp._plain.reshape(x, shape, copy=True))
    shape, before = new_shape(xp, x, shape), x._scattered_layout()
    after = None if before is None else reshaped(before, shape)
    # With copy=False even a layout that NumPy could not reshape gives a view.
    if before is None or after is not None or copy is not None:
        return x._view(_reshaped(shape, after))
    if depends_on_unknown_lengths(before, x.shape, shape):
        step = Undecided(shape, "reshape", "Pass copy=True or copy=False to that reshape.")
        return x._view(step, lambda values: prims.reshape(xp._plain, values, shape=shape))
    return x._of(prims.reshape(xp._plain, x._operand(), shape=shape))


def ravel(a: Array, *, xp: Namespace) -> Array:
    a = as_array(xp, a)
    # NumPy's ravel copies more readily than its reshape: unless the elements are side by side.
    return xp.reshape(a, (-1,)) if a._scattered_layout() is None else a._of(xp._plain.reshape(a, (-1,)))


def flip(x: Array, /, axis: Axes = None, *, xp: Namespace) -> Array:
    x = operand(xp, x)
    if x.ndim == 0:
        return x._of(xp._plain.flip(x, axis))
    axes = normalize_axes(axis, x.ndim)
    return x._view(
        Turned(axes, tuple(range(x.ndim))), lambda values: prims.flip(xp._plain, values, axes=axes) if axes else values
    )


def _whole(x: Array) -> Array:
    return x._view(Turned((), tuple(range(x.ndim))), lambda values: values)


def real(x: Array, /, *, xp: Namespace) -> Array:
    x = operand(xp, x)
    return x._view(Part("real")) if name_of(xp, x) in COMPLEX else _whole(x)


def imag(x: Array, /, *, xp: Namespace) -> Array:
    x = operand(xp, x)
    return x._view(Part("imag")) if name_of(xp, x) in COMPLEX else x._of(xp._plain.imag(x._operand()))


def view(x: Array, dtype: DType = None, *, xp: Namespace) -> Array:
    x = as_array(xp, x)
    own = name_of(xp, x)
    name = own if dtype is None else dtype_name(xp, dtype)
    if name == own:
        return _whole(x)
    if "bool" in (own, name):
        # Booleans hold no byte but 0 and 1, so the two arrays could not stay alike.
        return x._of(xp._plain.view(x, name))
    layout = _in_new_width(x._layout(), BITS[own], BITS[name])
    return x._view(Reinterpreted(name, layout))


def _in_new_width(layout: Layout, old: int, new: int) -> Layout:
    if old == new or not layout.lengths:
        return layout
    lengths = (*layout.lengths[:-1], layout.lengths[-1] * old // new)
    if layout.strides[-1] != 1 and layout.lengths[-1] != 1:
        # NumPy refuses this.
        return c_ordered(lengths)
    return Layout(lengths, (*[stride * old // new for stride in layout.strides[:-1]], 1))


def einsum(*operands: Any, dtype: DType = None, optimize: bool | str = True, xp: Namespace) -> Array:
    def compute(values: Array = None) -> Array:
        return _new(xp, xp._plain.einsum(*map(_for_plain, operands), dtype=dtype, optimize=optimize))

    given, terms, wanted = read_arguments(operands)
    x = given[0]
    if len(given) > 1 or dtype is not None or not xp._backend.arrays.is_plain(x):
        return compute()
    labels = labels_of(terms[0], x)
    output = output_labels(wanted, [labels])
    if not output or set(output) != set(labels):
        return compute()
    if len(output) == len(labels):
        return x._view(Turned((), tuple([labels.index(label) for label in output])), compute)
    return x._view(Diagonal(tuple([output.index(label) for label in labels])), compute)


def broadcast_arrays(*arrays: Array, xp: Namespace) -> tuple[Array, ...]:
    checked = [operand(xp, x) for x in beside_arrays(xp, arrays)]
    spread = [_new(xp, x) for x in xp._plain.broadcast_arrays(*map(_for_plain, checked))]
    return tuple([_unless_spread(*pair) for pair in zip(checked, spread, strict=True)])


def _unless_spread(x: Array, spread: Array) -> Array:
    """Return a view of `x` if broadcasting left it as it was. NumPy's other results are not for writing."""
    own, shape = x.shape, spread.shape
    if is_known(*own, *shape):
        return _whole(x) if own == shape else spread
    if lengths_differ(own, shape):
        return spread
    return x._view(
        Undecided(spread.shape, "broadcast_arrays", "Use broadcast_to, which gives no view."), lambda _: spread
    )


def from_dlpack(x: Any, /, *, device: Any = None, copy: bool | None = None, xp: Namespace) -> Array:
    if type(x) is not xp._backend.arrays.array_type:
        return _new(xp, xp._plain.from_dlpack(x, device=device, copy=copy))
    return xp.asarray(_whole(x), device=device, copy=copy)


_SHARED = (
    "permute_dims matrix_transpose moveaxis swapaxes fliplr flipud rot90 squeeze expand_dims "
    "atleast_1d atleast_2d atleast_3d atleast_nd unstack split array_split hsplit vsplit dsplit "
    "rollaxis trim_zeros ix_ real_if_close"
)
# These hand arrays of the class, and views among them, to a function of the user's.
_CALLING_BACK = "apply_along_axis apply_over_axes fromfunction mask_indices piecewise apply_where lazy_apply"
#: The body of each function that returns a view, or None where the shared one serves.
FUNCTIONS: dict[str, Kernel | None] = dict.fromkeys(f"{_SHARED} {_CALLING_BACK}".split())
FUNCTIONS |= {
    body.__name__: body for body in (reshape, ravel, flip, real, imag, view, einsum, broadcast_arrays, from_dlpack)
}
