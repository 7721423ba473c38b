"""Run a checkout of array-api-tests on xp_keras' namespaces."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from conformance import known, report
from xp_keras._core.versions import API_VERSION
from xp_keras._dispatch import NAMESPACES

SUITE_COMMIT = "55fcc60179efa2680ddd6cd926ddf17b83530e2b"
ROOT = Path(__file__).resolve().parent.parent
NO_SUITE = f"""No checkout of the suite was found. It lives at https://github.com/data-apis/array-api-tests,
and the supported commit is {SUITE_COMMIT}, with its submodule array-api.
Name your checkout with --suite PATH or ARRAY_API_TESTS_DIR."""


def run_suite(namespace: str, options: argparse.Namespace) -> report.Result:
    log = options.output / f"{namespace}.jsonl"
    log.write_text("")
    environment = os.environ | {
        "ARRAY_API_TESTS_MODULE": f"xp_keras.{namespace}",
        "ARRAY_API_TESTS_SKIP_DTYPES": "complex128" if namespace.startswith("mlx") else "",
        "ARRAY_API_TESTS_VERSION": API_VERSION,
        "CI": "true",
        "JAX_ENABLE_X64": "1",
        "PYTHONPATH": str(ROOT),
        "XP_KERAS_CONFORMANCE_LOG": str(log),
    }
    command = [sys.executable, "-m", "pytest", "array_api_tests", "-p", "conformance.plugin", "-p", "no:cacheprovider"]
    command += ["-q", "-rN", f"--tb={'short' if options.tracebacks else 'no'}", "-W", "ignore", "--disable-deadline"]
    command += [f"--max-examples={options.examples}", f"--hypothesis-seed={options.seed}", "-k", options.select]
    status = subprocess.run(command, cwd=options.suite, env=environment, check=False).returncode
    outcomes: dict[str, str] = {}
    steps = []
    for record in map(json.loads, log.read_text(encoding="utf-8").splitlines()):
        outcomes |= dict.fromkeys(record.get("collected", []), "not run")
        outcomes |= {record["test"]: record["outcome"]} if "test" in record else {}
        steps += record.get("steps", [])
    log.unlink()
    verdict = known.judge(outcomes, known.load(namespace), is_complete=not options.select)
    if status not in (0, 1) or not outcomes:
        verdict.problems.insert(0, f"pytest crashed or ran nothing (exit status {status})")
    return report.Result(namespace, options.examples, options.seed, outcomes, verdict, steps)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nox -s conformance --", description=__doc__)
    parser.add_argument(
        "namespaces", nargs="*", metavar="namespace", help=f"among {', '.join(NAMESPACES)}; all by default"
    )
    parser.add_argument("--suite", type=Path, default=os.environ.get("ARRAY_API_TESTS_DIR"), help="the checkout")
    parser.add_argument("--examples", type=int, default=20, help="examples a test (default: 20)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--select", default="", help="run only the tests that match, as pytest's -k")
    parser.add_argument("--tracebacks", action="store_true")
    parser.add_argument("--output", type=Path, default=ROOT / "conformance" / "results", help="folder for the tables")
    options = parser.parse_args(arguments)
    if unknown := set(options.namespaces) - set(NAMESPACES):
        parser.error(f"unknown namespace {', '.join(unknown)}")
    if (
        options.suite is None
        or not (options.suite / "array_api_tests").is_dir()
        or not (options.suite / "array-api" / "src").is_dir()
    ):
        print(NO_SUITE, file=sys.stderr)
        return 2
    options.output = options.output.resolve()
    options.output.mkdir(parents=True, exist_ok=True)
    results = []
    for namespace in options.namespaces or NAMESPACES:
        print(f"\nxp_keras.{namespace}", flush=True)
        results.append(run_suite(namespace, options))
        report.write(results[-1], options.output)
        for problem in results[-1].verdict.problems[:40]:
            print(f"  {problem}")
    print(
        "",
        report.SUMMARY_HEADER,
        *[result.summary_row() for result in results],
        f"\nTables: {options.output}",
        sep="\n",
    )
    return int(any(result.verdict.problems for result in results))


if __name__ == "__main__":
    sys.exit(main())
