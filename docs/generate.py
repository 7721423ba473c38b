"""Write the generated blocks of the docs, and the stubs: `nox -s generate`. A test fails when they are stale."""

import importlib
import inspect
import operator
import os
import re
from collections import defaultdict
from pathlib import Path

os.environ.setdefault("CI", "true")  # no usage report from OpenVINO

import xp_keras
from conformance import known
from docs.stubs import stubs
from tests.devices.reads import most_reads
from tests.ecosystem.estimators import ESTIMATORS, METRICS, NOT_EXPORTED
from tests.ecosystem.scipy_calls import STAY, VISIT_THE_HOST
from tests.scaling import programs
from tests.support import ALL_BACKENDS
from tests.support.cases import lookup
from tests.support.departures import DEPARTURES
from tests.support.tracing import NEED_KNOWN_LENGTHS, NEVER, NO_MODEL, OPEN_IN_A_MODEL, SOMETIMES
from tests.transformations.compositions import EXPORTED, INNER
from xp_keras import _functions
from xp_keras._core import dtypes
from xp_keras._core.declaration import declared_in
from xp_keras._core.rules import Speed
from xp_keras._core.versions import OLDEST
from xp_keras._dispatch import NAMESPACES
from xp_keras._functions.sparse.elementwise import DENSE_BY_NATURE, KEEP_ZERO
from xp_keras._primitives.primitive import PRIMITIVES
from xp_keras._rules.fixes import KernelFix

_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
_CONDITIONS = {
    "takes_square_root": "for some values",
    "is_compiled": "when compiled",
    "is_compiled_whole": "when compiled",
    "may_be_differentiated": "for derivatives",
}
_GROUPS = {
    "integers": dtypes.INTEGRAL,
    "real floats": dtypes.REAL_FLOAT,
    "complex": dtypes.COMPLEX,
    "half": dtypes.HALF,
    "unsigned": dtypes.UNSIGNED,
}
_WHOSE_LENGTHS = dict.fromkeys(("nn.conv", "nn.conv_transpose"), " of the kernel") | {
    "lfilter": " of `b` and `a`",
    "map_coordinates": " of the first axis of `coordinates`",
}


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


def _code(names):
    return ", ".join(f"`{name}`" for name in names)


def _describe_dtypes(names):
    words, rest = [], set(names)
    for word, group in _GROUPS.items():
        if group <= rest:
            words.append(word)
            rest -= group
    return ", ".join(words + [name for name in dtypes.BITS if name in rest])


def _how(rule):
    when = "" if rule.when is None else _CONDITIONS.get(rule.when.__name__, rule.when.__doc__)
    return f"{rule.fix.label}, {when}" if when else rule.fix.label


def support_matrix():
    sections = []
    for name in ALL_BACKENDS:
        backend, rows = importlib.import_module(f"xp_keras.{name}")._backend, defaultdict(list)
        for rule in backend.rules:
            # Rows for speed alone are listed only where they change who computes.
            is_listed = isinstance(rule.fix, KernelFix) and (not isinstance(rule, Speed) or rule.why)
            # A row for older releases exists only where one is installed.
            if is_listed and not rule.why.startswith("before "):
                affected = [each for each in rule.names.split() if PRIMITIVES[each].dtypes & rule.dtypes]
                rows[_describe_dtypes(rule.dtypes), _how(rule), rule.why] += affected
        lines = [
            (_code(names) if len(names) < 30 else f"{len(names)} primitives that compute", *key)
            for key, names in rows.items()
        ]
        sections.append(f"### {backend.title}\n\n" + _table(("Primitives", "Dtypes", "How", "Why"), lines))
    return "\n".join(sections)


def known_failures():
    namespaces = defaultdict(list)
    for name in NAMESPACES:
        for failure in known.load(name):
            namespaces[failure.kind, failure.reason].append((name, failure.evidence))
    rows = [
        (kind, ", ".join(dict(users)), reason, users[0][1] if kind == "erratum" else f"`{users[0][1]}`")
        for (kind, reason), users in sorted(namespaces.items(), key=lambda item: item[0][0])
    ]
    return _table(("Kind", "Namespaces", "Reason", "Evidence"), rows)


def client_failures():
    rows = [
        (client, ", ".join(failure.namespaces or ["all"]), failure.reason, failure.evidence)
        for client in ("scipy", "sklearn")
        for failure in known.load(client)
    ]
    return _table(("Client", "Namespaces", "Reason", "Evidence"), rows)


def departures():
    rows = [
        (_code(row.functions.split()), f"`{row.expression}`", f"`{row.ours}`", f"`{row.numpys}`", row.why)
        for row in DEPARTURES
    ]
    return _table(("Functions", "Example", "Here", "NumPy", "Why"), rows)


def _notes(name):
    notes = ["[differs](#differences-from-numpy)"] * any(name in row.functions.split() for row in DEPARTURES)
    if name in NEVER or name in SOMETIMES:
        parameters = inspect.signature(operator.attrgetter(name)(xp_keras.numpy)).parameters
        fixing = [f"unless given `{each}`" for each in ("size", "length") if each in parameters]
        notes.append(" ".join(["cannot compile", *SOMETIMES.get(name, ())[1:], *fixing]))
    if name in NEED_KNOWN_LENGTHS:
        notes.append(
            "needs known lengths" + _WHOSE_LENGTHS.get(name, "") + " in TensorFlow" * (name in OPEN_IN_A_MODEL)
        )
    if name in NO_MODEL:
        notes.append(f"cannot export {NO_MODEL[name]}".strip())
    return "; ".join(notes)


def _call(name, function):
    """Return a function's signature, without annotations."""
    parameters = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    return f"{name}{inspect.Signature(parameters)}"


def _manuals(names):
    """Return a section for each name within `xp_keras`, with its signature and its whole docstring."""
    sections = []
    for name in names:
        member = operator.attrgetter(name)(xp_keras)
        is_plain = isinstance(member, type) and not name.startswith("custom_")
        call = "" if is_plain else f"```text\n{_call(f'xp_keras.{name}', member)}\n```\n\n"
        rules = [each for key, each in vars(member).items() if key.startswith("def")]
        methods = "".join(
            f"\n`{_call(each.__name__, each).replace('self, ', '')}`: {inspect.getdoc(each)}\n" for each in rules
        )
        sections.append(f"### `{name}`\n\n{call}{inspect.getdoc(member)}\n{methods}")
    return "\n".join(sections)


def _top_level_functions(*, transforming):
    members = {name: getattr(xp_keras, name) for name in xp_keras.__all__}
    return [
        name
        for name, each in members.items()
        if (inspect.isfunction(each) or name.startswith("custom_"))
        and each.__name__ == name
        and each.__module__.startswith(("xp_keras._jit", "xp_keras._transforms")) == transforming
    ]


def top_level():
    defaults = [f"{name}.set_default_dtype" for name in ("tensorflow", "openvino")]
    return _manuals([*_top_level_functions(transforming=False), *defaults])


def transformations():
    return _manuals(_top_level_functions(transforming=True))


def trees():
    return _manuals(f"tree.{name}" for name in xp_keras.tree.__all__)


def exporters():
    return _manuals(["onnx.export", "openvino.export"])


def assertions():
    return _manuals(f"testing.{name}" for name in xp_keras.testing.__all__)


def errors():
    members = [getattr(xp_keras, name) for name in xp_keras.__all__]
    rows = [
        (f"`{each.__name__}`", _code(base.__name__ for base in each.__bases__), inspect.getdoc(each))
        for each in members
        if isinstance(each, type) and issubclass(each, Exception)
    ]
    return _table(("Error", "Is a kind of", "Means"), rows)


def _entries(names):
    xp, rows = importlib.import_module("xp_keras.numpy"), []
    for name in sorted(names):
        function = lookup(xp, name)
        rows.append((f"`{_call(name, function)}`", inspect.getdoc(function).splitlines()[0], _notes(name)))
    return _table(("Function", "What it does", "Notes"), rows)


def extras():
    sections = [(re.split(r"\.\s|\.$", topic.__doc__)[0], declared_in(topic)) for topic in _functions.extras.TOPICS]
    sections += [
        ("Linear algebra", ["slogdet", *[f"linalg.{name}" for name in _functions.LINALG_EXTRAS]]),
        ("Transforms of images", [f"fft.{name}" for name in _functions.FFT_EXTRAS]),
        ("Sliding windows", [f"lib.stride_tricks.{name}" for name in _functions.EXTENSION_EXTRAS["lib.stride_tricks"]]),
        ("Layers of networks", [f"nn.{name}" for name in _functions.NN]),
        ("Special functions", [f"special.{name}" for name in _functions.SPECIAL]),
        ("Random numbers", [f"random.{name}" for name in _functions.RANDOM]),
        ("Other names", _functions.extras.ALIASES),
    ]
    return "\n".join(f"### {title}\n\n{_entries(names)}" for title, names in sections)


def generator():
    methods = {name: each for name, each in vars(xp_keras.numpy.random.Generator).items() if not name.startswith("_")}
    rows = [
        (f"`{_call(name, each).replace('self, ', '')}`", inspect.getdoc(each)) for name, each in sorted(methods.items())
    ]
    return _table(("Method", "What it does"), rows)


def standard():
    return _entries(
        [
            *_functions.STANDARD,
            *[f"linalg.{name}" for name in _functions.LINALG],
            *[f"fft.{name}" for name in _functions.FFT],
        ]
    )


def versions():
    return _table(tuple(OLDEST), [tuple(OLDEST.values())])


def estimators():
    rows = [(f"`{name}`", f"no: {NOT_EXPORTED[name]}" if name in NOT_EXPORTED else "yes") for name in ESTIMATORS]
    return _table(("Estimator", "Exports with a dynamic batch"), rows)


def metrics():
    return _code(sorted(METRICS)) + "\n"


def scipy_functions():
    def within(package, calls):
        return _code([name.partition(".")[2] for name in calls if name.startswith(f"{package}.")])

    packages = dict.fromkeys(name.partition(".")[0] for name in STAY)
    rows = [(f"`{package}`", within(package, STAY), within(package, VISIT_THE_HOST)) for package in packages]
    return _table(("Package", "Never leave the namespace", "Visit the host"), rows)


def sparse_elementwise():
    rows = [("Sparse", _code(sorted(KEEP_ZERO))), ("Dense", _code(sorted(DENSE_BY_NATURE)))]
    return _table(("Result", "Functions, with NumPy's other names for them"), rows)


def sharding():
    rows = [("Gather nothing", _code(programs.STAY_SHARDED)), ("May gather", _code(programs.MAY_GATHER))]
    rows.append(("May gather before torch 2.11", _code(programs.GATHER_ON_OLD_TORCH)))
    return _table(("", "Calls"), rows)


def dask():
    rows = [
        ("Compute, to learn the result's shape", _code(programs.COMPUTE_ON_DASK)),
        ("Want the matrix in one chunk", _code(programs.NEED_WHOLE_CHUNKS)),
        ("Raise, since Dask lacks a step", _code(programs.MISSING_ON_DASK)),
    ]
    return _table(("", "Extras"), rows)


def device_reads():
    groups = defaultdict(list)
    for name, count in sorted(most_reads().items()):
        groups[str(count) if count < 3 else "3 or more"].append(name)
    return _table(("Reads in one call, at most", "Functions"), [(key, _code(groups[key])) for key in sorted(groups)])


def compositions():
    rows = [(f"`{_nested(outer)}`", "all", "all") for outer in EXPORTED]
    table = _table(("", "Eagerly", "Under `jit`, and exported"), rows)
    return f"With `g` one of {_code(INNER)}, where `f` is a function of arrays, these work:\n\n{table}"


def _nested(names):
    return "".join(f"{name}(" for name in names.split()) + "g" + ")" * len(names.split())


def refreshed(text):
    """Return a page with each generated block written anew by the function of its name."""
    return _BLOCK.sub(lambda block: f"{block[1]}\n{globals()[block[2]]()}\n{block[3]}", text)


PAGES = sorted(page for pattern in ("*.md", "backends/*.md") for page in Path(__file__).parent.glob(pattern))

if __name__ == "__main__":
    for page in PAGES:
        page.write_text(refreshed(page.read_text(encoding="utf-8")), encoding="utf-8")
    for path, text in stubs().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
