"""Writing a model's files."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from xp_keras._core.errors import error


def checked_path(path: str | os.PathLike[str] | None, suffix: str) -> Path | None:
    if path is not None and Path(path).suffix != suffix:
        raise error(ValueError, f"the path must end in {suffix}, unlike {os.fspath(path)!r}.")
    return None if path is None else Path(path)


def replace_files(path: Path, write: Callable[[Path], object]) -> None:
    """Replace `path` and the files that `write` puts beside it. At no time is there a model that mixes old and new.

    A loaded model maps the old weights, and must go on seeing those.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        write(Path(folder, path.name))
        *beside, main = sorted(Path(folder).iterdir(), key=lambda each: each.name == path.name)
        for new in (*beside, main):
            if (old := path.with_name(new.name)).exists():
                shutil.copymode(old, new)
        if beside:
            # Were the process to end midway, the old graph would load with the new weights.
            path.unlink(missing_ok=True)
        for new in (*beside, main):
            new.replace(path.with_name(new.name))
