"""`python -m xp_keras`: one generic computation on every installed backend, checked against NumPy."""

import argparse
import importlib
import importlib.util
import os
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

import xp_keras
from xp_keras._backends.installation import install_command
from xp_keras._core.typing import Array
from xp_keras._core.versions import RELEASES
from xp_keras._dispatch import BACKENDS


def _summarise(xp: Any, image: Array) -> Array:
    turned = xp.rot90(image)
    totals = xp.nansum(turned, axis=0)
    spread = xp.nextafter(xp.ptp(totals), xp.asarray(np.float32(np.inf)))
    return xp.sort(totals / spread) @ xp.tril(xp.ones((4, 4), dtype=image.dtype))


def _check(backend: str, image: NDArray[np.float32]) -> tuple[str, ...]:
    """Return a backend's version, its devices and the verdict."""
    if importlib.util.find_spec(backend) is None:
        return "-", "-", f"not installed: {install_command(backend)}"
    try:
        namespace = importlib.import_module(f"xp_keras.{backend}")
        x = namespace.asarray(image)
        result = xp_keras.to_numpy(_summarise(xp_keras.get_namespace(x), x))
        devices = ", ".join(map(str, namespace.__array_namespace_info__().devices()))
    except Exception as failure:
        return "?", "?", f"FAILS: {type(failure).__name__}: {failure}"
    agrees = result.dtype == image.dtype and np.allclose(result, _summarise(np, image), rtol=1e-5)
    version = RELEASES[backend].partition("-")[0]
    return version, devices, "agrees" if agrees else f"DISAGREES: {result}"


def main() -> int:
    argparse.ArgumentParser(prog="python -m xp_keras", description=__doc__).parse_args()
    image = np.sqrt(np.arange(20, dtype=np.float32)).reshape(4, 5)
    image[1, 2] = np.nan
    rows = [("backend", "version", "devices", "with NumPy"), *[(name, *_check(name, image)) for name in BACKENDS]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print(f"xp_keras {xp_keras.__version__}")
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    return int(any(row[-1].startswith(("FAILS", "DISAGREES")) for row in rows))


if __name__ == "__main__":
    # For this process alone: no usage report from OpenVINO, and no start-up chatter from TensorFlow.
    os.environ.setdefault("CI", "true")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    sys.exit(main())
