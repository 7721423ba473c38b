"""Running a whole function as one compiled program, as jax.numpy does with its own."""

import functools
from typing import Any

import jax

from xp_keras._array.array import WrappedArray
from xp_keras._core.trees import Structure, flatten, unflatten
from xp_keras._core.typing import Array, Kernel

_ANY_NUMBER = 1000
# Functions of several steps that check no values, which compiling would skip. Those that take
# numbers as data are left out, since each new number would compile again.
_ALWAYS = (
    "nansum nanprod nanmean nanvar nanstd nanmax nanmin nancumsum nancumprod ptp median nanmedian std var rot90 "
    "isclose nan_to_num trapezoid gradient sinc i0 "
    "einsum outer kron cross tensordot vecdot diagflat vander convolve correlate "
    "ndtr logit gammaln logsumexp softmax log_softmax"
)
# These check the values of every array after the first.
_ON_ONE_ARRAY = "quantile percentile nanquantile nanpercentile pad"
FUSED = dict.fromkeys(_ALWAYS.split(), _ANY_NUMBER) | dict.fromkeys(_ON_ONE_ARRAY.split(), 1)


def _is_jax_array(value: object) -> bool:
    return isinstance(value, jax.Array) or (isinstance(value, WrappedArray) and isinstance(value._value, jax.Array))


def fused(function: Kernel, most_arrays: int = _ANY_NUMBER) -> Kernel:
    """Compile `function` for each structure of its arguments, of which all but the arrays are static."""

    @functools.partial(jax.jit, static_argnums=0)
    def compiled(structure: Structure, *arrays: Array) -> Any:
        args, kwargs = unflatten(structure, arrays)
        return function(*args, **kwargs)

    @functools.wraps(function)
    def run_fused(*args: Any, **kwargs: Any) -> Any:
        arrays: list[Array] = []
        structure = flatten((args, kwargs), _is_jax_array, arrays)
        try:
            hash(structure)
        except TypeError:
            return function(*args, **kwargs)
        return compiled(structure, *arrays) if 0 < len(arrays) <= most_arrays else function(*args, **kwargs)

    return run_fused
