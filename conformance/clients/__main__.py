"""Run on xp_keras' namespaces each Array API test of SciPy and scikit-learn that passes on array-api-strict."""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from conformance import known
from conformance.clients import BASELINE
from conformance.clients.session import Order
from xp_keras._dispatch import NAMESPACES

ROOT = Path(__file__).resolve().parents[2]
CLIENTS = ("scipy", "sklearn")
#: The clients find a namespace through its arrays, and only these have arrays that lead to ours.
FOUND_BY_CLIENTS = [name for name in NAMESPACES if name != "numpy" and f"{name}.wrapped" not in NAMESPACES]
#: The tests presume complex128, and float64 as the default. MLX has neither, so its failures are not listed.
LISTED = [name for name in FOUND_BY_CLIENTS if name != "mlx.wrapped"]


def outcomes_of(order: Order) -> dict[str, str]:
    log = Path(order.log)
    log.write_text("")
    environment = os.environ | {"CI": "true", "JAX_ENABLE_X64": "1", "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "conformance.clients.session"]
    done = subprocess.run(
        command, input=json.dumps(order), text=True, env=environment, cwd=log.parent, capture_output=True, check=False
    )
    if done.returncode not in (0, 1):
        print(
            f"{order.client} on {order.namespace} ended with {done.returncode}:",
            done.stdout[-2000:],
            done.stderr[-2000:],
        )
    records = map(json.loads, log.read_text(encoding="utf-8").splitlines())
    return dict.fromkeys(order.tests or (), "not run") | {record["test"]: record["outcome"] for record in records}


def check(client: str, options: argparse.Namespace) -> tuple[list[str], list[str]]:
    """Return a row of the table for each namespace, and what makes the run fail."""

    def log(namespace: str) -> str:
        return str(options.output / f"{client}-{namespace}.jsonl")

    baseline = outcomes_of(Order(client, BASELINE, log(BASELINE), options.paths, options.cases))
    tests = [test for test, outcome in baseline.items() if outcome == "passed"]
    if not tests:
        return [], [f"{client}: no test passed on array-api-strict"]
    files = sorted({test.partition("::")[0] for test in tests})
    orders = [Order(client, namespace, log(namespace), files, tests=tests) for namespace in options.namespaces]
    rows, problems = [], []
    with ThreadPoolExecutor(options.jobs) as pool:
        for namespace, outcomes in zip(options.namespaces, pool.map(outcomes_of, orders), strict=True):
            listed = [failure for failure in known.load(client) if namespace in (failure.namespaces or [namespace])]
            # The baseline passed it, so a test that skips itself needs a reason too.
            judged = {test: "failed" if outcome == "skipped" else outcome for test, outcome in outcomes.items()}
            verdict = known.judge(judged, listed, is_complete=not options.paths and options.cases is None)
            cells = (client, namespace, len(tests), Counter(judged.values())["passed"])
            rows.append(f"| {' | '.join(map(str, cells))} | {len(verdict.problems)} |")
            problems += [f"{client} on {namespace}: {problem}" for problem in verdict.problems]
    return rows, problems


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nox -s clients --", description=__doc__)
    among = f"among {', '.join(FOUND_BY_CLIENTS)}; all but MLX by default"
    parser.add_argument("namespaces", nargs="*", metavar="namespace", default=LISTED, help=among)
    parser.add_argument("--client", choices=CLIENTS, help="both by default")
    parser.add_argument("--paths", nargs="+", default=[], help="files or tests within the one client's package")
    parser.add_argument("--cases", type=int, help="run at most this many cases of each test function")
    parser.add_argument("--jobs", type=int, default=1, help="namespaces to run at once")
    parser.add_argument("--output", type=Path, default=ROOT / "conformance" / "results", help="folder for the logs")
    options = parser.parse_args(arguments)
    if unknown := set(options.namespaces) - set(FOUND_BY_CLIENTS):
        parser.error(f"the clients cannot find {', '.join(unknown)}. Choose among {', '.join(FOUND_BY_CLIENTS)}")
    if options.paths and not options.client:
        parser.error("--paths needs --client")
    options.output = options.output.resolve()
    options.output.mkdir(parents=True, exist_ok=True)
    results = [check(client, options) for client in ([options.client] if options.client else CLIENTS)]
    problems = [problem for _, found in results for problem in found]
    head = ["| Client | Namespace | Tests | Passed | Not as listed |", "|---" * 5 + "|"]
    print(*problems, "", *head, *[row for rows, _ in results for row in rows], f"\nLogs: {options.output}", sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
