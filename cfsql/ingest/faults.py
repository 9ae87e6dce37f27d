"""Finds the first broken row of a file, and says where it is and what to do."""

from itertools import islice

from cfsql.engine import DuckDBEngine, Row
from cfsql.errors import DataError
from cfsql.ingest.formats import Opened
from cfsql.ingest.layout import LISTS_HINT, Record
from cfsql.ingest.options import MAX_ID_LENGTH, MAX_LINE_BYTES

BROKEN = {
    "shape": "expected {shape}.{hint} Mend the row",
    "long id": f"an id is longer than the limit of {MAX_ID_LENGTH:,} characters. Check --columns",
    "rounded id": (
        "an id in {user_text}, {item_text} has been rounded by a spreadsheet. "
        "Export the ids as text"
    ),
    "rating": (
        "the rating {rating_text} is not a plain number. Mend it, leave ratings unread with "
        "--columns rating="
    ),
    "time": (
        "cannot read the time {time_text}. Give --time-format, leave times unread with "
        "--columns time="
    ),
}
_REJECTED = {
    "UNQUOTED VALUE": "a quotation mark is out of place. Mend it, pass --no-quotes",
    "LINE SIZE OVER MAXIMUM": (
        f"the row is longer than the limit of {MAX_LINE_BYTES:,} bytes. Look for an open quote"
    ),
}


def first_broken(
    engine: DuckDBEngine, opened: Opened, faults: dict[str, Row], rejects: Row | None
) -> DataError:
    """`faults` are rows of load/faults.sql, and `rejects` the row of load/rejects.sql."""
    is_unnamed = opened.layout is not None and not any(opened.names)
    words = {"shape": opened.shape, "hint": f" {LISTS_HINT}" if is_unnamed else ""}
    found = []
    if rejects and rejects["broken"]:
        problem = _REJECTED.get(rejects["first_error"], BROKEN["shape"].format(**words))
        found.append((_place_of_byte(opened, rejects["first_byte"]), problem))
    if broken := [row for fault, row in faults.items() if fault in BROKEN]:
        first = min(broken, key=lambda row: row["first_row"])
        offset = first["first_row"] - min(row["first_row"] for row in faults.values())
        cells = engine.rows("load/culprit", rows_before=offset)[0]
        shown = {name: repr(str(value)[:60]) for name, value in cells.items()}
        problem = BROKEN[first["fault"]].format(**words, **shown)
        found.append((_place_of_row(opened, offset, cells["line"]), problem))
    place, problem = min(found)
    return DataError(
        f"{opened.label}, {opened.unit} {place}: {problem}, or pass --skip-bad-rows."
    )


def _place(opened: Opened, record: Record) -> int:
    assert opened.layout
    if opened.unit == "row":
        return opened.layout.records_above + record.number + 1
    return opened.layout.lines_above + record.start + 1


def _place_of_byte(opened: Opened, position: int) -> int:
    assert opened.layout and opened.csv_copy
    lines = opened.layout.lines_above
    with opened.csv_copy.open("rb") as file:
        # The position is at or just after the line end before the row; blank lines may follow.
        for line in file:
            lines += 1
            position -= len(line)
            if position < 0 and line.strip():
                break
    return lines


def _place_of_row(opened: Opened, offset: int, line: int | None) -> int:
    if not (opened.layout and opened.csv_copy):
        return (line or offset + 1) + (opened.layout.lines_above if opened.layout else 0)
    # DuckDB does not number the lines of good rows, so they are counted again.
    width = len(opened.names)
    with opened.csv_copy.open(encoding="utf-8", newline="\n") as file:
        accepted = (
            record
            for record in opened.layout.dialect.records(file)
            if (len(record.cells) >= width or width == 1) and not any(record.cells[width:])
        )
        record = next(islice(accepted, offset, None), None)
    return _place(opened, record) if record else opened.layout.lines_above + offset + 1
