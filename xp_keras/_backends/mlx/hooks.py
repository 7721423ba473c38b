# mypy: allow-untyped-decorators
"""What MLX does not tell, and we learn from how it behaves. A traced array is of the same type as any other."""

import ctypes
import threading

import mlx.core as mx

_calls = threading.local()
_left_behind: list[mx.array] = []
# An unused step of a trace that has ended counts as traced whenever any other trace is running.
mx.vmap(lambda x: _left_behind.append(~x) or x)(mx.array([False]))  # type: ignore[func-returns-value]


@mx.compile
def _noting_a_call(x: mx.array) -> mx.array:
    _calls.has_run = True
    return x


def _is_tracer(flag: mx.array) -> bool:
    # A compiled function runs its Python for a tracer, and seldom otherwise. That is the quicker test.
    _calls.has_run = False
    _noting_a_call(flag)
    try:
        if _calls.has_run:
            mx.async_eval(~flag)
    except (ValueError, RuntimeError) as refusal:
        return isinstance(refusal, ValueError)
    return False


def is_transforming() -> bool:
    """Whether `compile`, `grad`, `vmap` or another of MLX's transformations is tracing in this thread."""
    return _is_tracer(_left_behind[0])


def is_traced(x: mx.array) -> bool:
    return is_transforming() and _is_tracer(mx.any(x))


def has_values(x: mx.array) -> bool:
    """Under `grad` an array has values, and under `compile` and `vmap` none."""
    if is_transforming():
        try:
            mx.eval(x)
        except ValueError:
            return False
    return True


def _word_at(x: mx.array, offset: int) -> int:
    return ctypes.c_size_t.from_address(id(x) + offset).value


def _offset_of_the_node() -> int:
    """Find the word that copies of an array share, and that an assignment replaces."""
    first, other = mx.array([0]), mx.array([1])
    second, width = first.__copy__(), ctypes.sizeof(ctypes.c_size_t)
    offsets = range(object.__basicsize__, mx.array.__basicsize__ - width + 1, width)
    shared = [each for each in offsets if _word_at(first, each) == _word_at(second, each)]
    second[...] = other
    return next(each for each in shared if _word_at(first, each) != _word_at(second, each))


_OFFSET = _offset_of_the_node()


def node_of(x: mx.array) -> int:
    """Return the address of the node of MLX's graph that `x` stands for. A write gives it another.

    Only while a copy of `x` lives can no other node get that address.
    """
    return _word_at(x, _OFFSET)
