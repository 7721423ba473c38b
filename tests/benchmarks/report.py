"""Turns rows into the table, the lists below it, and the chart."""

import statistics
from collections import defaultdict

import numpy as np

from tests.benchmarks.rows import PEAK_MEMORY, PEER_SHARES

_COLUMNS = (
    "Work",
    "Namespace",
    "Peer",
    "Mean",
    "Copies alike",
    "Functions",
    "Least",
    "10%",
    "Median",
    "90%",
    "Slowest",
)


def grouped(rows, key):
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def by_work(rows):
    groups = grouped(rows, lambda row: (row.work, row.namespace, row.peer))
    return sorted(groups.items(), key=lambda item: item[0][0].lower())


def _counted(rows):
    return [row for row in rows if row.ratio]


def mean(rows):
    return statistics.geometric_mean(row.ratio for row in rows)


def entries(rows):
    """Return the rows of each function in each dtype, slowest first, so that one dtype cannot hide the other."""
    return sorted(grouped(_counted(rows), lambda row: (row.function, row.dtype)).values(), key=mean)


def overall(rows):
    """Return the geometric mean in which each function counts once, and the number of functions."""
    functions = grouped(entries(rows), lambda entry: entry[0].function).values()
    means = [statistics.geometric_mean(map(mean, own)) for own in functions]
    return statistics.geometric_mean(means), len(means)


def figure(ratio):
    return f"{ratio:.2f}" if ratio >= 0.1 else f"{ratio:.2g}"


def _notes(rows):
    notes = "; ".join(dict.fromkeys(note for row in rows for note in row.notes))
    return f" ({notes})" if notes else ""


def _named(entry):
    dtype = entry[0].dtype if entry[0].dtype != "float32" else ""
    return " ".join(filter(None, [f"`{entry[0].function}`", dtype, figure(mean(entry))])) + _notes(entry)


def table(rows, slowest=5):
    lines = [_COLUMNS, ["---"] * len(_COLUMNS)]
    for labels, group in by_work(_counted(rows)):
        ranked, (whole, count) = entries(group), overall(group)
        spread = np.percentile([mean(entry) for entry in ranked], [0, 10, 50, 90])
        last = ", ".join(map(_named, ranked[:slowest])) if len(ranked) > 1 else ""
        alike, _ = overall([row for row in group if PEER_SHARES not in row.notes] or group)
        lines.append([*labels, figure(whole), figure(alike), str(count), *map(figure, spread), last])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def helped_peers(rows):
    """List the figures whose peer was given other work than its plain call, wherever they rank."""
    lines = []
    for (work, namespace, _), group in by_work(row for row in rows if row.work != PEAK_MEMORY):
        if helped := [entry for entry in entries(group) if any("the peer is" in note for note in entry[0].notes)]:
            lines.append(f"- {work}, {namespace}: {', '.join(map(_named, helped))}")
    return "\n".join(lines)


def without_peer(rows):
    lines = []
    for (work, namespace, _), group in by_work(row for row in rows if row.work != PEAK_MEMORY):
        functions = grouped(group, lambda row: row.function)
        if names := [name for name, calls in functions.items() if not _counted(calls)]:
            lines.append(f"- {work}, {namespace} ({len(names)}): {' '.join(names)}")
    return "\n".join(lines)


def problems(rows):
    return "\n".join(
        dict.fromkeys(f"- {r.namespace}: `{r.call or r.function}`: {r.problem}" for r in rows if r.problem)
    )


def below(rows, limit):
    """List each call under a ratio, with both measurements."""
    lines = []
    for (work, namespace, _), group in by_work(row for row in _counted(rows) if row.ratio < limit):
        scale, unit = (1e-6, "MB") if work == PEAK_MEMORY else (1e6, "µs")
        lines.append(f"{work}, {namespace}")
        for row in sorted(group, key=lambda row: row.ratio):
            both = f"{row.ours * scale:11.2f} {row.theirs * scale:11.2f} {unit}"
            lines.append(f"{row.ratio:7.3f} {both}  {row.call or row.function}{_notes([row])}")
    return "\n".join(lines)


def chart(rows, path):
    from matplotlib.figure import Figure

    groups = by_work(row for row in _counted(rows) if row.work.startswith(("small", "a million")))[::-1]
    canvas = Figure(figsize=(10, 1 + 0.25 * len(groups)), layout="constrained")
    axes = canvas.subplots()
    for height, (_, group) in enumerate(groups):
        ratios = [mean(entry) for entry in entries(group)]
        axes.plot(ratios, [height] * len(ratios), ".", color="#9db7d5", alpha=0.6)
        axes.plot(overall(group)[0], height, "D", color="#16406e")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_yticks(range(len(groups)), [f"{work}, {namespace} / {peer}" for (work, namespace, peer), _ in groups])
    axes.set(xscale="log", xlabel="times as fast as the peer (dots: functions, diamond: geometric mean)")
    canvas.savefig(path, dpi=90)
