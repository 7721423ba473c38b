"""The pytest plugin: an `xp` fixture that runs a test on each backend. Only using the fixture imports one."""

import importlib.util
import inspect
import os
import pkgutil
import sys
from collections.abc import Iterator

import pytest

from xp_keras import _dispatch
from xp_keras._core.typing import Namespace
from xp_keras._jit import jit

_CHOSEN = pytest.StashKey[list[str]]()


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    meaning = f"where the xp fixture runs, among {', '.join(_dispatch.NAMESPACES)} (default: every installed backend)"
    parser.addoption("--xp-backends", metavar="NAME,...", help=meaning)
    parser.addini("xp_backends", meaning)
    meaning = "functions that run under xp_keras.jit in the tests that take the xp fixture, as in package.module.name"
    parser.addoption("--xp-jit", metavar="NAME,...", help=meaning)
    parser.addini("xp_jit", meaning)
    # Among plugins the last fixture of a name wins. So ours comes as early as it can, and never after another.
    if not any(map(_has_xp_fixture, pluginmanager.get_plugins())):
        pluginmanager.register(_Fixtures(), "xp_keras fixtures")


def _check_names(names: list[str], where: str) -> None:
    if not names or not set(names) <= set(_dispatch.NAMESPACES):
        raise pytest.UsageError(f"{where} takes names among {', '.join(_dispatch.NAMESPACES)}, not {names}.")


def _chosen(config: pytest.Config) -> list[str]:
    given = config.getoption("xp_backends") or os.environ.get("XP_KERAS_BACKENDS") or config.getini("xp_backends")
    if not given:
        return [name for name in _dispatch.BACKENDS if importlib.util.find_spec(name) is not None]
    names = list(dict.fromkeys(given.replace(",", " ").split()))
    _check_names(names, "--xp-backends")
    return names


def _skip_if_marked(request: pytest.FixtureRequest, name: str) -> None:
    for marker in request.node.iter_markers("skip_backend"):
        _check_names(list(marker.args), "skip_backend")
        if not marker.kwargs.get("reason"):
            raise pytest.UsageError("skip_backend needs a reason=.")
        if name in marker.args or name.partition(".")[0] in marker.args:
            pytest.skip(f"{name}: {marker.kwargs['reason']}")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "skip_backend(*names, reason): skip a test on these backends of the xp fixture")
    config.addinivalue_line("markers", "no_jit: call the functions that xp_jit names as they are")
    config.stash[_CHOSEN] = _chosen(config)


def _compile_in_place(name: str, test_module: object, patch: pytest.MonkeyPatch) -> None:
    """Replace a function or a method where it is defined, and wherever its package or the test has imported it."""
    path, _, last = name.replace(":", ".").rpartition(".")
    try:
        holder = pkgutil.resolve_name(path)
        function = inspect.getattr_static(holder, last)
    except (ImportError, AttributeError, ValueError) as failure:
        raise pytest.UsageError(f"--xp-jit names {name}, which cannot be imported: {failure}") from None
    if not callable(function) or isinstance(function, (type, staticmethod)):
        raise pytest.UsageError(f"--xp-jit takes functions and plain methods, and {name} is neither.")
    compiled, package = jit(function), path.partition(".")[0]
    patch.setattr(holder, last, compiled)
    for module in [test_module, *[each for key, each in sys.modules.items() if key.partition(".")[0] == package]]:
        for alias in [key for key, value in getattr(module, "__dict__", {}).items() if value is function]:
            patch.setattr(module, alias, compiled)


class _Fixtures:
    @pytest.fixture
    def xp(self, request: pytest.FixtureRequest) -> Iterator[Namespace]:
        """Each chosen namespace of xp_keras in turn. A backend that was named and is missing is an error."""
        if not hasattr(request, "param"):
            raise pytest.UsageError("the xp fixture runs once for each backend, so a test must take it as an argument.")
        _skip_if_marked(request, request.param)
        names = request.config.getoption("xp_jit") or request.config.getini("xp_jit")
        with pytest.MonkeyPatch.context() as patch:
            for name in () if request.node.get_closest_marker("no_jit") else names.replace(",", " ").split():
                _compile_in_place(name, request.module, patch)
            yield _dispatch.namespace_named(request.param)


def _has_xp_fixture(plugin: object) -> bool:
    return type(getattr(plugin, "xp", None)) is type(vars(_Fixtures)["xp"])


def _needs_backends(metafunc: pytest.Metafunc) -> bool:
    """Whether a test takes our fixture, itself or through overrides, and the project has given it no values."""
    # pytest has no public way to ask either.
    if "xp" not in metafunc.fixturenames or any("xp" in call.params for call in metafunc._calls):
        return False
    for definition in reversed(metafunc._arg2fixturedefs.get("xp", ())):
        if definition.func.__module__ == __name__:
            return True
        if "xp" not in definition.argnames:
            break
    return False


def _move_backend_forward_in_ids(metafunc: pytest.Metafunc) -> None:
    """Put the backend where a fixture's parameter would stand, so that it does not matter when it was added."""
    earlier = map(metafunc._arg2fixturedefs.get, metafunc.fixturenames[: metafunc.fixturenames.index("xp")])
    place = sum(definitions[-1].params is not None for definitions in earlier if definitions)
    for call in metafunc._calls:
        if isinstance(parts := getattr(call, "_idlist", None), list):
            parts.insert(place, parts.pop())


@pytest.hookimpl(trylast=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    # Parameters on the fixture itself would collide with those of a project's own hook.
    if _needs_backends(metafunc):
        metafunc.parametrize("xp", metafunc.config.stash[_CHOSEN], indirect=True)
        _move_backend_forward_in_ids(metafunc)
