"""`cond`: an `if` where the condition has a value, and the compiler's branch where it has none."""

from typing import Any

import numpy as np

from xp_keras._core.transformations import Arrays
from xp_keras._core.trees import Flattened, build, described_value
from xp_keras._core.typing import Array, Kernel
from xp_keras._transforms.bodies import Bodies
from xp_keras._transforms.calls import Call, copied, is_data
from xp_keras._transforms.templates import Template

_AGREE = (
    "the result{path} is {first} from true_fun and {second} from false_fun. "
    "They must agree in structure, shapes and dtypes."
)


def _copies(flat: Flattened) -> Any:
    return build(flat.node, map(copied, flat.leaves))


def _compiled(call: Call, test: Array, true_fun: Kernel, false_fun: Kernel, operands: Flattened) -> Any:
    """Under `vmap` both branches run, so a loop in the one that is not taken must be told to stop."""
    bodies = Bodies.of(call, true_fun)
    templates: list[Template] = []

    def if_true() -> Arrays:
        result, flags = bodies.run("true", true_fun, *_copies(operands), stops=[call.xp.logical_not(test)])
        templates.append(Template(call, result, "the result", _AGREE, bodies.kinds))
        return bodies.fitted(templates[-1].fit, result, flags)

    def if_false() -> Arrays:
        return bodies.fitted(templates[-1].fit, *bodies.run("false", false_fun, *_copies(operands), stops=[test]))

    def trace() -> Arrays:
        bodies.begin()
        return bodies.end(call.xp._backend.transformations.cond(test, if_true, if_false))

    results = bodies.settled(trace)
    return templates[-1].tree(results)


def cond(pred: Any, true_fun: Kernel, false_fun: Kernel, operands: tuple[Any, ...]) -> Any:
    flat = Flattened(operands, "operands")
    call = Call("cond", [pred, *flat.leaves])
    if not isinstance(pred, (bool, np.bool_)):
        test = call.array(pred) if is_data(pred) else None
        if test is None or test.shape:
            found = described_value(pred) if test is None else call.type_text(test)
            raise call.error(TypeError, f"pred must be a scalar, not {found}. To choose by element, use xp.where.")
        if not call.xp._backend.tracing.is_concrete(test):
            return _compiled(call, call.xp.astype(test, call.xp.bool, copy=False), true_fun, false_fun, flat)
        pred = test
    # A branch may return an array of its closure, which a write to the result must not reach.
    result = call.flatten((true_fun if pred else false_fun)(*_copies(flat)), "the result")
    return build(result.node, iter([call.eager_number(copied(x)) for x in result.leaves]))
