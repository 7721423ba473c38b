"""The places where a program finds an input that is no argument. Each may hold another value at the next call."""

import types

#: By way of holding, the expression that reads an input. "host" is a NumPy array that is overwritten in place.
READS = {
    "global": "held_{name}",
    "host": "held_{name}",
    "number": "held_{name}",
    "cell": "read_{name}()",
    "attribute": "holder.{name}",
    "item": "table[{name!r}]",
}


def _reader(value):
    return lambda: value


def hold(scope, way, name, values):
    """Put new values where a function with these globals reads them."""
    if way == "host" and f"held_{name}" in scope:
        scope[f"held_{name}"][...] = values
    elif way in ("host", "number"):
        scope[f"held_{name}"] = values.copy() if way == "host" else values.item()
    elif way == "global":
        scope[f"held_{name}"] = scope["xp"].asarray(values.copy())
    elif way == "cell":
        scope.setdefault(f"read_{name}", _reader(None)).__closure__[0].cell_contents = scope["xp"].asarray(
            values.copy()
        )
    elif way == "attribute":
        setattr(scope.setdefault("holder", types.SimpleNamespace()), name, scope["xp"].asarray(values.copy()))
    else:
        scope.setdefault("table", {})[name] = scope["xp"].asarray(values.copy())
