"""The only code that imports a framework: a folder for each, and what several of them share."""

# A backend's tables name composite primitives, which the shared functions declare on import.
import array_api_compat
import numpy as np

import xp_keras._extras  # noqa: F401
from xp_keras._core.versions import check_release

check_release(np)
check_release(array_api_compat)
