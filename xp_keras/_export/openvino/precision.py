"""Keeping an exported model in float32 on a processor whose default is bfloat16.

The compiler narrows every matrix product, and every op from which no result can be reached except through one. It
spares ops that bear a mark, but drops the mark of any op that it rewrites. So a product is kept from being rewritten,
and its operands get a way round it.
"""

import math
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
import openvino.opset15 as op

from xp_keras._core.dtypes import FORMAT
from xp_keras._export.openvino.runtime import core
from xp_keras._export.openvino.terms import Term, apply, constant, fenced, index


def _one_read_from(x: Term) -> Term:
    """Return [1.0], by steps that read one element of `x` and that the compiler cannot fold."""
    rank = len(x.shape)
    corner = apply(op.slice, x, index([0] * rank), index([1] * rank), index([1] * rank))
    corner = apply(op.reduce_max, apply(op.reshape, corner, index([-1]), False), index([0]), True)
    return (~(corner < corner)).to(ov.Type.f32)


def _align_ranks(product: Any, after_transposes: set[Any]) -> None:
    """The compiler would do this by making a new product. Weights in two dimensions take another way."""
    terms = [Term(source) for source in product.input_values()]
    if terms[1].op_name == "Constant" and len(terms[1].shape) == 2:
        return
    for port, x in zip(product.inputs(), terms, strict=True):
        if missing := len(Term(product).shape) - len(x.shape):
            raised = apply(op.unsqueeze, x, index(range(missing)))
            port.replace_source_output(raised.output)
            if x.output in after_transposes:
                after_transposes.add(raised.output)


def _isolate(product: Any, after_transposes: set[Any]) -> None:
    _align_ranks(product, after_transposes)
    operands = [port for port in product.inputs() if Term(port.get_source_output()).op_name != "Constant"]
    ones = [_one_read_from(Term(port.get_source_output())) for port in operands]
    for port in operands:
        if port.get_source_output() in after_transposes:
            port.replace_source_output(fenced(Term(port.get_source_output())).output)
    readers = product.output(0).get_target_inputs()
    # This fuses with the elementwise steps that follow.
    same = Term(product) * math.prod(ones[1:], start=ones[0])
    for reader in readers:
        reader.replace_source_output(same.output)


def with_bodies(model: Any) -> Iterator[Any]:
    """Yield a model, and those of its loops and branches."""
    yield model
    for node in model.get_ordered_ops():
        if node.get_type_name() == "Loop":
            yield from with_bodies(node.get_function())
        elif node.get_type_name() == "If":
            yield from with_bodies(node.get_then_body())
            yield from with_bodies(node.get_else_body())


def isolate_products(model: Any) -> None:
    # The compiler moves a Transpose along other ops, and then into the product.
    after_transposes: set[Any] = set()
    for node in model.get_ordered_ops():
        if node.get_type_name() == "MatMul":
            _isolate(node, after_transposes)
        elif node.get_type_name() == "Transpose" or not after_transposes.isdisjoint(node.input_values()):
            after_transposes.update(node.outputs())


def hide_huge_constants(model: Any) -> None:
    """The compiler lowers a constant to the greatest bfloat16, whatever its mark. So the model doubles half of it."""
    for node in model.get_ordered_ops() if model.get_parameters() else ():
        if node.get_type_name() == "Constant" and node.get_element_type() == ov.Type.f32:
            values, readers = node.data, node.output(0).get_target_inputs()
            if np.isfinite(values[np.abs(values) > FORMAT["bfloat16"].max]).any():
                source = apply(op.reshape, Term(model.get_parameters()[0]), index([-1]), False).to(ov.Type.f32)
                two = apply(op.squeeze, _one_read_from(source), index([0])) + 1
                whole = fenced(constant(values / np.float32(2)) * fenced(two))
                for reader in readers:
                    reader.replace_source_output(whole.output)


def _mark(model: Any) -> None:
    # The key is deprecated, but it is the only way to set the mark from Python.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        for node in [node for each in with_bodies(model) for node in each.get_ops()]:
            node.get_rt_info()["precise_0"] = ""


def marked_as_precise(model: Any) -> Any:
    """Return a copy that bears the marks. Only reading a file turns the key into one."""
    _mark(model)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.xml")
        ov.save_model(model, path, compress_to_fp16=False)
        return core().read_model(path.read_bytes(), path.with_suffix(".bin").read_bytes())
