"""NumPy's table of rules."""

from xp_keras._backends.common_rules import KERNEL_RULES
from xp_keras._backends.numpy.own_functions import OWN_FUNCTIONS
from xp_keras._core.dtypes import COMPLEX
from xp_keras._core.rules import Correction
from xp_keras._derived import complex_math
from xp_keras._rules.fixes import Derive

RULES = (
    Correction(
        "expm1", COMPLEX, Derive(complex_math.expm1), "infinite and NaN parts give other results than the standard's"
    ),
    Correction("log1p", COMPLEX, Derive(complex_math.log1p), "it adds 1 first, and so loses small values"),
    Correction("sign", COMPLEX, Derive(complex_math.sign), "a NaN part does not always give NaN"),
    Correction("mean", COMPLEX, Derive(), "a NaN in one part spreads to the other"),
    *KERNEL_RULES,
    *OWN_FUNCTIONS,
)
