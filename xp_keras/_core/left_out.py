"""What NumPy has and we leave out, each with its way out: keywords, `out` by position, and methods of ufuncs."""

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from xp_keras._core.errors import LeftOutError, error

#: For each, the values with which it changes nothing, and the way out.
_KEYWORDS: dict[str, tuple[tuple[Any, ...], str]] = {
    "casting": (("unsafe",), "Test with xp.can_cast, and convert with xp.astype."),
    "dtype": ((None,), "Convert the operands with xp.astype."),
    "interpolation": ((), "Pass method= instead."),
    "kind": ((None,), "xp.sort and xp.argsort take it."),
    "like": ((None,), "Call the function of xp_keras.get_namespace(like)."),
    "order": ((None, "C"), "Elements count in C order; reverse the axes with xp.permute_dims for Fortran's."),
    "out": ((None,), "Assign the result, out[...] = result; xp_keras.wrap makes any array take that."),
    "overwrite_input": ((False, True), "Work on xp.copy of the array."),
    "subok": ((False, True), "Use xp.asarray."),
    "total_repeat_length": ((None,), "Pass size= instead."),
    "where": ((True,), "Choose between the result and other values with xp.where."),
}
#: In any other function, `order` is the layout of the result, which shows in none of its values.
_COUNTING_IN_ORDER = frozenset({"ravel", "ravel_multi_index", "reshape", "unravel_index"})
_LAYOUT = (None, "A", "C", "K"), "Leave it out: the backend chooses the layout."
#: What a call is told that draws without a key.
HOW_TO_DRAW = (
    "There is no hidden state. Draw as in NumPy from rng = xp.random.default_rng(seed). Or take "
    "key = xp.random.key(seed), then for each draw key, own = xp.random.split(key) and, say, "
    "xp.random.normal(own, shape)."
)
_DRAWS = frozenset(
    "bernoulli beta binomial bits categorical cauchy chisquare choice dirichlet exponential gamma geometric gumbel "
    "laplace logistic lognormal multinomial multivariate_normal normal permutation poisson randint t "
    "truncated_normal uniform".split()
)
#: The keywords of other libraries' draws, with the way out.
_OF_DRAWS = {
    "size": "Pass shape= instead.",
    **dict.fromkeys(["low", "high"], "Pass minval= and maxval= instead."),
    **dict.fromkeys(["loc", "scale"], "Multiply the result by the scale, and add the mean."),
    **dict.fromkeys(["seed", "rng", "random_state", "generator"], "Pass a key first."),
    "device": "The result is on the key's device, which xp.random.key takes.",
}
_UFUNC_METHODS = {
    "at": "Write x = xp.at(x)[indices].add(values), or its subtract, multiply, min, max or set.",
    "reduce": "Use xp.sum, xp.prod, xp.max, xp.min, xp.all or xp.any, or else xp_keras.scan.",
    "accumulate": "Use xp.cumulative_sum or xp.cumulative_prod, or else xp_keras.scan.",
    "reduceat": "Use xp.segment_sum, xp.segment_max or xp.segment_min.",
    "outer": "Broadcast the operands, as in x[:, None] and y[None, :].",
}
_INDEX_TRICKS = {
    "r_": "Use xp.concat or xp.hstack, with xp.arange or xp.linspace for a slice.",
    "c_": "Use xp.column_stack.",
    "mgrid": "Use xp.meshgrid with indexing='ij', or xp.indices.",
    "ogrid": "Use xp.meshgrid with indexing='ij' and sparse=True, or xp.ix_.",
    "s_": "Use numpy.s_ or slice(), whose results index any array.",
    "index_exp": "Use numpy.index_exp, whose results index any array.",
}


def _refusal(name: str, way_out: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **options: Any) -> NoReturn:
        raise LeftOutError(f"{name} is not supported. {way_out}")

    return refuse


def ufunc_methods(function: str) -> dict[str, Callable[..., NoReturn]]:
    """Return the attributes by which a function that is a ufunc in NumPy tells what to use for its methods."""
    return {name: _refusal(f"{function}.{name}()", way_out) for name, way_out in _UFUNC_METHODS.items()}


class _IndexTrick:
    def __init__(self, name: str, way_out: str) -> None:
        self._refuse = _refusal(f"{name}[...]", way_out)

    def __getitem__(self, key: Any) -> NoReturn:
        self._refuse()


def index_tricks(module: str) -> dict[str, _IndexTrick]:
    """Return stand-ins for `r_` and its kin. A module's `__getattr__` would slow down the lookup of every function."""
    return {name: _IndexTrick(f"{module}.{name}", way_out) for name, way_out in _INDEX_TRICKS.items()}


def too_many_arguments(most: int, surplus: tuple[Any, ...]) -> TypeError:
    return error(
        TypeError,
        f"it takes at most {most} positional arguments, and got {most + len(surplus)}. Pass options by keyword. "
        f"There is no out. {_KEYWORDS['out'][1]}",
    )


def check_left_out(function: str, keywords: Mapping[str, Any]) -> None:
    """Raise a TypeError, unless each of these keywords, which `function` lacks, asks for what it does anyway."""
    for name, value in keywords.items():
        if function in _DRAWS and name in _OF_DRAWS:
            raise error(TypeError, f"got an unexpected keyword argument {name!r}. {_OF_DRAWS[name]} {HOW_TO_DRAW}")
        if name not in _KEYWORDS:
            raise error(TypeError, f"got an unexpected keyword argument {name!r}. help() lists those that it takes.")
        harmless, way_out = _LAYOUT if name == "order" and function not in _COUNTING_IN_ORDER else _KEYWORDS[name]
        if name == "casting" and function != "astype":
            harmless += ("same_kind",)
        if not any([type(value) is type(each) and value == each for each in harmless]):
            raise error(TypeError, f"this value of the keyword argument {name!r} is not supported. {way_out}")
