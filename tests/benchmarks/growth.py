"""How a cost grows with ten times the work. If it is linear, each ratio is 1."""

import time
import tracemalloc

from tests.benchmarks.rows import Row

FEW, MANY = 60, 600


def _seconds(call):
    start = time.process_time()
    call()
    return time.process_time() - start


def _bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(function, work, few, many, *, rounds, has_memory=True):
    """Yield the rows of time and memory for two calls, one of `FEW` parts and one of `MANY`."""
    for quantity, measure in {"time": _seconds, **({"memory": _bytes} if has_memory else {})}.items():
        ours, tenth = (min(measure(call) for _ in range(rounds)) for call in (many, few))
        yield Row(function, ours, tenth * MANY / FEW, call=f"{quantity} of {work}")
