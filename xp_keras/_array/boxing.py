"""The array class over a namespace of native arrays. A function takes the arrays out, calls the native one, and puts
its results in.
"""

import operator
from typing import Any

from xp_keras._array.array import WrappedArray
from xp_keras._core.backend import DLPACK_CPU, Arrays
from xp_keras._core.typing import Array, Kernel
from xp_keras._rules.calls import holds_several
from xp_keras._rules.entry import Entry

#: With nothing to change, these return their argument itself.
_KEEP_IDENTITY = ("asarray", "array", "astype")
_GIVE_NO_ARRAYS = ("shape", "ndim", "size")
#: These run as in any namespace, since they are about dtypes, or must hand wrapped arrays to a function or a generator.
NOT_FORWARDED = (
    "finfo",
    "iinfo",
    "can_cast",
    "isdtype",
    "result_type",
    "vectorize",
    "default_rng",
    "__array_namespace_info__",
)


class Box(WrappedArray):
    """The array class where `_plain` is the native namespace, and so computes with native arrays."""

    __slots__ = ()

    @classmethod
    def _lift(cls, value: Any) -> Any:
        return value

    @classmethod
    def _holding(cls, result: Any) -> Any:
        """Return a native function's result with each dense array in the class."""
        if isinstance(result, (tuple, list)):
            items = [cls._holding(item) for item in result]
            return type(result)(*items) if hasattr(result, "_fields") else type(result)(items)
        return cls(result) if cls._is_dense_native(result) else result

    @staticmethod
    def _is_dense_native(value: Any) -> bool:
        raise NotImplementedError

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._native().__dlpack_device__()  # type: ignore[no-any-return]

    def _export(self, **options: Any) -> Any:
        is_on_cpu = self.__dlpack_device__()[0] == DLPACK_CPU
        return super()._export(**options) if is_on_cpu else self._native().__dlpack__(**options)


def entry_lines(entry: Entry, native: Kernel, array_type: type[Box]) -> list[str]:
    """Return the body of a wrapped function. The native one would take the arrays as they are too, but slowly."""
    box, roles = entry.refer(array_type), entry.declaration.roles
    lines = [f"given = {next(iter(roles))}"] if entry.name in _KEEP_IDENTITY else []
    for name in roles:
        if holds_several(entry.parameters[name]):
            items = f"[x._native() if _type(x) is {box} else x for x in {name}]"
            lines += [f"if _type({name}) is list or _type({name}) is tuple:", f"    {name} = {items}"]
        else:
            lines += [
                f"if _type({name}) is {box}:",
                f"    {name} = {name}._value if {name}._owner is None else {name}._native()",
            ]
    if entry.name == "at":
        return [f"return {entry.passing_all(native)}._running_by(lambda update: {box}._holding(update()))"]
    if entry.name in _GIVE_NO_ARRAYS:
        return [*lines, f"return {entry.passing_all(native)}"]
    lines.append(f"result = {entry.passing_all(native)}")
    if entry.name in _KEEP_IDENTITY:
        lines += [f"if result is {next(iter(roles))} and _type(given) is {box} and not copy:", "    return given"]
    return [*lines, f"return {box}(result) if {entry.is_array('result')} else {box}._holding(result)"]


def boxes(native: Arrays, box: type[Box]) -> Arrays:
    """Return the native part, changed to adopt arrays into the class, for the functions that return views."""

    class Boxes(type(native)):  # type: ignore[misc]
        array_type, dense_marks = box, Arrays.dense_marks
        size_of = operator.attrgetter("size")
        is_plain = Arrays.is_plain

        def adopt(self, x: object) -> Array | None:
            return x if type(x) is box else box._holding(native.adopt(x))

        def to_host(self, x: Array) -> Any:
            return native.to_host(x._native())

    return Boxes()
