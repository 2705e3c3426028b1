"""Where our own files are, and how a file is replaced safely."""

import os
import uuid
from pathlib import Path

import platformdirs


def resource(name: str) -> Path:
    """A file of `resources/`, which a wheel holds inside the package and a checkout beside it."""
    package = Path(__file__).parent
    return (package if (package / "resources").is_dir() else package.parent) / "resources" / name


def user_data() -> Path:
    """Recent projects, window layout, the log, and the projects of read-only folders. `LABELER_HOME` moves it."""
    return Path(os.environ.get("LABELER_HOME") or platformdirs.user_data_path("labeler", appauthor=False))


def model_cache() -> Path:
    """The networks as built for this machine. `LABELER_CACHE` moves it."""
    return Path(os.environ.get("LABELER_CACHE") or platformdirs.user_cache_path("labeler", appauthor=False))


def write_whole(path: Path, data: bytes) -> None:
    """Write a file so that a reader, or a crash, sees either the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
