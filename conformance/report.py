"""A run's result, as JSON and as Markdown."""

import json
from collections import Counter
from dataclasses import asdict, dataclass
from pathlib import Path

from conformance.known import Verdict
from xp_keras._primitives.primitive import PRIMITIVES


@dataclass
class Result:
    namespace: str
    examples: int
    seed: int
    outcomes: dict[str, str]
    verdict: Verdict
    #: For OpenVINO: (who computed, primitive, dtype, how often).
    steps: list[tuple[str, str, str, int]]

    @property
    def counts(self) -> Counter[str]:
        return Counter(outcome if outcome in ("passed", "skipped") else "failed" for outcome in self.outcomes.values())

    def summary_row(self) -> str:
        counts = self.counts
        cells = (self.namespace, counts["passed"], counts["failed"], counts["skipped"], len(self.verdict.problems))
        return f"| {' | '.join(map(str, cells))} |"


SUMMARY_HEADER = "| Namespace | Passed | Failed | Skipped | Not as listed |\n|---|---|---|---|---|"


def float32_coverage(steps: list[tuple[str, str, str, int]]) -> tuple[set[str], set[str]]:
    """Return the float32 primitives outside the decompositions, and those of them that OpenVINO ran."""
    wanted = {
        name
        for name, each in PRIMITIVES.items()
        if "float32" in each.dtypes and each.family not in ("decomposition", "composite")
    }
    return wanted, wanted & {primitive for who, primitive, dtype, _ in steps if who != "host" and dtype == "float32"}


def _openvino_section(steps: list[tuple[str, str, str, int]]) -> list[str]:
    lines = ["", "| Dtype | Steps | Run by OpenVINO |", "|---|---|---|"]
    for name in sorted({dtype for who, _, dtype, _ in steps if who != "graph"}):
        own, total = (
            sum(n for who, _, dtype, n in steps if dtype == name and who in whos)
            for whos in (("openvino",), ("openvino", "host"))
        )
        lines.append(f"| {name} | {total} | {own / total:.1%} |")
    wanted, ran = float32_coverage(steps)
    return [
        *lines,
        "",
        f"OpenVINO ran {len(ran)} of {len(wanted)} float32 primitives; not {', '.join(sorted(wanted - ran))}.",
    ]


def write(result: Result, folder: Path) -> None:
    """Write `<namespace>.json` and `<namespace>.md`."""
    record = {"counts": result.counts, **asdict(result)}
    (folder / f"{result.namespace}.json").write_text(json.dumps(record, indent=1), encoding="utf-8")
    lines = [f"# xp_keras.{result.namespace}", "", f"{result.examples} examples a test, seed {result.seed}.", ""]
    lines += [SUMMARY_HEADER, result.summary_row(), "", "| Known reason | Failed |", "|---|---|"]
    lines += [f"| {reason} | {len(tests)} |" for reason, tests in result.verdict.explained.items()]
    lines += ["", *[f"- {problem}" for problem in result.verdict.problems]] if result.verdict.problems else []
    lines += _openvino_section(result.steps) if result.steps else []
    (folder / f"{result.namespace}.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
