"""From a call's arguments to the arrays that its graph takes."""

from typing import Any

import numpy as np

from xp_keras._array.array import WrappedArray
from xp_keras._core.typing import Namespace
from xp_keras._dispatch import common_namespace, namespace_or_none
from xp_keras._jit.checks import check_one_backend
from xp_keras._jit.containers import Parts, Structure


def _is_other_backends_array(value: object) -> bool:
    return not isinstance(value, np.ndarray) and namespace_or_none(value) is not None


def take_apart(
    args: tuple[Any, ...], kwargs: dict[str, Any], *, opens_hashable: bool
) -> tuple[Parts, Structure, Namespace | None]:
    """Also return the namespace of the arrays, if there are any."""
    arguments = (args, tuple(kwargs.items()))
    parts = Parts(namespace_or_none, opens_hashable=opens_hashable)
    structure = parts.add(arguments)
    others = [x for x in parts.arrays if not isinstance(x, (np.ndarray, np.generic))]
    if others and any([isinstance(x, np.ndarray) for x in parts.arrays]):
        # A dataclass may hold NumPy's arrays beside another backend's, as any object may. They are constants.
        check_one_backend(arguments)
        parts = Parts(_is_other_backends_array, opens_hashable=opens_hashable)
        structure = parts.add(arguments)
    return parts, structure, common_namespace(*(others or parts.arrays)) if parts.arrays else None


def _in_plain_form(x: Any) -> Any:
    return x._lift(x._value) if isinstance(x, WrappedArray) else x


def as_arrays(xp: Namespace, given: list[Any]) -> list[Any]:
    """Return the namespace's arrays. A NumPy scalar goes to the device of the others."""
    backend = xp._backend
    if all([type(x) is np.ndarray and x.dtype in backend.dtypes.names for x in given]):
        return [backend.arrays.from_host(x, None, None) for x in given]
    arrays = [x if isinstance(x, np.generic) else xp.asarray(x) for x in given]
    if not any([isinstance(x, np.generic) for x in given]):
        return arrays
    dense = [x for x in map(_in_plain_form, arrays) if backend.arrays.is_plain(x)]
    device = backend.devices.beside(dense[0]) if dense else None
    return [xp.asarray(x, device=device) if isinstance(x, np.generic) else x for x in arrays]
