"""Record what the installed release offers and writes: python -m tests.promises.record NAME"""

import os

# Before any backend is imported, as in the tests.
os.environ.update(CI="true", JAX_ENABLE_X64="1", SCIPY_ARRAY_API="1")

import argparse
import importlib
import json
import pickle
import tempfile

import sklearn

from tests.promises import NAMESPACES, RELEASES, WRAPPING, saved, surface


def _factored(surfaces):
    """Store once what all of them share."""
    first, *rest = surfaces.values()
    shared = {name: text for name, text in first.items() if all(other.get(name) == text for other in rest)}
    return {"all": shared} | {key: dict(own.items() - shared.items()) for key, own in surfaces.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="the release's version")
    folder = RELEASES / parser.parse_args().name
    if folder.exists():
        parser.error(f"{folder.name} is already recorded, and a promise is never rewritten.")
    files = {}
    for name in NAMESPACES:
        xp = importlib.import_module(f"xp_keras.{name}")
        objects = saved.objects_of(xp)
        files[f"objects.{name}.pickle"] = pickle.dumps((objects, saved.described(objects)))
        files[saved.key_file(name)] = saved.dumped_key(xp)
        if name in WRAPPING:
            with sklearn.config_context(array_api_dispatch=True):
                estimator = saved.fitted_estimator(xp)
                predictions = estimator.predict(xp.asarray(saved.ROWS)).tolist()
            files[f"estimator.{name}.pickle"] = pickle.dumps((estimator, predictions))
    key = pickle.loads(files[saved.key_file("numpy")])
    streams = [f' "{name}": {json.dumps(drawn.tolist())}' for name, drawn in ({"key": key} | saved.draws(key)).items()]
    files["streams.json"] = ("{\n" + ",\n".join(streams) + "\n}\n").encode()
    with tempfile.TemporaryDirectory() as project:
        promised = {
            "package": surface.of_package(),
            "plugin": surface.of_plugin(project),
            "namespaces": _factored({name: surface.of_namespace(name) for name in NAMESPACES}),
            "array class": _factored({name: surface.of_array_class(name) for name in WRAPPING}),
        }
    folder.mkdir(parents=True)
    promised["ports"] = saved.port_names(saved.export_scores(folder / "model.xml"))
    promised["onnx ports"] = saved.onnx_port_names(saved.export_noisy_scores(folder / "model.onnx"))
    files["surface.json"] = (json.dumps(promised, indent=1, sort_keys=True) + "\n").encode()
    for name, content in files.items():
        (folder / name).write_bytes(content)


if __name__ == "__main__":
    main()
