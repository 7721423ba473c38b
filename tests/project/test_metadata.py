"""What each extra installs."""

import ast
import importlib.metadata
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ALL_BACKENDS, ROOT
from xp_keras._core.versions import OLDEST

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
EXTRAS = PYPROJECT["project"]["optional-dependencies"]
BUILDS = {"tensorflow", "tensorflow-cpu"}
CPU_BUILD_ON = {"x86_64": "tensorflow-cpu", "AMD64": "tensorflow-cpu", "aarch64": "tensorflow", "arm64": "tensorflow"}


def packages_of(extras, machine="x86_64"):
    found = set()
    for extra in extras:
        for requirement in map(Requirement, EXTRAS[extra]):
            if requirement.name == "xp_keras":
                found |= packages_of(requirement.extras, machine)
            elif requirement.marker is None or requirement.marker.evaluate({"platform_machine": machine}):
                found.add(requirement.name)
    return found


@pytest.mark.parametrize("machine", CPU_BUILD_ON)
def test_each_extra_brings_one_build_of_tensorflow(machine):
    assert packages_of(["tensorflow"], machine) == {"tensorflow", "ml_dtypes"}
    assert packages_of(["all"], machine) == {*ALL_BACKENDS[1:], "onnx", "onnxruntime", "ml_dtypes", "tqdm"}
    assert packages_of(["tensorflow-cpu"], machine) == {CPU_BUILD_ON[machine], "ml_dtypes"}


def test_the_oldest_releases_are_those_that_the_code_accepts():
    lines = PYPROJECT["project"]["dependencies"] + [line for name in EXTRAS if name != "all" for line in EXTRAS[name]]
    bounds = {
        (each.name.removesuffix("-cpu").replace("-", "_"), str(each.specifier)) for each in map(Requirement, lines)
    }
    assert bounds == {(name, f">={release}") for name, release in OLDEST.items()}


def test_the_sessions_install_every_backend_and_only_the_cpu_build():
    noxfile = ast.parse((ROOT / "noxfile.py").read_text(encoding="utf-8"))
    texts = [node.value for node in ast.walk(noxfile) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    assert [text for text in texts if text == "all" or "[all]" in text or "[tensorflow]" in text] == []
    (extras,) = [text for text in texts if "tensorflow-cpu," in text]
    assert packages_of(extras.split(",")) == packages_of(["all"]) - {"tensorflow"} | {"tensorflow-cpu"}


def test_nothing_that_the_tests_need_brings_a_build_of_tensorflow():
    groups = PYPROJECT["dependency-groups"]
    pending = [Requirement(line) for line in groups["test"] + groups["examples"] if isinstance(line, str)]
    seen = set()
    while pending:
        requirement = pending.pop()
        for extra in ("", *requirement.extras):
            if (key := (canonicalize_name(requirement.name), extra)) not in seen:
                seen.add(key)
                needs = map(Requirement, importlib.metadata.requires(requirement.name) or ())
                pending += [each for each in needs if each.marker is None or each.marker.evaluate({"extra": extra})]
    names = {name for name, _ in seen}
    assert {"keras", "h5py", "distributed"} <= names
    assert not names & BUILDS
