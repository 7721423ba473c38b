"""How a view is derived from the array that owns its elements, and how a write gets back there."""

from typing import NamedTuple

from xp_keras._array.indexing import positions_of, replace, replace_at_positions, select
from xp_keras._array.keys import Key
from xp_keras._array.layout import Layout, c_ordered, sliced
from xp_keras._core.errors import TracingError, error
from xp_keras._core.primitives import run
from xp_keras._core.shapes import is_known, shape_of
from xp_keras._core.typing import Array, DType, Namespace, Shape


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
        parent = run(xp, "flip", parent, axes=self.flipped) if self.flipped else parent
        return run(xp, "permute_dims", parent, axes=self.order)

    def write(self, xp: Namespace, parent: Array, value: Array) -> Array:
        value = run(xp, "permute_dims", value, axes=tuple([self.order.index(axis) for axis in range(value.ndim)]))
        return run(xp, "flip", value, axes=self.flipped) if self.flipped else value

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
        return replace_at_positions(xp, parent, self.read(xp, positions_of(xp, parent)), value)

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
        return run(xp, "reshape", parent, shape=self.shape)

    def write(self, xp: Namespace, parent: Array, value: Array) -> Array:
        return run(xp, "reshape", value, shape=shape_of(xp, parent))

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
        return run(xp, self.name, parent)

    def write(self, xp: Namespace, parent: Array, value: Array) -> Array:
        parts = (value, xp.imag(parent)) if self.name == "real" else (xp.real(parent), value)
        return run(xp, "complex", *parts)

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


Step = Sliced | Turned | Diagonal | Reshaped | Undecided | Part | Reinterpreted


def followed_by(steps: tuple[Step, ...], step: Step) -> tuple[Step, ...]:
    """Append a step. Two of a kind become one, so that `x = x.T` in a loop does not make each write dearer."""
    last = steps[-1]
    if type(last) is Turned and type(step) is Turned:
        return (*steps[:-1], last.then(step))
    return (*steps[:-1], step) if type(last) is Reshaped and type(step) is Reshaped else (*steps, step)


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
