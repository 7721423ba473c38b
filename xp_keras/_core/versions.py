"""The revisions of the standard that the namespaces satisfy."""

API_VERSION = "2025.12"
_SATISFIED = ("2021.12", "2022.12", "2023.12", "2024.12", API_VERSION)


def check_api_version(api_version: str | None) -> None:
    """Raise a ValueError for a revision that is not supported."""
    if api_version is not None and api_version not in _SATISFIED:
        raise ValueError(f"api_version {api_version!r} is not supported. Choose among {', '.join(_SATISFIED)}.")
