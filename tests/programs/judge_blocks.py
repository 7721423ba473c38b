"""What a block must give, by Python's loops and `if` on NumPy, and by finite differences in float64.

Each function takes the judge of the enclosing steps, and returns the block's targets. A value is a list here:
the true array, then that of each noisy run.
"""

import numpy as np

from tests.programs.blocks import Cond, Grad, Scan, Vmap, While
from tests.programs.program import BadIndex, Undecided

#: The steps of the differences in the true run and in two noisy ones. A kink nearby makes their answers differ.
_DIFFERENCES = (1e-5, 2e-5, 3e-5)
#: The error of a gradient, relative to the largest numbers at hand, since its terms may cancel.
_GRADIENT_NOISE = 8e-6


def _types(values):
    return [(value[0].shape, value[0].dtype) for value in values]


def _require(condition):
    if not condition:
        raise Undecided


def row_of(value, axis, place):
    """Where there are no rows, a stand-in shows the types."""
    rows = [np.moveaxis(x, axis, 0) for x in value]
    return [x[place, ...] if len(x) else np.ones(x.shape[1:], x.dtype) for x in rows]


def _count_of_rows(pairs):
    (count,) = {value[0].shape[axis] for value, axis in pairs}
    return count


def _stacked(rows, count, axis):
    return [
        [np.moveaxis(np.stack(run)[:count], 0, axis) for run in zip(*column, strict=True)]
        for column in zip(*rows, strict=True)
    ]


def counted(judge, numbers, count):
    return [judge.number(number.after(count), number.dtype) for number in numbers]


def _turn(judge, block, body, values, count, *, is_run=True):
    numbers = () if isinstance(block, Cond) else block.numbers
    names, values = [*block.parameters, *[each.name for each in numbers]], values + counted(judge, numbers, count)
    return judge.inside(dict(zip(names, values, strict=True)), count, owns=True, is_run=is_run).results_of(body)


def _scan(judge, block, arguments):
    carry, xs = arguments[: block.carried], arguments[block.carried :]
    length, ys = _count_of_rows((x, 0) for x in xs) if xs else block.length, []
    for count in range(length or 1):
        row = [row_of(x, 0, length - 1 - count if block.reverse else count) for x in xs]
        results = _turn(judge, block, block.bodies[0], carry + row, count, is_run=length > 0)
        _require(_types(results[: block.carried]) == _types(carry))
        carry = results[: block.carried] if length else carry
        ys.append(results[block.carried :])
    return carry + _stacked(ys[::-1] if block.reverse else ys, length, 0) + counted(judge, block.numbers, length)


def _holds(value):
    _require(_types([value]) == [((), bool)])
    return bool(value[0])


def _while(judge, block, carry):
    (body, test), count = block.bodies, 0
    _require(_types(_turn(judge, block, body, carry, 0, is_run=False)) == _types(carry))
    while all(map(_holds, _turn(judge, block, test, carry, count))) and count < block.limit:
        carry, count = _turn(judge, block, body, carry, count), count + 1
    return carry + counted(judge, block.numbers, count)


def _cond(judge, block, arguments):
    is_true = _holds(judge.value(block.predicate))
    taken, other = block.bodies if is_true else block.bodies[::-1]
    results = _turn(judge, block, taken, arguments, 0)
    try:
        # A mapped `cond` runs both branches, and a NaN in either would reach a gradient.
        others = _turn(judge, block, other, arguments, 1, is_run=judge.is_differentiated)
    except BadIndex:
        others = _turn(judge, block, other, arguments, 1, is_run=False)
    _require(_types(others) == _types(results))
    return results + counted(judge, block.numbers, 0 if is_true else 1)


def _vmap(judge, block, arguments):
    pairs = [(value, block.in_axes[name]) for name, value in zip(block.parameters, arguments, strict=True)]
    count, rows = _count_of_rows(pair for pair in pairs if pair[1] is not None), []
    for place in range(count or 1):
        row = [value if axis is None else row_of(value, axis, place) for value, axis in pairs]
        inner = judge.inside(dict(zip(block.parameters, row, strict=True)), place, is_run=count > 0)
        rows.append(inner.results_of(block.bodies[0]))
    return _stacked(rows, count, block.out_axis)


def _differences(judge, body, name, step):
    """Return the gradient by one of the values of a judge that has a single run."""
    x = judge.values[name]
    gradient = np.zeros(x.shape)
    for index in np.ndindex(x.shape):
        move = np.zeros(x.shape)
        move[index] = step
        above, below = (judge.inside({name: [x + each]}).results_of(body)[0][0] for each in (move, -move))
        gradient[index] = (above - below) / (2 * step)
    return gradient


def _grad(judge, block, arguments):
    (body,), point = block.bodies, dict(zip(block.parameters, arguments, strict=True))
    inner = judge.inside(point, is_differentiated=True)
    results, gradients = inner.results_of(body), []
    loss = results[0][0]
    _require(loss.shape == () and all(x.dtype.kind == "f" for x in [loss, *[value[0] for value in arguments]]))
    start = judge.inside(point)
    for name, (x, *_) in point.items():
        if not judge.is_run:
            gradients.append([np.zeros_like(x)])
            continue
        steps = _DIFFERENCES[: len(results[0])]
        true, *others = [_differences(start.in_float64(run), body, name, step) for run, step in enumerate(steps)]
        error = _GRADIENT_NOISE * (1 + abs(loss) + abs(true).max(initial=0)) + sum(abs(each - true) for each in others)
        gradients.append(judge.blurred(true.astype(x.dtype), error))
    return gradients + results[not block.gives_loss :]


def targets_of(judge, block):
    rule = {Scan: _scan, While: _while, Cond: _cond, Vmap: _vmap, Grad: _grad}[type(block)]
    return rule(judge, block, [judge.value(name) for name in block.arguments])
