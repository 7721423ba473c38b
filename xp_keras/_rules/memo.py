"""Rows for the functions of dtypes alone, whose answers never change."""

import functools

from xp_keras._core.dtypes import FULL_FLOAT
from xp_keras._core.dynamo import is_dynamo_tracing
from xp_keras._rules.entry import Clause, Entry, FunctionFix


class Remembered(FunctionFix):
    """Keep the shared body's answer for each combination of the namespace's own dtypes."""

    label = "remembered"

    def clauses(self, entry: Entry, dtypes: frozenset[str]) -> list[Clause]:
        known = entry.refer(frozenset(entry.xp._backend.dtypes.types))
        answer = entry.refer(functools.lru_cache(1024)(functools.partial(entry.declaration.body, xp=entry.xp)))
        names, is_eager = list(entry.parameters), f"not {entry.refer(is_dynamo_tracing)}()"
        if entry.spell(names[0]) == names[0]:
            tests = [f"(_type({name}) in {known} or _type({name}) is str)" for name in names]
            return [Clause([is_eager, *tests], f"{answer}({', '.join(names)})")]
        first, second, is_pair = f"{names[0]}[0]", f"{names[0]}[1]", f"len({names[0]}) == 2"
        floats = entry.refer(frozenset(entry.xp._backend.dtypes.by_name[name] for name in FULL_FLOAT))
        ways = {
            f"{answer}({first}, {second})": [f"_type({first}) in {known}", f"_type({second}) in {known}"],
            f"{answer}({first}.dtype, {second}.dtype)": [entry.is_array(first), entry.is_array(second)],
            f"{first}.dtype": [f"_type({second}) is float", entry.is_array(first), f"{first}.dtype in {floats}"],
        }
        return [Clause([is_eager, is_pair, *tests], call) for call, tests in ways.items()]
