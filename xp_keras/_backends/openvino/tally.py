"""Counting who computes each step, for the published share of OpenVINO's own work."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

_tallies: list[Counter[tuple[str, str, str]]] = []


@contextmanager
def counting(counts: Counter[tuple[str, str, str]]) -> Iterator[None]:
    """Add each step in any thread to `counts`, under (who, primitive, dtype).

    Who is "openvino", "host", or "graph" for a step that became part of a larger model.
    """
    _tallies.append(counts)
    try:
        yield
    finally:
        _tallies.pop()


def record(who: str, primitive: str, dtype: str) -> None:
    for counts in _tallies:
        counts[who, primitive, dtype] += 1
