"""Measure xp_keras and its peers in turn, and print how many times as fast it is."""

import argparse
import dataclasses
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks import page, report
from tests.benchmarks.rows import PEAK_MEMORY, Row
from tests.support import ALL_BACKENDS, ROOT

NAMESPACES = (*ALL_BACKENDS, "jax.wrapped", "torch.wrapped", "mlx.wrapped")
_SETTINGS = {"CI": "true", "JAX_ENABLE_X64": "1", "SCIPY_ARRAY_API": "1", "TF_CPP_MIN_LOG_LEVEL": "3"}
# Large blocks then go back to the system when freed, so that resident memory follows what is in use.
_FOR_MEMORY = {"MALLOC_MMAP_THRESHOLD_": "65536"}


def measure(namespace, quantity, work, only):
    """Return the rows of one process, and whether it ran to its end."""
    environment = os.environ | _SETTINGS | (_FOR_MEMORY if quantity == "memory" else {})
    command, start = [sys.executable, "-m", "tests.benchmarks.worker", namespace, quantity, work, *only], time.time()
    done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    rows = [Row(**json.loads(line)) for line in done.stdout.splitlines() if line.startswith("{")]
    print(f"{namespace}: {len(rows)} measurements of {quantity} in {time.time() - start:.0f} s", file=sys.stderr)
    if done.returncode:
        print(f"{namespace}: stopped with status {done.returncode} after {rows[-1:]}", file=sys.stderr)
    return rows, not done.returncode


def parse_options():
    parser = argparse.ArgumentParser(prog="nox -s bench --", description=__doc__)
    parser.add_argument("namespaces", nargs="*", default=NAMESPACES, help=", ".join(NAMESPACES))
    parser.add_argument("--work", default="", help="only the work whose name contains this, such as small or million")
    parser.add_argument("--only", type=lambda names: names.split(","), default=[], help="only these: add,linalg.inv")
    parser.add_argument("--below", type=float, metavar="RATIO", help="list each call under this ratio")
    parser.add_argument("--json", type=Path, help="write every measurement here")
    parser.add_argument("--page", type=Path, help="write the figures into this page, and its chart beside it")
    parser.add_argument("--load", type=Path, nargs="+", metavar="JSON", help="read these files instead of measuring")
    options = parser.parse_args()
    if unknown := set(options.namespaces) - set(NAMESPACES):
        parser.error(f"no such namespace: {', '.join(sorted(unknown))}")
    return options


def load(options):
    """Return the chosen rows of saved runs. A later file replaces what an earlier one has for the same function."""
    saved = {}
    for path in options.load:
        rows = [Row(**row) for row in json.loads(path.read_text())]
        saved |= report.grouped(rows, lambda row: (row.work, row.namespace, row.function))
    return [
        row
        for (work, namespace, function), rows in saved.items()
        if options.work in work and namespace in options.namespaces and (not options.only or function in options.only)
        for row in rows
    ]


def measure_all(options):
    """Return the chosen rows, and whether every process ran to its end."""
    quantities = ["time"] if not options.work or options.work not in PEAK_MEMORY else []
    quantities += ["memory"] if options.work in PEAK_MEMORY and sys.platform == "linux" else []
    runs = [measure(name, each, options.work, options.only) for name in options.namespaces for each in quantities]
    return [row for rows, _ in runs for row in rows], all(finished for _, finished in runs)


def main():
    options = parse_options()
    rows, finished = (load(options), True) if options.load else measure_all(options)
    if options.json:
        options.json.write_text(json.dumps([dataclasses.asdict(row) for row in rows], indent=1))
    print(report.table(rows))
    lists = {
        "Peers that are not one plain call": report.helped_peers(rows),
        "Functions without a ratio": report.without_peer(rows),
        "Calls that are not counted": report.problems(rows),
        f"Calls below {options.below} (ratio, ours, the peer's)": report.below(rows, options.below or 0),
    }
    for title, lines in lists.items():
        if lines:
            print(f"\n{title}:\n\n{lines}")
    if options.page and finished:
        options.page.write_text(page.refreshed(options.page.read_text(encoding="utf-8"), rows), encoding="utf-8")
        report.chart(rows, options.page.with_suffix(".png"))
    return 0 if finished and rows else 1


if __name__ == "__main__":
    sys.exit(main())
