"""Events that load, but probably not as they were meant."""

import re
from collections import Counter
from collections.abc import Iterator

from cfsql.ingest.advice.wording import Origin
from cfsql.ingest.columns.checks import are
from cfsql.ingest.names import pattern_of
from cfsql.ingest.quoting import literal
from cfsql.ingest.sources.headers import HEAD_ROWS

_CLOCK = re.compile(r"(?i)\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?")
_DAY = re.compile(r"(?=.*\D)[^:]+( 00:00:00)?")


def warnings(origin: Origin) -> list[str]:
    is_table = origin.roles.table.first.step != "reshaped"
    return [*_several_ids(origin), *_time_of_day(origin)] if is_table else []


def _several_ids(origin: Origin) -> Iterator[str]:
    """A list of ids has parts that are spelled alike, with digits, and that come again."""
    at = origin.roles.positions["item"]
    cells = set(origin.roles.table.values(at)[:HEAD_ROWS])
    for mark in ("|", ";", ",", " "):
        split = [{part.strip() for part in cell.split(mark)} - {""} for cell in cells]
        lists = [parts for parts in split if len(parts) > 1]
        is_coded = all(
            "0" in pattern_of(one) and " " not in one for parts in lists for one in parts
        )
        if 4 * len(lists) > len(cells) and (is_coded or mark in "|;"):
            uses = Counter(part for parts in split for part in parts)
            if len(set(map(len, split))) > 1 or max(uses.values()) > 1:
                each = f"unnest(string_split({origin.column(at)}, {literal(mark)}))"
                example = min(cell for cell in cells if mark in cell)
                yield (
                    f"Warning: a cell such as {example[:40]!r} seems to have several ids, and was "
                    f"read as one item. To read each, {origin.reading_as('item', each)}"
                )
                return


def _time_of_day(origin: Origin) -> Iterator[str]:
    table, positions = origin.roles.table, origin.roles.positions
    if not (at := positions.get("time")) or not are(_DAY, table.values(at)):
        return
    for other, name in enumerate(table.names, 1):
        is_free = other not in positions.values() and not re.search("(?i)duration|length", name)
        if is_free and are(_CLOCK, table.values(other)):
            day = origin.column(at) + ("::date" if ":" in table.values(at)[0] else "")
            joined = f"concat_ws(' ', {day}, {origin.column(other)})"
            yield (
                f"Warning: the times are whole days, and {origin.column(other)} seems to have the "
                f"time of day. To read both, {origin.reading_as('time', joined)}"
            )
            return
