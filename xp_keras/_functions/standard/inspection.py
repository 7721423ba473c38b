"""The inspection API."""

from typing import Any

from xp_keras._core.declaration import public
from xp_keras._core.dtypes import HALF
from xp_keras._core.typing import Device, DType, Namespace
from xp_keras._operands.checks import may_size_results
from xp_keras._operands.dtypes import default_name


class NamespaceInfo:
    """What a namespace can do, and on which devices."""

    def __init__(self, xp: Namespace) -> None:
        self._xp = xp
        self._backend = xp._backend

    def __reduce__(self) -> tuple[Any, ...]:
        return self._xp.__array_namespace_info__, ()

    def capabilities(self) -> dict[str, Any]:
        """Return the optional features, as they are now: under `jit` and `vmap`, no shape may depend on data."""
        is_open = may_size_results(self._xp)
        return {
            "boolean indexing": is_open and (self._backend.arrays.takes_masks or hasattr(self._xp, "_plain")),
            "data-dependent shapes": is_open,
            "max dimensions": self._backend.arrays.max_rank,
        }

    def default_device(self) -> Device:
        """Return the device on which new arrays are created."""
        return self._backend.devices.default()

    def devices(self) -> tuple[Device, ...]:
        """Return the devices that can hold arrays."""
        return tuple(self._backend.devices.available())

    def default_dtypes(self, *, device: Device = None) -> dict[str, DType]:
        """Return the dtypes that functions choose when they are given none."""
        if device is not None:
            self._backend.devices.check(device)
        ranks = {"real floating": 2, "complex floating": 3, "integral": 1, "indexing": 1}
        return {kind: self._backend.dtypes.by_name[default_name(self._xp, rank)] for kind, rank in ranks.items()}

    def dtypes(self, *, device: Device = None, kind: str | tuple[str, ...] | None = None) -> dict[str, DType]:
        """Return those of the standard's dtypes that arrays can have now, by name."""
        devices = self._backend.devices
        has_float64 = devices.has_float64(None if device is None else devices.check(device))
        return {
            name: dtype
            for name, dtype in self._backend.dtypes.by_name.items()
            if name not in HALF
            and (has_float64 or name not in ("float64", "complex128"))
            and self._backend.dtypes.enabled(name) == name
            and (kind is None or self._xp.isdtype(dtype, kind))
        }


@public()
def __array_namespace_info__(*, xp: Namespace) -> NamespaceInfo:
    """Return an object that describes the namespace's features, dtypes and devices."""
    return NamespaceInfo(xp)
