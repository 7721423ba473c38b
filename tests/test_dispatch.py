"""get_namespace, unwrap, to_numpy, and what importing costs."""

import itertools
import re
import tomllib

import array_api_strict
import numpy as np
import pytest

import xp_keras
from tests.support import ALL_BACKENDS, BACKENDS, ROOT, assert_runs, run_python
from tests.support.compare import assert_same, backend_of
from tests.support.natives import native
from xp_keras._core.versions import OLDEST


def test_native_and_returned_arrays_give_the_namespace(xp):
    x = native(backend_of(xp), [1.0, 2.0])
    assert xp_keras.get_namespace(x) is xp
    assert xp_keras.array_namespace(2, x, None, 1j, xp.exp(x), xp.sum(x), api_version="2023.12") is xp


@pytest.mark.parametrize(("first", "second"), list(itertools.permutations(BACKENDS, 2)))
def test_two_backends_are_refused(first, second):
    x, y = native(first, [1.0]), native(second, [1.0])
    with pytest.raises(TypeError, match=rf"(?s)two backends.*Convert one first: xp_keras\.({first}|{second})\.asarray"):
        xp_keras.get_namespace(x, y)
    xp = xp_keras.get_namespace(x)
    for mix in (xp.add, xp.matmul, lambda *pair: xp.concat(pair), xp.union1d):
        with pytest.raises(TypeError, match=rf"Convert it with xp_keras\.{first}\.asarray"):
            mix(x, y)


@pytest.mark.parametrize("arguments", [(), (1.0, None), ([1, 2],), ("text",), (np.zeros(1), object()), (np.ndarray,)])
def test_non_arrays_are_refused(arguments):
    with pytest.raises(TypeError, match=r"get_namespace\(\).*(needs an array|not an array)"):
        xp_keras.get_namespace(*arguments)


def test_unknown_api_version_is_refused():
    with pytest.raises(ValueError, match="not supported"):
        xp_keras.get_namespace(np.zeros(1), api_version="2019.01")


def test_unwrap_gives_the_native_type_and_passes_it_through(xp):
    x = native(backend_of(xp), [1.0, 2.0])
    assert xp_keras.unwrap(x) is x
    result = xp_keras.unwrap(xp.negative(x))
    assert type(result) is type(x)
    assert_same(result, [-1.0, -2.0])


@pytest.mark.on_the_host
def test_to_numpy_is_writable_and_leaves_immutable_arrays_alone(xp):
    x = xp.asarray([1.0, 2.0])
    values = xp_keras.to_numpy(x)
    assert type(values) is np.ndarray
    values[0] = 9
    assert float(x[0]) == (1 if backend_of(xp) in ("jax", "tensorflow", "mlx") else 9)


@pytest.mark.parametrize("function", [xp_keras.wrap, xp_keras.unwrap, xp_keras.to_numpy])
def test_ways_out_refuse_non_arrays(function):
    with pytest.raises(TypeError, match="not an array"):
        function([1])


def test_another_library_keeps_its_functions_and_gains_the_extras():
    x = array_api_strict.asarray([1.0, np.nan])
    xp = xp_keras.get_namespace(x)
    assert xp.sum is array_api_strict.sum
    assert type(xp.nansum(x)) is type(x)
    assert float(xp.linalg.norm(x[:1])) == 1


def test_import_loads_no_backend():
    assert_runs(f"""
        import sys, xp_keras
        assert not set({ALL_BACKENDS}) & set(sys.modules)
        import numpy
        xp_keras.get_namespace(numpy.zeros(1)).nansum(numpy.zeros(1))
        assert not {{"jax", "torch", "tensorflow", "openvino", "keras"}} & set(sys.modules)
    """)


@pytest.mark.parametrize("backend", ALL_BACKENDS[1:])
def test_missing_backend_names_the_install_command(backend):
    done = run_python("-c", f"import sys; sys.modules['{backend}'] = None; import xp_keras.{backend}")
    assert f'pip install ".[{backend}]"' in done.stderr.splitlines()[-1]
    assert done.stderr.splitlines()[-1].startswith("ModuleNotFoundError")


@pytest.mark.parametrize("backend", ALL_BACKENDS)
def test_an_old_backend_names_the_release_that_is_needed(backend):
    code = f"""
import sys, types, numpy
name = '{backend}'.replace('mlx', 'mlx.core')
module = sys.modules.setdefault(name, types.ModuleType(name))
module.__version__ = '0.5.3+cpu'
import xp_keras.{backend}
"""
    message = f"ImportError: xp_keras needs {backend} {OLDEST[backend]} or later, and 0.5.3+cpu is installed."
    assert run_python("-c", code).stderr.splitlines()[-1].startswith(message)


def test_the_declared_requirements_are_the_oldest_releases():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    requirements = itertools.chain(project["dependencies"], *project["optional-dependencies"].values())
    floors = [re.match(r"([\w-]+?)(?:-cpu)?>=([\d.]+)", each) for each in requirements]
    assert {(floor[1].replace("-", "_"), floor[2]) for floor in floors if floor} == set(OLDEST.items())
