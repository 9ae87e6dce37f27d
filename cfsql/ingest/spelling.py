"""Decides how a file writes its times and numbers. Day and month are never guessed."""

from collections import defaultdict

import duckdb

from cfsql.engine.duckdb import DuckDBEngine, Row
from cfsql.errors import DataError, UsageError
from cfsql.ingest.records import Batch

_SAMPLE, _ALL = 2_000, 2**60
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", ", %H:%M:%S")
_CLEAR_DATES = ("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%Y.%m.%d")
_NEARLY_ISO = ("%Y-%m-%d %H:%M:%S %z", "%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p")
# Microseconds in a unit, and at its zero. Spreadsheets count days from 30 December 1899.
_UNITS = {
    "seconds": (1e6, 0),
    "milliseconds": (1e3, 0),
    "days": (86_400e6, 0),
    "excel": (86_400e6, -25_569 * 86_400 * 10**6),
}
_DAYS_TO_1904 = 1_462  # old Macs' workbooks count from there


def spelling(engine: DuckDBEngine, batch: Batch, time_format: str | None) -> Row:
    """The parameters of read/parsed.sql that depend on the values in `cells`."""
    seen: Row = defaultdict(bool)
    if batch.positions.keys() & {"time", "rating", "quantity", "score"}:
        seen = engine.rows("ingest/read/spellings", most=_SAMPLE)[0]
    undecided = seen["day_and_month"] and not (seen["day_first"] or seen["month_first"])
    if not time_format and (undecided or seen["compact"] or seen["day_numbers"]):
        seen = engine.rows("ingest/read/spellings", most=_ALL)[0]
    unit, origin = _UNITS.get(time_format or "", (None, 0))
    if time_format == "excel" and batch.parts[0].counts_from_1904:
        origin += _DAYS_TO_1904 * 86_400 * 10**6
    if time_format and not unit:
        formats, numeric = [_checked(engine, time_format)], False
    elif seen["compact"] and not unit:
        formats, numeric = ["%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S"], False
    else:
        formats, numeric = _formats(batch.label, seen if not unit else {}), True
    return {
        "decimal_mark": "," if seen["decimal_comma"] else "." if seen["decimal_point"] else "",
        "time_unit": unit,
        "time_origin": origin,
        "time_formats": formats,
        "numeric_times": numeric,
        "reads_zones": bool(unit) or not time_format or "%Z" in time_format,
    }


def _formats(label: str, seen: Row) -> list[str]:
    if seen.get("day_numbers"):
        raise DataError(
            f"{label}: a time such as {seen['example']} may be a spreadsheet's day number or "
            "Unix seconds. Say which with --time-format excel or --time-format seconds."
        )
    dates = list(_CLEAR_DATES)
    if example := seen.get("day_and_month"):
        mark = next(mark for mark in example if mark in "-./")
        day_first, month_first = f"%d{mark}%m{mark}%Y", f"%m{mark}%d{mark}%Y"
        if bool(seen["day_first"]) == bool(seen["month_first"]):
            clock = _CLOCKS[min(example.count(":"), 2)]
            clock = clock.replace("%H", "%I") + " %p" if example[-1] in "Mm" else clock
            raise DataError(
                f"{label}: the dates, such as {example!r}, do not show whether the day or the "
                f"month comes first. Pass --time-format '{day_first}{clock}' or "
                f"--time-format '{month_first}{clock}'."
            )
        dates.insert(0, day_first if seen["day_first"] else month_first)
    return [date + clock for date in dates for clock in _CLOCKS] + list(_NEARLY_ISO)


def date_formats(example: str, time_format: str | None) -> list[tuple[str, ...]]:
    """The ways in which a column with this value may write its dates, each with any clock."""
    if time_format and "%" in time_format:
        return [(time_format,)]
    mark = next((mark for mark in example if mark in "-./"), "/")
    orders = [_CLEAR_DATES, ("%Y/%m/%d",), (f"%d{mark}%m{mark}%Y",), (f"%m{mark}%d{mark}%Y",)]
    return [tuple(date + clock for date in dates for clock in _CLOCKS) for dates in orders]


def _checked(engine: DuckDBEngine, time_format: str) -> str:
    try:
        if "%" in time_format:
            engine.value("select try_strptime('', ?)", time_format)
            return time_format
    except duckdb.Error:
        pass
    raise UsageError(
        f"--time-format {time_format!r} is not understood. Give a pattern such as "
        f"'%d/%m/%Y %H:%M', or one of {', '.join(_UNITS)}."
    )
