"""The faults in derivatives that JAX, torch and TensorFlow have in common."""

from collections.abc import Callable

from xp_keras._core.dtypes import FLOATING, FULL_FLOAT, HALF
from xp_keras._core.gaps import Correct, Derive, Fix, Gap, WhenDifferentiated
from xp_keras._core.typing import Kernel
from xp_keras._standard.derived import floats, smooth

_FULL_PRECISION = FLOATING - HALF
POWERS_OF_ZERO = "the powers 0 and 1 have derivatives of NaN at 0"


def derivative_gaps(may_be_differentiated: Callable[..., bool], differentiate_as: Kernel) -> tuple[Gap, ...]:
    """Return their rows, for a backend with these two hooks."""

    def followed(fix: Fix) -> Fix:
        return WhenDifferentiated(may_be_differentiated, fix)

    return (
        Gap(
            "differentiate_as",
            _FULL_PRECISION,
            followed(Derive(differentiate_as)),
            "the derivatives of pinv, lstsq, and svd and qr in full fail at matrices where they exist",
        ),
        Gap("det", _FULL_PRECISION, followed(Correct(smooth.det)), "its derivatives fail at singular matrices"),
        Gap("sinc", _FULL_PRECISION, followed(Derive(smooth.sinc)), "the quotient's derivatives cancel near 0"),
        Gap(
            "root_of_squares",
            FULL_FLOAT,
            followed(Derive(floats.root_with_flat_corner)),
            "a norm or a standard deviation of 0 would have a gradient of NaN",
        ),
    )
