"""How arrays share elements: which one owns them, how a view follows it, and what a write does."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, ClassVar, NamedTuple, Self

from xp_keras._array.memory import Memory
from xp_keras._array.views import Placed, Sliced, Step, followed_by, layout_after, locate, read_through, write_through
from xp_keras._core.errors import TracingError, error
from xp_keras._core.shapes import is_empty, shape_of
from xp_keras._core.typing import Array, DType, Kernel, Namespace
from xp_keras._operands.axes import flatten
from xp_keras._operands.creation import copy_of
from xp_keras._operands.indexing.bounds import Checked
from xp_keras._operands.indexing.keys import Key, is_array
from xp_keras._operands.indexing.layout import Layout, is_contiguous
from xp_keras._operands.indexing.placement import Place, narrowed, read_at, written_at
from xp_keras._operands.indexing.selection import fit, is_one_mask, positions, replace
from xp_keras._operands.indexing.windows import Affine

_MAKING_A_LOCK = threading.Lock()
_MOST_DEFERRED = 4


def unboxed(value: Any) -> Any:
    """Return a value with native arrays in place of ours, also inside shapes and keys."""
    if isinstance(value, Elements):
        return value._native()
    if type(value) is tuple:
        return tuple([item if type(item) is int else unboxed(item) for item in value])
    if type(value) is slice:
        return slice(unboxed(value.start), unboxed(value.stop), value.step)
    return value


class _Deferred(NamedTuple):
    """A call that makes the same view again, with its steps. Most views are never asked for those."""

    redo: Kernel
    parent: Elements
    options: tuple[Any, ...]
    #: Which of several results the view is.
    part: int | None
    depth: int


class Elements:
    """A native value, as an array that owns it or as a view.

    A view remembers its owner and the steps that lead from there, and reads again when the owner has been written to.
    A write gives the owner a new value, or changes it in place where nothing else can see that.
    """

    __slots__ = ("__weakref__", "_affine", "_lock", "_memory", "_owner", "_route", "_value", "_version")
    _xp: ClassVar[Namespace]
    #: The same functions, but none returns a view. Our own code computes with these.
    _plain: ClassVar[Namespace]
    _memory_type: ClassVar[type[Memory] | None] = None
    _lock: AbstractContextManager[object]
    _route: tuple[Step, ...] | _Deferred
    _affine: Affine

    def __init__(self, value: Any) -> None:
        self._value = value
        self._owner: Elements | None = None
        self._memory: Memory | None = None
        self._version = 0

    # What a backend may override

    @property
    def dtype(self) -> DType:
        return self._value.dtype

    @property
    def shape(self) -> tuple[Any, ...]:
        """The length of each axis; None where a trace leaves it unknown."""
        return tuple(self._value.shape)

    @classmethod
    def _lift(cls, value: Any) -> Array:
        """Return a native value as an operand for `_plain`."""
        return cls(value)

    @classmethod
    def _of(cls, result: Array) -> Self:
        """Return a result of `_plain` as a new array."""
        return cls(result._native() if isinstance(result, Elements) else result)

    def _is_from_this_trace(self) -> bool:
        return True

    def _is_being_recorded(self) -> bool:
        """Whether a view must read at once, since later a gradient would no longer follow it."""
        return False

    def _exclusive(self) -> AbstractContextManager[object]:
        """Return the lock that orders the writes to an owner. Most arrays never need one."""
        if not hasattr(self, "_lock"):
            with _MAKING_A_LOCK:
                if not hasattr(self, "_lock"):
                    self._lock = threading.RLock()
        return self._lock

    def _read_from(self, owner: Elements) -> Any:
        if owner._memory is not None and self._is_from_this_trace() and owner._memory.suits(owner._value):
            place = self._place()
            if place is not None and (alias := owner._memory.read(place)) is not None:
                return alias
        return unboxed(read_through(self._plain, self._lift(owner._value), self._steps))

    # Views

    def _native(self) -> Any:
        # Taken first: a write that blanks it has changed the version by then.
        value, owner = self._value, self._owner
        if owner is None or owner._version == self._version:
            return value
        if not self._is_from_this_trace():
            return self._read_from(owner)
        with owner._exclusive():
            self._value = value = self._read_from(owner)
            self._follow(owner, owner._version)
        return value

    def _follow(self, owner: Elements, version: int) -> None:
        self._owner, self._version = owner, version
        if owner._memory is not None and owner._is_from_this_trace() and owner._memory.suits(owner._value):
            with owner._exclusive():
                if owner._memory is not None:
                    owner._memory.add_reader(self)

    def _operand(self) -> Array:
        """Return the present values for `_plain`. Later writes leave them alone."""
        return self._lift(self._native())

    def _snapshot(self) -> Self:
        """Return an array of the present values, which later writes leave alone."""
        return type(self)(self._native())

    def _root(self) -> Elements:
        """Return the array that owns the elements."""
        return self if self._owner is None else self._owner

    @property
    def _steps(self) -> tuple[Step, ...]:
        route = () if self._owner is None else self._route
        if type(route) is not _Deferred:
            return route  # type: ignore[return-value]
        again = route.redo(route.parent, *route.options)
        steps: tuple[Step, ...] = (again if route.part is None else again[route.part])._steps
        if self._is_from_this_trace():
            self._route = steps
        return steps

    def _view(self, step: Step, read: Kernel | None = None) -> Self:
        """Return the view that `step` derives. `read` is another way to its values from those of this array."""
        owner = self._root()
        # Noted first, so that another thread's write in between makes the view stale rather than wrong.
        version = owner._version
        view = self._of(step.read(self._plain, self._operand()) if read is None else read(self._operand()))
        view._route = (step,) if self._owner is None else followed_by(owner.shape, self._steps, step)
        view._follow(owner, version)
        return view

    def _view_later(self, plain: Kernel, redo: Kernel, options: tuple[Any, ...]) -> Any:
        """Return the views whose values `plain` gives, and whose steps `redo` can find."""
        owner, depth = self._owner, 1
        if owner is None:
            owner = self
        elif type(self._route) is _Deferred:
            depth += self._route.depth
            if depth > _MOST_DEFERRED:
                return redo(self, *options)
        version = owner._version
        result = plain(self._lift(self._value if owner is self else self._native()), *options)
        if type(result) is not tuple and type(result) is not list:
            view = self._of(result)
            view._route = tuple.__new__(_Deferred, (redo, self, options, None, depth))
            view._follow(owner, version)
            return view
        views = [self._of(each) for each in result]
        for part, view in enumerate(views):
            view._route = tuple.__new__(_Deferred, (redo, self, options, part, depth))
            view._follow(owner, version)
        return type(result)(views)

    def _join(self, base: Elements, steps: tuple[Step, ...], version: int) -> None:
        """Become the view that `steps` derive from `base`. The present values are those of its owner's `version`."""
        owner, route = base._root(), base._steps
        for step in steps:
            route = followed_by(owner.shape, route, step)
        self._route = route
        self._follow(owner, version)

    def _place(self) -> Place | None:
        """Return where the elements lie, if strides can say that. From then on, that is a view's one step."""
        steps = self._steps
        if len(steps) == 1 and type(steps[0]) is Placed:
            return steps[0].place
        place, rest = locate(self._root().shape, steps)
        if place is None or rest:
            return None
        if steps and self._is_from_this_trace():
            self._route = (Placed(place, self._layout()),)
        return place

    def _layout(self) -> Layout:
        """Return the strides that NumPy would give this array, if its owner were C-ordered."""
        return layout_after(self._root().shape, self._steps)

    def _scattered_layout(self) -> Layout | None:
        """Return the layout, or None if it is C-ordered."""
        if self._owner is None:
            return None
        layout = self._layout()
        return None if is_contiguous(layout) else layout

    # Writes

    def _writable_root(self) -> Elements:
        owner = self._root()
        if not owner._is_from_this_trace():
            raise error(
                TracingError,
                "cannot write inside a trace to an array that was made outside it. "
                "Write to xp.asarray(x, copy=True) and return that.",
            )
        return owner

    def _store(self, new: Elements) -> None:
        """Take the values of `new`, which has this shape and dtype, and which nobody will change."""
        owner = self._writable_root()
        with owner._exclusive():
            if owner is self:
                self._replace(new._native())
            else:
                owner._write(self._steps, new._operand)
                self._catch_up()

    def _assign(self, key: Key, source: Elements) -> None:
        """Write `source`, which has this dtype, at `key`. No other thread writes to the owner meanwhile."""
        xp, owner = self._plain, self._writable_root()
        # Values that lie in the owner's memory would count as a sharer, and the write could overtake them.
        read: Kernel = (lambda: copy_of(xp, source._operand())) if source._root() is owner else source._operand
        with owner._exclusive():
            place, steps = self._place(), self._steps
            target = None if place is None or not key.is_basic else narrowed(place, key.entries)
            if target is not None:
                owner._put(target, read())
            elif key.is_basic:
                owner._write(followed_by(owner.shape, steps, Sliced(key)), read)
            elif place is None or self._is_better_selected(key, source):
                owner._write(steps, lambda: replace(xp, self._operand(), key, read()), is_new=True)
            else:
                owner._put(positions(xp, self, key, *place.layout, place.offset), read())
            self._catch_up()

    def _is_better_selected(self, key: Key, source: Elements) -> bool:
        """Whether the key is a mask that a trace needs as it is, or one as large as this array."""
        if not is_one_mask(self._plain, self, key, source):
            return False
        (mask,) = [entry for entry in key.entries if is_array(entry)]
        return bool(mask.ndim == len(self.shape) or not self._plain._backend.tracing.is_concrete(mask))

    def _catch_up(self) -> None:
        if self._owner is not None and self._is_being_recorded():
            self._native()

    def _replace(self, value: Any) -> None:
        self._value, self._memory = value, None
        self._version += 1

    def _write(self, steps: tuple[Step, ...], read: Callable[[], Array], *, is_new: bool = False) -> None:
        """As an owner, write to the view that `steps` derive."""
        xp, value = self._plain, read()
        if is_new and not steps:
            return self._replace(unboxed(value))
        place, rest = locate(self.shape, steps)
        if place is None:
            return self._replace(unboxed(write_through(xp, self._lift(self._value), steps, value)))
        if rest:
            value = write_through(xp, read_at(xp, self._lift(self._value), place), rest, value)
        return self._put(place, value)

    def _put(self, target: Place | Checked, value: Array) -> None:
        """As an owner, write to a place or to an array of positions."""
        xp = self._plain
        value = fit(xp, value, target.layout.lengths if isinstance(target, Place) else shape_of(xp, target.positions))
        if is_empty(value):
            return
        arrays = [value] if isinstance(target, Place) else [flatten(xp, x) for x in (target.positions, value)]
        operands = [unboxed(x) for x in arrays]
        if self._memory_type is None or not self._memory_type.suits(self._value, *operands):
            self._replace(unboxed(written_at(xp, self._lift(self._value), target, value)))
            return
        memory = self._unshared_memory(self._memory_type)
        if isinstance(target, Place):
            memory.write(target, *operands)
        else:
            memory.put(*operands)
        self._version += 1

    def _unshared_memory(self, memory_type: type[Memory], writers: int = 0) -> Memory:
        """Return memory that holds the values, and that nothing can see but this owner and `writers` new aliases."""
        memory = self._memory
        if memory is None and (buffer := memory_type.take_over(self._value)) is not None:
            memory = self._memory = memory_type(buffer)
        if memory is not None:
            self._version += 1
            memory.dismiss_readers()
            # If anything holds the old alias, that lives on and is counted.
            self._value = memory.alias()
        if memory is None or memory.count_aliases() > 1 + writers:
            memory = memory_type(memory_type.copy(self._value))
            self._value, self._memory = memory.alias(), memory
        return memory

    def _assign_natively(self, memory_type: type[Memory], key: Any, value: Any) -> bool:
        """Write in place with the backend's own indexing, if that can reach these elements. Return whether it could."""
        owner = self._root()
        with owner._exclusive():
            if not (self._is_still_writer(owner) or self._become_writer(memory_type)):
                return False
            self._value[key] = value
            self._version = owner._version = owner._version + 1
            return True

    def _is_still_writer(self, owner: Elements) -> bool:
        """Whether the last write was through these elements, and nothing has seen the memory since."""
        memory = owner._memory
        return bool(memory and memory.writer and memory.writer() is self and memory.is_seen_only_by(owner, self))

    def _become_writer(self, memory_type: type[Memory]) -> bool:
        """Hold an alias of unshared memory, if these elements can be one. Return whether they can."""
        owner = self._root()
        if owner is self:
            unshared = self._unshared_memory(memory_type)
        else:
            place, memory = self._place(), owner._memory
            alias = None if place is None or memory is None else memory.read(place)
            if place is None or memory is None or alias is None:
                return False
            self._value, self._version = alias, -1
            memory.readers.pop(id(self), None)
            if (unshared := owner._unshared_memory(memory_type, writers=1)) is not memory:
                self._value = unshared.read(place)
            self._version = owner._version
            unshared.add_reader(self)
        unshared.writer = weakref.ref(self)
        return True
