"""How public functions run on concrete arrays of JAX: nearly all as one compiled program."""

import jax.numpy as jnp

from xp_keras._backends.jax.fusion import Fused
from xp_keras._core.dtypes import ALL, INTEGRAL
from xp_keras._core.rules import Speed
from xp_keras._functions import DECLARATIONS
from xp_keras._rules.calls import Own
from xp_keras._rules.memo import Remembered

# These compute nothing, or keep the identity or the sharding of their argument, which a program would not.
_UNFUSED = (
    "asarray array astype from_dlpack shape ndim size result_type atleast_1d atleast_2d atleast_3d "
    "empty_like zeros_like ones_like full_like full"
).split()
_FUSED = [name for name, each in DECLARATIONS.items() if each.roles and not each.needs_values and name not in _UNFUSED]

OWN_FUNCTIONS = (
    Speed(" ".join(dict.fromkeys(_FUSED)), ALL, Fused()),
    Speed("finfo iinfo can_cast isdtype", ALL, Remembered()),
    Speed("asarray", ALL, Own(lambda obj: obj, any_size=True)),
    Speed("shape", ALL, Own(lambda a: a.shape, any_size=True)),
    Speed("ndim", ALL, Own(lambda a: a.ndim, any_size=True)),
    Speed("size", ALL, Own(lambda a: a.size, any_size=True)),
    Speed("gcd", INTEGRAL, Own(jnp), "a program would unroll the longest run of Euclid's algorithm"),
)
