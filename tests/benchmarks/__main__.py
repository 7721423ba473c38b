"""Measure xp_keras and its peers in turn, and print how many times as fast it is."""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from tests.support import ALL_BACKENDS, ROOT


def measure(backend, selection):
    environment = os.environ | {"CI": "true", "KERAS_BACKEND": backend, "TF_CPP_MIN_LOG_LEVEL": "3"}
    if selection == "peak memory":
        # Large blocks then go back to the system when freed, so that resident memory follows what is in use.
        environment["MALLOC_MMAP_THRESHOLD_"] = "65536"
    command = [sys.executable, "-m", "tests.benchmarks.measure", backend, selection]
    done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    rows = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
    print(f"{backend}: {len(rows)} measurements", file=sys.stderr)
    return rows


def summarise(rows):
    """Return each group's speed-ups by case, and their geometric mean."""
    groups = defaultdict(dict)
    for row in rows:
        groups[row["work"], row["backend"], row["peer"]][row["case"]] = row["theirs"] / row["ours"]
    return {key: (ratios, statistics.geometric_mean(ratios.values())) for key, ratios in groups.items()}


def table(rows, below=0.8):
    lines = ["| Work | Backend | Peer | Ratio | Cases below " + f"{below} |", "|---|---|---|---|---|"]
    for (work, backend, peer), (ratios, mean) in sorted(summarise(rows).items(), key=lambda item: item[0][0].lower()):
        losses = ", ".join(
            f"{name} {ratio:.2f}" for name, ratio in sorted(ratios.items(), key=lambda item: item[1]) if ratio < below
        )
        lines.append(f"| {work} | {backend} | {peer} | {mean:.2f} | {losses} |")
    return "\n".join(lines)


def chart(rows, path):
    from matplotlib.figure import Figure

    groups = sorted((item for item in summarise(rows).items() if item[0][0] != "peak memory"), reverse=True)
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    axes = figure.subplots()
    for height, (_, (ratios, mean)) in enumerate(groups):
        axes.plot(list(ratios.values()), [height] * len(ratios), ".", color="#9db7d5")
        axes.plot(mean, height, "D", color="#16406e")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_yticks(range(len(groups)), [f"{work}, {backend} / {peer}" for (work, backend, peer), _ in groups])
    axes.set(xscale="log", xlabel="times as fast as the peer (dots: cases, diamond: geometric mean)")
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(prog="nox -s bench --", description=__doc__)
    parser.add_argument("backends", nargs="*", default=ALL_BACKENDS)
    parser.add_argument("--work", default="", help="measure only the work whose name contains this")
    parser.add_argument("--json", type=Path, help="write every measurement here")
    parser.add_argument("--chart", type=Path, help="draw a chart here")
    options = parser.parse_args()
    selections = [options.work] if options.work else ["", "peak memory"] if sys.platform == "linux" else [""]
    rows = [row for backend in options.backends for selection in selections for row in measure(backend, selection)]
    print(table(rows))
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1))
    if options.chart:
        chart(rows, options.chart)


if __name__ == "__main__":
    main()
