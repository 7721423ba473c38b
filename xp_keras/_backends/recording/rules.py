"""The rows that such backends share. A model has no complex type, so a traced complex array is a pair of real ones."""

from xp_keras._backends.recording.kernels import NoOp, recorded_windows, recording, traced
from xp_keras._backends.recording.linalg.kernels import DECOMPOSITIONS, InSteps
from xp_keras._core.dtypes import ALL, COMPLEX, FULL_FLOAT, REAL
from xp_keras._core.rules import Correction, Hole, Speed
from xp_keras._core.typing import Array, DType
from xp_keras._derived import complex_math, floats, fourier, movement, pairs
from xp_keras._kernels.host import SQUARE_ROOT, takes_square_root
from xp_keras._primitives.primitive import Trait, with_trait
from xp_keras._rules.fixes import ByParts, Correct, Derive, Use

_PAIRS = "a model has no complex type"
_NO_DECOMPOSITIONS = "a model has no decompositions"


def _becomes_complex(x: Array, *, dtype: DType) -> bool:
    """under a compiler"""
    return dtype.kind == "c" and traced(x)


def _takes_square_root(x1: Array, x2: Array) -> bool:
    """for some values"""
    return not traced(x1, x2) and takes_square_root(x1._native(), x2._native())


#: For a backend whose concrete float64 and complex steps are NumPy's.
HOST_CORRECTIONS = (
    Correction(
        "pow",
        frozenset({"float64"}),
        Correct(floats.pow_by_a_half),
        f"in NumPy, {SQUARE_ROOT}",
        when=_takes_square_root,
    ),
    Correction("mean", COMPLEX, Derive(), "NumPy spreads a NaN in one part to the other"),
    *(
        Correction(
            name, COMPLEX, Derive(getattr(complex_math, name)), "NumPy's special values differ from the standard's"
        )
        for name in ("expm1", "log1p", "sign")
    ),
)

GRAPH_RULES = (
    *(
        Hole(name, FULL_FLOAT | COMPLEX, Use(recording(name)), _PAIRS, when=traced)
        for name in ("complex", "real", "imag")
    ),
    Speed(
        "windows", ALL, Use(recorded_windows), "a later slice can leave windows out before they are built", when=traced
    ),
    Hole(
        with_trait(Trait.MOVES | Trait.LINEAR, without="bitcast") + " windows", COMPLEX, ByParts(), _PAIRS, when=traced
    ),
    Hole("astype", REAL | {"bool"}, Derive(pairs.astype), _PAIRS, when=_becomes_complex),
    *(Hole(name, COMPLEX, Derive(getattr(pairs, name)), _PAIRS, when=traced) for name in pairs.PRIMITIVES),
    *(Hole(name, COMPLEX, Derive(getattr(pairs, name)), _PAIRS, when=traced) for name in pairs.IN_A_QUADRANT),
    *(Hole(name, COMPLEX, Correct(getattr(complex_math, name)), _PAIRS, when=traced) for name in pairs.IN_A_QUADRANT),
    Hole("pow", COMPLEX, Correct(complex_math.pow_at_zero), _PAIRS, when=traced),
    *(
        Hole(name, COMPLEX, Derive(getattr(complex_math, name)), _PAIRS, when=traced)
        for name in "divide exp log sin cos sinh cosh tan asin atan".split()
    ),
    Hole("prod", COMPLEX, Derive(movement.prod_by_scan), _PAIRS, when=traced),
    Hole("abs", COMPLEX, Derive(complex_math.modulus), _PAIRS, when=traced),
    Hole("isnan isinf isfinite square cumulative_prod scatter_multiply", COMPLEX, Derive(), _PAIRS, when=traced),
    *(Hole(name, FULL_FLOAT | COMPLEX, Use(recording(name)), _PAIRS, when=traced) for name in ("fftn", "rfft")),
    *(
        Correction(name, FULL_FLOAT | COMPLEX, Correct(getattr(fourier, name)), fourier.WHY, when=traced)
        for name in ("fftn", "rfft")
    ),
    *(Hole(name, COMPLEX, Derive(getattr(fourier, name)), _PAIRS, when=traced) for name in ("ifftn", "irfft")),
    Hole("bitcast", COMPLEX, NoOp(), _PAIRS, when=traced),
    Hole(DECOMPOSITIONS, FULL_FLOAT | COMPLEX, InSteps(), _NO_DECOMPOSITIONS, when=traced),
    Hole("eig", FULL_FLOAT | COMPLEX, NoOp(), _NO_DECOMPOSITIONS, when=traced),
)
