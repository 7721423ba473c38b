"""Run in a process of its own, with a backend's name: whatever is computed from an array on a second device stays."""

import importlib
import sys
import warnings

import numpy as np
import pytest

import xp_keras
from tests.devices.calls import calls_with_arrays
from tests.support import DEPTH
from tests.support.cases import leaves, lookup
from tests.support.sampling import sample


def written(x, key, value):
    x = xp_keras.wrap(x) + 0
    view = x.T
    x[key] = value
    return x, view + 0


def others(xp, x, device):
    """Return the results that the table's calls do not reach, by name."""
    creation = {
        "arange": (1, 9, 2), "asarray": ([1.5],), "empty": (2,), "eye": (2,), "full": ((2,), xp.asarray(1.0)),
        "identity": (2,), "linspace": (0, 1, 3), "ones": ((),), "tri": (2,), "zeros": (2,),
        "fft.fftfreq": (4,), "fft.rfftfreq": (4,), "full_like": (xp.ones(2), 3), "zeros_like": (xp.ones(2),),
    }  # fmt: skip
    wrapped = xp_keras.wrap(x)
    return {name: lookup(xp, name)(*arguments, device=device) for name, arguments in creation.items()} | {
        "operators": (wrapped + 1, 2 * wrapped, wrapped @ wrapped, wrapped == [1, 2]),
        "indexing": (wrapped[0], wrapped[1, 1], wrapped[::-1], wrapped[[1, 0]], wrapped[wrapped > 0], wrapped[:0]),
        "writes": [written(x, key, value) for key, value in ((0, 1), (..., 0), ([1], [5, 6]), (x > 0, 2))],
        "jit": xp_keras.jit(lambda x: x * 2)(x),
        "matrix_power": xp.linalg.matrix_power(x, 0),
        "histogram": (xp.histogram(x, 3, (0, 4)), xp.histogram(x, [0, 1, 4])),
        "no elements": (xp.sum(x[:0], axis=0), xp.linalg.inv(x[:0, :0]), xp.isin(x, [])),
        "numbers": (xp.where(x > 0, 1, 2), xp.quantile(x, [0.5]), xp.isnan(xp.astype(x, xp.int32))),
    }


def strays(xp, device, most, one_in):
    """Yield the name of whatever gives an array on another device."""
    results = list(others(xp, xp.asarray(np.eye(2, dtype="float32"), device=device), device).items())
    for case, _, arguments in sample(calls_with_arrays(most), one_in):
        ours = arguments.map(lambda x: xp.asarray(x.copy(), device=device))
        results.append((case.name, ours(lookup(xp, case.name))))
    assert len(results) > 300 / one_in
    for name, result in results:
        if any(each.device != device for each in leaves(result) if hasattr(each, "__dlpack__")):
            yield name


def check_tensorflows_scopes(tf, xp):
    x = xp.ones(2, device="CPU:1")
    with tf.device("CPU:0"):
        assert (x + 1).device == "CPU:0"
    with tf.GradientTape() as tape:
        tape.watch(x)
        total = xp.sum(xp.hypot(x, 0) * 3)
    assert tape.gradient(total, x).tolist() == [3, 3]
    assert (xp.ones(2) * 3).device == "CPU:0"
    info = xp.__array_namespace_info__()
    with tf.device("CPU:1"):
        assert info.default_device() == xp.ones(2).device == xp.asarray([1.0]).device == "CPU:1"
    assert info.default_device() == "CPU:0"


def check_tensorflows_sharing(tf, xp):
    memory = np.zeros(32, "float32")
    aligned = memory[-memory.ctypes.data % 64 // 4 :]
    assert xp.asarray(aligned, copy=False, device="CPU:0").device == "CPU:0"
    assert xp.asarray(aligned, device="CPU:1").device == "CPU:1"
    with pytest.raises(ValueError, match="only on CPU:0, not on CPU:1"):
        xp.asarray(aligned, copy=False, device="CPU:1")
    with pytest.raises(BufferError, match="only on CPU:0, not on CPU:1"):
        xp.from_dlpack(aligned, copy=False, device="CPU:1")
    with tf.device("CPU:1"), pytest.raises(ValueError, match="only on CPU:0, not on CPU:1"):
        xp.asarray(aligned, copy=False)


def main(backend):
    warnings.simplefilter("ignore")
    library, xp = importlib.import_module(backend), importlib.import_module(f"xp_keras.{backend}")
    if backend == "tensorflow":
        (processor,) = library.config.list_physical_devices("CPU")
        library.config.set_visible_devices([processor])
        library.config.set_logical_device_configuration(processor, [library.config.LogicalDeviceConfiguration()] * 2)
        check_tensorflows_scopes(library, xp)
        check_tensorflows_sharing(library, xp)
    else:
        library.config.update("jax_num_cpu_devices", 2)
    # JAX compiles each call.
    most, one_in = (DEPTH, 4) if backend == "jax" else (2 * DEPTH, 2)
    found = sorted(set(strays(xp, xp.__array_namespace_info__().devices()[1], most, one_in)))
    assert not found, found


if __name__ == "__main__":
    main(sys.argv[1])
