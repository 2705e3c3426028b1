"""Tables of tags and of clicks."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import LabelerError
from ..names import folded, tidy
from .folder import Finder, has_picture_suffix
from .text import Rows, escaped, read_json, read_table, read_text, reading, table_bytes, unescaped

_PICTURE_HEADS = re.compile(r"(image|img|picture|photo|file)s?(name|path|id|file|filename)?|name|path|id")
_TAG_HEADS = re.compile(r"(image)?(tag|label|class|classe|keyword|category|categorie|concept)s?(name)?s?\d*")
_OTHER_HEADS = re.compile(
    r"|id|index|row|no|unnamed\d*|notes?|remarks?|description|comments?|width|height|split|state|date"
)
_YES = frozenset({"true", "yes", "y", "x", "✓", "wahr", "vrai"})
_NO = frozenset({"", "false", "no", "n", "-", "falsch", "faux"})
_NO_TAG = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "null", "none"})


@dataclass(frozen=True)
class Point:
    picture: str
    x: int
    y: int
    label: str


def split_tags(text: str, known: Collection[str] = ()) -> list[str]:
    """The names in a typed or stored list. A `known` (folded) name is kept whole, whatever it holds."""
    if folded(text) in known:
        return [tidy(text)]
    if listed := re.fullmatch(r"\s*\[(.*)\]\s*", text, re.DOTALL):  # as Python or JSON writes a list
        return [tag for part in listed[1].split(",") for tag in split_tags(part.strip().strip("'\""), known)]
    for separators in (r"[;；\r\n\t|]", r"[,，、]"):
        if len(parts := re.split(separators, text)) > 1:
            return [tag for part in parts for tag in split_tags(part, known)]
    return [] if folded(text) in _NO_TAG else [unescaped(tidy(text))]


def read_tags(path: Path, finder: Finder, known: Collection[str] = ()) -> list[tuple[str, list[str]]]:
    """Each row's picture, as it is written there, and its tags."""
    if path.suffix.lower() == ".json" or (path.suffix.lower() != ".xlsx" and read_text(path).lstrip()[:1] == "{"):
        return _json_tags(path, known)
    header, rows, key = _table(path, finder)
    columns = [column for column in range(len(rows[0])) if column != key and any(row[column] for row in rows)]
    own = [row for row in rows if finder.find(row[key])]  # not a row of totals, say
    heads = {column: _bare(header[column]) if header else "" for column in columns}
    ticked = [column for column in columns if heads[column] and all(_tick(row[column]) is not None for row in own)]
    named = [column for column in columns if _TAG_HEADS.fullmatch(heads[column])]
    others = [
        column
        for column in columns
        if not _OTHER_HEADS.fullmatch(heads[column]) or folded(header[column] if header else "") in known
    ]
    if header and not named and set(ticked) & set(others):
        if odd := next((column for column in others if column not in ticked), None):
            value = next(row[odd] for row in own if _tick(row[odd]) is None)
            raise LabelerError(
                f"{path} has a 0/1 column for each class, but the column {header[odd]!r} holds {value!r}."
            )
        return [(row[key], [tidy(header[column]) for column in others if _tick(row[column])]) for row in rows]
    if header and not named and len(others) > 1:
        listed = ", ".join(repr(header[column]) for column in others)
        raise LabelerError(f"It is not clear which column of {path} holds the tags ({listed}). Call that one 'tags'.")
    chosen = named or others
    chosen += [
        column for column in columns if column > max(chosen, default=key) and not heads[column]
    ]  # a list that ran over
    return [(row[key], [tag for column in chosen for tag in split_tags(row[column], known)]) for row in rows]


def tags_bytes(tags: Iterable[tuple[str, Sequence[str]]]) -> bytes:
    """Each name is escaped, since a spreadsheet that is set to semicolons gives each a cell."""
    return table_bytes(
        [("image", "tags"), *((name, ";".join([*names[:1], *map(escaped, names[1:])])) for name, names in tags)]
    )


def read_points(path: Path, finder: Finder) -> list[Point]:
    """A table of image, x, y and class, in that order unless a header gives another."""
    header, rows, key = _table(path, finder)
    heads = [_bare(head) for head in header or ()]
    columns = [column for column in range(len(rows[0])) if column != key and any(row[column] for row in rows)]
    if "x" in heads and "y" in heads:
        rest = [column for column in columns if heads[column] not in ("x", "y")]
        columns = [
            heads.index("x"),
            heads.index("y"),
            *([column for column in rest if _TAG_HEADS.fullmatch(heads[column])] or rest),
        ]
    elif header:
        columns = []
    if len(columns) != 3:
        raise LabelerError(f"{path} must have the columns image, x, y and class.")
    x, y, name = columns
    dotted = [row[column] for row in rows for column in (x, y) if "." in row[column]]
    if dotted and all(re.fullmatch(r"[1-9]\d?\.\d{3}", cell) for cell in dotted):
        raise LabelerError(f"{path}: {dotted[0]!r} could have a decimal point or a thousands mark. Use whole numbers.")
    return [
        Point(row[key], _coordinate(row, x, path), _coordinate(row, y, path), _class(row, name, path)) for row in rows
    ]


def _number(text: str) -> float | None:
    """None also for 1,200, which could be either of two numbers."""
    text = "".join(text.split())
    if re.fullmatch(r"[+-]?\d+(\.\d*|,\d{1,2}|,\d{4,})?([eE][+-]?\d{1,2})?", text):
        return float(text.replace(",", "."))
    return None


def _tick(cell: str) -> bool | None:
    number, word = _number(cell), folded(cell)
    return True if number == 1 or word in _YES else False if number in (0, -1) or word in _NO else None


def _coordinate(row: list[str], column: int, path: Path) -> int:
    if (number := _number(row[column])) is None or not 0 <= number < 2**31:
        raise LabelerError(f"{path}: {row[column]!r} is not a pixel position, in the row {','.join(row)!r}.")
    return int(number)


def _class(row: list[str], column: int, path: Path) -> str:
    if not tidy(row[column]):
        raise LabelerError(f"{path}: the row {','.join(row)!r} has no class.")
    return tidy(row[column])


def _table(path: Path, finder: Finder) -> tuple[list[str] | None, Rows, int]:
    """The header if there is one, the rows below it at equal lengths, and the column that names the pictures."""

    def is_picture(cell: str) -> bool:
        return bool(cell and finder.find(cell))

    rows = read_table(path, is_picture)
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]

    def fit(column: int) -> tuple[bool, bool, int]:
        cells = [row[column] for row in rows[:2000]]
        found = set(filter(is_picture, cells))
        return (
            any(map(has_picture_suffix, found)),
            bool(found) and any(_PICTURE_HEADS.fullmatch(_bare(cell)) for cell in cells[:20]),
            len(found),
        )

    key = max(range(width), key=fit, default=0)
    first = next((index for index, row in enumerate(rows) if is_picture(row[key])), None)
    if first is None:
        example = f" Its first row is {','.join(rows[0])[:80]!r}." if rows else " It is empty."
        raise LabelerError(f"No row of {path} names a picture of this folder.{example}")
    above = [
        index for index in range(first) if sum(map(bool, rows[index])) > 1 and not has_picture_suffix(rows[index][key])
    ]
    at = max(
        above,
        key=lambda index: (
            bool(_PICTURE_HEADS.fullmatch(_bare(rows[index][key]))),
            sum(map(bool, rows[index])),
            -index,
        ),
        default=None,
    )
    header = None if at is None else rows[at]
    start = (
        at + 1
        if at is not None
        else next(index for index, row in enumerate(rows) if index == first or has_picture_suffix(row[key]))
    )
    return header, [row for row in rows[start:] if row != header], key


def _json_tags(path: Path, known: Collection[str]) -> list[tuple[str, list[str]]]:
    pairs = read_json(path, object_pairs_hook=tuple)  # a picture may be listed twice
    with reading(path):
        lists = (
            [(name, [tags] if isinstance(tags, str) else tags or []) for name, tags in pairs]
            if isinstance(pairs, tuple)
            else None
        )
        if lists is None or not all(
            isinstance(tags, list) and all(type(tag) in (str, int) for tag in tags) for _, tags in lists
        ):
            raise ValueError('it should look like {"a.jpg": ["cow", "grass"]}')
        return [(name, [tag for text in tags for tag in split_tags(str(text), known)]) for name, tags in lists]


def _bare(head: str) -> str:
    return re.sub(r"[\W_]", "", folded(head)) or head
