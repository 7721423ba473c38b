"""Drawing a block: its arguments, then its bodies step by step, on the values of their first call."""

import contextlib

from tests.programs.blocks import Body, Cond, Grad, Number, Scan, Vmap, While
from tests.programs.containers import LAYOUTS
from tests.programs.judge_blocks import counted, row_of
from tests.programs.program import Kind, Undecided
from tests.programs.spellings import WAYS

#: How many steps of a body are blocks, by its depth.
_SHARES_OF_BLOCKS = (0.15, 0.04, 0)
#: Finite differences take two runs of the body for each element.
_MOST_DIFFERENTIATED, _MOST_ROWS, _MOST_CARRIED = 40, 40, 3000


def _some(scope, fewest, most, suits=lambda values: True):
    """Choose values that suit in every run, and the latest more often."""
    names = [name for name in scope.values if suits(scope.in_each_run(name))]
    if not names and fewest:
        raise Undecided
    count = scope.rng.randint(fewest, most) if names else 0
    return tuple(scope.rng.choice(scope.rng.choice([names[-3:], names])) for _ in range(count))


def _is_small(values):
    return all(x.size <= _MOST_CARRIED for x in values)


def _lengths(values, axis):
    return [x.shape[axis] for x in values]


def _rows(scope, axes):
    """Choose arrays, and of each one of the `axes`, along which they are equally long."""
    options = [
        (name, axis, _lengths(scope.in_each_run(name), axis))
        for name, x in scope.values.items()
        for axis in axes
        if -x.ndim <= axis < x.ndim and max(_lengths(scope.in_each_run(name), axis)) <= _MOST_ROWS
    ]
    if not options:
        raise Undecided
    lengths = scope.rng.choice(options)[2]
    return scope.rng.choices([each[:2] for each in options if each[2] == lengths], k=scope.rng.randint(1, 2))


def _inside(scope, form, parameters, arguments, axes=(), numbers=(), **options):
    """Return the scope of a body. The last parameters are rows along the `axes`."""
    judges, axes = [], [None] * (len(arguments) - len(axes)) + list(axes)
    for judge in scope.judges:
        values = [judge.value(name) for name in arguments]
        values = [each if axis is None else row_of(each, axis, 0) for each, axis in zip(values, axes, strict=True)]
        values = counted(judge, numbers, 1) + values
        names = [*[number.name for number in numbers], *parameters]
        judges.append(judge.inside(dict(zip(names, values, strict=True)), **options))
    inner = scope.inner(judges, form)
    if form in (Grad, Vmap):
        inner.followed = {name for name, axis in zip(parameters, axes, strict=True) if form is Grad or axis is not None}
    elif scope.followed is not None:
        inner.followed = set()
    return inner


def _fill(scope, fewest=1, most=5):
    """Add steps, and return the values that none of them reads, the latest first."""
    scope.extend(scope.rng.randint(fewest, most), share_of_blocks=_SHARES_OF_BLOCKS[len(scope.forms) - 1])
    return scope.unread()[::-1] or list(scope.values)[-1:]


def _merged(scope, name, like):
    """Return a value with the types of `like` that depends on `name`."""
    pairs = list(zip(scope.in_each_run(name), scope.in_each_run(like), strict=True))
    x, own = pairs[0]
    is_alike = all(first.shape == second.shape for first, second in pairs)
    if x.dtype.kind == "f" and own.dtype.kind != "f":
        name = scope.add("{0} > 0.3", name, kind=Kind.DECIDES)
    if scope.values[name].dtype != own.dtype:
        name = scope.add(f"xp.astype({{0}}, xp.{own.dtype})", name, kind=Kind.DECIDES)
    if is_alike and scope.rng.random() < 0.6:
        return name
    if not is_alike:
        total = {"b": "xp.any({0})", "f": "xp.tanh(xp.sum({0}) / 8)"}.get(own.dtype.kind)
        name = scope.add(total or f"xp.sum({{0}}, dtype=xp.{own.dtype})", name)
    return scope.add({"b": "{0} ^ {1}", "f": "{0} * 0.5 + {1}"}.get(own.dtype.kind, "{0} - {1}"), like, name)


def _results_like(scope, unread, likes):
    """Now and then a result is a value as it stands: another part of the carry, say, or one of the closure."""
    results = []
    for place, like in enumerate(likes):
        types = [(x.shape, x.dtype) for x in scope.in_each_run(like)]
        if scope.rng.random() < 0.15:
            results += _some(scope, 1, 1, lambda values, types=types: [(x.shape, x.dtype) for x in values] == types)
        else:
            results.append(_merged(scope, unread[place % len(unread)], like))
    return tuple(results)


def _predicate(scope, name):
    tests = ["xp.any({0} > 1)", "xp.all({0} != 2)", "xp.count_nonzero({0} > 0.3) % 2 == 0", "xp.sum({0} * 1) < 2.3"]
    test = scope.rng.choice(tests)
    # As a step of its own, a sum is kept within 32 bits where every int64 must be.
    if "sum" in test and not scope.dialect.is_wide and scope.values[name].dtype.kind in "iu":
        test, name = "{0} < 2.3", scope.add("xp.sum({0} * 1)", name, kind=Kind.DECIDES)
    return scope.add(test, name, kind=Kind.DECIDES if scope.values[name].dtype.kind != "f" else None)


def _numbers(scope, *, counts):
    """Choose Python numbers: an integer if the block `counts`, and perhaps a float."""
    rng = scope.rng
    floats = ["float32", "float64"][: 1 + scope.dialect.is_wide]
    dtypes = [rng.choice(["int32", "int16"])] * counts + [rng.choice(floats)] * (rng.random() < 0.35)
    return tuple(Number(*scope.names(1), dtype, becomes_an_array=rng.random() < 0.25) for dtype in dtypes)


def _scan(scope, layout):
    rng = scope.rng
    carry, rows = _some(scope, 0, 3, _is_small), _rows(scope, [0]) if rng.random() < 0.85 else []
    if rng.random() < 0.1:
        rows = [(scope.add("xp.copy({0}[:0])", name, kind=Kind.MOVES), axis) for name, axis in rows]
    arguments = carry + tuple(name for name, _ in rows)
    numbers = _numbers(scope, counts=rng.random() < 0.3 or not arguments)
    parameters = scope.names(len(arguments))
    inner = _inside(scope, Scan, parameters, arguments, [0] * len(rows), numbers, owns=True)
    unread = _fill(inner)
    results = _results_like(inner, unread, parameters[: len(carry)])
    results += (*unread[len(carry) :][:2], *_some(inner, 0, 1))
    return Scan(
        arguments=arguments,
        parameters=parameters,
        bodies=(Body(tuple(inner.steps), results),),
        outputs=scope.names(len(results)),
        layout=layout,
        carried=len(carry),
        numbers=numbers,
        length=rng.choice([0, 1, 2, 3, 6]),
        reverse=rng.random() < 0.35,
    )


def _while(scope, layout):
    carry, numbers = _some(scope, 1, 3, _is_small), _numbers(scope, counts=True)
    parameters = scope.names(len(carry))
    inner, test = (_inside(scope, While, parameters, carry, (), numbers, owns=True) for _ in range(2))
    results = _results_like(inner, _fill(inner), parameters)
    conditions = (_predicate(test, _fill(test, 0, 2)[0]),) if scope.rng.random() < 0.75 else ()
    return While(
        arguments=carry,
        parameters=parameters,
        bodies=(Body(tuple(inner.steps), results), Body(tuple(test.steps), conditions)),
        outputs=scope.names(len(carry)),
        layout=layout,
        carried=len(carry),
        numbers=numbers,
        limit=scope.rng.randint(0, 5),
    )


def _cond(scope, layout):
    arguments, likes = _some(scope, 0, 2), _some(scope, 1, 3)
    predicate, parameters, bodies = _predicate(scope, *_some(scope, 1, 1)), scope.names(len(arguments)), []
    for _ in range(2):
        inner = _inside(scope, Cond, parameters, arguments, owns=True)
        results = _results_like(inner, _fill(inner, 0, 4), likes)
        bodies.append(Body(tuple(inner.steps), results))
    return Cond(
        arguments=arguments,
        parameters=parameters,
        bodies=tuple(bodies),
        outputs=scope.names(len(likes)),
        layout=layout,
        numbers=_numbers(scope, counts=scope.rng.random() < 0.2),
        predicate=predicate,
    )


def _vmap(scope, layout):
    pairs = [(name, None) for name in _some(scope, 0, 1)] + _rows(scope, [0, 0, 1, -1])
    (arguments, axes), parameters = zip(*pairs, strict=True), scope.names(len(pairs))
    inner = _inside(scope, Vmap, parameters, arguments, axes)
    results = (*_fill(inner, 2, 6)[:3], *_some(inner, 0, 1))
    return Vmap(
        arguments=arguments,
        parameters=parameters,
        bodies=(Body(tuple(inner.steps), results),),
        outputs=scope.names(len(results)),
        layout=layout,
        in_axes=dict(zip(parameters, axes, strict=True)),
        out_axis=scope.rng.choice([0, 0, -1]),
    )


def _point(scope):
    """Return floats at which a function is likely to be smooth: finite, moderate and distinct."""
    (name,) = _some(scope, 1, 1)
    if max(x.size for x in scope.in_each_run(name)) > _MOST_DIFFERENTIATED:
        key = {1: ":7", 2: ":3, :4"}.get(scope.values[name].ndim, "..., :2, :3, :2")
        name = scope.add(f"xp.copy({{0}}[{key}])", name, kind=Kind.MOVES)
    if max(x.size for x in scope.in_each_run(name)) > _MOST_DIFFERENTIATED:
        raise Undecided
    if scope.values[name].dtype.kind != "f":
        name = scope.add("xp.astype({0}, xp.float32)", name, kind=Kind.DECIDES)
    elif scope.rng.random() < 0.3:
        return name
    if Grad not in scope.forms:
        name = scope.add("xp.fmin(xp.fmax({0}, -2.0), 2.0)", name, kind=Kind.DECIDES)
    positions = "xp.reshape(xp.cumulative_sum(xp.ravel(xp.ones_like({0}))), xp.shape({0}))"
    return scope.add(f"{{0}} + xp.sin({positions})", name)


def _grad(scope, layout):
    arguments = tuple(_point(scope) for _ in range(scope.rng.choice([1, 1, 2])))
    parameters = scope.names(len(arguments))
    inner = _inside(scope, Grad, parameters, arguments, is_differentiated=True)
    unread = _fill(inner, 2, 6)
    floats = [name for name in unread if inner.values[name].dtype.kind == "f"]
    loss = None
    for name in floats[:3] or parameters:
        term = inner.add(scope.rng.choice(["xp.sum(xp.sin({0}))", "xp.sum({0} * {0}) / 8", "xp.sum({0})"]), name)
        loss = inner.add(f"{{0}} + xp.astype({{1}}, xp.{inner.values[loss].dtype})", loss, term) if loss else term
    results = (loss, *[name for name in unread if name not in floats][:2])
    return Grad(
        arguments=arguments,
        parameters=parameters,
        bodies=(Body(tuple(inner.steps), results),),
        outputs=scope.names(len(results)),
        layout=layout,
        gradients=dict(zip(parameters, scope.names(len(parameters)), strict=True)),
        gives_loss=scope.rng.random() < 0.5,
        # A custom rule may close over nothing that an enclosing transformation follows.
        way=scope.rng.choice(["grad"] * 3 + [each for each in WAYS if not (scope.forms and "custom" in each)]),
    )


def add_block(scope):
    """Add a block, and the steps that prepare its arguments. A form gets several tries, since some fail more often."""
    draw = scope.rng.choice([_scan, _scan, _while, _cond, _vmap, _grad, _grad])
    for _ in range(1 if scope.forms else 4):
        with contextlib.suppress(Undecided), scope.all_or_nothing():
            block = draw(scope, scope.rng.choice(LAYOUTS))
            if block.targets:
                scope.take(block)
                return
