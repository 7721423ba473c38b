"""MLX runs the C++ compiler for each fused kernel, which takes a second. Most tests trace and compile without those."""

import ctypes
import functools
import importlib
from pathlib import Path

_NO_FUSE, _ENABLED = 2, 3


@functools.cache
def _set_compile_mode():
    """Python has a switch only for compiling as a whole."""
    (library,) = Path(importlib.import_module("mlx.core").__file__).parent.glob("lib/libmlx.*")
    return ctypes.CDLL(str(library))._ZN3mlx4core16set_compile_modeENS0_11CompileModeE


def set_fusing(is_on):
    _set_compile_mode()(_ENABLED if is_on else _NO_FUSE)
