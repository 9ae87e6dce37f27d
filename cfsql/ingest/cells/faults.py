"""What can be wrong with a row, and what to do about it."""

from collections.abc import Sequence
from itertools import islice

from cfsql.engine.duckdb import DuckDBEngine, Row
from cfsql.errors import DataError
from cfsql.ingest.options import MAX_ID_LENGTH, MAX_NUMBER
from cfsql.ingest.sources import text
from cfsql.ingest.sources.opened import Opened, TextTable

_VALUE, _UNREAD = "the {role} {text}", "leave it unread with --columns {role}="
_IDS = "an id in {user_text}, {item_text}"
BROKEN = {
    "shape": "{problem}",
    "long id": f"an id is longer than the limit of {MAX_ID_LENGTH:,} characters. Check --columns",
    "line break": f"{_IDS} has a line break. Mend it",
    "rounded id": f"{_IDS} has been rounded by a spreadsheet. Export the ids as text",
    "time": f"cannot read {_VALUE}. Give --time-format, {_UNREAD}",
    "zoned time": f"{_VALUE} may be of several zones. Write an offset such as +01:00, {_UNREAD}",
    **dict.fromkeys(
        ("rating", "quantity", "rank", "score"),
        f"{_VALUE} is not a plain number. Mend it, {_UNREAD}",
    ),
    **dict.fromkeys(
        ("huge rating", "huge quantity"), f"{_VALUE} is beyond the limit of {MAX_NUMBER:g}. Mend it"
    ),
}


def first_broken(engine: DuckDBEngine, table: TextTable, faults: Sequence[Row]) -> DataError:
    """`faults` are the rows of faults.sql, in the order of the input."""
    first = next(row for row in faults if row["fault"] in BROKEN)
    start = next(row for row in faults if row["file_no"] == first["file_no"])
    [cells] = engine.rows("ingest/cells/culprit", rows_before=first["first_row"])
    source, before = table.sources[first["file_no"]], first["first_row"] - start["first_row"]
    place, line = cells["line"] or before + 1, ""
    if source.path and source.step in ("delimited", "json") and source.unit != "object":
        place, line = next(islice(text.numbered_lines(source.path), before, None))
    shown = {name: repr(str(value)[:60]) for name, value in cells.items()}
    role = first["fault"].split()[-1]
    shown |= {"role": role, "text": shown.get(f"{role}_text", "")}
    problem = BROKEN[first["fault"]].format(**shown | {"problem": _misshapen(source, line)})
    where = f"{source.label}, {source.unit} {place + source.lines_above}"
    return DataError(f"{where}: {problem}, or pass --skip-bad-rows.")


def _misshapen(source: Opened, line: str) -> str:
    if source.step == "json":
        return "expected one JSON object. Mend it"
    if source.step == "reshaped":
        return "the row is longer or shorter than the others, or leaves a quote open. Mend it"
    if line.endswith(text.STRAY):
        return "a quotation mark is out of place. Mend it, pass --no-quotes"
    return f"expected {len(source.names)} values, not {line.strip()[:60]!r}. Mend the row"
