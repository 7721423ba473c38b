"""How a view is derived from the array that owns its elements, and how a write gets back there."""

from typing import NamedTuple

from xp_keras import _primitives as prims
from xp_keras._core.errors import TracingError, error
from xp_keras._core.shapes import is_known, length_of, shape_of, size_of
from xp_keras._core.typing import Array, DType, Namespace, Shape
from xp_keras._operands.axes import along
from xp_keras._operands.creation import iota
from xp_keras._operands.indexing.bounds import Checked
from xp_keras._operands.indexing.keys import Key
from xp_keras._operands.indexing.layout import Layout, c_ordered, is_contiguous, reshaped, sliced
from xp_keras._operands.indexing.placement import Place, narrowed, read_at, whole, written_at
from xp_keras._operands.indexing.selection import replace, select


class Sliced(NamedTuple):
    key: Key

    def read(self, xp: Namespace, parent: Array) -> Array:
        return select(xp, parent, self.key)

    def write(self, xp: Namespace, parent: Array, value: Array) -> Array:
        return replace(xp, parent, self.key, value)

    def lay_out(self, parent: Layout) -> Layout:
        return sliced(parent, self.key.entries)


class Turned(NamedTuple):
    """Some axes flipped, and then all of them reordered."""

    flipped: tuple[int, ...]
    order: tuple[int, ...]

    def read(self, xp: Namespace, parent: Array) -> Array:
        parent = prims.flip(xp, parent, axes=self.flipped) if self.flipped else parent
        return prims.permute_dims(xp, parent, axes=self.order)

    def write(self, xp: Namespace, parent: Array, value: Array) -> Array:
        value = prims.permute_dims(xp, value, axes=tuple([self.order.index(axis) for axis in range(value.ndim)]))
        return prims.flip(xp, value, axes=self.flipped) if self.flipped else value

    def lay_out(self, parent: Layout) -> Layout:
        return Layout(
            tuple([parent.lengths[axis] for axis in self.order]),
            tuple([-parent.strides[axis] if axis in self.flipped else parent.strides[axis] for axis in self.order]),
        )

    def then(self, later: "Turned") -> "Turned":
        again = [self.order[axis] for axis in later.flipped]
        flipped = [axis for axis in range(len(self.order)) if (axis in self.flipped) != (axis in again)]
        return Turned(tuple(flipped), tuple([self.order[axis] for axis in later.order]))


class Diagonal(NamedTuple):
    """What `einsum` makes of one operand with a repeated subscript, if it sums nothing."""

    #: For each axis of the parent, the axis of the view that runs along it.
    targets: tuple[int, ...]

    def read(self, xp: Namespace, parent: Array) -> Array:
        return xp.einsum(parent, self.targets, tuple(range(max(self.targets) + 1)))

    def write(self, xp: Namespace, parent: Array, value: Array) -> Array:
        with xp._backend.tracing.index_arithmetic():
            moves = [
                along(xp, iota(xp, length_of(xp, parent, axis), parent), target, value.ndim)
                * size_of(xp, parent, range(axis + 1, parent.ndim))
                for axis, target in enumerate(self.targets)
            ]
            return written_at(xp, parent, Checked(sum(moves[1:], moves[0])), value)

    def lay_out(self, parent: Layout) -> Layout:
        lengths, strides = [0] * (max(self.targets) + 1), [0] * (max(self.targets) + 1)
        for target, length, stride in zip(self.targets, *parent, strict=True):
            lengths[target], strides[target] = length, strides[target] + stride
        return Layout(tuple(lengths), tuple(strides))


class Reshaped(NamedTuple):
    shape: Shape
    #: None if the view is C-ordered.
    layout: Layout | None = None

    def read(self, xp: Namespace, parent: Array) -> Array:
        return prims.reshape(xp, parent, shape=self.shape)

    def write(self, xp: Namespace, parent: Array, value: Array) -> Array:
        return prims.reshape(xp, value, shape=shape_of(xp, parent))

    def lay_out(self, parent: Layout) -> Layout:
        return c_ordered(self.shape) if self.layout is None else self.layout


class Undecided(NamedTuple):
    """A result that NumPy makes a view for some lengths only. It serves until either side is written to."""

    shape: Shape
    function: str
    way_out: str

    def read(self, xp: Namespace, parent: Array) -> Array:
        raise error(
            TracingError,
            f"whether an earlier {self.function} gave a view or a copy depends on lengths that the trace leaves "
            f"unknown, so the effect of a write does too. {self.way_out}",
        )

    def write(self, xp: Namespace, parent: Array, value: Array) -> Array:
        return self.read(xp, parent)

    def lay_out(self, parent: Layout) -> Layout:
        return c_ordered(self.shape)


class Part(NamedTuple):
    """The real or the imaginary part of complex numbers."""

    name: str

    def read(self, xp: Namespace, parent: Array) -> Array:
        return (prims.real if self.name == "real" else prims.imag)(xp, parent)

    def write(self, xp: Namespace, parent: Array, value: Array) -> Array:
        parts = (value, xp.imag(parent)) if self.name == "real" else (xp.real(parent), value)
        return prims.complex(xp, *parts)

    def lay_out(self, parent: Layout) -> Layout:
        return Layout(parent.lengths, tuple([2 * stride for stride in parent.strides]))


class Reinterpreted(NamedTuple):
    """The same bytes as another dtype."""

    dtype: DType
    layout: Layout

    def read(self, xp: Namespace, parent: Array) -> Array:
        return xp.view(parent, self.dtype)

    def write(self, xp: Namespace, parent: Array, value: Array) -> Array:
        return xp.view(value, parent.dtype)

    def lay_out(self, parent: Layout) -> Layout:
        return self.layout


class Placed(NamedTuple):
    """Any number of steps, as one."""

    place: Place
    #: The layout that NumPy's view would have, which can be another under `jit`.
    layout: Layout

    def read(self, xp: Namespace, parent: Array) -> Array:
        return read_at(xp, parent, self.place)

    def write(self, xp: Namespace, parent: Array, value: Array) -> Array:
        return written_at(xp, parent, self.place, value)

    def lay_out(self, parent: Layout) -> Layout:
        return self.layout


Step = Sliced | Turned | Diagonal | Reshaped | Undecided | Part | Reinterpreted | Placed
_LONGEST_CHAIN = 4


def _after(place: Place, step: Step) -> Place | None:
    """Return where a step leads, unless strides cannot say that or no element is left."""
    found = None
    if type(step) is Sliced:
        found = narrowed(place, step.key.entries)
    elif type(step) is Turned:
        lengths, strides = place.layout
        back = sum([strides[axis] * (lengths[axis] - 1) for axis in step.flipped])
        found = Place(place.offset + back, step.lay_out(place.layout))
    elif type(step) is Diagonal:
        found = Place(place.offset, step.lay_out(place.layout))
    elif type(step) is Reshaped and is_known(*step.shape):
        layout = reshaped(place.layout, step.shape)
        found = None if layout is None else Place(place.offset, layout)
    elif type(step) is Placed and place.offset == 0 and is_contiguous(place.layout):
        found = step.place
    return None if found is None or 0 in found.layout.lengths else found


def locate(shape: Shape, steps: tuple[Step, ...]) -> tuple[Place | None, tuple[Step, ...]]:
    """Follow steps from an owner of `shape` for as long as strides can. Return the place, and the steps that remain."""
    place = whole(shape)
    for done, step in enumerate(steps if place is not None else ()):
        assert place is not None
        further = _after(place, step)
        if further is None:
            return place, steps[done:]
        place = further
    return place, () if place is not None else steps


def layout_after(shape: Shape, steps: tuple[Step, ...]) -> Layout:
    """Return the strides that NumPy would give a view of a C-ordered owner of `shape`."""
    layout = c_ordered(shape)
    for step in steps:
        layout = step.lay_out(layout)
    return layout


def followed_by(shape: Shape, steps: tuple[Step, ...], step: Step) -> tuple[Step, ...]:
    """Append a step to those from an owner of `shape`. Chains are folded, so that a long one makes no write dearer."""
    if not steps:
        return (step,)
    last = steps[-1]
    if type(last) is Part and type(step) in (Sliced, Turned, Reshaped):
        return (*followed_by(shape, steps[:-1], step), last)
    if type(last) is Turned and type(step) is Turned:
        return (*steps[:-1], last.then(step))
    steps = (*steps[:-1], step) if type(last) is Reshaped and type(step) is Reshaped else (*steps, step)
    if len(steps) <= _LONGEST_CHAIN:
        return steps
    place, rest = locate(shape, steps)
    return steps if place is None or rest else (Placed(place, layout_after(shape, steps)),)


def are_fixed(steps: tuple[Step, ...]) -> bool:
    """Whether the steps hold no traced length or bound, and so can outlive a trace."""
    for step in steps:
        if isinstance(step, Undecided) or (isinstance(step, Reshaped) and not is_known(*step.shape)):
            return False
        for entry in step.key.entries if isinstance(step, Sliced) else ():
            if type(entry) is slice and not is_known(*[each for each in (entry.start, entry.stop) if each is not None]):
                return False
    return True


def read_through(xp: Namespace, owner: Array, steps: tuple[Step, ...]) -> Array:
    """Return the view that `steps` derive from `owner`."""
    for step in steps:
        owner = step.read(xp, owner)
    return owner


def write_through(xp: Namespace, owner: Array, steps: tuple[Step, ...], value: Array) -> Array:
    """Return a copy of `owner` whose view along `steps` holds `value`."""
    parents = [owner]
    for step in steps[:-1]:
        parents.append(step.read(xp, parents[-1]))
    for step, parent in zip(steps[::-1], parents[::-1], strict=True):
        value = step.write(xp, parent, value)
    return value
