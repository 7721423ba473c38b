"""NumPy's names for functions that have another here, mostly the standard's."""

# NumPy's name: the function's own, and the arguments and the result of an example.
_TABLE = {
    "absolute": ("abs", "xp.asarray([-2, 3])", "[2, 3]"),
    "amax": ("max", "xp.asarray([2, 3])", "3"),
    "amin": ("min", "xp.asarray([2, 3])", "2"),
    "arccos": ("acos", "xp.asarray([1.0])", "[0.0]"),
    "arccosh": ("acosh", "xp.asarray([1.0])", "[0.0]"),
    "arcsin": ("asin", "xp.asarray([0.0])", "[0.0]"),
    "arcsinh": ("asinh", "xp.asarray([0.0])", "[0.0]"),
    "arctan": ("atan", "xp.asarray([0.0])", "[0.0]"),
    "arctan2": ("atan2", "xp.asarray([0.0]), 1.0", "[0.0]"),
    "arctanh": ("atanh", "xp.asarray([1.0])", "[inf]"),
    "around": ("round", "xp.asarray([15, 25]), -1", "[20, 20]"),
    "bitwise_not": ("bitwise_invert", "xp.asarray([5])", "[-6]"),
    "concatenate": ("concat", "[xp.asarray([1]), xp.asarray([2])]", "[1, 2]"),
    "conjugate": ("conj", "xp.asarray([1 + 2j])", "[(1-2j)]"),
    "degrees": ("rad2deg", "xp.asarray([0.0])", "[0.0]"),
    "fix": ("trunc", "xp.asarray([2.7, -2.7])", "[2.0, -2.0]"),
    "invert": ("bitwise_invert", "xp.asarray([5])", "[-6]"),
    "left_shift": ("bitwise_left_shift", "xp.asarray([3]), 2", "[12]"),
    "mod": ("remainder", "xp.asarray([-7]), 3", "[2]"),
    "power": ("pow", "xp.asarray([2]), 5", "[32]"),
    "radians": ("deg2rad", "xp.asarray([0.0])", "[0.0]"),
    "right_shift": ("bitwise_right_shift", "xp.asarray([12]), 2", "[3]"),
    "transpose": ("permute_dims", "xp.asarray([[1, 2]])", "[[1], [2]]"),
    "true_divide": ("divide", "xp.asarray([3]), 2", "[1.5]"),
}

ALIASES = {alias: row[0] for alias, row in _TABLE.items()}


def alias_docstring(alias: str) -> str:
    name, arguments, result = _TABLE[alias]
    return f"NumPy's name for `{name}`.\n\n>>> xp.{alias}({arguments}).tolist()\n{result}\n"
