"""Columns of a catalogue, or of people, that will not compare as their owner expects."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from cfsql.ingest.advice.wording import Origin
from cfsql.ingest.cells.spelling import unclear
from cfsql.ingest.cells.types import Column
from cfsql.ingest.quoting import literal

_FEWEST_FLAGS = 3  # fewer are rather facts of their own, such as in_stock and organic
_MOST_WORDS_A_TAG = 3


def notes(columns: list[Column], origin: Origin) -> Iterator[str]:
    """Each note names its column, and ends with how to mend it."""
    positions = origin.roles.positions
    for column in columns:
        said = f"The {'catalogue' if 'item' in positions else 'people'}'s {column.name}"
        if column.obstacle:
            yield _not_a_number(said, column, origin)
        elif column.unclear_date:
            yield f"{said} is text, as {unclear(column.unclear_date)} Load this file on its own."
        elif (
            "item" in positions
            and column.type == "VARCHAR"
            and column.place != positions.get("title")
        ):
            yield from _tags(said, column, origin)
    if "item" in positions:
        yield from [*_flags(columns, origin), *_variants(origin)]


def _replacing(origin: Origin, expressions: dict[int, str]) -> str:
    listed = ", ".join(f"{value} as {origin.column(at)}" for at, value in expressions.items())
    return origin.selecting(f"* replace ({listed})")


def _not_a_number(said: str, column: Column, origin: Origin) -> str:
    has_comma = any(
        re.search(r",\d\d?(\D*)$", cell) for cell in origin.roles.table.values(column.place)
    )
    others = "[^0-9,-]" if has_comma else "[^0-9.-]"
    digits = f"regexp_replace({origin.column(column.place)}, '{others}', '', 'g')"
    digits = f"replace({digits}, ',', '.')" if has_comma else digits
    fix = _replacing(origin, {column.place: f"try_cast({digits} as double)"})
    return (
        f"{said} is text, as it has {str(column.obstacle)[:40]!r}, and text compares letter by "
        f"letter. To make it a number, {fix}"
    )


def _tags(said: str, column: Column, origin: Origin) -> Iterator[str]:
    """Tags are short parts, of which some occur in different cells."""
    cells = set(origin.roles.table.values(column.place))
    for mark in (",", ";"):
        lists = [[part.strip() for part in cell.split(mark)] for cell in cells]
        uses = Counter(part for parts in lists for part in set(parts) if part)
        is_common = 4 * sum(len(parts) > 1 for parts in lists) > len(lists)
        are_short = all(len(part.split()) <= _MOST_WORDS_A_TAG for part in uses)
        if is_common and are_short and max(uses.values(), default=0) > 1:
            split = f"replace({origin.column(column.place)}, {literal(mark)}, '|')"
            example = min(cell for cell in cells if mark in cell)
            fix = _replacing(origin, {column.place: split})
            yield (
                f"{said} has cells such as {example[:40]!r}, and each counts as one value, since "
                f"only | separates values. To split them, {fix}"
            )
            return


def _flags(columns: list[Column], origin: Origin) -> Iterator[str]:
    flags = [
        column
        for column in columns
        if (values := {cell.lower() for cell in origin.roles.table.values(column.place)})
        and values <= {"0", "1", "true", "false"}
    ]
    if len(flags) >= _FEWEST_FLAGS:
        tags = ", ".join(
            f"if({origin.column(flag.place)}, {literal(flag.name)}, null)" for flag in flags
        )
        taken = {column.name.lower() for column in columns}
        new = next(one for one in ("tags", "flags", "flag_names", "_flags") if one not in taken)
        gathered = ", ".join(origin.column(flag.place) for flag in flags)
        fix = origin.selecting(f"* exclude ({gathered}), concat_ws('|', {tags}) as {new}")
        yield (
            f"{len(flags)} columns of the catalogue, such as {flags[0].name}, only say yes or no, "
            f"and as attributes a shared no would make items alike. To gather them in one, {fix}"
        )


def _variants(origin: Origin) -> Iterator[str]:
    """Rows without a title that continue the row above, as a shop writes a product's variants."""
    table, positions = origin.roles.table, origin.roles.positions
    if not (title := positions.get("title")):
        return
    item = positions["item"]
    places = range(1, len(table.names) + 1)
    variants = [
        pair for pair in pairwise(table.sample) if pair[1][item - 1] and not pair[1][title - 1]
    ]
    titled = [row for row in table.sample if row[title - 1]]
    products = [
        at
        for at in places
        if at != item
        and all(row[at - 1] and row[at - 1] == above[at - 1] for above, row in variants)
        and len({row[at - 1] for row in titled}) == len(titled)
    ]
    if variants and products:
        product = origin.column(products[0])
        filled = {
            at: f"max({origin.column(at)}) over (partition by {product})"
            for at in places
            if table.values(at) and not any(row[at - 1] for _, row in variants)
        }
        yield (
            f"Warning: some items have no title, and seem to be variants of the row above, with "
            f"the same {product}. To give them its values, {_replacing(origin, filled)}"
        )
