"""Python numbers and ranges, of which a backend's own constructor makes an array quickest."""

from itertools import chain
from typing import Any

_SHORT = 64
_LISTS = {list, tuple}


def are_plain(obj: Any) -> bool:
    """Whether this is a number, or a list or a table of them: all floats, or all integers that fit 32 bits."""
    numbers = obj if type(obj) in _LISTS else (obj,)
    kinds = set(map(type, numbers))
    if kinds <= _LISTS and len(set(map(len, numbers))) == 1:
        numbers = [*chain(*numbers)]
        kinds = set(map(type, numbers))
    return kinds == {float} or (kinds == {int} and max(map(abs, numbers)) < 2**31)


def is_plain_range(start: Any, stop: Any, step: Any) -> bool:
    """Whether the range runs forwards, over integers that float32 holds."""
    start, stop = (0, start) if stop is None else (start, stop)
    return type(start) is type(stop) is type(step) is int and -(2**23) < start <= stop < 2**23 and 0 < step < 2**23


def is_short_span(start: Any, stop: Any, num: int) -> bool:
    are_numbers = type(start) in (int, float) and type(stop) in (int, float)
    return are_numbers and 0 < num <= _SHORT and abs(stop - start) > 1e-30 and abs(start) + abs(stop) < 2**53


def spaced(start: float, stop: float, num: int, endpoint: bool) -> list[float]:
    """Round as NumPy's `linspace` does."""
    steps = num - 1 if endpoint and num > 1 else num
    step = (stop - start) / steps
    return [each * step + start for each in range(steps)] + [float(stop)] * (num - steps)


def is_short_spectrum(n: int, d: float) -> bool:
    return 0 < n <= _SHORT and 1e-30 < abs(d) < 1e30


def frequencies(n: int, d: float, *, half: bool) -> list[float]:
    step = 1 / (n * d)
    return [each * step for each in (range(n // 2 + 1) if half else chain(range((n + 1) // 2), range(-(n // 2), 0)))]
