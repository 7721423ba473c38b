"""The four programs as an OpenVINO user would build them: of ordinary ops, with no thought for NaN."""

import numpy as np
import openvino as ov
import openvino.opset15 as op

from xp_keras._export.openvino.runtime import EXACT_SETTINGS


def _number(value):
    return op.constant(np.float32(value))


def _product(x, weights):
    return op.matmul(x, op.constant(weights), False, False)


def _squared_distances(x, centres):
    rows = op.reduce_sum(x * x, op.constant(np.int64(1)), keep_dims=True)
    return rows - _number(2) * _product(x, centres) + op.constant((centres * centres).sum(0))


def gelu_softmax(x, w):
    return op.softmax(op.gelu(x, "tanh"), 1)


def scale_pca_logistic(x, w):
    scaled = (x - op.constant(w["mean"])) / op.constant(w["scale"])
    return op.sigmoid(_product(_product(scaled, w["components"]), w["coefficients"]))


def rbf_kernel(x, w):
    return op.exp(_number(-0.01) * _squared_distances(x, w["support"]))


def kmeans_assignment(x, w):
    nearest = op.topk(_squared_distances(x, w["centres"]), 1, 1, "min", "value", "i64").output(1)
    return op.squeeze(nearest, op.constant(np.int64(1)))


def compiled_by_hand(name, example, constants):
    parameter = op.parameter(example.shape, np.float32)
    model = ov.Model([globals()[name](parameter, constants)], [parameter])
    request = ov.Core().compile_model(model, "CPU", EXACT_SETTINGS).create_infer_request()
    shape, dtype = tuple(model.output(0).shape), model.output(0).element_type.to_dtype()

    def run(x):
        # Like ours, it copies neither its input nor its result.
        result = np.empty(shape, dtype)
        request.set_output_tensor(0, ov.Tensor(result, shared_memory=True))
        request.infer(x, share_inputs=True, share_outputs=True)
        return result

    return run
