"""What the tests share."""

import os

ALL_BACKENDS = ("numpy", "jax", "torch", "tensorflow", "openvino")
#: XP_KERAS_BACKENDS narrows a run, as on a GPU machine that has only some of them.
BACKENDS = tuple(os.environ["XP_KERAS_BACKENDS"].split(",")) if "XP_KERAS_BACKENDS" in os.environ else ALL_BACKENDS
WRAPPING = tuple(name for name in BACKENDS if name in ("tensorflow", "openvino"))
#: How many times the usual number of examples a property test draws.
DEPTH = int(os.environ.get("XP_KERAS_DEPTH", "1"))
