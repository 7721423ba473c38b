"""Turning a generic function into an OpenVINO model."""

import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import openvino as ov
import openvino.opset15 as op

from xp_keras._backends.openvino.array import OpenVinoArray
from xp_keras._backends.openvino.fusing import for_default_settings
from xp_keras._backends.openvino.runtime import as_tensor, compile_fused, element_type, infer, tensor_values
from xp_keras._backends.openvino.saving import save
from xp_keras._backends.openvino.tracing import Trace, Traced, check_fits, check_has_type, current_trace
from xp_keras._core.errors import TracingError, error
from xp_keras._core.libraries import library_of
from xp_keras._core.trees import FlatOutputs, flatten, unflatten
from xp_keras._core.typing import Array, Kernel


def _is_array(value: object) -> bool:
    return isinstance(value, (OpenVinoArray, np.ndarray, np.generic, ov.Tensor, ov.Output, ov.Node))


def _record(
    function: FlatOutputs, examples: Sequence[Array], batched: Sequence[bool], narrow: bool, extra_rows: int = 0
) -> tuple[list[Any], list[Any]]:
    """Run `function` on graph nodes. Return the parameters, and its results as nodes or as constant values."""
    trace, batch = Trace(narrow), ov.Dimension(-1)
    batch.set_symbol(ov.Symbol())
    token = current_trace.set(trace)
    try:
        for x, is_batched in zip(examples, batched, strict=True):
            check_has_type(x.dtype.name)
            lengths = [
                batch if is_batched and not axis else ov.Dimension(length) for axis, length in enumerate(x.shape)
            ]
            parameter = op.parameter(ov.PartialShape(lengths), element_type(x.dtype), name=f"input_{len(trace.inputs)}")
            trace.inputs.append((parameter, (x.shape[0] + extra_rows, *x.shape[1:]) if is_batched else x.shape))
        parameters = [parameter for parameter, _ in trace.inputs]
        results = function.trace(*[OpenVinoArray(Traced.of_output(parameter.output(0))) for parameter in parameters])
        values = [OpenVinoArray._xp.asarray(result)._native() for result in results]
        for value in values:
            if type(value) is Traced:
                check_fits(value.dtype.name, value.bounds)
    finally:
        current_trace.reset(token)
    return parameters, values


def _model(parameters: list[Any], values: Sequence[Any]) -> Any:
    results = []
    for place, value in enumerate(values):
        check_has_type(value.dtype.name)
        output = (
            value.output() if type(value) is Traced else ov.op.Constant(as_tensor(np.array(value)), False).output(0)
        )
        results.append(op.result(output, name=f"output_{place}"))
    return ov.Model(results, parameters)


def _fingerprint(model: Any) -> list[tuple[Any, ...]]:
    """Describe a graph by its ops, their attributes and their connections, but not their names."""
    nodes = model.get_ordered_ops()
    place = {node.get_name(): index for index, node in enumerate(nodes)}
    return [
        (
            node.get_type_name(),
            (node.data.shape, node.data.tobytes())
            if node.get_type_name() == "Constant"
            else node.get_type_name() == "Loop" or str(node.get_attributes()),
            [(place[source.get_node().get_name()], source.get_index()) for source in node.input_values()],
        )
        for node in nodes
    ]


def export(
    f: Callable[..., Any],
    *examples: Any,
    dynamic_batch: bool = False,
    narrow: bool = False,
    path: str | os.PathLike[str] | None = None,
) -> Any:
    """Return `f` as an `ov.Model` of standard ops, which runs without this package; with `path`, also save it.

    The arrays among `examples` and among the results, in order, become the model's inputs and outputs.
    With `dynamic_batch`, the first axis of the first array, and of each array as long as it, may have any length.
    `narrow=True` accepts that 64-bit dtypes are computed in 32 bits.
    """
    xp = OpenVinoArray._xp
    given: list[Any] = []
    structure = flatten(examples, library_of, given)
    arrays = [xp.asarray(x) for x in given]
    rows = next((x.shape[:1] for x in arrays if x.ndim), None)
    if not arrays or (dynamic_batch and rows is None):
        raise error(ValueError, "the examples must include an array, with a first axis if the batch is dynamic.")
    if path is not None and Path(path).suffix != ".xml":
        raise error(ValueError, f"the path must end in .xml, unlike {os.fspath(path)!r}. The weights go beside it.")
    function = FlatOutputs(lambda *inputs: f(*unflatten(structure, inputs)), _is_array)
    batched = [dynamic_batch and x.shape[:1] == rows for x in arrays]
    parameters, values = _record(function, arrays, batched, narrow)
    if not values:
        raise error(ValueError, "the function returned no array.")
    model = _model(parameters, values)
    if (
        rows
        and dynamic_batch
        and _fingerprint(model) != _fingerprint(_model(*_record(function, arrays, batched, narrow, rows[0] + 3)))
    ):
        raise error(
            TracingError,
            "the graph depends on len() of the batch, and would be wrong for other sizes. Use xp.shape(x)[0] instead.",
        )
    model = for_default_settings(model)
    if path is not None:
        save(model, Path(path))
    return model


def _are_apart(outputs: Sequence[Any], inputs: Sequence[Any]) -> bool:
    """Whether outputs can be given memory of their own. One that the compiler reduced to an input shares its port."""
    return not any(
        np.may_share_memory(values, other)
        for place, values in enumerate(outputs)
        for other in (*inputs, *outputs[:place])
    )


class CompiledFunction:
    """A function compiled for the shapes of `examples`. Each call writes to arrays of its own."""

    def __init__(self, function: Kernel, examples: Sequence[Array], *, narrow: bool, to_host: bool) -> None:
        self._function = FlatOutputs(function, _is_array)
        self._box: Kernel = np.asarray if to_host else OpenVinoArray
        parameters, values = _record(self._function, examples, [False] * len(examples), narrow)
        # An empty result needs no computing, and several ops abort on one.
        self._values = [np.empty(value.shape, value.dtype) if 0 in value.shape else value for value in values]
        traced = [value for value in self._values if type(value) is Traced]
        if any(None in value.shape for value in traced):
            raise error(TracingError, "a result's shape depends on the values. Pass lengths as plain integers.")
        self._compiled: Any = compile_fused(_model(parameters, traced)) if traced else None
        self._traced = traced
        self._idle: list[Any] = []
        self._has_own_outputs = False
        self._lock = threading.Lock()

    def __call__(self, *arrays: Array) -> Any:
        computed = iter(self._infer(arrays) if self._compiled is not None else ())
        results = [next(computed) if type(value) is Traced else value.copy() for value in self._values]
        return self._function.restore(map(self._box, results))

    def _infer(self, arrays: Sequence[Array]) -> list[Any]:
        with self._lock:
            request = self._idle.pop() if self._idle else self._compiled.create_infer_request()
        inputs = [x._native() for x in arrays]
        if self._has_own_outputs:
            results = [np.empty(value.shape, value.dtype) for value in self._traced]
            infer(request, inputs, results)
        else:
            infer(request, inputs, [])
            outputs = [tensor_values(tensor) for tensor in request.output_tensors]
            results = [values.copy() for values in outputs]
            self._has_own_outputs = _are_apart(outputs, [tensor.data for tensor in request.input_tensors])
        self._idle.append(request)
        return results
