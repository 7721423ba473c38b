"""Keeping an exported model within what the compiler can fuse, as whoever loads it uses the default settings."""

from typing import Any

import openvino as ov

from xp_keras._export.openvino.files import reread
from xp_keras._export.openvino.precision import keep_in_float32, mark_as_precise, with_bodies
from xp_keras._export.openvino.runtime import EXACT_SETTINGS, core
from xp_keras._export.openvino.terms import Term, fenced

#: AVX2 has 16 registers, and the op that runs needs some.
_MOST_WAITING = 11
_FUSED = frozenset(
    "Abs Add Ceiling Convert Divide Equal Erf Exp Floor Less LessEqual LogicalAnd LogicalNot LogicalOr LogicalXor "
    "Maximum Minimum Multiply Negative NotEqual Power Round Select Sigmoid Sqrt Subtract Tanh".split()
)


def _fence(output: Any, readers: Any) -> None:
    copy = fenced(Term(output)).output
    for reader in readers:
        reader.replace_source_output(copy)


def _registers(port: Any) -> set[Any]:
    """Return what holds a register while this operand waits."""
    source = port.get_source_output()
    node = source.get_node()
    if node.get_type_name() == "Constant" and node.data.size == 1:
        return set()
    # A boolean is converted anew for each reader.
    return {source, port} if source.get_element_type() == ov.Type.boolean else {source}


def _split_long_chains(model: Any) -> None:
    """Fence each operand for which more values would wait than there are registers. Fourteen terms can do that."""
    waiting_within: dict[Any, set[Any]] = {}
    for node in model.get_ordered_ops():
        if node.get_type_name() not in _FUSED:
            continue
        ports, options = node.inputs(), []
        # Operands are computed from the first to the last, but in a multiply-add the product comes first.
        has_no_order = node.get_type_name() in ("Add", "Subtract")
        for place, port in enumerate(ports):
            source = port.get_source_output()
            earlier = set().union(*map(_registers, [ports[1 - place]] if has_no_order else ports[:place]))
            waiting = earlier | waiting_within.get(source, set())
            if len(waiting) > _MOST_WAITING:
                _fence(source, source.get_target_inputs())
                waiting = earlier
            options.append(waiting)
        waiting_within[node.output(0)] = max(options, key=len)


def _split_at_shared_values(model: Any) -> None:
    """Leave only trees to be fused. Of other shapes, the compiler now and then makes kernels that wait in a circle."""
    for node in model.get_ordered_ops():
        if node.get_type_name() in _FUSED and len(readers := node.output(0).get_target_inputs()) > 1:
            _fence(node.output(0), readers)


def for_default_settings(model: Any, precision: str) -> tuple[Any, Any]:
    """Return the model with the fences and marks that it needs in order to compile, and it compiled in float32."""

    def compiled() -> tuple[Any, Any]:
        if precision == "runtime":
            own = reread(model)
            return own, core().compile_model(own, "CPU", EXACT_SETTINGS)
        precise = reread(model, mark_as_precise)
        return precise, core().compile_model(precise, "CPU")

    for each in with_bodies(model):
        if precision == "float32":
            keep_in_float32(each)
        _split_long_chains(each)
    try:
        return compiled()
    except RuntimeError:
        for each in with_bodies(model):
            _split_at_shared_values(each)
        return compiled()
