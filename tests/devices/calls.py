"""One call of each function that takes an array."""

from tests.support.extra_cases import EXTRAS
from tests.support.standard_cases import STANDARD
from xp_keras._functions import DECLARATIONS


def calls_with_arrays(most):
    """Yield each function's case with up to `most` valid calls, in float32 where it takes that."""
    for case in {DECLARATIONS[case.name]: case for case in (STANDARD + EXTRAS)[::-1]}.values():
        dtype = next(name for name in ("float32", "complex64", "int32", *case.dtypes) if name in case.dtypes)
        drawn = (case.drawn(dtype, number) for number in range(4 * most + 8))
        for arguments in [each for each in drawn if each.arrays() and case.checks_values(each)][:most]:
            yield case, dtype, arguments
