"""Keeping an exported model in float32 on a processor whose default is bfloat16.

The compiler narrows every product, be it of matrices, a convolution or an interpolation, and every op from which no
result can be reached except through one. It spares ops that bear a mark, but drops the mark of any op that it rewrites.
So a product is kept from being rewritten, and its operands get a way round it.
"""

import math
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import numpy as np
import openvino as ov
import openvino.opset15 as op

from xp_keras._core.dtypes import FORMAT
from xp_keras._export.openvino.terms import Term, apply, constant, fenced, index

_NARROWED = (
    "MatMul",
    "Convolution",
    "GroupConvolution",
    "ConvolutionBackpropData",
    "GroupConvolutionBackpropData",
    "Interpolate",
)
_MARK = {"name": "DisablePrecisionConversion", "version": "0", "value": "dynamic:f16"}


def _one_read_from(x: Term) -> Term:
    """Return [1.0], by steps that read one element of `x` and that the compiler cannot fold."""
    rank = len(x.shape)
    corner = apply(op.slice, x, index([0] * rank), index([1] * rank), index([1] * rank))
    corner = apply(op.reduce_max, apply(op.reshape, corner, index([-1]), False), index([0]), True)
    return (~(corner < corner)).to(ov.Type.f32)


def _align_ranks(product: Any, after_transposes: set[Any]) -> None:
    """The compiler would do this by making a new product. Weights in two dimensions take another way."""
    terms = [Term(source) for source in product.input_values()]
    if terms[1].is_constant() and len(terms[1].shape) == 2:
        return
    for port, x in zip(product.inputs(), terms, strict=True):
        if missing := len(Term(product).shape) - len(x.shape):
            raised = apply(op.unsqueeze, x, index(range(missing)))
            port.replace_source_output(raised.output)
            if x.output in after_transposes:
                after_transposes.add(raised.output)


def _varies(x: Term) -> bool:
    return x.is_float and not x.is_constant()


def _isolate(product: Any, after_transposes: set[Any]) -> None:
    if product.get_type_name() == "MatMul":
        _align_ranks(product, after_transposes)
    operands = [port for port in product.inputs() if _varies(Term(port.get_source_output()))]
    ones = [_one_read_from(Term(port.get_source_output())) for port in operands]
    if not operands:
        return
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


def _is_a_transpose(node: Any) -> bool:
    return node.get_type_name() == "Transpose" and not Term(node).is_constant()


def _spell_out_attention(model: Any) -> None:
    """The compiler rewrites this op, and its fused kernel for the steps narrows whatever they are marked with."""
    for node in model.get_ordered_ops():
        if node.get_type_name() == "ScaledDotProductAttention":
            q, k, v, bias, scale = Term(node).sources
            scores = apply(op.matmul, q, k, transpose_a=False, transpose_b=True) * scale + bias
            y = apply(op.matmul, apply(op.softmax, scores, 3), v, transpose_a=False, transpose_b=False)
            y.output.get_node().set_friendly_name(node.get_friendly_name())
            node.output(0).replace(y.output)


def _isolate_products(model: Any) -> None:
    # The compiler moves a Transpose along other ops, and then into the product.
    after_transposes: set[Any] = set()
    for node in model.get_ordered_ops():
        if node.get_type_name() in _NARROWED:
            _isolate(node, after_transposes)
        elif _is_a_transpose(node) or not after_transposes.isdisjoint(node.input_values()):
            after_transposes.update(node.outputs())


def _hide_huge_constants(model: Any) -> None:
    """The compiler lowers a constant to the greatest bfloat16, whatever its mark. So the model doubles half of it."""
    for node in model.get_ordered_ops() if model.get_parameters() else ():
        if node.get_type_name() == "Constant" and node.get_element_type() == ov.Type.f32:
            values, readers = node.data, node.output(0).get_target_inputs()
            most = FORMAT["bfloat16"].max
            if np.isfinite(values[(values > most) | (values < -most)]).any():
                source = apply(op.reshape, Term(model.get_parameters()[0]), index([-1]), False).to(ov.Type.f32)
                two = apply(op.squeeze, _one_read_from(source), index([0])) + 1
                whole = fenced(constant(values / np.float32(2)) * fenced(two))
                for reader in readers:
                    reader.replace_source_output(whole.output)


def keep_in_float32(model: Any) -> None:
    _spell_out_attention(model)
    _isolate_products(model)
    _hide_huge_constants(model)


def mark_as_precise(root: ElementTree.Element) -> None:
    """Python cannot set the mark on an op, so it goes into the file."""
    for layer in list(root.iter("layer")):
        notes = layer.find("rt_info")
        ElementTree.SubElement(ElementTree.SubElement(layer, "rt_info") if notes is None else notes, "attribute", _MARK)
