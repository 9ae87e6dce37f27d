"""Events that load, but probably not as they were meant."""

import re
from collections import Counter
from collections.abc import Iterator

from cfsql.engine.duckdb import DuckDBEngine
from cfsql.engine.reporter import counted
from cfsql.ingest.advice.wording import Origin
from cfsql.ingest.columns import literal
from cfsql.ingest.dialect import pattern_of

_CLOCK = re.compile(r"(?i)\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?")
_DAY = re.compile(r"(?=.*\D)[^:]+( 00:00:00)?")


def warnings(engine: DuckDBEngine, origin: Origin, rows: str = "") -> list[str]:
    if origin.batch.parts[0].kind == "reshaped":
        return []
    return [*_several_ids(origin), *_time_of_day(origin), *_not_rated(engine, origin, rows)]


def _several_ids(origin: Origin) -> Iterator[str]:
    """A list of ids has parts that are spelled alike, with digits, and that come again."""
    at = origin.batch.positions["item"]
    cells = origin.values(at)
    for mark in ("|", ";", ",", " "):
        lists = [parts for cell in set(cells) if len(parts := _split(cell, mark)) > 1]
        is_coded = all(_are_alike(parts) for parts in lists)
        uses = Counter(part for cell in set(cells) for part in set(_split(cell, mark)))
        varies = len({len(_split(cell, mark)) for cell in cells}) > 1
        is_common = 4 * len(lists) > len(set(cells))
        if is_common and (is_coded or mark in "|;") and (varies or max(uses.values()) > 1):
            split = f"unnest(string_split({origin.column(at)}, {literal(mark)}))"
            example = next(cell for cell in cells if mark in cell)
            yield (
                f"Warning: a cell such as {example[:40]!r} seems to have several ids, and was read "
                f"as one item. To read each, {origin.reading_as('item', split)}"
            )
            return


def _split(cell: str, mark: str) -> list[str]:
    return [part.strip() for part in cell.split(mark) if part.strip()]


def _are_alike(parts: list[str]) -> bool:
    return all("0" in pattern_of(part) and " " not in part for part in parts)


def _time_of_day(origin: Origin) -> Iterator[str]:
    positions = origin.batch.positions
    if not (at := positions.get("time")) or not _all(_DAY, origin.values(at)):
        return
    for other, name in enumerate(origin.batch.names, 1):
        is_free = other not in positions.values() and not re.search("(?i)duration|length", name)
        if is_free and _all(_CLOCK, origin.values(other)):
            day = origin.column(at)
            day = f"{day}::date" if ":" in origin.values(at)[0] else day
            joined = f"concat_ws(' ', {day}, {origin.column(other)})"
            yield (
                f"Warning: the times are whole days, and {origin.column(other)} seems to have the "
                f"time of day. To read both, {origin.reading_as('time', joined)}"
            )
            return


def _all(pattern: re.Pattern[str], values: list[str]) -> bool:
    return bool(values) and all(map(pattern.fullmatch, values))


def _not_rated(engine: DuckDBEngine, origin: Origin, rows: str) -> Iterator[str]:
    if not rows or not (at := origin.batch.positions.get("rating")):
        return
    for row in engine.rows("ingest/cells/rating_marks", rows=rows):
        emptied = f"nullif({origin.column(at)}, '{row['mark']:g}')"
        yield (
            f"Warning: the rating {row['mark']:g} of {counted(row['size'], 'row')} looks like "
            f'"not rated", since the others run from {row["lowest"]:g} to {row["highest"]:g}. '
            f"To keep those rows without a rating, {origin.reading_as('rating', emptied)}"
        )
