"""Cutting a failing program down to a few lines."""

from dataclasses import replace

from tests.programs.blocks import Body
from tests.programs.generate import EXAMPLE_BATCH
from tests.programs.judge import Judge
from tests.programs.program import Undecided
from tests.programs.shrink_blocks import pruned, simpler


def _has_a_batch(program):
    return len({run[program.parameters[0]].shape for run in program.runs}) > 1


def _pruned(program):
    """Drop the values and inputs that nothing reads. The first input stays if it may define the batch."""
    body = pruned(Body(program.steps, program.results))
    needed = set(body.reads())
    first = program.parameters[0]
    if _has_a_batch(program) or not needed & set(program.parameters):
        needed.add(first)
    runs = tuple({name: x for name, x in run.items() if name in needed} for run in program.runs)
    held = {name: way for name, way in program.held.items() if name in needed}
    return replace(program, runs=runs, steps=body.steps, held=held)


def _judge_after(run, steps):
    judge = Judge(run)
    for step in steps:
        judge.take(step)
    return judge


def _as_input(program, place):
    """Give the values of a step to the program instead."""
    targets, steps = program.steps[place].targets, program.steps
    runs = []
    for run in program.runs:
        try:
            values = _judge_after(run, steps[: place + 1]).values
        except Undecided:
            continue
        runs.append(run | {target: values[target].copy() for target in targets})
    for target in targets if _has_a_batch(program) else ():
        rows = [len(next(iter(run.values()))) for run in runs]
        example = runs[0][target].shape
        shapes = [(count, *example[1:]) if example[:1] == (EXAMPLE_BATCH,) else example for count in rows]
        if [run[target].shape for run in runs] != shapes:
            return None
    return replace(program, runs=tuple(runs), steps=steps[:place] + steps[place + 1 :])


def _smaller(program):
    steps, results = program.steps, program.results
    if program.layout != "bare":
        yield replace(program, layout="bare")
    if program.held:
        yield replace(program, held={})
    if len(results) > 1:
        yield from (replace(program, results=(name,)) for name in results)
        yield from (replace(program, results=results[:place] + results[place + 1 :]) for place in range(len(results)))
    if not all(step.targets for step in steps):
        yield replace(program, steps=tuple(step for step in steps if step.targets))
    for place in reversed(range(len(steps))):
        step = steps[place]
        if not step.targets:
            yield replace(program, steps=steps[:place] + steps[place + 1 :])
        elif set(step.targets) & set(results):
            rest = [name for name in results if name not in step.targets]
            yield replace(program, results=tuple(dict.fromkeys([*rest, *step.operands])))
    yield from (_as_input(program, place) for place in reversed(range(len(steps))) if steps[place].targets)
    for place in range(1, len(program.runs)) if len(program.runs) > 2 else ():
        yield replace(program, runs=(program.runs[0], program.runs[place]))
    if len(program.runs) == 2 and not _has_a_batch(program):
        yield from (replace(program, runs=(run,)) for run in program.runs)
    for body in simpler(Body(steps, results)):
        yield replace(program, steps=body.steps, results=body.results)


def shrink(program, failure, attempt):
    """Return the smallest program found that fails in the same way, and its failure."""
    while True:
        for candidate in map(_pruned, filter(lambda each: each and each.results, _smaller(program))):
            try:
                judge = _judge_after(candidate.runs[0], candidate.steps)
            except Undecided:
                continue
            if not judge.values.keys() >= set(candidate.results):
                continue
            found = attempt(candidate)
            if found and found.kind == failure.kind:
                program, failure = candidate, found
                break
        else:
            return program, failure
