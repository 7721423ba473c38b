"""The progress bar of an export."""

from typing import Any

from tqdm import tqdm

_SECONDS_BEFORE_IT_SHOWS = 3


def progress_bar() -> Any:
    """Count the trace, the model, and whatever the check adds. It shows only on a terminal, and after some seconds."""
    return tqdm(desc="Exporting", total=2, unit="step", delay=_SECONDS_BEFORE_IT_SHOWS, disable=None, leave=False)
