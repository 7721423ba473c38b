"""The inverses of the error function and of the normal distribution.

Both are `x * g(w)`, where `w = -log(1 - x**2)` is the depth in the tail, and `g` grows like `sqrt(w)`. The ratios of
polynomials for `g` are fits by least squares of the relative error, at Chebyshev nodes and in 60 digits. No
coefficient is negative, so nothing cancels.
"""

import math
from typing import NamedTuple

from xp_keras import _primitives as prims
from xp_keras._core.declaration import public
from xp_keras._core.typing import Array, Namespace
from xp_keras._functions.extras.special.evaluation import in_full_precision, polynomial, real_argument
from xp_keras._operands.dtypes import name_of
from xp_keras._operands.promotion import cast, widen_half


class _Fit(NamedTuple):
    """`g` from `w = start**2` on, as a ratio of polynomials in `sqrt(w) - start`; or in `w`, if `start` is 0."""

    start: float
    numerator: tuple[float, ...]
    denominator: tuple[float, ...]


# The last fit of each dtype lies beyond the depth of any `x` below 1, and reaches that of the smallest probability.
_FITS = {
    "float32": (
        _Fit(
            0.0,
            (0.886226926, 0.290514975, 0.0495750684, 0.00536133969, 0.000309838971),
            (1.0, 0.0660116866, 0.0256253906, 0.00111619802, 4.08801162e-05),
        ),
        _Fit(
            2.0,
            (1.85877911, 2.4288604, 2.33045642, 1.51163065, 0.767514197, 0.187397022),
            (1.0, 0.815288184, 0.7924369, 0.412310899, 0.186710302),
        ),
        _Fit(
            4.0,
            (3.83978379, 2.7125873, 0.656823378, 0.0592616311, 0.00128303359),
            (1.0, 0.443538969, 0.0541219027, 0.00128334014),
        ),
    ),
    "float64": (
        _Fit(
            0.0,
            (0.886226925452758, 0.3379847857099924, 0.08888464368504768, 0.016770382418510008, 0.002337024586975231,
             0.0002460901165771504, 1.9015959407132505e-05, 9.796452966451987e-07, 2.5879865627164434e-08),
            (1.0, 0.11957560319124713, 0.05595872354808697, 0.005349956944747369, 0.0009667270075772053,
             6.699918012487988e-05, 4.9314971722459805e-06, 1.8821646838357395e-07, 1.6416798280784778e-09),
        ),
        _Fit(
            2.0,
            (1.8587791124269735, 1.1740153079213151, 1.409688723431964, 0.6895464143692552, 0.4373476726310089,
             0.1729138968645921, 0.07564708229497656, 0.02374779637546227, 0.007618705012362522, 0.0018913123378410503,
             0.00043368850082049857, 6.688905809766617e-05, 9.88876002363228e-06),
            (1.0, 0.14019770548761432, 0.6288061759581323, 0.09155954564780368, 0.15025086290660833,
             0.030071896188776256, 0.018418171092450253, 0.004521742505578893, 0.001348413688953505,
             0.0003351513132545243, 4.859918063428779e-05, 9.830083973529303e-06, 1.1778989674320114e-09),
        ),
        _Fit(
            6.0,
            (5.859913143946245, 6.176197545551965, 2.6517090498178137, 0.6065693332773181, 0.08053648433060843,
             0.006314333850964985, 0.0002842800090991569, 6.814824606915686e-06, 7.471821532292694e-08,
             2.6339348194191133e-10),
            (1.0, 0.8816841302144648, 0.3006920124162166, 0.051783866138983364, 0.004848821825389986,
             0.0002461917185592643, 6.3768300176966605e-06, 7.313812283177634e-08, 2.633932565002061e-10),
        ),
    ),
}  # fmt: skip


@public("y")
def erfinv(y: Array, /, *, xp: Namespace) -> Array:
    """Return the `x` for which `erf(x)` is `y`: infinite at -1 and 1, and NaN beyond.

    >>> round(xp.special.erfinv(xp.asarray(0.5)).item(), 4)
    0.4769
    """
    return in_full_precision(xp, prims.erfinv, y)


@public("p")
def ndtri(p: Array, /, *, xp: Namespace) -> Array:
    """Return the quantile `p` of the standard normal distribution, the inverse of `ndtr`.

    >>> round(xp.special.ndtri(xp.asarray(0.975)).item(), 2)
    1.96
    """
    p = real_argument(xp, p)
    wide = widen_half(xp, p)
    # The depth comes from `p` itself, since `2 * p - 1` has lost a small one.
    slope = _slope(xp, (wide * 4) * (1 - wide), _FITS[name_of(xp, wide)])
    return cast(xp, (wide - 0.5) * slope * math.sqrt(8), p.dtype)


def _slope(xp: Namespace, complement: Array, fits: tuple[_Fit, ...]) -> Array:
    """Return `erfinv(x) / x`, where `complement` is `1 - x**2`."""
    is_end = complement == 0
    depth = -xp.log(xp.where(is_end, 1.0, complement))
    central, *tails = fits
    # No fit has a pole or overflows at a greater depth, so only the smaller ones are replaced.
    slope = polynomial(depth, central.numerator) / polynomial(depth, central.denominator)
    for start, numerator, denominator in tails:
        is_short = depth < start**2
        beyond = xp.sqrt(xp.where(is_short, start**2, depth)) - start
        slope = xp.where(is_short, slope, polynomial(beyond, numerator) / polynomial(beyond, denominator))
    return xp.where(is_end, math.inf, slope)


@prims.erfinv.generic_body
def _erfinv(x: Array, *, xp: Namespace) -> Array:
    return x * _slope(xp, (1 - x) * (1 + x), _FITS[name_of(xp, x)][:-1])
