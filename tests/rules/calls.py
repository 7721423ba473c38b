"""Calls on which to compare a row with the shared body: the table's, with arguments left out, changed or spoilt."""

import inspect

import numpy as np

from tests.support.cases import Call, call, table
from tests.support.draw import ALL, Draw
from tests.support.extra_cases import EXTRAS
from tests.support.fuzz import spoil
from tests.support.random_cases import RANDOM
from tests.support.standard_cases import STANDARD
from xp_keras._functions import DECLARATIONS

_OTHERS = table(
    ("linalg.cho_factor", ("float32",), lambda d: call(d.hermitian(), d.flag())),
    ("finfo iinfo", ALL, lambda d: call(d.dtype)),
    ("can_cast result_type promote_types issubdtype", ALL, lambda d: call(d.dtype, d.choice(*ALL))),
    ("isdtype", ALL, lambda d: call(d.dtype, d.choice("numeric", "real floating", d.dtype))),
    ("stop_gradient", ALL, lambda d: call(d.array())),
)
CASES = {DECLARATIONS[case.name]: case for case in (STANDARD + EXTRAS + RANDOM + _OTHERS)[::-1]}
DEFAULT_DEVICE = object()
_NUMBERS = (0, 1, 2, -3, 2**24, 2**40, 0.5, -0.5, 2.0, -0.0, 1e300, np.nan, np.inf, True)
_OPTIONS = (None, 0, 1, -1, 2, -2, 7, (0,), (1, 0), (-1, -2), (0, 0), (), True, 1.0, "x")


def _is_harmless(value):
    """A huge length would fail for lack of memory, slowly and in the backend's words."""
    return not (type(value) is int and abs(value) == 2**40)


def _varied(draw, declaration, given, *, spoilt):
    """Leave options out, and put numbers, other layouts, other dtypes and other options in."""
    arguments = dict(declaration.signature.bind(*given.args, **given.kwargs).arguments)
    for name, parameter in declaration.signature.parameters.items():
        value, is_data, turn = arguments.get(name), name in declaration.roles, draw.integer(0, 11)
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if name == "device" and turn < 3:
            arguments[name] = DEFAULT_DEVICE
        elif parameter.default is not parameter.empty and turn < 5:
            arguments.pop(name, None)
        elif turn == 5 and is_data and name != next(iter(declaration.roles)):
            arguments[name] = draw.choice(*_NUMBERS)
        elif turn == 6 and isinstance(value, np.ndarray):
            arguments[name] = (
                np.asfortranarray(value) if value.ndim > 1 else draw.values(value.shape, value.dtype.name, True)
            )
        elif turn > 8 and name == "obj" and isinstance(value, np.ndarray):
            arguments[name] = value.tolist()
        elif turn == 7 and spoilt:
            other = spoil(draw, value) if is_data or draw.flag() else draw.choice(*_OPTIONS)
            arguments[name] = other if _is_harmless(other) else value
        elif turn == 8 and is_data and parameter.default is not parameter.empty and name not in arguments:
            arguments[name] = draw.choice(1, 0.25, draw.values(draw.shape()))
    bound = inspect.BoundArguments(declaration.signature, arguments)
    return Call(bound.args, bound.kwargs)


def calls(declaration, dtypes, count):
    """Yield `count` seeded calls in each dtype. Every other one may be wrong."""
    case = CASES[declaration]
    for dtype in dtypes:
        for number in range(count):
            draw = Draw(f"rows {case.name} {dtype} {number}", dtype, special=number % 3 == 0)
            try:
                with np.errstate(all="ignore"):
                    given = case.draw(draw)
            except (TypeError, ValueError, OverflowError):
                break  # The case cannot be drawn in this dtype.
            yield given if number % 4 == 0 else _varied(draw, declaration, given, spoilt=number % 2 == 1)


def on(xp, arguments):
    """Return the call with the namespace's own arrays, in the same layout, and its own dtypes."""

    def dtype_or(value):
        if value is DEFAULT_DEVICE:
            return xp.__array_namespace_info__().default_device()
        return getattr(xp, value) if type(value) is str and value in ALL and hasattr(xp, value) else value

    converted = arguments.map(lambda x: xp.asarray(x.copy(order="K")))
    return Call(tuple(map(dtype_or, converted.args)), {name: dtype_or(each) for name, each in converted.kwargs.items()})
