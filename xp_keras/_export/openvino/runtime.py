"""Running small models on NumPy arrays, through a bounded cache."""

import functools
import math
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import openvino as ov
import openvino.opset15 as op
from numpy.typing import NDArray

from xp_keras._core.cache import BoundedCache
from xp_keras._export.openvino.hooks import run_request
from xp_keras._export.openvino.lowering import ELEMENT_TYPES, name_of_type
from xp_keras._export.openvino.quotients import keep_divisions
from xp_keras._export.openvino.terms import Term

#: A processor with bfloat16 would otherwise compute in it.
EXACT_SETTINGS = {"INFERENCE_PRECISION_HINT": "f32", "EXECUTION_MODE_HINT": "ACCURACY"}
# Kernels for shapes seen before are kept, but few.
_FOR_LARGE_ARRAYS = EXACT_SETTINGS | {"SNIPPETS_MODE": "DISABLE", "CPU_RUNTIME_CACHE_CAPACITY": 16}
# No streams means no threads of the model's own.
_FOR_SMALL_ARRAYS = _FOR_LARGE_ARRAYS | {"NUM_STREAMS": 0}
_CACHED_MODELS = 256
_LARGE = 2**20
# Only a model of static shape gets fused kernels, and only one of two axes gets every core.
_BLOCK_SHAPE = (256, 1024)
_BLOCK = math.prod(_BLOCK_SHAPE)


@functools.cache
def core() -> Any:
    return ov.Core()


@functools.cache
def element_type(dtype: np.dtype[Any]) -> Any:
    return ELEMENT_TYPES[dtype.name]


def as_tensor(values: NDArray[Any]) -> Any:
    """Return an `ov.Tensor` that shares the memory of `values` if its layout allows that."""
    flags = values.flags
    if not (flags.c_contiguous and flags.writeable and flags.aligned):
        values = np.array(values, order="C")
    if values.dtype.kind == "V":
        return ov.Tensor(values.view(np.uint16), ov.Shape(values.shape), element_type(values.dtype))
    return ov.Tensor(values, shared_memory=True)


def tensor_values(tensor: Any) -> NDArray[Any]:
    """Return the values of an `ov.Tensor`, sharing its memory."""
    values: NDArray[Any] = tensor.data.view(name_of_type(tensor.get_element_type()))
    return values


def infer(request: Any, inputs: Sequence[NDArray[Any]], outputs: Sequence[NDArray[Any]]) -> None:
    """Run a request on these arrays' own memory."""
    tensors = [as_tensor(values) for values in inputs]
    for position, tensor in enumerate(tensors):
        request.set_input_tensor(position, tensor)
    for position, values in enumerate(outputs):
        request.set_output_tensor(position, as_tensor(values))
    run_request(request)


def compile_fused(model: Any) -> Any:
    """Compile a model of static shape, with its elementwise chains fused."""
    try:
        return core().compile_model(model, "CPU", EXACT_SETTINGS)
    except RuntimeError:
        # The generator of fused kernels gives up on long chains that need too many registers.
        return compile_unfused(model)


def compile_unfused(model: Any) -> Any:
    return core().compile_model(model, "CPU", EXACT_SETTINGS | {"SNIPPETS_MODE": "DISABLE"})


def _model(build: Callable[..., Term], inputs: Sequence[NDArray[Any]], *, static: bool = False) -> Any:
    parameters = [
        op.parameter(values.shape if static else [-1] * values.ndim, element_type(values.dtype)) for values in inputs
    ]
    model = ov.Model([op.result(build(*map(Term, parameters)).output)], parameters)
    keep_divisions(model)
    return model


class _Interpreted:
    """A model for OpenVINO's reference interpreter, which has 64-bit integers and needs no compiling."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._lock = threading.Lock()

    def __call__(self, inputs: Sequence[NDArray[Any]], result: NDArray[Any] | None) -> NDArray[Any]:
        assert result is not None
        outputs = [as_tensor(result)]
        with self._lock:
            self._model.evaluate(outputs, [as_tensor(values) for values in inputs])
        return tensor_values(outputs[0])


class _Compiled:
    """A model compiled for any lengths. Each call writes to an array of its own."""

    def __init__(self, model: Any, is_large: bool) -> None:
        self._compiled = core().compile_model(model, "CPU", _FOR_LARGE_ARRAYS if is_large else _FOR_SMALL_ARRAYS)
        self._is_large = is_large
        self._request: Any = None
        self._lock = threading.Lock()

    def __call__(self, inputs: Sequence[NDArray[Any]], result: NDArray[Any] | None) -> NDArray[Any]:
        with self._lock:
            request = self._request or self._compiled.create_infer_request()
            infer(request, inputs, [] if result is None else [result])
            if result is None:
                result = tensor_values(request.get_output_tensor(0)).copy()
            # A request keeps its last arrays alive.
            self._request = None if self._is_large else request
        return result


def _block_of(values: NDArray[Any], start: int) -> NDArray[Any]:
    block = values.reshape(1, 1) if values.size == 1 else values[start : start + _BLOCK].reshape(_BLOCK_SHAPE)
    return block.view(np.uint8) if block.dtype == np.bool else block


@functools.cache
def _spare_block(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Any:
    return as_tensor(np.empty(shape, dtype))


class _Blockwise:
    """An elementwise model compiled for one block, which goes along vectors of any greater length."""

    def __init__(self, build: Callable[..., Term], inputs: Sequence[NDArray[Any]]) -> None:
        # Booleans come and go as bytes, which a fused kernel converts five times as fast.
        def of_bytes(*terms: Term) -> Term:
            result = build(*[term if term.is_float else term.to(ov.Type.f32).differs(0) for term in terms])
            return result if result.is_float else result.to(ov.Type.u8)

        blocks = [_block_of(values, 0) for values in inputs]
        self._request = compile_fused(_model(of_bytes, blocks, static=True)).create_infer_request()
        self._spares = [_spare_block(block.shape, block.dtype) for block in blocks]
        self._lock = threading.Lock()

    def __call__(self, inputs: Sequence[NDArray[Any]], result: NDArray[Any]) -> NDArray[Any]:
        last = result.size - _BLOCK
        with self._lock:
            # The last block overlaps the one before it.
            for start in (*range(0, last, _BLOCK), last):
                infer(self._request, [_block_of(values, start) for values in inputs], [_block_of(result, start)])
            # The request would keep the arrays alive.
            self._request.set_input_tensors(dict(enumerate(self._spares)))
            self._request.set_output_tensor(0, _spare_block(_BLOCK_SHAPE, _block_of(result, 0).dtype))
        return result


_models: BoundedCache[Callable[..., NDArray[Any]]] = BoundedCache(_CACHED_MODELS)


def execute_elementwise(
    key: Hashable, build: Callable[..., Term], inputs: Sequence[NDArray[Any]], result: NDArray[Any]
) -> NDArray[Any]:
    """Compile and run the elementwise graph that `build` makes of `inputs`, whose axes are merged."""
    if result.ndim != 1 or result.size < _BLOCK or any(x.dtype not in (np.float32, np.bool) for x in (*inputs, result)):
        return execute(key, build, inputs, result, interpret=False)
    signature = (key, "blocks", *[(values.dtype, values.size == 1) for values in inputs])
    return _models.get(signature, lambda: _Blockwise(build, inputs))(inputs, result)


def execute(
    key: Hashable,
    build: Callable[..., Term],
    inputs: Sequence[NDArray[Any]],
    result: NDArray[Any] | None,
    *,
    interpret: bool,
    static: bool = False,
) -> NDArray[Any]:
    """Run the graph that `build` makes of `inputs`; `key`, with their dtypes and ranks or shapes, identifies it."""
    is_large = not interpret and max([values.nbytes for values in (*inputs, result) if values is not None]) >= _LARGE
    signature = (
        key,
        interpret,
        is_large,
        *[(values.dtype, values.shape if static else values.ndim) for values in inputs],
    )

    def engine() -> _Interpreted | _Compiled:
        model = _model(build, inputs, static=static)
        return _Interpreted(model) if interpret else _Compiled(model, is_large)

    return _models.get(signature, engine)(inputs, result)
