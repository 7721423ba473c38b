"""What the tests share."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

ALL_BACKENDS = ("numpy", "jax", "torch", "tensorflow", "openvino", "mlx")
#: XP_KERAS_BACKENDS narrows a run, as on a GPU machine that has only some of them.
BACKENDS = tuple(os.environ["XP_KERAS_BACKENDS"].split(",")) if "XP_KERAS_BACKENDS" in os.environ else ALL_BACKENDS
#: The ONNX exporter needs NumPy alone, and is tested with it.
EXPORTERS = tuple({"numpy": "onnx"}.get(name, name) for name in BACKENDS if name in ("openvino", "numpy"))
#: The namespaces that return the array class.
WRAPPING = tuple(f"{name}.wrapped" if name in ("jax", "torch", "mlx") else name for name in BACKENDS if name != "numpy")
#: How many times the usual number of examples a property test draws.
DEPTH = int(os.environ.get("XP_KERAS_DEPTH", "1"))
#: XP_KERAS_DEVICE=cuda makes that torch's default device. JAX and TensorFlow take a GPU by themselves.
DEVICE = os.environ.get("XP_KERAS_DEVICE", "cpu")
ROOT = Path(__file__).resolve().parents[2]


def run_python(*arguments, environment=None, timeout=900):
    """Run Python in a fresh process at the project's root, for tests of imports, modes and crashes."""
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=ROOT,
        env=os.environ | (environment or {}),
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
    )


def assert_runs(code, **options):
    done = run_python("-c", textwrap.dedent(code), **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-3000:]
    return done.stdout
