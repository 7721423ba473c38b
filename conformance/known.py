"""The lists of known failures, and the verdict on a run."""

import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

KINDS = ("erratum", "native array", "missing dtype", "other subject")


@dataclass(frozen=True)
class KnownFailure:
    """Tests that fail for one reason."""

    kind: str
    reason: str
    #: For a native array, a statement that fails with that array alone. For an erratum, the source.
    #: For a client's test with another subject than the namespace, what it does that shows this.
    evidence: str
    #: Regular expressions for the start of a test's name.
    tests: list[str]
    #: Whether it may also pass, by the examples drawn or the roundings of the processor.
    depends_on_examples: bool = False
    #: In a client's list, the namespaces on which they fail, if not all.
    namespaces: list[str] | None = None

    def covers(self, test: str) -> bool:
        return any(re.match(pattern, test) for pattern in self.tests)


def load(name: str) -> list[KnownFailure]:
    """Return the list of a namespace, for the official suite, or of a client."""
    text = (Path(__file__).parent / "known_failures" / f"{name}.toml").read_text(encoding="utf-8")
    failures = [KnownFailure(**entry) for entry in tomllib.loads(text).get("failure", [])]
    for failure in failures:
        if failure.kind not in KINDS:
            raise ValueError(f"{name}: a failure's kind must be among {KINDS}, not {failure.kind!r}.")
    return failures


@dataclass
class Verdict:
    """The failed tests by reason, and what makes the run fail."""

    explained: dict[str, list[str]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def judge(outcomes: dict[str, str], known: list[KnownFailure], *, is_complete: bool = True) -> Verdict:
    """Compare the outcome of each test with the list. In a complete run, every pattern must name a test."""
    verdict = Verdict()
    for test, outcome in outcomes.items():
        listed = [failure for failure in known if failure.covers(test)]
        if outcome == "failed" and listed:
            verdict.explained.setdefault(listed[0].reason, []).append(test)
        elif outcome not in ("passed", "skipped"):
            verdict.problems.append(f"new failure ({outcome}): {test}")
        elif any(not failure.depends_on_examples for failure in listed):
            verdict.problems.append(f"listed, but no longer fails: {test}")
    patterns = [pattern for failure in known for pattern in failure.tests] if is_complete else []
    verdict.problems += [
        f"listed, but names no test: {each}" for each in patterns if not any(re.match(each, test) for test in outcomes)
    ]
    return verdict
