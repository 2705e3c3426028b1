"""Text files and tables as people save them."""

import csv
import io
import json
import locale
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import LabelerError
from ..names import folded, tidy

Rows = list[list[str]]
UNUSED = "(unused)"
_MOST_BYTES = 2_000_000_000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def reading(source: object) -> Iterator[None]:
    """Whatever a malformed file makes a reader raise becomes an error that names the file."""
    try:
        yield
    except LabelerError:
        raise
    except OSError as error:
        raise LabelerError(f"{source} cannot be read: {error.strerror or error}.") from error
    except KeyError as error:
        raise LabelerError(f"{source} is not in the expected format: it lacks {error}.") from error
    except Exception as error:
        raise LabelerError(f"{source} is not in the expected format: {error}.") from error


def decoded(data: bytes) -> str:
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", locale.getencoding(), "windows-1252"]).unicode_markup or ""


def read_text(path: Path) -> str:
    with reading(path):
        _check_size(path, path.stat().st_size)
        if "\0" in (text := decoded(path.read_bytes())):
            raise LabelerError(f"{path} is not plain text. Save it as UTF-8.")
        return text.rstrip("\x1a")


def read_json(path: Path, **options: Any) -> Any:
    with reading(path):
        return json.loads(read_text(path), **options)


def read_table(path: Path, is_key: Callable[[str], bool]) -> Rows:
    """The rows that hold anything, cut at whichever separator leaves the most of them with a cell that `is_key`."""
    with reading(path):
        if path.suffix.lower() == ".xlsx":
            return max(_sheets(path), key=lambda rows: _keyed(rows, is_key))
        text = re.sub(r'\A"?sep=."?\s*', "", read_text(path))

        def cut(part: str, separator: str) -> Rows:
            return _filled(csv.reader(io.StringIO(part, newline=""), delimiter=separator, skipinitialspace=True))

        if (rows := cut(text, max(",;\t|", key=lambda mark: _keyed(cut(text[:100_000], mark), is_key)))) and len(
            text
        ) > 1:
            for row in rows:
                if swallowed := next(
                    (line for cell in row for line in cell.splitlines()[1:] if is_key(re.split(r"[,;\t|]", line)[0])),
                    None,
                ):
                    raise LabelerError(f"{path} has a quotation mark that is never closed, before {swallowed[:60]!r}.")
        return rows


def table_bytes(rows: Iterable[Sequence[object]]) -> bytes:
    """A CSV file that Excel opens with every script intact, and in which no text can act as a formula."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows([escaped(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return buffer.getvalue().encode("utf-8-sig", "backslashreplace")


def escaped(text: str) -> str:
    return "'" + text if text.lstrip("'").startswith(_FORMULA_STARTS) else text


def unescaped(text: str) -> str:
    return text[1:] if text[:1] == "'" and text.lstrip("'").startswith(_FORMULA_STARTS) else text


def read_classes(path: Path) -> dict[int, str]:
    return parse_classes(read_text(path), path)


def parse_classes(text: str, source: object) -> dict[int, str]:
    """One name a line, from id 0. Empty lines do not count, and "(unused)" skips an id."""
    lines = [name for line in text.splitlines() if (name := tidy(line))]
    names = {label: name for label, name in enumerate(lines) if name != UNUSED}
    if not names:
        raise LabelerError(f"{source} lists no class.")
    seen: set[str] = set()
    for name in names.values():
        if folded(name) in seen:
            raise LabelerError(f"{source} lists {name!r} twice.")
        seen.add(folded(name))
    return names


def classes_bytes(names: dict[int, str]) -> bytes:
    return "".join(f"{names.get(label, UNUSED)}\n" for label in range(max(names, default=-1) + 1)).encode()


def _check_size(path: Path, size: int) -> None:
    if size > _MOST_BYTES:
        raise LabelerError(f"{path} holds more than {_MOST_BYTES // 10**9} GB, which is the limit.")


def _sheets(path: Path) -> Iterator[Rows]:
    from openpyxl import load_workbook

    _check_size(path, path.stat().st_size)
    with zipfile.ZipFile(path) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()))
    for sheet in load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # the stated size may be too small, or reach a stray format in the last cell
        yield _filled(filter(None, sheet.iter_rows(values_only=True)))


def _filled(rows: Iterable[Iterable[object]]) -> Rows:
    cells = (
        ["" if cell is None else unescaped(str(cell).strip().strip("\ufeff\u200b")) for cell in row] for row in rows
    )
    return [row for row in cells if any(row)]


def _keyed(rows: Rows, is_key: Callable[[str], bool]) -> tuple[int, int]:
    sample = rows[:500]
    return sum(any(map(is_key, row)) * min(len(row), 2) for row in sample), sum(len(row) > 1 for row in sample)
