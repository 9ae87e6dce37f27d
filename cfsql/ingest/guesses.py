"""Checks a guessed layout against the values, and names the shapes that are not read."""

import re
from collections.abc import Sequence

from cfsql.errors import DataError
from cfsql.ingest import roles
from cfsql.ingest.faults import ShapeError
from cfsql.ingest.names import key
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import Positions

Rows = Sequence[Sequence[str]]

NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
TIME = re.compile(r"\d{9,}(\.\d*)?|\d{1,4}[-./]\d\d?[-./]\d.*")
MATRIX_HINT = "has a row for each user and a column for each item. Pass --layout matrix."

_YEAR = r"(19|20)\d\d"
_DATE = re.compile(rf"({_YEAR}([-./])\d\d?\3\d\d?|\d\d?([-./])\d\d?\4{_YEAR})([T ]\d\d?:.*)?")
_UNIX_TIME = re.compile(r"(9|1\d)\d{8}(\d{3})?")
_STARS = re.compile(r"[0-5]([.,][05]0*)?")
_RESAVE = "Save it with one row for each user and item."
_SHAPES = {
    r"%%MatrixMarket": (
        "a Matrix Market file. Remove the lines that begin with %, and the sizes below them."
    ),
    r"\d+:\n\d+,": f"in blocks, each under an item's id, as in the Netflix Prize. {_RESAVE}",
    r"(?i)(%.*\s+)*@relation": f"an ARFF file. {_RESAVE}",
    r"\S+( \d+:[\d.]+)+ *\n": f"made of item:value lists, as LIBSVM's files. {_RESAVE}",
    r"(?i)<(\?xml|!doctype|html|table)": "XML or a web page. Export the data as CSV.",
    r"\[?\{'": "made of Python's dictionaries, which are not JSON. Save it with json.dumps.",
    r"\[\s*\[": "a JSON array of arrays. Save it as objects, or as CSV.",
    r"(?i)(--.*\s+|/\*.*\s+)*(create table|insert into|drop table) ": (
        "an SQL dump. Export the table as CSV."
    ),
}


def check_shape(label: str, lines: Sequence[str]) -> None:
    start = "".join(lines[:50]).lstrip()[:20_000]
    for pattern, shape in _SHAPES.items():
        if re.match(pattern, start):
            raise DataError(f"{label} is {shape}")


def check_not_matrix(label: str, rows: Rows) -> None:
    """For rows of which the first has no usual names. A pivot table has each user once."""
    header, body = rows[0], [row for row in rows[1:] if len(row) == len(rows[0])]
    corner, items = header[0], header[1:]
    is_corner = not corner or roles.candidates("user", [re.split(r"[\\/]", corner)[0]])
    cells = [cell for row in body for cell in row[1:] if cell]
    if (
        is_corner
        and len(set(filter(None, items))) == len(items) > 1
        and len({row[0] for row in body}) == len(body) > 0
        and not roles.candidates("item", items) + roles.candidates("rating", items)
        and all(NUMBER.fullmatch(cell) and not TIME.fullmatch(cell) for cell in cells)
    ):
        raise DataError(
            f"{label} looks like a table that {MATRIX_HINT} If it is not, name its --columns."
        )


def check_ids(
    label: str, names: Sequence[str], positions: Positions, sample: Rows, reading: Reading
) -> None:
    """Refuses to take times or stars for ids, unless --columns says so."""
    columns = {
        role: [row[at - 1] for row in sample if row[at - 1]] for role, at in positions.items()
    }
    for role in ("user", "item"):
        values = columns.get(role)
        if not values or role in reading.columns:
            continue
        is_plural = key(names[positions[role] - 1]) in ("items", "products", "itemids")
        if is_plural and 4 * sum("," in value for value in values) > len(values):
            option = roles.choice(role, names, positions[role])
            raise ShapeError(
                f"{label}: column {names[positions[role] - 1]!r} holds several items a row.",
                f"Give each a row, or confirm it with {option}.",
            )
        is_bare = not any(names) and len(names) > 2
        if _all(_DATE, values) or (is_bare and _are_unix_times(values, columns)):
            kind = "times"
        elif is_bare and role == "item" and _are_stars(values, columns):
            kind = "ratings"
        else:
            continue
        column = repr(names[positions[role] - 1]) if any(names) else positions[role]
        raise DataError(
            f"{label}: column {column} would be the {role}, but its values, such as "
            f"{values[0][:40]!r}, look like {kind}. Say which column is which, with positions "
            "from 1, as in --columns user=1,time=2,item=3."
        )


def _all(pattern: re.Pattern[str], values: Sequence[str]) -> bool:
    return bool(values) and sum(bool(pattern.fullmatch(value)) for value in values) > 0.9 * len(
        values
    )


def _are_unix_times(values: list[str], columns: dict[str, list[str]]) -> bool:
    """Long ids look the same, so these must be close together, with no times beside them."""
    if not _all(_UNIX_TIME, values):
        return False
    times = columns.get("time", [])
    has_times = _all(_DATE, times) or _all(re.compile(r"1\d{9}(\d{3})?"), times)
    return (
        not has_times
        and not _all(_STARS, columns.get("rating", []))
        and len(set(values)) > 0.7 * len(values)
    )


def _are_stars(items: list[str], columns: dict[str, list[str]]) -> bool:
    """A toy file may well have five items, but then it is short, and its users have several."""
    if not all(map(_STARS.fullmatch, items)) or _all(_STARS, columns.get("rating", [])):
        return False
    users = columns.get("user", [])
    has_halves = any(re.search("[.,]5", item) for item in items)
    return has_halves or len(items) >= 30 or len(set(users)) == len(users) > 3
