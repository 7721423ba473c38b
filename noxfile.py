"""The project's tasks. `python3 noxfile.py [nox options]` works without nox: it first installs it in .nox/."""

import os
import runpy
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent
#: The default sessions, apart from the tests.
CHECKS = ["lint", "types", "package", "docs"]


def run_default_sessions(command):
    """Run the other checks beside the tests, whose installation leaves a core free, and print their output last."""
    captured = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with ThreadPoolExecutor() as pool:
        checks = pool.submit(subprocess.run, [*command, "--sessions", *CHECKS], cwd=ROOT, check=False, **captured)
        tests = subprocess.run([*command, "--sessions", "tests"], cwd=ROOT, check=False)
    sys.stderr.buffer.write(checks.result().stdout)
    return tests.returncode or checks.result().returncode


if __name__ == "__main__":
    home = ROOT / ".nox" / "bootstrap"
    python = home / ("Scripts" if os.name == "nt" else "bin") / "python"
    if not home.exists():
        venv.create(home, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "nox>=2025.2"], check=True)
    command = [python, "-m", "nox", *sys.argv[1:]]
    if sys.argv[1:]:
        sys.exit(subprocess.run(command, cwd=ROOT, check=False).returncode)
    sys.exit(run_default_sessions(command))

import nox

nox.options.default_venv_backend = "venv"
nox.options.reuse_existing_virtualenvs = True
nox.options.sessions = [*CHECKS, "tests"]

# CI=true turns OpenVINO's usage reports off. `install` leaves it to Python to compile the modules that are imported,
# so Python must be allowed to keep the result.
ENVIRONMENT = {"CI": "true", "TF_CPP_MIN_LOG_LEVEL": "3", "PYTHONDONTWRITEBYTECODE": ""}
# The release that the tests are run against. pip prefers its CPU build wherever an index offers one.
TORCH = "torch==2.13.0"
# The newest that all six backends support.
NEWEST_PYTHON = "3.14"
# Every backend. The extra `all` would bring TensorFlow's GPU build, which overwrites the CPU one.
ALL_ON_CPU = "jax,torch,tensorflow-cpu,openvino,onnx,mlx"
_PROGRAMS = "tests/programs/test_programs.py::test_random_programs_match_numpy"
_SPECIAL_VALUES = ["tests/functions/test_special_functions.py", "tests/functions/test_special_values.py"]
#: By instruction set: what a quick run repeats, which is where kernels differ, and what a deep run does.
OPENVINO_TESTS = {
    "AVX2": (
        [
            *_SPECIAL_VALUES,
            "tests/compiling/test_openvino_compiler.py",
            "tests/functions/test_large_arrays.py",
            f"{_PROGRAMS}[openvino.jit-plain]",
            f"{_PROGRAMS}[openvino.saved-plain]",
        ],
        ["tests/array", "tests/backends/test_openvino.py", "tests/compiling", "tests/functions", "tests/programs"],
    ),
    # OpenVINO no longer supports this set, and its sorting kernels do not compile for it.
    "SSE41": (_SPECIAL_VALUES, _SPECIAL_VALUES),
}
TENSORFLOW_SAMPLE = [
    "tests/backends/test_tensorflow.py",
    "tests/functions/test_special_values.py",
    f"{_PROGRAMS}[tensorflow.eager-plain]",
    "tests/test_limits.py::test_high_ranks_work",
]
DESCRIBE_PROCESSOR = """
import torch
from tensorflow.python.util._pywrap_util_port import IsMklEnabled
print(torch.backends.cpu.get_cpu_capability(), f"oneDNN={IsMklEnabled()}")
"""


def requirements(*groups):
    return nox.project.dependency_groups(nox.project.load_toml("pyproject.toml"), *groups)


def install(session, *groups, extras=ALL_ON_CPU):
    session.env.update(ENVIRONMENT)
    session.install("--no-compile", TORCH, "--editable", f".[{extras}]", *requirements(*groups))


def run_tests(session, *paths, **environment):
    session.run("pytest", "--numprocesses=2", "--dist=worksteal", "-ra", *paths, env=environment)


def run_tests_as_on_other_processors(session, depth=1):
    """The processor decides which kernels OpenVINO and TensorFlow use, and those differ in their faults."""
    own = session.run("python", "-c", DESCRIBE_PROCESSOR, silent=True)
    lower = "AVX2" if "AVX512" in own else "SSE41"
    # With only one of these set, OpenVINO's nodes and their kernels disagree about the processor, and crash.
    limits = {"ONEDNN_MAX_CPU_ISA": lower, "OV_CPU_MAX_ISA": lower}
    paths = OPENVINO_TESTS[lower][depth > 1]
    # The whole run has had TensorFlow's own choice.
    switch = "0" if "oneDNN=True" in own else "1"
    runs = [
        (paths, {"XP_KERAS_BACKENDS": "openvino", "XP_KERAS_DEPTH": str(depth), **limits}),
        (TENSORFLOW_SAMPLE, {"XP_KERAS_BACKENDS": "tensorflow", "TF_ENABLE_ONEDNN_OPTS": switch}),
    ]
    # A process each, since most of their time goes to starting.
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda run: session.run("pytest", "--quiet", *run[0], env=run[1]), runs))


@nox.session
def lint(session):
    """Check style, formatting and the direction of imports."""
    session.install("--editable", ".", *requirements("lint"))
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports")


@nox.session
def types(session):
    """Check the source, and what users' checkers see of it, with mypy in strict mode."""
    install(session, "types", extras="jax,torch")
    session.run("mypy")


@nox.session(python="3.12", venv_backend="micromamba|mamba|conda")
def pyright(session):
    """Check what pyright, and so most editors, see of the stubs. It comes from conda-forge."""
    session.conda_install("pyright", "nodejs>=20", channel="conda-forge")
    session.install("numpy", "array-api-compat")
    # Without this, its launcher asks the network for a newer release.
    session.run("pyright", env={"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1"})


@nox.session
def docs(session):
    """Build the manual as a site in docs/_build."""
    session.install(*requirements("docs"))
    session.run("sphinx-build", "--quiet", "--fail-on-warning", "docs", "docs/_build")


@nox.session
def tests(session):
    """Run the tests on all six backends, or only those that pytest's arguments select."""
    install(session, "test")
    run_tests(session, *session.posargs)
    if not session.posargs:
        run_tests_as_on_other_processors(session)


@nox.session
def deep(session):
    """Run the tests with ten times the examples, and the checks at full size."""
    install(session, "test")
    run_tests(session, *session.posargs, XP_KERAS_DEPTH="10")
    if not session.posargs:
        run_tests_as_on_other_processors(session, depth=10)


@nox.session
def oldest(session):
    """Run the tests on the oldest supported releases. torch's comes from the default index, and may be large."""
    session.env.update(ENVIRONMENT)
    oldest = runpy.run_path(str(ROOT / "xp_keras" / "_core" / "versions.py"))["OLDEST"]
    constraints = Path(session.create_tmp()) / "constraints.txt"
    pins = oldest | {"tensorflow-cpu": oldest["tensorflow"]}
    constraints.write_text("".join(f"{name}=={release}.*\n" for name, release in pins.items()))
    session.install("--constraint", str(constraints), "--editable", f".[{ALL_ON_CPU}]", *requirements("test"))
    run_tests(session, *session.posargs)


@nox.session(python=NEWEST_PYTHON, venv_backend="micromamba|mamba|conda")
def newest(session):
    """Run the tests on the newest Python and backends. Python comes from conda-forge, and torch may be large."""
    session.env.update(ENVIRONMENT)
    session.install("--upgrade", "numpy", "jax", "torch", "--editable", f".[{ALL_ON_CPU}]", *requirements("test"))
    run_tests(session, *session.posargs)


@nox.session
def demo(session):
    """Check every backend, then classify digits on all of them."""
    install(session, "examples")
    session.run("python", "-m", "xp_keras")
    session.run("python", "docs/examples/digits.py")


@nox.session(reuse_venv=False)
def package(session):
    """Install a built wheel, then the last commit by its git URL, with NumPy alone, and run each elsewhere."""
    folder = Path(session.create_tmp()).resolve()
    session.run("python", "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT)
    for source in (next(folder.glob("xp_keras-*.whl")), f"git+{ROOT.as_uri()}"):
        session.install(str(source))
        with session.chdir(folder):
            session.run("python", "-m", "xp_keras")
        session.run("python", "-m", "pip", "uninstall", "--quiet", "--yes", "xp_keras")


@nox.session
def conformance(session):
    """Run a checkout of array-api-tests: nox -s conformance -- --suite PATH [namespace ...]."""
    install(session, "conformance")
    session.run("python", "-m", "conformance", *session.posargs)


@nox.session
def clients(session):
    """Run SciPy's and scikit-learn's own tests: nox -s clients -- [namespace ...] [--client scipy] [--cases N]."""
    install(session, "test")
    session.run("python", "-m", "conformance.clients", *session.posargs)


@nox.session
def bench(session):
    """Measure speed and memory against the peers: nox -s bench -- [backend ...] [--page docs/performance.md]."""
    install(session, "bench")
    session.run("python", "-m", "tests.benchmarks", *session.posargs)


@nox.session
def generate(session):
    """Write the stubs and the generated parts of the docs again."""
    install(session, "test")
    session.run("python", "-m", "docs.generate")
