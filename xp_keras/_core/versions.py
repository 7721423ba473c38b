"""The revisions of the standard that the namespaces satisfy, and the releases of the backends that they need."""

import re
from types import ModuleType
from typing import TypeVar

_Row = TypeVar("_Row")

API_VERSION = "2025.12"
_SATISFIED = ("2021.12", "2022.12", "2023.12", "2024.12", API_VERSION)

#: The oldest releases that are tested. Older ones have other faults than the rules correct.
OLDEST = {
    "numpy": "2.0",
    "array_api_compat": "1.11",
    "ml_dtypes": "0.5",
    "scipy": "1.17",
    "jax": "0.6.2",
    "torch": "2.7",
    "tensorflow": "2.19",
    "mlx": "0.32.5",
    "openvino": "2026.5",
    "onnx": "1.22",
    "onnxruntime": "1.32",
    "tqdm": "4.66",
}
#: The installed release of each of these that is in use.
RELEASES: dict[str, str] = {}


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def is_at_least(package: ModuleType, release: str) -> bool:
    return _numbers(str(package.__version__)) >= _numbers(release)


def only_since(package: ModuleType, release: str, *rows: _Row) -> tuple[_Row, ...]:
    """Return rows of a table of rules if the installed package has what they run, and has it right."""
    return rows if is_at_least(package, release) else ()


def only_before(package: ModuleType, release: str, *rows: _Row) -> tuple[_Row, ...]:
    """Return rows of a table of rules unless the installed package is known to do without them."""
    return () if is_at_least(package, release) else rows


def check_release(package: ModuleType) -> None:
    """Raise an ImportError if the installed release of `package` is too old."""
    name, version = package.__name__.partition(".")[0], str(package.__version__)
    RELEASES[name] = version
    if not is_at_least(package, OLDEST[name]):
        raise ImportError(
            f"xp_keras needs {name} {OLDEST[name]} or later, and {version} is installed. "
            f'Upgrade it: pip install "{name}>={OLDEST[name]}"',
            name=name,
        )


def check_api_version(api_version: str | None) -> None:
    """Raise a ValueError for a revision that is not supported."""
    if api_version is not None and api_version not in _SATISFIED:
        raise ValueError(f"api_version {api_version!r} is not supported. Choose among {', '.join(_SATISFIED)}.")
