"""Writes the measured blocks of the page on performance. The marker of a block names its kind and its work."""

import datetime
import importlib.metadata
import os
import platform
import re
from pathlib import Path

from tests.benchmarks import report
from tests.benchmarks.rows import PEER_SHARES

_BLOCK = re.compile(r"(<!-- measured: (\w+)(.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
_PACKAGES = ("numpy", "jax", "torch", "tensorflow-cpu", "openvino", "onnxruntime", "mlx", "array-api-compat")
#: Ratios between these are within the noise of a run.
_LEVEL = 0.9, 1.1


def _table(columns, lines):
    return "\n".join(f"| {' | '.join(line)} |" for line in [columns, ["---"] * len(columns), *lines])


def _verdicts(rows):
    lines = []
    for work, group in report.grouped(rows, lambda row: row.work).items():
        cells = [[], [], []]
        for (_, namespace, _), own in report.by_work(group):
            mean, _ = report.overall(own)
            name = "" if work.startswith(("exported", "a token", "scikit", "import")) else f"{namespace} "
            cells[(mean < _LEVEL[1]) + (mean < _LEVEL[0])].append(name + report.figure(mean))
        lines.append([work, "; ".join(dict.fromkeys(row.peer for row in group)), *map(", ".join, cells)])
    return _table(["Work", "Peer", "We win", "Level", "We lose"], lines)


def _machine(_):
    processor = re.search(r"model name\s*: (.*)", cpu := Path("/proc/cpuinfo").read_text())[1]
    releases = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in _PACKAGES)
    return (
        f"One run on {datetime.date.today()}, on {os.cpu_count()} cores of an {processor}, "
        f"{'with' if 'avx512f' in cpu else 'without'} AVX-512. Python {platform.python_version()}, {releases}."
    )


def _slow(rows, limit):
    lines = []
    for (work, namespace, _), group in report.by_work(row for row in rows if PEER_SHARES not in row.notes):
        slow = [entry for entry in report.entries(group) if report.mean(entry) < limit]
        if names := dict.fromkeys(f"`{entry[0].function}`" for entry in slow):
            lines.append(f"- **{work}, {namespace}:** {', '.join(names)}")
    return "\n".join(lines)


def _each(rows):
    lines = []
    for (work, namespace, peer), group in report.by_work(rows):
        each = report.grouped(group, lambda row: row.function).items()
        ratios = "; ".join(f"{name} {report.figure(report.mean(own))}" for name, own in each)
        lines.append([work, peer, namespace, ratios])
    return _table(["Work", "Peer", "Namespace", "Ratios"], lines)


_KINDS = {
    "verdicts": _verdicts,
    "machine": _machine,
    "functions": lambda rows: report.table(rows, slowest=3),
    "thirds": lambda rows: _slow([row for row in rows if row.namespace != "openvino"], 1 / 3),
    "halves": lambda rows: _slow(rows, 1 / 2),
    "each": _each,
}


def refreshed(text, rows):
    """Return the page with these rows in its blocks. Raise if a block finds no rows, or some work no block."""
    rows, shown = [row for row in rows if row.ratio], set()

    def block(found):
        chosen = []
        for work in filter(None, map(str.strip, found[3].split(";"))):
            if not (own := [row for row in rows if row.work.startswith(work)]):
                raise LookupError(f"the run has not measured {work!r}")
            chosen += own
        shown.update(row.work for row in chosen)
        return f"{found[1]}\n{_KINDS[found[2]](chosen)}\n\n{found[4]}"

    text = _BLOCK.sub(block, text)
    if missing := {row.work for row in rows} - shown:
        raise LookupError(f"the page has no block for {sorted(missing)}")
    return text
