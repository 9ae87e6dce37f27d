"""What can be wrong with a file or with one of its rows, and what to do about it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cfsql.engine.duckdb import DuckDBEngine, Row
from cfsql.errors import DataError
from cfsql.ingest.options import MAX_ID_LENGTH, MAX_NUMBER

if TYPE_CHECKING:
    from cfsql.ingest.records import Batch


class NothingToRead(DataError):
    """The file has no rows."""


class ShapeError(DataError):
    """The file has no plain row for each event. A query may be a better remedy than this one."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem} {remedy}".strip())
        self.problem = problem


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


def first_broken(engine: DuckDBEngine, batch: "Batch", faults: Sequence[Row]) -> DataError:
    """`faults` are the rows of read/faults.sql, in the order of the input."""
    first = next(row for row in faults if row["fault"] in BROKEN)
    start = next(row for row in faults if row["file_no"] == first["file_no"])
    cells = engine.rows("ingest/read/culprit", rows_before=first["first_row"])[0]
    shown = {name: repr(str(value)[:60]) for name, value in cells.items()}
    problem = BROKEN[first["fault"]].format_map(shown | {"problem": cells["problem"]})
    part = batch.parts[first["file_no"]]
    place = cells["line"] or first["first_row"] - start["first_row"] + 1
    where = f"{part.label}, {part.unit} {place}"
    if first["fault"] == "shape" and part.kind.startswith("json"):
        return ShapeError(
            f"{where}: {problem}.", "Save a flat object for each row, or pass --skip-bad-rows."
        )
    return DataError(f"{where}: {problem}, or pass --skip-bad-rows.")
