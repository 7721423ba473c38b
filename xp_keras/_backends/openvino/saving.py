"""Writing a model to disk."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import openvino as ov


def save(model: Any, path: Path) -> None:
    """Replace the files whole or not at all. A loaded model maps the old weights, and must go on seeing those."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        ov.save_model(model, draft, compress_to_fp16=False)
        for suffix in (".bin", ".xml"):
            new, old = draft.with_suffix(suffix), path.with_suffix(suffix)
            if old.exists():
                shutil.copymode(old, new)
            new.replace(old)
