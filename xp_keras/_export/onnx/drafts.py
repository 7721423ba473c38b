"""A model whose weights are still apart from it, since a protocol buffer copies all that it is given."""

import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray

#: The limit of a protocol buffer, less room for the nodes.
_MOST_BYTES = 2**31 - 2**24
#: A runtime can map weights that start at a multiple of this.
_PAGE = 2**12
_LEAST_ALIGNED = 2**20
#: The number and the kind of a model's field `graph`, which its length follows.
_GRAPH_FOLLOWS = bytes([7 << 3 | 2])


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _declared(model: Any, name: str, values: NDArray[Any]) -> Any:
    element_type = onnx.helper.np_dtype_to_tensor_dtype(values.dtype)
    return model.graph.initializer.add(name=name, dims=values.shape, data_type=element_type)


class Draft(NamedTuple):
    model: Any
    weights: dict[str, NDArray[Any]]

    @property
    def size(self) -> int:
        return sum([values.nbytes for values in self.weights.values()])

    @property
    def fits_one_file(self) -> bool:
        return self.size <= _MOST_BYTES

    def whole(self) -> Any:
        """Return the model with its weights in it."""
        model = copy.deepcopy(self.model)
        for name, values in self.weights.items():
            _declared(model, name, values).raw_data = values.tobytes()
        return model

    def _serialized(self) -> Iterator[bytes]:
        """Yield the parts of the graph. Messages that follow one another are read as one."""
        yield self.model.graph.SerializeToString()
        for name, values in self.weights.items():
            yield Draft(onnx.ModelProto(), {name: values}).whole().graph.SerializeToString()

    def save(self, path: Path) -> None:
        """Write one file, a weight at a time. `onnx.save` would hold three copies of them all."""
        others = copy.deepcopy(self.model)
        others.ClearField("graph")
        length = sum(map(len, self._serialized()))
        with path.open("wb") as file:
            file.write(others.SerializeToString() + _GRAPH_FOLLOWS + _varint(length))
            file.writelines(self._serialized())

    def save_with_external_data(self, path: Path) -> None:
        model, beside = copy.deepcopy(self.model), path.with_name(f"{path.name}.data")
        with beside.open("wb") as file:
            for name, values in self.weights.items():
                file.write(bytes(-file.tell() % (_PAGE if values.nbytes >= _LEAST_ALIGNED else values.itemsize)))
                tensor = _declared(model, name, values)
                tensor.data_location = onnx.TensorProto.EXTERNAL
                for key, value in {"location": beside.name, "offset": file.tell(), "length": values.nbytes}.items():
                    tensor.external_data.add(key=key, value=str(value))
                file.write(np.ascontiguousarray(values).reshape(-1).view(np.uint8).data)
        onnx.save(model, path)
