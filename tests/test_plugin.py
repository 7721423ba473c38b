"""The pytest plugin and the assertions, as another project meets them."""

import numpy as np
import pytest

import xp_keras
from xp_keras.testing import assert_close, assert_equal, assert_less


@pytest.fixture
def project(pytester, monkeypatch):
    monkeypatch.delenv("XP_KERAS_BACKENDS", raising=False)
    pytester.makepyfile("""
        import sys, pytest

        def test_nothing_is_imported():
            assert not {"jax", "torch", "tensorflow", "openvino"} & set(sys.modules)

        @pytest.mark.skip_backend("jax", "torch", "tensorflow", "mlx", reason="too slow")
        def test_generic(xp):
            assert xp.__name__ in ("xp_keras.numpy", "xp_keras.openvino")
    """)
    return pytester


def test_the_fixture_runs_on_every_installed_backend_that_is_not_skipped(project):
    result = project.runpytest_subprocess("-rs", "--strict-markers")
    result.assert_outcomes(passed=3, skipped=4)
    result.stdout.fnmatch_lines(["*torch: too slow"])


@pytest.mark.deep
def test_the_option_chooses_backends(project, monkeypatch):
    project.makeini("[pytest]\nxp_backends = numpy")
    project.runpytest_subprocess().assert_outcomes(passed=2)
    monkeypatch.setenv("XP_KERAS_BACKENDS", "numpy,jax,torch")
    project.runpytest_subprocess().assert_outcomes(passed=2, skipped=2)
    project.runpytest_subprocess("--xp-backends=numpy,jax.wrapped").assert_outcomes(passed=2, skipped=1)
    project.runpytest_subprocess("--xp-backends=pytorch").stderr.fnmatch_lines(["*takes names among numpy*pytorch*"])


def test_a_bad_marker_is_an_error_and_a_projects_own_fixture_wins(project):
    project.makepyfile(
        test_more="""
        import pytest

        @pytest.mark.skip_backend("jax")
        def test_without_a_reason(xp): ...

        @pytest.mark.skip_backend("jacks", reason="misspelt")
        def test_misspelt(xp): ...

        class TestOwn:
            @pytest.fixture
            def xp(self):
                return "own"

            def test_own(self, xp):
                assert xp == "own"
        """
    )
    project.runpytest_subprocess("test_more.py", "--xp-backends=numpy,jax").assert_outcomes(passed=1, errors=4)


OWN_FIXTURE = """
import pytest

@pytest.fixture(params=["own", "own too"])
def flavour(request):
    return request.param

@pytest.fixture
def xp(flavour):
    return flavour
"""
OWN_VALUES = """
def pytest_generate_tests(metafunc):
    metafunc.parametrize("xp", ["own", "own too"])
"""
USES_OWN = "def test_own(xp): assert xp in ('own', 'own too')"


@pytest.mark.parametrize("definition", [OWN_FIXTURE, OWN_VALUES], ids=["fixture", "pytest_generate_tests"])
@pytest.mark.parametrize("place", ["pytest_plugins", "-p", "conftest", "test module"])
def test_a_projects_own_xp_wins_wherever_it_is_defined(pytester, place, definition):
    pytester.syspathinsert()
    pytester.makepyfile(own=definition, test_own=(definition if place == "test module" else "") + USES_OWN)
    pytester.makeconftest({"pytest_plugins": "pytest_plugins = ['own']", "conftest": definition}.get(place, ""))
    pytester.runpytest(*["-p", "own"] * (place == "-p"), "--xp-backends=numpy").assert_outcomes(passed=2)


def test_a_project_can_build_on_our_fixture_and_choose_its_backends(pytester):
    pytester.syspathinsert()
    pytester.makepyfile(
        own="""
        import pytest

        @pytest.fixture
        def xp(xp):
            return xp.__name__

        def pytest_generate_tests(metafunc):
            if metafunc.function.__name__ == "test_chosen":
                metafunc.parametrize("xp", ["numpy"] * 2, indirect=True)
        """,
        test_own="""
        def test_default(xp): assert xp == "xp_keras.numpy"
        def test_chosen(xp): assert xp == "xp_keras.numpy"
        """,
    )
    pytester.makeconftest("pytest_plugins = ['own']")
    pytester.runpytest("--xp-backends=numpy").assert_outcomes(passed=3)


def test_the_backend_stands_in_an_id_where_a_fixtures_parameter_would(pytester):
    items, _ = pytester.inline_genitems(
        pytester.makepyfile("""
            import pytest

            first = pytest.fixture(params=["a"], name="first")(lambda: 0)
            last = pytest.fixture(params=["b"], name="last")(lambda: 0)

            @pytest.mark.parametrize("marked", ["c"])
            def test_ids(marked, first, xp, last): ...
        """),
        "--xp-backends=numpy,jax",
    )
    assert [item.name for item in items] == ["test_ids[a-numpy-b-c]", "test_ids[a-jax-b-c]"]


def test_what_agrees(xp):
    x = xp.asarray([0.1, np.nan, -np.inf], dtype=xp.float32)
    assert_equal(x, xp.copy(x))
    assert_equal(x, [0.1, np.nan, -np.inf])
    assert_close(x * (1 + 1e-6), x)
    assert_close(x + 0.01, x, atol=0.02)
    assert_close(x, np.array([0.1, np.nan, -np.inf]), check_dtype=False, check_namespace=False)


@pytest.mark.parametrize(
    ("actual", "expected", "message"),
    [
        ([1.0, 2.0], [1.0, 2.5], r"(?s)1 of 2 elements differ by more than rtol.*at \[1\]: 2.0, expected 2.5.*is 0.5"),
        ([1.0], [np.nan], "expected nan"),
        ([1e30], [np.inf], "expected inf"),
        ([2**30], [2**30 + 1], "1 of 1 elements differ"),
        ([1j], [-1j], "differ"),
        (1.0, 2.0, r"at \[\]: 1.0"),
        ([1.0], [[1.0]], r"shape is \(1,\), expected \(1, 1\)"),
        ([1.0], [1], r"dtype is float\d+, expected int64"),
    ],
)
def test_what_differs(xp, actual, expected, message):
    with pytest.raises(AssertionError, match=message):
        assert_close(xp.asarray(actual), xp.asarray(expected))


def test_equal_means_exact_and_the_namespace_counts():
    with pytest.raises(AssertionError, match=r"1 of 1 elements differ\.\n"):
        assert_equal(np.array([2**62]), np.array([2**62 + 1]))
    with pytest.raises(AssertionError, match="differ"):
        assert_equal(np.ones(1) + 1e-15, [1])
    with pytest.raises(AssertionError, match=r"namespace is xp_keras\.torch, expected xp_keras\.numpy"):
        assert_equal(xp_keras.torch.ones(1), np.ones(1, "float32"))
    with pytest.raises(AssertionError, match="float, not an array"):
        assert_equal(1.0, np.ones(()))


def test_named_functions_run_under_jit(pytester):
    pytester.makepyfile(
        **{
            "library/__init__": "from library.inner import Model, is_traced",
            "library/inner": """
                import xp_keras

                def is_traced(x):
                    return x * 0 + xp_keras.is_lazy_array(x)

                class Model:
                    def is_traced(self, x):
                        return x * 0 + xp_keras.is_lazy_array(x)
            """,
            "test_library": """
                import library, pytest
                from library import is_traced

                def calls(x):
                    return [bool(f(x)) for f in (is_traced, library.is_traced, library.Model().is_traced)]

                def test_compiled(xp):
                    assert calls(xp.ones(())) == [True] * 3

                @pytest.mark.no_jit
                def test_plain(xp):
                    assert calls(xp.ones(())) == [False] * 3
            """,
        }
    )
    names = "--xp-jit=library.inner.is_traced,library.Model.is_traced"
    pytester.runpytest_subprocess("--xp-backends=openvino", names).assert_outcomes(passed=2)
    result = pytester.runpytest_subprocess("--xp-backends=numpy", "--xp-jit=library.misspelt")
    result.stdout.fnmatch_lines(["*library.misspelt, which cannot be imported*"])


def test_assert_less(xp):
    x = xp.asarray([1.0, 2.0])
    assert_less(x, 3)
    assert_less(x, x + 1)
    with pytest.raises(
        AssertionError, match=r"1 of 2 elements are not less.\n  at \[1\]: 2.0, expected below 2.0\nwhy"
    ):
        assert_less(x, 2, err_msg="why")
    with pytest.raises(AssertionError, match="not less"):
        assert_less(x * np.nan, 3)
    with pytest.raises(AssertionError, match="The shape is"):
        assert_less(x, xp.asarray([3.0]))
    assert_less(x, xp.asarray([3.0]), check_shape=False)
