"""Saying what to do about a backend that is missing or too old."""

import importlib

from xp_keras._core.versions import check_release

# ml_dtypes gives NumPy, and so every exchange through the host, a bfloat16.
_COMPANIONS = ("ml_dtypes",)


def install_command(backend: str) -> str:
    return f'pip install ".[{backend}]"'


def require(backend: str, *runtimes: str) -> None:
    """Import a backend's packages, or raise an ImportError that names the install command."""
    packages, backend = (backend, *runtimes, *_COMPANIONS), backend.partition(".")[0]
    for package in packages:
        try:
            module = importlib.import_module(package)
        except ModuleNotFoundError as missing:
            if missing.name not in (package, package.partition(".")[0]):
                raise
            raise ModuleNotFoundError(
                f"xp_keras.{backend} needs {package}, which is not installed. "
                f"Install the extra xp_keras[{backend}]: in a clone of xp_keras, run {install_command(backend)}",
                name=package,
            ) from None
        check_release(module)
