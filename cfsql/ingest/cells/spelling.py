"""Decides how a file writes its times and numbers. Day and month are never guessed."""

import re
from collections import defaultdict
from contextlib import suppress

import duckdb

from cfsql.engine.duckdb import DuckDBEngine, Row
from cfsql.errors import DataError, UsageError
from cfsql.ingest.columns.assignment import Roles

_SAMPLE, _ALL = 2_000, 2**60
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", ", %H:%M:%S")
_CLEAR_DATES = (
    *("%d-%b-%y", "%b-%d-%y"),  # before those with %Y, which would take 24 for the year 24
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b-%d-%Y", "%b %d, %Y", "%B %d, %Y", "%Y.%m.%d"),
)
_NEARLY_ISO = ("%Y-%m-%d %H:%M:%S %z", "%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S %p")
# Microseconds in a unit, and at its zero. Spreadsheets count days from 30 December 1899.
_UNITS = {
    "seconds": (1e6, 0),
    "milliseconds": (1e3, 0),
    "days": (86_400e6, 0),
    "excel": (86_400e6, -25_569 * 86_400 * 10**6),
    "julian": (86_400e6, -24_405_875 * 8_640 * 10**6),  # as SQLite counts days
}
_DAYS_TO_1904 = 1_462  # old Macs' workbooks count from there


def spelling(engine: DuckDBEngine, roles: Roles) -> Row:
    """The parameters of parsed.sql that depend on the values in `cells`."""
    seen: Row = defaultdict(bool)
    stated = roles.reading.time_format if "time" in roles.positions else None
    if roles.positions.keys() & {"time", "rating", "quantity", "score"}:
        seen = engine.rows("ingest/cells/spellings", most=_SAMPLE)[0]
    undecided = seen["day_and_month"] and not (seen["day_first"] or seen["month_first"])
    if not stated and (undecided or seen["compact"] or seen["day_numbers"]):
        seen = engine.rows("ingest/cells/spellings", most=_ALL)[0]
    # As seconds or days since 1970, numbers from 30000 would be no dates that anyone has.
    is_date = re.search("(?i)date|datum|fecha", roles.name("time"))
    is_excel = seen["day_numbers"] and is_date and seen["example"] >= "3"
    time_format = stated or ("julian" if seen["julian"] else "excel" if is_excel else None)
    unit, origin = _UNITS.get(time_format or "", (None, 0))
    if time_format == "excel" and roles.table.first.counts_from_1904:
        origin += _DAYS_TO_1904 * 86_400 * 10**6
    if time_format and not unit:
        formats, numeric = [_checked(engine, time_format)], False
    elif seen["compact"] and not unit:
        formats, numeric = ["%Y%m%d", "%Y%m%d%H%M", "%Y%m%d%H%M%S"], False
    else:
        formats, numeric = _formats(roles.table.label, seen if not unit else {}), True
    return {
        "decimal_mark": "," if seen["decimal_comma"] else "." if seen["decimal_point"] else "",
        "time_unit": unit,
        "time_origin": origin,
        # A fraction of a day has no microseconds. A stated `excel` keeps them, as stored events do.
        "time_digits": -3 if time_format == "julian" or (unit and not stated) else 0,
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
        if bool(seen["day_first"]) == bool(seen["month_first"]):
            raise DataError(f"{label}: {unclear(example)}")
        dates.insert(0, _orders(example)[0 if seen["day_first"] else 1])
    return [date + clock for date in dates for clock in _CLOCKS] + list(_NEARLY_ISO)


def _orders(example: str) -> list[str]:
    """The patterns of such a date, with the day first and with the month first."""
    mark = next((mark for mark in example if mark in "-./"), "/")
    return [f"%d{mark}%m{mark}%Y", f"%m{mark}%d{mark}%Y"]


def unclear(example: str) -> str:
    clock = _CLOCKS[min(example.count(":"), 2)]
    clock = clock.replace("%H", "%I") + " %p" if example[-1] in "Mm" else clock
    options = " or ".join(f"--time-format '{date}{clock}'" for date in _orders(example))
    return f"dates such as {example!r} do not show whether the day comes first. Pass {options}."


def date_formats(example: str, time_format: str | None) -> list[list[str]]:
    """The ways in which a column with this value may write its dates, each with any clock."""
    if time_format and "%" in time_format:
        return [[time_format]]
    orders = [_CLEAR_DATES, *((date,) for date in ["%Y/%m/%d", *_orders(example)])]
    return [[date + clock for date in dates for clock in _CLOCKS] for dates in orders]


def _checked(engine: DuckDBEngine, time_format: str) -> str:
    with suppress(duckdb.Error):
        if "%" in time_format:
            engine.value("select try_strptime('', ?)", time_format)
            return time_format
    raise UsageError(
        f"--time-format {time_format!r} is not understood. Give a pattern such as "
        f"'%d/%m/%Y %H:%M', or one of {', '.join(_UNITS)}."
    )
