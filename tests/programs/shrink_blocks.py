"""Simpler forms of the blocks among some steps. Many make no sense, and the judge refuses those."""

from dataclasses import replace

from tests.programs.blocks import Block, Body, Cond, Grad, Scan, Vmap, While
from tests.programs.program import Kind, Step


def _without(items, place):
    return items[:place] + items[place + 1 :]


def pruned(body):
    """Drop the values that nothing reads."""
    needed, steps = set(body.results), []
    for step in reversed(body.steps):
        if not step.targets or needed.intersection(step.targets):
            kept = replace(step, bodies=tuple(map(pruned, step.bodies))) if isinstance(step, Block) else step
            needed.update(kept.operands)
            steps.insert(0, kept)
    return Body(tuple(steps), body.results)


def _without_result(block, place):
    returning = 1 if isinstance(block, While) else len(block.bodies)
    bodies = [replace(body, results=_without(body.results, place)) for body in block.bodies[:returning]]
    return replace(block, bodies=(*bodies, *block.bodies[returning:]), outputs=_without(block.outputs, place))


def _without_argument(block, place):
    """The bodies read it from their closure instead."""
    names = {block.parameters[place]: block.arguments[place]}
    if place < block.carried:
        block = replace(_without_result(block, place), carried=block.carried - 1)
    arguments, parameters = _without(block.arguments, place), _without(block.parameters, place)
    return replace(block.renamed(names), arguments=arguments, parameters=parameters)


def _one_call(block, body):
    """Return the steps of a body for its first call, with no block around them."""
    axes = block.in_axes if isinstance(block, Vmap) else {}
    if isinstance(block, Scan):
        axes = dict.fromkeys(block.parameters[block.carried :], 0)
    steps = [
        Step(f"xp.asarray({each.after(0)}, dtype=xp.{each.dtype})", (), Kind.MOVES, each.name) for each in block.numbers
    ]
    for name, argument in zip(block.parameters, block.arguments, strict=True):
        source = "{0}" if axes.get(name) is None else f"xp.moveaxis({{0}}, {axes[name]}, 0)[0, ...]"
        steps.append(Step(f"xp.copy({source})", (argument,), Kind.MOVES, name))
    outputs = zip(body.results, block.outputs, strict=True)
    return (*steps, *body.steps, *[Step("xp.copy({0})", (result,), Kind.MOVES, name) for result, name in outputs])


def _simpler_blocks(block):
    yield from (
        _without_result(block, place) for place in range(block.carried + isinstance(block, Grad), len(block.outputs))
    )
    if len(block.arguments) > isinstance(block, Grad):
        yield from (_without_argument(block, place) for place in range(len(block.arguments)))
    if isinstance(block, While) and block.bodies[1].results:
        yield replace(block, bodies=(block.bodies[0], Body((), ())))
    for place, body in enumerate(block.bodies):
        for each in [*_shorter(body), *simpler(body)]:
            yield replace(block, bodies=(*block.bodies[:place], each, *block.bodies[place + 1 :]))
    for place in range(isinstance(block, While), len(block.numbers)):
        yield replace(block, numbers=_without(block.numbers, place))
    plainest = {"layout": "bare"} | ({"reverse": False} if isinstance(block, Scan) else {})
    yield from (replace(block, **{name: value}) for name, value in plainest.items() if getattr(block, name) != value)


def _shorter(body):
    """Leave out a step. Its readers get one of its operands instead."""
    for place, step in reversed(list(enumerate(body.steps))):
        rest = Body(_without(body.steps, place), body.results)
        if not step.targets:
            yield rest
        for operand in dict.fromkeys(step.operands) if step.targets else ():
            yield rest.renamed(dict.fromkeys(step.targets, operand))


def simpler(body):
    for place, block in enumerate(body.steps):
        if not isinstance(block, Block):
            continue
        calls = [_one_call(block, each) for each in block.bodies[: 1 + isinstance(block, Cond)]]
        for steps in [*calls, *[(each,) for each in _simpler_blocks(block) if each.targets]]:
            yield Body((*body.steps[:place], *steps, *body.steps[place + 1 :]), body.results)
