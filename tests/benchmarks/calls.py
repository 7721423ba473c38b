"""Every public function's small calls, drawn from the tests' table of cases."""

import inspect
import operator
from dataclasses import dataclass

import numpy as np

import xp_keras
from tests.support.cases import Call, Case, call, leaves, lookup, table
from tests.support.draw import ALL, Draw
from tests.support.extra_cases import ALIASES, EXTRAS
from tests.support.standard_cases import STANDARD

_BOTH = ("float32", "int64")
_DRAWS = 200
_NARROWER = {"float64": "float32", "complex128": "complex64"}

#: These neither take nor make arrays, so the table has no case for them and they have no large call.
WITHOUT_ARRAYS = table(
    (
        "result_type can_cast promote_types issubdtype",
        _BOTH,
        lambda d: call(np.dtype(d.dtype[:-2] + "16"), np.dtype(d.dtype)),
    ),
    ("isdtype", _BOTH, lambda d: call(np.dtype(d.dtype), d.choice("real floating", "integral"))),
    ("finfo", ("float32",), lambda d: call(np.dtype(d.dtype))),
    ("iinfo", ("int64",), lambda d: call(np.dtype(d.dtype))),
    ("broadcast_shapes", ("int64",), lambda d: call(shape := d.shape(1, empty=False), shape[1:])),
    ("default_dtype", ("float32",), lambda _: call(), lambda: np.dtype("float64")),
    ("vectorize", ("float32",), lambda _: call(operator.neg)),
)
CASES = [case for case in STANDARD + EXTRAS + WITHOUT_ARRAYS if case.name not in ALIASES]
_EXTRAS_WITHOUT_ARRAYS = {"default_dtype", "issubdtype", "promote_types", "vectorize"}
STANDARD_NAMES = {case.name for case in STANDARD + WITHOUT_ARRAYS} - _EXTRAS_WITHOUT_ARRAYS
#: NumPy's own take no dtype.
_ALWAYS_FLOAT64 = {"fft.fftfreq", "fft.rfftfreq", "bartlett", "blackman", "hamming", "hanning", "kaiser"}


def dtypes_of(case):
    """Return those of float32 and int64 that the function takes, or else its first dtype."""
    return [dtype for dtype in _BOTH if dtype in case.dtypes] or list(case.dtypes[:1])


@dataclass
class Sample:
    """One call of a function, with NumPy's arrays and dtypes as its arguments."""

    case: Case
    dtype: str
    #: The call as the case spells it, which its oracle and its canonical form expect.
    drawn: Call

    def __post_init__(self):
        self.signature = inspect.signature(lookup(xp_keras.numpy, self.case.name))
        # Weights and the like are drawn in float64, which would make float64 work of a float32 call.
        self.drawn = self.drawn.map(lambda x: x.astype(_NARROWER.get(x.dtype.name, x.dtype), copy=False))
        if self._creates() and self.given().get("dtype") is None:
            self.drawn.kwargs["dtype"] = self.dtype

    def _creates(self):
        """Whether the result would have each library's own default dtype."""
        takes_dtype = "dtype" in self.signature.parameters and self.case.name not in _ALWAYS_FLOAT64
        return takes_dtype and not self.drawn.arrays()

    def given(self):
        """Return the arguments that differ from their defaults, by the names of our parameters."""
        bound = self.signature.bind(*self.drawn.args, **self.drawn.kwargs).arguments
        return {
            name: np.dtype(value) if isinstance(value, str) and value in ALL else value
            for name, value in bound.items()
            if not _is_default(value, self.signature.parameters[name].default)
        }

    def spelt(self, arguments):
        """Return the arguments as the standard spells a call, with options as keywords."""
        args, kwargs = [], {}
        for name, value in arguments.items():
            parameter = self.signature.parameters[name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                args += value
            elif parameter.kind is parameter.KEYWORD_ONLY:
                kwargs[name] = value
            elif parameter.kind is parameter.POSITIONAL_ONLY or parameter.default is parameter.empty:
                args.append(value)
            else:
                kwargs[name] = value
        return Call(tuple(args), kwargs)

    def results(self):
        """Return NumPy's results as arrays, or None if the call is invalid, idle or has an empty array."""
        arrays = self.drawn.arrays()
        if (arrays and not arrays[0].ndim) or not all(x.size for x in arrays) or self._is_degenerate():
            return None
        try:
            results = [np.asarray(leaf) for leaf in leaves(self.case.expected(self.drawn))]
        except (ArithmeticError, ValueError, IndexError, TypeError):
            return None
        return results if any(x.size for x in results) else None

    def _is_degenerate(self):
        name, given = self.case.name, self.given()
        unfit = {"int64": float | complex, "float32": complex}.get(self.dtype, ())
        return (
            any(isinstance(value, tuple | list) and not value for value in given.values())
            or (name in ("diff", "linalg.matrix_power") and given.get("n") == 0)
            or (name == "rot90" and given.get("k", 1) % 4 == 0)
            or (name in ("concat", "stack", "meshgrid") and len(given["arrays"]) == 1)
            or (name == "swapaxes" and (given["axis1"] - given["axis2"]) % given["a"].ndim == 0)
            or ("q" in given and np.isin(given["q"], (0, 1, 100)).all())
            or (name == "astype" and given["dtype"] == self.dtype)
            or (name == "clip" and len(given) == 1)
            or (self._creates() and any(isinstance(value, unfit) for value in given.values()))
        )

    def __str__(self):
        spelt = self.spelt(self.given())
        parts = [*map(_text, spelt.args), *[f"{name}={_text(value)}" for name, value in spelt.kwargs.items()]]
        return f"{self.case.name}({', '.join(parts)})"


def _is_default(value, default):
    return isinstance(value, bool | int | float | str | tuple | None) and not call(value).arrays() and value == default


def _text(value):
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{list(value.shape)}"
    if isinstance(value, list | tuple):
        return ("[{}]" if isinstance(value, list) else "({},)" if len(value) == 1 else "({})").format(
            ", ".join(map(_text, value))
        )
    return str(value) if isinstance(value, np.dtype) else repr(value)


def small_samples(case, dtype):
    """Yield the case's valid draws without special values, in their seeded order."""
    for number in range(_DRAWS):
        sample = Sample(case, dtype, case.draw(Draw(f"{case.name} {dtype} {number}", dtype, special=False)))
        if sample.results() is not None:
            yield sample
