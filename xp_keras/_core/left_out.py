"""NumPy's keywords that no function here takes, or that only some do."""

from collections.abc import Mapping
from typing import Any

from xp_keras._core.errors import error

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
    "where": ((True,), "Choose between the result and other values with xp.where."),
}
#: In any other function, `order` is the layout of the result, which shows in none of its values.
_COUNTING_IN_ORDER = frozenset({"ravel", "ravel_multi_index", "reshape", "unravel_index"})
_LAYOUT = (None, "A", "C", "K"), "Leave it out: the backend chooses the layout."
#: What a call is told that draws without a key.
HOW_TO_DRAW = (
    "Random numbers come from a key, not from a hidden state: key = xp.random.key(seed), then for each draw "
    "key, own = xp.random.split(key) and, say, xp.random.normal(own, shape)."
)
_DRAWS = frozenset("bernoulli bits categorical choice normal permutation randint uniform".split())
#: The keywords of other libraries' draws, with the way out.
_OF_DRAWS = {
    "size": "Pass shape= instead.",
    **dict.fromkeys(["low", "high"], "Pass minval= and maxval= instead."),
    **dict.fromkeys(["loc", "scale"], "Multiply the result by the scale, and add the mean."),
    **dict.fromkeys(["seed", "rng", "random_state", "generator"], "Pass a key first."),
    "device": "The result is on the key's device, which xp.random.key takes.",
}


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
