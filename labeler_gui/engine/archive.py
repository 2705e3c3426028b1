"""Frozen dataclasses of arrays as bytes, in the safetensors format. Nothing is pickled, so reading one runs no code."""

import json
from dataclasses import fields, is_dataclass
from typing import Any, get_args, get_type_hints

import numpy as np
from safetensors.numpy import load, save


def dumps(value: Any) -> bytes:
    arrays: dict[str, Any] = {}
    layout = json.dumps(_flattened(value, "root", arrays))
    return save({"layout": np.frombuffer(layout.encode(), np.uint8), **arrays})


def loads[T](kind: type[T], data: bytes) -> T:
    """Only the types that `kind`'s own annotations name can be built."""
    arrays = load(data)
    built: T = _built(kind, json.loads(arrays["layout"].tobytes()), arrays)
    return built


# These two are not nested functions: one that calls itself is a cycle, which would keep the arrays until a collection.
def _flattened(part: Any, name: str, arrays: dict[str, Any]) -> Any:
    if isinstance(part, np.ndarray):
        arrays[name] = np.ascontiguousarray(part)
        return {"array": name}
    if is_dataclass(part):
        members = {f.name: _flattened(getattr(part, f.name), f"{name}.{f.name}", arrays) for f in fields(part)}
        return {"type": type(part).__name__, "fields": members}
    return {"plain": part}


def _built(hint: Any, part: dict[str, Any], arrays: dict[str, Any]) -> Any:
    if "array" in part:
        return arrays[part["array"]]
    if "plain" in part:
        return tuple(part["plain"]) if isinstance(part["plain"], list) else part["plain"]
    chosen = {option.__name__: option for option in get_args(hint) or [hint]}[part["type"]]
    hints = get_type_hints(chosen)
    return chosen(**{name: _built(hints[name], member, arrays) for name, member in part["fields"].items()})
