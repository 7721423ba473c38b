"""Where Dynamo stops at a loop or a branch of ours. Only Dynamo imports this, since it would import Dynamo."""

from typing import Any

import torch

from xp_keras._core.typing import Kernel


@torch.compiler.disable  # type: ignore[untyped-decorator]
def loop_that_needs_xp_keras_jit(function: Kernel, *args: Any, **kwargs: Any) -> Any:
    """Dynamo's message shows this name."""
    return function(*args, **kwargs)
