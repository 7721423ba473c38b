"""What a traced call did: its result, its writes to the arguments, and which arrays are views of which."""

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from xp_keras._array.array import WrappedArray
from xp_keras._array.views import Step, are_fixed
from xp_keras._core.contents import Contents, Place, changes
from xp_keras._core.reach import Holder, is_open
from xp_keras._core.trees import Flattened, Path, build, flatten_up_to, path_text
from xp_keras._core.weak import Weak
from xp_keras._jit.arguments import laid_out, write_back
from xp_keras._operands.indexing.layout import Layout

_Places = tuple[Place, ...]


def _spelled(path: Path) -> str:
    return ("the result" if not path or path[0][1] == 0 else "a changed container") + path_text(path[1:])


class Effects:
    """Recorded in the trace, and replayed on the caller's values after each run.

    It names values by their place in a pool: the arrays among the arguments, their containers, and the outputs.
    """

    def __init__(
        self,
        result: Any,
        arguments: Sequence[Any],
        containers: Sequence[Any],
        holders: Sequence[Holder],
        is_output: Callable[[Any], bool],
        *,
        to_host: bool,
    ) -> None:
        """`arguments` has None for each array that the result cannot be. `holders` starts with the containers."""
        #: The place of each array that was written to, and of its new values.
        self.writes: list[tuple[int, int]] = []
        #: The number of each holder that was changed, with its places: now, with new values, and before.
        self.refills: list[tuple[int, _Places, _Places, _Places]] = []
        self._views: list[tuple[int, int, tuple[Step, ...]]] = []
        self._layouts: list[tuple[int, Layout]] = []
        #: The places of leaves that are made anew for each call.
        self._fresh: list[int] = []
        self._kept: dict[int, Any] = {}
        self._has_fresh = False

        entries = []
        for number, holder in enumerate(holders):
            after = holder.read()
            if (changed := changes(holder.before, after)) is not None:
                self.refills.append((number, tuple(after), tuple(changed), tuple(holder.before)))
                entries.append(tuple(changed.values()))
        pool = [*([None] * len(arguments) if to_host else arguments), *containers]
        places, first_output = {id(x): place for place, x in enumerate(pool) if x is not None}, len(pool)
        flat = Flattened((result, tuple(entries)), _spelled, lambda value: id(value) in places)
        self._node, self._places = flat.node, dict[int, int]()
        for turn, x in enumerate(flat.leaves):
            if id(x) not in places and (isinstance(x, Weak) or is_output(x)):
                # NumPy's results share no memory.
                places |= {} if to_host else {id(x): len(pool)}
                pool.append(x)
                self._places[turn] = len(pool) - 1
            elif id(x) in places:
                self._places[turn] = places[id(x)]
        self._leaves = [None if turn in self._places else x for turn, x in enumerate(flat.leaves)]
        #: All in the result that the graph does not compute.
        self.statics = [*[x for x in self._leaves if x is not None], *flat.statics]
        if not to_host:
            self._record_views(pool, first_output)
        for place, x in enumerate(arguments):
            if isinstance(x, WrappedArray) and x._root()._version:
                self.writes.append((place, len(pool)))
                pool.append(x)
        self.outputs, self._output_places = pool[first_output:], range(first_output, len(pool))
        self.result = flat.node[3][0]  # type: ignore[index]
        #: Whether there is nothing to replay, and the leaves of the result are the outputs.
        self.only_returns = [*self._places.values()] == [*range(first_output, len(pool))] and not (
            self.refills or self._views or self._layouts or len(self._places) < len(self._leaves)
        )

    def _record_views(self, pool: list[Any], first_output: int) -> None:
        roots = [x._root() if isinstance(x, WrappedArray) else None for x in pool]
        # An argument that is a view stands for its owner, which the function cannot reach.
        bases = {id(x): place for place, x in reversed([*enumerate(pool)])}
        bases |= {id(root): place for place, root in reversed([*enumerate(roots[:first_output])]) if root is not None}
        last_view = {id(root): place for place, root in enumerate(roots)}
        for place in range(first_output, len(roots)):
            x, root = pool[place], roots[place]
            if root is None or root is x or not are_fixed(x._steps):
                continue
            if id(root) not in bases and last_view[id(root)] > place and root._is_from_this_trace():
                bases[id(root)] = len(pool)
                pool.append(root)
            if id(root) in bases:
                self._views.append((place, bases[id(root)], x._steps))
            elif (layout := x._scattered_layout()) is not None:
                self._layouts.append((place, layout))

    def outputs_in(self, result: Any) -> list[Any]:
        """Return what another call's result has for each output, or None."""
        found = {self._places.get(turn): x for turn, x in enumerate(flatten_up_to(self.result, result))}
        return [found.get(place) for place in self._output_places]

    def keep_apart(self, existing: dict[int, Any]) -> None:
        """Give each call its own copy of the objects and NumPy arrays that the trace made, as the plain call does."""

        def is_fresh(x: Any) -> bool:
            if isinstance(x, tuple):
                return any(map(is_fresh, x))
            return id(x) not in existing and (isinstance(x, (np.ndarray, set, bytearray, Iterator)) or is_open(x))

        self._fresh, self._kept = [turn for turn, x in enumerate(self._leaves) if is_fresh(x)], existing
        self._has_fresh = any(map(is_fresh, self.statics))
        self.only_returns &= not self._has_fresh

    def replay(self, pool: list[Any], versions: Sequence[int], holders: Sequence[Holder] = ()) -> Any:
        """Do to the caller's values what the trace did, and return the result.

        `versions` are those that were read, and `holders` has one for each of the `refills`.
        """
        for place, new in self.writes:
            write_back(pool[place], pool[new])
        for place, base, steps in self._views:
            pool[place]._join(pool[base], steps, versions[base] if base < len(versions) else 0)
            # Reading again later could happen after a gradient tape has ended.
            pool[place]._native()
        for place, layout in self._layouts:
            laid_out(pool[place], layout)
        leaves = self._leaves.copy()
        for turn, place in self._places.items():
            leaves[turn] = pool[place]
        node = self._node
        if self._has_fresh:
            memo = self._kept.copy()
            node = copy.deepcopy(node, memo)
            for turn in self._fresh:
                leaves[turn] = copy.deepcopy(leaves[turn], memo)
        result, entries = build(node, iter(leaves))
        for (_, kept, changed, before), holder, values in zip(self.refills, holders, entries, strict=True):
            held: Contents = holder.before | dict(zip(changed, values, strict=True))
            # A registered class may leave attributes out when it is built again.
            unseen = set(holder.before).difference(before)
            holder.write({each: held[each] for each in (*kept, *unseen) if each in held})
        return result
