"""Rows for the functions of dtypes alone, whose answers never change."""

import functools

from xp_keras._rules.calls import outside_the_compiler
from xp_keras._rules.entry import Clause, Entry, FunctionFix


class Remembered(FunctionFix):
    """Keep the shared body's answer for each combination of the namespace's own dtypes."""

    label = "remembered"

    def clauses(self, entry: Entry, dtypes: frozenset[str]) -> list[Clause]:
        known = entry.refer(frozenset(entry.xp._backend.dtypes.types))
        answer = entry.refer(functools.lru_cache(1024)(functools.partial(entry.declaration.body, xp=entry.xp)))
        names = list(entry.parameters)
        if entry.spell(names[0]) != names[0]:
            tests = [f"len({names[0]}) == 2", f"_type({names[0]}[0]) in {known}", f"_type({names[0]}[1]) in {known}"]
        else:
            tests = [f"(_type({name}) in {known} or _type({name}) is str)" for name in names]
        return [Clause([*outside_the_compiler(entry), *tests], f"{answer}({', '.join(map(entry.spell, names))})")]
