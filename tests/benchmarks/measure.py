"""Times and peak memory of a statement. It is compiled into a bare loop, since a call may take only 0.3 µs."""

import sys
import time
import timeit
from dataclasses import dataclass
from pathlib import Path

import xp_keras
from tests.support.cases import leaves

_WAITS = {"jax": "({}).block_until_ready()", "mlx": "_mx.eval({})"}


@dataclass
class Statement:
    """An expression, the values of its names, and the text around it that waits for its result."""

    expression: str
    scope: dict
    waiting: str = "{}"

    def evaluate(self):
        return eval(self.expression, dict(self.scope))

    def awaited(self, result, *, unwrap=False, backend="jax"):
        """Return the statement followed by a wait for each lazy array of a result such as `result`."""
        are_arrays = all(hasattr(leaf, "__dlpack__") and not isinstance(leaf, type) for leaf in leaves(result))
        if backend not in _WAITS or not are_arrays:
            return self
        waiting = wait = _WAITS[backend].format("_unwrap({})" if unwrap else "{}")
        if isinstance(result, list | tuple):
            is_nested = any(isinstance(part, list | tuple) for part in result)
            waiting = f"for _leaf in {'_leaves({})' if is_nested else '{}'}: " + wait.format("_leaf")
        helpers = {"_unwrap": xp_keras.unwrap, "_leaves": leaves, "_mx": sys.modules.get("mlx.core")}
        return Statement(self.expression, self.scope | helpers, waiting)

    def timer(self):
        """Return a function that runs the statement a number of times and gives the seconds."""
        as_locals = "; ".join(f"{name} = _scope[{name!r}]" for name in self.scope)
        return timeit.Timer(self.waiting.format(self.expression), as_locals, globals={"_scope": self.scope}).timeit


def race(*statements, rounds=5, budget=0.0015, pause=0, best=min):
    """Return the seconds that each takes, over rounds of about `budget` seconds in which they take turns."""

    def seconds(timer, count):
        if pause:
            time.sleep(pause)
        return timer(count) / count

    def count_for(timer):
        # The first call after another statement's finds the caches cold.
        first = seconds(timer, 1)
        return 1 if first > budget else max(1, int(budget / seconds(timer, 3)))

    plans = [(timer, count_for(timer)) for timer in [statement.timer() for statement in statements]]
    times = []
    for _ in range(rounds):
        times.append([seconds(timer, count) for timer, count in plans])
        if len(times) >= 3 and sum(times[-1]) > 50 * budget:
            break
    return [best(column) for column in zip(*times, strict=True)]


def resident(field):
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) * 1024


def peak_memory(statement):
    """Return how far one run raises the resident memory, on Linux."""
    timer = statement.timer()
    timer(1)
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    timer(1)
    return resident("VmHWM") - before
