"""A Python number that a compiled loop carries, or a compiled branch returns."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from numbers import Integral
from typing import Any

from xp_keras._core.context import pending_checks
from xp_keras._core.dtypes import BITS, INTEGRAL, RANK
from xp_keras._core.errors import no_values
from xp_keras._core.trees import Partition
from xp_keras._core.typing import Array, DType, Namespace

#: By the rank of their kind.
NUMBERS = (bool, int, float, complex)
#: While this is empty, an entry point need not look for one.
WEAK_IS_USED: list[bool] = []


def wide_dtype(xp: Namespace, rank: int, device: Any) -> DType:
    """Return the dtype that comes closest to Python's own arithmetic."""
    backend = xp._backend
    is_double = backend.dtypes.has_float64 and backend.devices.has_float64(device)
    name = ("bool", "int64", *(("float64", "complex128") if is_double else ("float32", "complex64")))[rank]
    return backend.dtypes.by_name[backend.dtypes.enabled(name)]


#: Python computes these on booleans as booleans, and the others as integers.
_LOGICAL = "bitwise_and bitwise_or bitwise_xor equal not_equal less less_equal greater greater_equal".split()
_GROWING = ("add", "subtract", "multiply", "pow", "bitwise_left_shift")


#: By a function and whether it is reflected, what an integer does to the scale and the offset of a traced index.
AFFINE_STEPS: dict[tuple[str, bool], Callable[..., tuple[int, int]]] = {
    **dict.fromkeys([("add", False), ("add", True)], lambda scale, offset, n: (scale, offset + n)),
    **dict.fromkeys([("multiply", False), ("multiply", True)], lambda scale, offset, n: (scale * n, offset * n)),
    ("subtract", False): lambda scale, offset, n: (scale, offset - n),
    ("subtract", True): lambda scale, offset, n: (-scale, n - offset),
}


def _is_too_large(xp: Namespace, name: str, operands: Sequence[Any]) -> Array:
    first, second = (xp.astype(x, xp.float32) if hasattr(x, "dtype") else float(x) for x in operands)
    size = xp.multiply(first, xp.pow(2.0, second)) if name == "bitwise_left_shift" else getattr(xp, name)(first, second)
    return xp.abs(size) > (2.0**62 if xp._backend.dtypes.has_float64 else 0.999 * 2**31)


def _are_lengths(given: Sequence[Any]) -> bool:
    """Whether a step is on a model's dynamic lengths. It is checked when it runs, so no bounds need to hold."""
    return all([isinstance(x, Integral) for x in given])


def _has_no_real_power(xp: Namespace, given_base: Any, given_power: Any, base: Any, power: Any) -> Any:
    if (not isinstance(given_base, Weak) and base > 0) or (type(given_power) is int and power >= 0):
        return None
    return xp.logical_or((base < 0) & (power % 1 != 0), (base == 0) & (power < 0))


def _operand(xp: Namespace, x: Any) -> Any:
    """One of NumPy's scalars is a Python number, unless it is narrower than that."""
    if type(x).__module__ != "numpy" or x.ndim:
        return x
    return x.item() if x.dtype.name in ("bool", "int64", "float64", "complex128") else xp.asarray(x)


def _is_beyond_arrays(xp: Namespace, name: str, rank: int, given: Sequence[Any], operands: Sequence[Any]) -> Any:
    """Return whether Python would raise, or compute an integer that no array holds; None if it cannot."""
    if name in ("divide", "floor_divide", "remainder"):
        return xp.equal(operands[1], 0) if isinstance(given[1], Weak) or given[1] == 0 else None
    if name.endswith("_shift") and (isinstance(given[1], Weak) or given[1] < 0):
        is_negative = xp.less(xp.asarray(operands[1]), 0)
        return is_negative if name == "bitwise_right_shift" else is_negative | _is_too_large(xp, name, operands)
    if name == "pow" and rank == 2:
        return _has_no_real_power(xp, *given, *operands)
    # Counting would take centuries to get there, and OpenVINO keeps bounds on its integers.
    is_count = name in ("add", "subtract") and any([not isinstance(x, Weak) and abs(x) < 2**24 for x in given])
    is_checked = xp._backend.dtypes.has_float64 or _are_lengths(given)
    may_grow = rank == 1 and name in _GROWING and not is_count and is_checked
    return _is_too_large(xp, name, operands) if may_grow else None


def _operator(name: str, *, is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: "Weak", *others: Any) -> Any:
        xp, others = self.xp, tuple([_operand(self.xp, x) for x in others])
        if name in ("equal", "not_equal") and isinstance(others[0], (type(None), str, tuple, type(...))):
            return NotImplemented
        given = (*others, self) if is_reflected else (self, *others)
        if not all([type(x) in NUMBERS or isinstance(x, Weak) for x in others]):
            # An array of the array class brings its own namespace.
            return getattr(getattr(others[0], "_xp", xp), name)(*given)
        rank = max([rank_of(x) for x in given] + [2 if name == "divide" else int(name not in _LOGICAL)])
        rank = max(rank, 2) if name == "pow" and type(given[1]) is int and given[1] < 0 else rank
        dtype = wide_dtype(xp, rank, xp._backend.devices.beside(self.wide))
        operands = [x.astype(dtype) if isinstance(x, Weak) else x for x in given]
        checks = pending_checks(xp)
        if checks is not None and (flag := _is_beyond_arrays(xp, name, rank, given, operands)) is not None:
            checks.append(flag)
        with xp._backend.tracing.index_arithmetic() if _are_lengths(given) else nullcontext():
            result = getattr(xp, name)(*operands)
        weak = Weak(getattr(result, "_xp", xp), result)
        if (name, is_reflected) in AFFINE_STEPS and type(others[0]) is int and rank == 1:
            base, *line = self.affine
            weak.affine = base, *AFFINE_STEPS[name, is_reflected](*line, others[0])
        return self._with(weak, others)

    return method


def _operators(name: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return _operator(name), _operator(name, is_reflected=True)


class Weak:
    """Holds a traced array in a wide dtype, and like a Python number takes the dtype of the array that it meets."""

    __slots__ = ("affine", "wide", "xp")
    __array_ufunc__ = None

    def __init__(self, xp: Namespace, wide: Array) -> None:
        self.xp, self.wide = xp, wide
        #: Says that it is `base * scale + offset`, so that `x[i : i + 2]` has a known length.
        self.affine: tuple[Any, ...] = wide, 1, 0
        WEAK_IS_USED[:] = [True]

    def astype(self, dtype: Any = None) -> Array:
        """Without a `dtype`, return the array that the number would give on its own."""
        xp = self.xp
        result = xp.astype(self.wide, NUMBERS[rank_of(self)] if dtype is None else dtype, copy=False)
        name, checks = xp._backend.dtypes.names[result.dtype], pending_checks(xp)
        if checks is not None and name in INTEGRAL and BITS[name] < 32 and rank_of(self) == 1:
            checks.append(xp.astype(result, self.wide.dtype) != self.wide)
        return result

    def _with(self, result: "Weak", others: Any) -> "Weak":
        """Return the result of an operator. A subclass may make it one of its own."""
        return result

    def __bool__(self) -> bool:
        test = self.wide if rank_of(self) == 0 else self.xp.not_equal(self.wide, 0)
        if (answer := self.xp._backend.tracing.decided(test)) is None:
            raise no_values()
        return answer

    def __repr__(self) -> str:
        return f"<traced {NUMBERS[rank_of(self)].__name__}>"

    def __int__(self, *options: Any, **more: Any) -> Any:
        raise no_values()

    __index__ = __float__ = __complex__ = __round__ = __array__ = __int__

    def __tf_tensor__(self, dtype: Any = None, name: Any = None) -> Any:
        is_lower = dtype is not None and RANK[dtype.name] < rank_of(self)
        return self.astype(None if is_lower else dtype).__tf_tensor__(dtype, name)

    @classmethod
    def __torch_function__(cls, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        parts = Partition((args, kwargs or {}), lambda x: isinstance(x, Weak))
        if function.__name__ in ("__getitem__", "__setitem__"):
            value = [x.astype(args[0].dtype) if isinstance(x, Weak) else x for x in args[2:]]
            key = Partition(args[1], lambda x: isinstance(x, Weak))
            return function(args[0], key.combine([x.wide for x in key.arrays]), *value)
        # torch's functions take a condition beside the operands.
        tensors = [x for x in parts.leaves if hasattr(x, "dtype")]
        args, kwargs = parts.combine(beside(parts.arrays[0].xp, parts.arrays, tensors))
        return function(*args, **kwargs)

    __hash__ = None  # type: ignore[assignment]
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __neg__, __pos__, __abs__ = _operator("negative"), _operator("positive"), _operator("abs")
    __invert__ = _operator("bitwise_invert")
    __add__, __radd__ = _operators("add")
    __sub__, __rsub__ = _operators("subtract")
    __mul__, __rmul__ = _operators("multiply")
    __truediv__, __rtruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__ = _operators("floor_divide")
    __mod__, __rmod__ = _operators("remainder")
    __pow__, __rpow__ = _operators("pow")
    __and__, __rand__ = _operators("bitwise_and")
    __or__, __ror__ = _operators("bitwise_or")
    __xor__, __rxor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__ = _operators("bitwise_left_shift")
    __rshift__, __rrshift__ = _operators("bitwise_right_shift")

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other


def rank_of(number: Any) -> int:
    if isinstance(number, Weak):
        return RANK[number.xp._backend.dtypes.names[number.wide.dtype]]
    return NUMBERS.index(type(number))


def beside(xp: Namespace, values: Sequence[Any], others: Sequence[Any] = ()) -> list[Any]:
    """Return `values` with each weak one as an array of the dtype to which they and the `others` promote."""
    dtype = xp.result_type(*[NUMBERS[rank_of(x)]() if isinstance(x, Weak) else x for x in (*values, *others)], xp.bool)
    return [x.astype(dtype) if isinstance(x, Weak) else x for x in values]


def keeping_digits(xp: Namespace, arguments: Sequence[Any]) -> list[Any]:
    """Return a call's arguments with each weak float in double precision, if an array among them has that."""
    names = xp._backend.dtypes.names
    if not any([hasattr(type(x), "dtype") and names.get(x.dtype) in ("float64", "complex128") for x in arguments]):
        return list(arguments)
    return [x.astype(x.wide.dtype) if isinstance(x, Weak) and rank_of(x) > 1 else x for x in arguments]
