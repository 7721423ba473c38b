"""What a namespace exports."""

import doctest
import inspect
import pickle

import numpy as np
import pytest

from tests.support.cases import lookup
from tests.support.compare import backend_of
from tests.support.draw import ALL
from tests.support.extra_cases import EXTRAS
from tests.support.standard_cases import STANDARD
from xp_keras import _functions

# Tested by hand, since they take or return something other than arrays.
_WITHOUT_CASES = {
    *"at broadcast_shapes can_cast finfo iinfo isdtype issubdtype promote_types result_type".split(),
    *"stop_gradient vectorize linalg.cho_factor apply_where lazy_apply default_dtype sparse_coo".split(),
}
EXTRA_NAMES = [
    *_functions.EXTRAS,
    *[f"{extension}.{name}" for extension, names in _functions.EXTENSION_EXTRAS.items() for name in names],
    "nextafter",
]


RANDOM_NAMES = [f"random.{name}" for name in _functions.RANDOM]


def functions_of(xp):
    """Return the functions that NumPy judges. JAX judges those of `random`."""
    modules = {"": xp} | {f"{path}.": lookup(xp, path) for path in _functions.EXTENSIONS if path != "random"}
    return {
        prefix + name
        for prefix, module in modules.items()
        for name in module.__all__
        if inspect.isfunction(getattr(module, name))
    }


def test_every_function_has_a_comparison_with_numpy(xp):
    assert (
        functions_of(xp) - {"__array_namespace_info__", "export", "set_default_dtype"}
        == {case.name for case in STANDARD + EXTRAS} | _WITHOUT_CASES
    )


def test_the_standard_and_the_extras_are_complete():
    assert (len(_functions.STANDARD), len(_functions.LINALG), len(_functions.FFT), len(set(EXTRA_NAMES))) == (
        135,
        25,
        14,
        285,
    )


def test_nothing_leaks(xp):
    # These only raise an error that names the way out.
    stand_ins = {"r_", "c_", "s_", "mgrid", "ogrid", "index_exp"}
    assert {name for name in dir(xp) if not name.startswith("_")} - {"wrapped", *stand_ins} == {
        name for name in xp.__all__ if not name.startswith("_")
    }
    assert {name for name in ALL if not hasattr(xp, name)} == {"numpy": {"bfloat16"}, "mlx": {"complex128"}}.get(
        backend_of(xp), set()
    )
    assert xp.__array_api_version__ == "2025.12"


def test_functions_look_like_the_modules_own(xp):
    for name in (*functions_of(xp), *RANDOM_NAMES):
        function = lookup(xp, name)
        assert pickle.loads(pickle.dumps(function)) is function
        assert function.__doc__
        assert all(each.default is not xp for each in inspect.signature(function).parameters.values())


@pytest.mark.parametrize("name", EXTRA_NAMES + RANDOM_NAMES)
def test_docstring_example(xp, name):
    example = doctest.DocTestParser().get_doctest(lookup(xp, name).__doc__, {"xp": xp}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed


def test_no_numeric_function_that_numpy_and_jax_share_is_missing(xp):
    import jax.numpy as jnp

    not_numeric = "array_repr array_str einsum_path frombuffer fromfile fromiter frompyfunc fromstring iterable".split()
    for ours, numpys, jaxs in ((xp, np, jnp), (xp.linalg, np.linalg, jnp.linalg), (xp.fft, np.fft, jnp.fft)):
        shared = [name for name in dir(jaxs) if not name.startswith(("_", "load", "save")) and hasattr(numpys, name)]
        functions = [name for name in shared if callable(f := getattr(numpys, name)) and not isinstance(f, type)]
        assert {name for name in functions if not hasattr(ours, name) and "printoptions" not in name} <= {*not_numeric}
