"""Measures one namespace in a process of its own, and prints each row as a line of JSON."""

import dataclasses
import functools
import importlib
import json
import sys
import warnings

import numpy as np

from tests.benchmarks import gradient_writes, peers, programs, random_numbers, scattering, sparse, startup, writes
from tests.benchmarks.calls import CASES, STANDARD_NAMES, WITHOUT_ARRAYS
from tests.benchmarks.functions import LARGE, MEMORY, SMALL, Contest
from tests.benchmarks.rows import PEAK_MEMORY


def _functions(size, peer, cases):
    """Return the peer's name, and the function that yields the rows of the cases."""
    name, load = peer

    def rows(namespace, is_chosen):
        contest = Contest(namespace, load(), size)
        return (row for case in cases if is_chosen(case.name) for row in contest.rows(case))

    return name, rows


def _imported_late(module, function, **options):
    """scikit-learn and the runtimes take seconds to import."""
    return lambda *chosen: getattr(importlib.import_module(f"tests.benchmarks.{module}"), function)(*chosen, **options)


def groups(namespace, *, is_named):
    """Yield each kind of work, its peer, and the function that yields its rows. Some must be asked for by name."""
    if namespace in ("numpy", "jax", "torch"):
        yield "get_namespace", "array-api-compat", startup.dispatch
    if namespace in peers.NATIVE:
        for work, standard in (("small calls of the standard", True), ("small extras", False)):
            cases = [case for case in CASES if (case.name in STANDARD_NAMES) == standard]
            yield work, *_functions(SMALL, peers.small_peer(namespace, standard=standard), cases)
    else:
        yield "small calls", *_functions(SMALL, peers.small_peer(namespace, standard=False), CASES)
        yield "writes in 10,000 rows", "in 1,000 rows", writes.in_a_larger_array
        yield "writes through 100 views", "through one", writes.through_a_chain
    with_arrays = [case for case in CASES if case not in WITHOUT_ARRAYS]
    if is_named or namespace in (*peers.NATIVE, "tensorflow"):
        yield "a million elements", *_functions(LARGE, peers.large_peer(namespace), with_arrays)
    if is_named or namespace in ("numpy", "torch"):
        yield PEAK_MEMORY, *_functions(MEMORY, peers.large_peer(namespace), with_arrays)
    if namespace.startswith("mlx"):
        return
    if namespace in scattering.PEERS:
        yield (
            "scattering and ranking",
            "hand-built graphs" if namespace == "openvino" else "its own call",
            scattering.rows,
        )
    if namespace in ("jax", "torch", "tensorflow"):
        yield "compiled programs", "native code", programs.compiled
        yield "sparse", "its own call", sparse.sparse_calls
        yield "compiled algorithms", "native code", _imported_late("algorithms", "compiled")
    if namespace in ("numpy", "openvino"):
        yield "training algorithms", "NumPy by hand", _imported_late("algorithms", "against_hand_written")
    if namespace in ("jax", "torch", "tensorflow", "openvino"):
        yield "compiling algorithms of 500 steps", "of 5", _imported_late("algorithms", "time_to_compile")
    if namespace in ("numpy", "jax.wrapped", "torch.wrapped", "tensorflow"):
        yield "600 rows written under grad", "ten times 60", gradient_writes.rows
    if namespace in ("numpy", "jax", "tensorflow"):
        yield "a closure of 100 MB", "the arrays as arguments", _imported_late("transformations", "closures")
    if namespace in ("numpy", "jax.wrapped", "torch", "tensorflow", "openvino"):
        yield "600 leaves", "ten times 60", _imported_late("transformations", "many_leaves")
    if "wrapped" not in namespace:
        yield "eager loops of algorithms", "a Python loop", _imported_late("algorithms", "eager_loops")
    if namespace in ("numpy", "jax", "torch", "tensorflow"):
        yield "uniform numbers", "jax.random", random_numbers.uniform
    if namespace in ("jax", "torch"):
        yield "compiled Jacobians", "its own", _imported_late("derivatives", "jacobians")
    if namespace == "numpy":
        yield "eager gradients", "autograd", _imported_late("derivatives", "eager_gradients")
    if "wrapped" not in namespace:
        yield "the gradient of a while_loop", "that of a scan", _imported_late("derivatives", "while_loops")
        yield (
            "gamma and Poisson draws",
            "jax.random" if namespace == "jax" else "NumPy's generator",
            _imported_late("distributions", "draws"),
        )
        for peer, has_own in ("its own call", True), ("SciPy", False):
            yield (
                f"the gamma and beta family, against {peer}",
                peer,
                _imported_late("distributions", "special_functions", has_own=has_own),
            )
        yield "eager lfilter", "SciPy", _imported_late("signals", "eager_filter")
    if namespace in ("numpy", "jax", "torch", "tensorflow"):
        yield "eager layers", "torch's" if namespace == "numpy" else "its own", _imported_late("layers", "layers")
    if namespace == "torch.wrapped":
        yield "scikit-learn fits", "raw tensors", _imported_late("fits", "fits")
    if namespace == "openvino":
        yield "jit through OpenVINO", "NumPy", programs.through_openvino
        for promise, options in (("", {}), (", assume_finite", {"assume_finite": True})):
            by_hand = functools.partial(programs.against_hand_built, **options)
            yield f"jit through OpenVINO{promise}", "hand-built graphs", by_hand
            yield f"exported MiniLM{promise}", "its published file", _imported_late("models", "encoder", **options)
            yield (
                f"exported ResNet-18{promise}",
                "torch.onnx's file",
                _imported_late("networks", "classifier", **options),
            )
        yield "a token of exported distilgpt2", "eager torch with a cache", _imported_late("networks", "generation")
        yield "the sizes of exported distilgpt2", "its weights", _imported_late("networks", "sizes")
        yield "exported log-mel of 30 s", "torch.stft", _imported_late("signals", "log_mel")
        yield "exported transforms", "NumPy", _imported_late("signals", "transforms")
        yield "exported lfilter", "SciPy", _imported_late("signals", "exported_filter")
        for runtime, name in (("onnx", "ONNX Runtime"), ("openvino", "OpenVINO")):
            yield f"numerical models in {name}", "NumPy", _imported_late("numerical", "on_one_thread", target=runtime)
        yield "exported pipelines", "skl2onnx", _imported_late("models", "pipelines")
    if namespace == "numpy":
        yield "import", "array-api-compat and array-api-extra", startup.import_time


def main(namespace, quantity, selection, *only):
    """Measure the `quantity`, time or memory, of the work whose name contains `selection`."""
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    for work, peer, rows in groups(namespace, is_named=bool(selection or only)):
        if selection in work and (work == PEAK_MEMORY) == (quantity == "memory"):
            for row in rows(namespace, lambda name: not only or name in only):
                labels = {"work": work, "namespace": namespace, "peer": peer}
                print(json.dumps(dataclasses.asdict(row) | labels), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
