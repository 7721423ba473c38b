"""What the supported releases of the backends spell differently."""

import importlib

from xp_keras._core.versions import is_at_least


def is_before(package, release):
    return not is_at_least(importlib.import_module(package), release)


def jax_in_32_bits():
    return importlib.import_module("xp_keras._backends.jax.hooks").enable_x64(False)
