"""The pytest plugin: an `xp` fixture that runs a test on each backend. Only using the fixture imports one."""

import importlib.util
import os

import pytest

from xp_keras import _dispatch
from xp_keras._core.typing import Namespace


def pytest_addoption(parser: pytest.Parser) -> None:
    meaning = f"where the xp fixture runs, among {', '.join(_dispatch.NAMESPACES)} (default: every installed backend)"
    parser.addoption("--xp-backends", metavar="NAME,...", help=meaning)
    parser.addini("xp_backends", meaning)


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

    # The parameters belong to this fixture, so that a project's own `xp` replaces it cleanly.
    class Fixtures:
        @pytest.fixture(params=_chosen(config))
        def xp(self, request: pytest.FixtureRequest) -> Namespace:
            """Each chosen namespace of xp_keras in turn. A backend that was named and is missing is an error."""
            _skip_if_marked(request, request.param)
            return importlib.import_module(f"xp_keras.{request.param}")

    config.pluginmanager.register(Fixtures(), "xp_keras fixtures")
