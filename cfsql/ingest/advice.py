"""Notices the shapes that the reader does not guess at, and prints a --query that reads them."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from cfsql.ingest.cells.types import Column, names_of
from cfsql.ingest.columns.assignment import Roles
from cfsql.ingest.columns.checks import are
from cfsql.ingest.quoting import literal, quoted
from cfsql.ingest.roles import called, candidates
from cfsql.ingest.sources import Source, stem_of
from cfsql.ingest.sources.headers import HEAD_ROWS
from cfsql.ingest.sources.opened import Opened, TextTable

_CLOCK = r"(?i)\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?"
_FEWEST_FLAGS = 3  # fewer are rather facts of their own, such as in_stock and organic

# What is amiss, and the select list that mends it. Text is written $$so$$, to suit a shell.
_Findings = Iterator[tuple[str, str]]


def _option(query: str) -> str:
    return f"--query {shlex.quote(query)}"


def _column(table: TextTable, at: int) -> str:
    return quoted(names_of(table, {})[at])


def remedy(table: TextTable, sources: Sequence[Source]) -> str | None:
    """For a table without a plain row for each event, a query that makes one."""
    names = [quoted(stem_of(source)) for source in sources]
    if len(names) == len(table.company) == 2 and (query := _joined(table.company, names)):
        return f"If the orders and their lines are apart, join them with {_option(query)}"
    query = None if names[1:] else _unnested(table, names[0]) or _spread(table, names[0])
    return query and f"To read a row for each item, pass {_option(query)}"


def _joined(files: Sequence[Opened], names: list[str]) -> str | None:
    keys = {}  # the column of the order, by whether its file has the items
    for file, name in zip(files, names, strict=True):
        for at in (candidates("basket", file.names) or called("id", file.names))[:1]:
            keys[bool(candidates("item", file.names))] = f"{name}.{quoted(file.names[at - 1])}"
    if len(keys) < 2:
        return None
    order, line = keys[False], keys[True]
    return f"select * exclude ({order}) from {' join '.join(names)} on {order} = {line}"


def _unnested(table: TextTable, name: str) -> str | None:
    """Opens each row's objects, and its first list that has items."""
    fields: dict[str, str] = {}
    opened, entries = [], ""
    for at, column in enumerate(table.names, 1):
        with suppress(ValueError):
            values = [json.loads(cell) for cell in table.values(at)[:HEAD_ROWS] if cell[0] in "[{"]
            listed = [entry for value in values if isinstance(value, list) for entry in value]
            origin, noun = "entry" if listed else quoted(column), column.removesuffix("s")
            keys = [key for one in listed or values if isinstance(one, dict) for key in one]
            found = {
                f"{noun} {key}" if key in ("id", "type") else key: f"{origin}.{quoted(key)}"
                for key in keys
            }
            if listed and not entries and candidates("item", [*found] or [column]):
                entries = f", unnest({quoted(column)}) as entries (entry)"
            elif listed or not found:
                continue
            fields |= found or {"item": origin}
            opened.append(quoted(column))
    added = ", ".join(f"{value} as {quoted(field)}" for field, value in fields.items())
    query = f"select {name}.* exclude ({', '.join(opened)}), {added} from {name}{entries}"
    return query if opened else None


def _spread(table: TextTable, name: str) -> str | None:
    """For items in numbered columns such as `Item 1 SKU`, or with commas between them."""
    numbered: dict[str, list[str]] = {}
    for column in filter(re.compile(r"\d").search, table.names):
        words = re.findall(r"[^\W\d_]+", column)
        numbered.setdefault(words[-1] if words else "", []).append(quoted(column))
    if candidates("item", list(numbered)):
        lists = (f"unnest([{', '.join(own)}]) as {quoted(word)}" for word, own in numbered.items())
        return f"select *, {', '.join(lists)} from {name}"
    for at in candidates("item", table.names)[:1]:
        if "," in "".join(table.values(at)):
            return f"select {_split(_column(table, at), ',')} from {name}"
    return None


def _split(column: str, mark: str) -> str:
    return f"* replace (unnest(string_split({column}, $${mark}$$)) as {column})"


def notes(roles: Roles, columns: list[Column], source: "Source | None") -> Iterator[str]:
    """On events or a catalogue that load, but probably not as meant. A query is no `source`."""
    table, positions, findings = roles.table, roles.positions, []
    if roles.subject.has_pairs and table.first.step != "reshaped":
        findings = [*_several_ids(table, positions["item"]), *_time_of_day(table, positions)]
    elif columns and "item" in positions:
        others = [column for column in columns if column.place not in positions.values()]
        findings = [*_tags(table, others), *_flags(table, others), *_variants(table, positions)]
    header = "" if any(table.names) else "--no-header "
    for problem, select in findings:
        if source is None:
            yield f"{problem} To mend that, select {select} in --query."
        else:
            query = f"select {select} from {quoted(stem_of(source))}"
            yield f"{problem} To mend that, load this file with {header}{_option(query)}"


def _listing(cells: Sequence[str], marks: dict[str, str]) -> str | None:
    """The mark that parts many cells into parts that fit its pattern, and that come again."""
    for mark, pattern in marks.items():
        lists = [{part.strip() for part in cell.split(mark)} - {""} for cell in set(cells)]
        several = [parts for parts in lists if len(parts) > 1]
        fit = all(re.fullmatch(pattern, part) for parts in several for part in parts)
        uses = Counter(part for parts in lists for part in parts)
        if 4 * len(several) > len(lists) and fit and max(uses.values()) > 1:
            return mark
    return None


def _several_ids(table: TextTable, at: int) -> _Findings:
    code = r"\S*\d\S*"
    if mark := _listing(table.values(at)[:HEAD_ROWS], {"|": ".*", ";": ".*", ",": code, " ": code}):
        said = f"Warning: {table.called(at)} seems to have several ids a cell, read as one item."
        yield said, _split(_column(table, at), mark)


def _time_of_day(table: TextTable, positions: dict[str, int]) -> _Findings:
    if not (at := positions.get("time")) or not are(r"(?=.*\D)[^:]+( 00:00:00)?", table.values(at)):
        return
    for other, name in enumerate(table.names, 1):
        if are(_CLOCK, table.values(other)) and not re.search("(?i)duration|length", name):
            day, clock = _column(table, at), _column(table, other)
            date = f"{day}::date" if ":" in table.values(at)[0] else day
            said = f"Warning: the times are whole days, and {clock} seems to have the time of day."
            yield said, f"* replace (concat_ws($$ $$, {date}, {clock}) as {day})"
            return


def _tags(table: TextTable, columns: list[Column]) -> _Findings:
    few_words = dict.fromkeys(",;", r"\S+( \S+){0,2}")
    for one in (column for column in columns if column.type == "VARCHAR"):
        if mark := _listing(table.values(one.place), few_words):
            name = _column(table, one.place)
            said = f"Each cell of the catalogue's {name} is one value, as only | separates values."
            yield said, f"* replace (replace({name}, $${mark}$$, $$|$$) as {name})"


def _flags(table: TextTable, columns: list[Column]) -> _Findings:
    found = (one for one in columns if are("(?i)0|1|true|false", table.values(one.place), 0.999))
    flags = {_column(table, one.place): literal(one.name) for one in found}
    if len(flags) >= _FEWEST_FLAGS:
        tags = ", ".join(f"if({column}, {tag}, null)" for column, tag in flags.items())
        said = f"{len(flags)} columns say yes or no, and a shared no would make items alike."
        yield said, f"* exclude ({', '.join(flags)}), concat_ws($$|$$, {tags}) as tags"


def _variants(table: TextTable, positions: dict[str, int]) -> _Findings:
    """Rows without a title that continue the row above, as a shop writes a product's variants."""
    if "title" not in positions:
        return
    item, title, names = positions["item"] - 1, positions["title"] - 1, names_of(table, {})
    pairs = pairwise(table.sample)
    variants = [(above, row) for above, row in pairs if row[item] and not row[title]]
    titled = [row for row in table.sample if row[title]]
    for at, product in names.items() if variants else ():
        continues = all(row[at - 1] and row[at - 1] == above[at - 1] for above, row in variants)
        if continues and at - 1 != item and len({row[at - 1] for row in titled}) == len(titled):
            used = filter(table.values, names)
            empty = [quoted(names[n]) for n in used if not any(row[n - 1] for _, row in variants)]
            filled = (f"max({one}) over (partition by {quoted(product)}) as {one}" for one in empty)
            said = "Warning: some items have no title, and seem to be variants of the row above."
            yield said, f"* replace ({', '.join(filled)})"
            return
