"""How a view is derived from the array that owns its elements, and how a write gets back there."""

from typing import NamedTuple

from xp_keras._array.indexing import replace, select
from xp_keras._array.keys import Key
from xp_keras._core.primitives import run
from xp_keras._core.shapes import shape_of
from xp_keras._core.typing import Array, Namespace, Shape


class Sliced(NamedTuple):
    key: Key

    def read(self, xp: Namespace, parent: Array) -> Array:
        return select(xp, parent, self.key)

    def write(self, xp: Namespace, parent: Array, value: Array) -> Array:
        return replace(xp, parent, self.key, value)


class Reshaped(NamedTuple):
    shape: Shape

    def read(self, xp: Namespace, parent: Array) -> Array:
        return run(xp, "reshape", parent, shape=self.shape)

    def write(self, xp: Namespace, parent: Array, value: Array) -> Array:
        return run(xp, "reshape", value, shape=shape_of(xp, parent))


Step = Sliced | Reshaped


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
