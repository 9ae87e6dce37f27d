"""What can be wrong with a row, and what to do about it."""

from collections.abc import Sequence
from itertools import islice

from cfsql.engine.duckdb import DuckDBEngine, Row
from cfsql.errors import DataError
from cfsql.ingest.options import MAX_ID_LENGTH, MAX_NUMBER
from cfsql.ingest.sources import text
from cfsql.ingest.sources.opened import Opened, TextTable


def _too_large(role: str) -> str:
    return f"the {role} {{{role}_text}} is beyond the limit of {MAX_NUMBER:g}. Mend it"


def _not_a_number(role: str) -> str:
    return (
        f"the {role} {{{role}_text}} is not a plain number. Mend it, leave the column unread with "
        f"--columns {role}="
    )


BROKEN = {
    "shape": "{problem}",
    "long id": f"an id is longer than the limit of {MAX_ID_LENGTH:,} characters. Check --columns",
    "line break": "an id in {user_text}, {item_text} has a line break. Mend it",
    "rounded id": (
        "an id in {user_text}, {item_text} has been rounded by a spreadsheet. "
        "Export the ids as text"
    ),
    "time": (
        "cannot read the time {time_text}. Give --time-format, leave times unread with "
        "--columns time="
    ),
    "zone": (
        "the time {time_text} abbreviates its zone, and such letters mean different zones in "
        "different countries. Write an offset such as +01:00, leave times unread with "
        "--columns time="
    ),
} | {role: _not_a_number(role) for role in ("rating", "quantity", "rank", "score")}
BROKEN |= {f"huge {role}": _too_large(role) for role in ("rating", "quantity")}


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
    problem = BROKEN[first["fault"]].format_map(shown | {"problem": _misshapen(source, line)})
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
