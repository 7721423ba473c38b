"""The only code that imports a framework: a folder for each, and what several of them share."""

# A backend's tables name composite primitives, which the shared functions declare on import.
import xp_keras._extras  # noqa: F401
