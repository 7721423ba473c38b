"""A model's two files."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import openvino as ov

from xp_keras._core.errors import error
from xp_keras._export.openvino.runtime import core


def save(model: Any, path: Path) -> None:
    try:
        ov.save_model(model, path, compress_to_fp16=False)
    except RuntimeError as failure:
        if "iostream" not in str(failure):
            raise
        raise error(OSError, f"the model could not be written to {path.parent}. Is the disk full?") from failure


def reread(model: Any, edit: Callable[[ElementTree.Element], None] | None = None) -> Any:
    """Return the model as it comes back from its files, with weights of its own. `edit` may change its XML."""
    with tempfile.TemporaryDirectory() as folder:
        save(model, path := Path(folder, "model.xml"))
        root, beside = ElementTree.parse(path).getroot(), path.with_suffix(".bin")
        weights = ov.Tensor(ov.Type.u8, [beside.stat().st_size])
        with beside.open("rb") as file:
            file.readinto(weights.data)
    if edit is not None:
        edit(root)
    return core().read_model(ElementTree.tostring(root, "unicode"), weights)
