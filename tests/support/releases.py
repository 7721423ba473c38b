"""What the supported releases of the backends spell differently."""

import contextlib
import importlib

from xp_keras._core.versions import is_at_least

#: The releases that CI installs. One table of rules serves all that are supported, and their faults differ.
AUDITED = {"numpy": "2.4.", "jax": "0.10.", "torch": "2.13.", "tensorflow": "2.22.", "mlx": "0.32."}


def is_audited(package):
    return importlib.import_module(package.replace("mlx", "mlx.core")).__version__.startswith(AUDITED[package])


def is_before(package, release):
    return not is_at_least(importlib.import_module(package), release)


def jax_in_32_bits():
    return importlib.import_module("xp_keras._backends.jax.hooks").enable_x64(False)


def with_default_settings(xp):
    """Return a context that turns off JAX's 64 bits, which the tests have on."""
    return jax_in_32_bits() if xp.__name__.startswith("xp_keras.jax") else contextlib.nullcontext()
