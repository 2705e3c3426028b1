"""Settings as a JSON file, which the window saves and `labeler run --settings` reads."""

import json
from pathlib import Path
from typing import Any

from ..engine.settings import Settings
from ..errors import LabelerError
from .text import read_json


def read_settings(path: Path) -> dict[str, Any]:
    """The file may name only some of them."""
    if not isinstance(values := read_json(path), dict):
        raise LabelerError(f'{path} should look like {{"preset": "paper"}}.')
    return values


def settings_bytes(settings: Settings) -> bytes:
    return json.dumps(settings.as_dict(), indent=2).encode() + b"\n"
