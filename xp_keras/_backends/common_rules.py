"""The rows that several backends have in common."""

from collections.abc import Callable

from xp_keras._core.dtypes import ALL, BOOL, FLOATING, FULL_FLOAT, HALF, REAL_FLOAT, UNSIGNED
from xp_keras._core.rules import Correction, Rule, Speed
from xp_keras._core.transformations import is_in_grad
from xp_keras._core.typing import Array, Kernel
from xp_keras._derived import determinants, floats, kinks, movement, slopes, smooth
from xp_keras._primitives.primitive import PRIMITIVES
from xp_keras._rules.calls import ItsPrimitive
from xp_keras._rules.fixes import Correct, Derive, Via
from xp_keras._rules.memo import Remembered

_FULL_PRECISION = FLOATING - HALF
POWERS_OF_ZERO = "the powers 0 and 1 have derivatives of NaN at 0"
LEAVES_THE_RANGE = "a step of its derivative overflows or underflows"
READS_ITS_WRITES = "XLA may compute the new elements from those that it has just written"
ARITHMETIC = "add subtract multiply divide"
COMPARISONS = "equal not_equal less less_equal greater greater_equal"

# The functions of these names do more than their primitives, or have other operands.
_MORE_THAN_KERNELS = ("abs", "astype", "complex", "gammaln", "pow", "where")
_ELEMENTWISE = [name for name, each in PRIMITIVES.items() if each.family == "elementwise"]
#: An elementwise function is its kernel, once its operands have a dtype that the kernel takes.
KERNEL_RULES = (
    Speed(" ".join(name for name in _ELEMENTWISE if name not in _MORE_THAN_KERNELS), ALL, ItsPrimitive()),
    Speed("abs", ALL - BOOL - UNSIGNED, ItsPrimitive()),
    Speed("pow", FLOATING, ItsPrimitive()),
)
#: For backends that have no mode in which dtypes promote otherwise.
DTYPE_RULES = (Speed("finfo iinfo can_cast isdtype result_type promote_types issubdtype", ALL, Remembered()),)
#: For backends whose own derivatives at kinks are not those that `grad` promises.
KINK_RULES = (Correction("abs", REAL_FLOAT, Correct(kinks.abs), "its slope at 0 is 0", when=is_in_grad),)


def one_row_rule(names: str, is_compiled: Callable[[Array], bool]) -> Rule:
    """Return the row for scatters under XLA, which turns that of one row into an update of a slice."""

    def is_compiled_for_one_row(x: Array, updates: Array, indices: Array) -> bool:
        """when compiled, for one row"""
        return x.ndim > 1 and indices.shape[0] == 1 and is_compiled(updates)

    return Correction(names, ALL, Correct(movement.scatter_by_elements), READS_ITS_WRITES, when=is_compiled_for_one_row)


def range_rules(may_be_differentiated: Callable[..., bool], **kernels: frozenset[str]) -> list[Rule]:
    """Return the rows for the kernels whose derivatives leave the range of these dtypes on the way."""
    return [
        Correction(name, part, fix, LEAVES_THE_RANGE, when=may_be_differentiated)
        for name, dtypes in kernels.items()
        for part, fix in ((dtypes - HALF, Correct(getattr(slopes, name))), (dtypes & HALF, Via("float32")))
        if part
    ]


def nextafter_rule(may_be_differentiated: Callable[..., bool]) -> Rule:
    """Return the row for backends that derive `nextafter`."""
    fix = Correct(slopes.nextafter)
    return Correction("nextafter", REAL_FLOAT, fix, "bits have no gradient", when=may_be_differentiated)


def derivative_rules(may_be_differentiated: Callable[..., bool], differentiate_as: Kernel) -> tuple[Rule, ...]:
    """Return the rows for the faults in derivatives that JAX, torch and TensorFlow share."""
    return (
        Correction(
            "differentiate_as",
            _FULL_PRECISION,
            Derive(differentiate_as),
            "the derivatives of pinv, lstsq, and svd and qr in full fail at matrices where they exist",
            when=may_be_differentiated,
        ),
        Correction(
            "det",
            _FULL_PRECISION,
            Correct(determinants.det),
            "its derivatives fail at singular matrices, and overflow or underflow with its value",
            when=may_be_differentiated,
        ),
        Correction(
            "sinc",
            _FULL_PRECISION,
            Derive(smooth.sinc),
            "the quotient's derivatives cancel near 0",
            when=may_be_differentiated,
        ),
        Correction(
            "root_of_squares",
            FULL_FLOAT,
            Derive(floats.root_with_flat_corner),
            "a norm or a standard deviation of 0 would have a gradient of NaN",
            when=may_be_differentiated,
        ),
    )
