"""Where every namespace differs from NumPy on purpose. The tests run each row, and the reference lists them."""

from typing import NamedTuple


class Departure(NamedTuple):
    functions: str
    expression: str
    #: The `tolist()` of each result, or the name of the error, as text.
    ours: str
    numpys: str
    why: str


DEPARTURES = [
    Departure(
        "floor_divide divmod",
        "xp.floor_divide(xp.asarray(xp.inf), 2)",
        "inf",
        "nan",
        "The standard prefers the plain quotient for an infinite operand.",
    ),
    Departure(
        "var std",
        "xp.var(xp.asarray([1.0, 2.0]), ddof=2)",
        "nan",
        "inf",
        "The standard asks for NaN when no degree of freedom is left.",
    ),
    Departure(
        "nanvar nanstd",
        "xp.nanvar(xp.asarray([1, 2]), ddof=2)",
        "nan",
        "inf",
        "As `var`; NumPy does so for floats only.",
    ),
    Departure("reciprocal", "xp.reciprocal(xp.asarray(2))", "0.5", "0", "The standard defines it as `1 / x`."),
    Departure(
        "expm1 log1p",
        "xp.real(xp.log1p(xp.asarray(1e-20 + 0j))) > 0",
        "True",
        "False",
        "Complex input follows the standard's special values, and stays accurate near zero.",
    ),
    Departure(
        "linalg.eig linalg.eigvals",
        "xp.linalg.eigvals(xp.eye(1))",
        "[(1+0j)]",
        "[1.0]",
        "The standard makes the dtype independent of the values.",
    ),
    Departure(
        "linalg.eigh linalg.eigvalsh",
        "xp.linalg.eigvalsh(xp.asarray([[xp.nan]]))",
        "LinAlgError",
        "[nan]",
        "Iterative routines refuse NaN and infinity alike on every backend.",
    ),
    Departure(
        "astype asarray",
        "xp.astype(xp.asarray(1j), xp.float32)",
        "TypeError",
        "0.0",
        "An imaginary part is never dropped in silence.",
    ),
    Departure(
        "less less_equal greater greater_equal maximum minimum max min argmax argmin clip "
        "searchsorted fmax fmin ptp nanmax nanmin nanargmax nanargmin",
        "xp.max(xp.asarray([1j, 2j]))",
        "TypeError",
        "2j",
        "Complex numbers have no order in the standard. Only sorting and the set functions give them NumPy's.",
    ),
    Departure(
        "sum mean cumsum cumulative_sum",
        "xp.cumsum(xp.ones(4096, dtype=xp.float16))[-1]",
        "4096.0",
        "2048.0",
        "Half precision accumulates in float32.",
    ),
    Departure(
        "quantile percentile nanquantile nanpercentile",
        "xp.quantile(xp.asarray([-100, 100], dtype=xp.int8), 0.25)",
        "-50.0",
        "-114.0",
        "Integers are converted before they are subtracted, and so do not wrap.",
    ),
    Departure(
        "trapezoid",
        "xp.trapezoid(xp.asarray([100, 100], dtype=xp.int8))",
        "100.0",
        "-28.0",
        "Integers are converted before they are added, and so do not wrap.",
    ),
    Departure(
        "dot inner",
        "xp.dot(xp.asarray(0.0), xp.asarray([[xp.nan, 1.0]] * 2))",
        "[[nan, 0.0], [nan, 0.0]]",
        "[[0.0, 0.0], [0.0, 0.0]]",
        "Zero times NaN is NaN.",
    ),
    Departure(
        "bincount",
        "xp.bincount(xp.asarray([[0], [1]]))",
        "[[1, 0], [0, 1]]",
        "ValueError",
        "A matrix is a batch of rows.",
    ),
    Departure(
        "spacing",
        "xp.spacing(xp.asarray(-1024.0, dtype=xp.float16))",
        "-1.0",
        "0.5",
        "The step leads away from zero in float16 too, as NumPy's does in the other dtypes.",
    ),
    Departure(
        "lib.stride_tricks.sliding_window_view",
        "xp.lib.stride_tricks.sliding_window_view(xp.arange(2), 2, writeable=True)",
        "UnsupportedError",
        "[[0, 1]]",
        "Most backends cannot let windows share their elements.",
    ),
    Departure(
        "nan_to_num",
        "xp.nan_to_num(xp.asarray([xp.nan]), copy=False)",
        "UnsupportedError",
        "[0.0]",
        "It never writes to its argument.",
    ),
    Departure(
        "einsum",
        "xp.einsum('i,i', xp.ones(2), xp.ones(2), optimize=['einsum_path', (0, 1)])",
        "UnsupportedError",
        "2.0",
        "The order of contraction is always chosen greedily.",
    ),
]
