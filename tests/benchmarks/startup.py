"""What comes before the first function: the import, and finding an array's namespace."""

import os
import statistics
import subprocess
import sys
import tempfile

import array_api_compat
import numpy as np

import xp_keras
from tests.benchmarks.measure import Statement, race
from tests.benchmarks.rows import Row
from tests.support.natives import native


def dispatch(backend, is_chosen):
    if is_chosen("get_namespace"):
        x = native(backend, np.ones(4, "float32"))
        finders = xp_keras.get_namespace, array_api_compat.array_namespace
        yield Row("get_namespace", *race(*[Statement("find(x)", {"find": find, "x": x}) for find in finders]))


def _seconds_to_import(packages, cache):
    """Both sides have their bytecode at hand, as after an installation."""
    code = f"import time; start = time.perf_counter(); import {packages}; print(time.perf_counter() - start)"
    environment = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
    return float(subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, check=True).stdout)


def import_time(_, is_chosen):
    if is_chosen("import"):
        sides = "xp_keras.numpy", "array_api_compat.numpy, array_api_extra"
        with tempfile.TemporaryDirectory() as cache:
            rounds = [[_seconds_to_import(side, cache) for side in sides] for _ in range(12)]
        yield Row("import", *[statistics.median(column) for column in zip(*rounds[1:], strict=True)])
