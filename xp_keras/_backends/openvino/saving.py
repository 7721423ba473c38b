"""Writing a model to disk."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import openvino as ov


def keep_precision(model: Any) -> None:
    """Mark every op, so that a processor with bfloat16 or float16 does not compute in that by default."""
    # The key is deprecated, but it is the only way to set the attribute from Python.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        for node in model.get_ops():
            node.get_rt_info()["precise_0"] = ""
            if node.get_type_name() == "Loop":
                keep_precision(node.get_function())


def save(model: Any, path: Path) -> None:
    """Replace the files whole or not at all. A loaded model maps the old weights, and must go on seeing those."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        ov.save_model(model, draft, compress_to_fp16=False)
        for suffix in (".bin", ".xml"):
            draft.with_suffix(suffix).replace(path.with_suffix(suffix))
