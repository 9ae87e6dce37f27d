"""Files without a row for each event: orders apart from their lines, nested and wide rows."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import permutations
from os import PathLike
from pathlib import Path
from typing import Any

from cfsql.errors import DataError
from cfsql.ingest.advice import wording
from cfsql.ingest.columns.assignment import assign, choice
from cfsql.ingest.failures import ShapeError
from cfsql.ingest.names import key
from cfsql.ingest.options import Reading
from cfsql.ingest.reader import Reader
from cfsql.ingest.roles import EVENTS, candidates
from cfsql.ingest.sources import Source
from cfsql.ingest.sources.headers import HEAD_ROWS
from cfsql.ingest.sources.opened import TextTable

_Fields = dict[tuple[str, str], str | None]  # a row's values, by their name and their expression


def with_query(
    error: ShapeError, reader: Reader, sources: Sequence[Source], reading: Reading
) -> DataError:
    """The error, with a query for its remedy if one can be seen. A pipe cannot be read again."""
    paths = [Path(one) for one in sources if isinstance(one, str | PathLike)]
    remedy = None
    if len(sources) <= 2 and all(path.is_file() or path.is_dir() for path in paths):
        with suppress(DataError):
            heads = {
                wording.table(one): reader.head(one, reading.of_any_table()) for one in sources
            }
            table, head = next(iter(heads.items()))
            remedy = _join(heads) if sources[1:] else _unnest(table, head) or _spread(table, head)
    return DataError(f"{error.problem} {remedy}") if remedy else error


def _by_role(names: Sequence[str]) -> dict[str, str]:
    best = {role: candidates(role, names) for role in EVENTS.roles}
    return {role: wording.name(names[at[0] - 1].strip()) for role, at in best.items() if at}


def _join(heads: dict[str, TextTable]) -> str | None:
    for (first, orders), (second, lines) in permutations(heads.items(), 2):
        of_orders, of_lines = _by_role(orders.names), _by_role(lines.names)
        by_key = {key(name): wording.name(name.strip()) for name in orders.names}
        ids = [name for name in lines.names if re.fullmatch(".+id", key(name))]
        links = [lines.names[at - 1] for at in candidates("basket", lines.names)] + ids
        pairs = [(by_key[key(one)], wording.name(one)) for one in links if key(one) in by_key]
        if "id" in by_key and "basket" in of_lines:
            pairs.append((by_key["id"], of_lines["basket"]))
        if "user" in of_orders and "item" in of_lines and pairs:
            columns = {role: f"{second}.{name}" for role, name in of_lines.items()}
            columns |= {r: f"{first}.{name}" for r, name in of_orders.items() if r != "item"}
            origin = f"{second} join {first} on {first}.{pairs[0][0]} = {second}.{pairs[0][1]}"
            return (
                f"{orders.label} has the users and {lines.label} has the items. To join them, "
                f"pass {wording.option(columns, origin)}"
            )
    return None


def _unnest(table: str, head: TextTable) -> str | None:
    """Opens each row's objects and, if need be, one of its lists, until the roles can be told."""
    rows = [
        dict(zip(head.names, map(_parsed, row), strict=True)) for row in head.sample[:HEAD_ROWS]
    ]
    kinds = {name: {type(row[name]) for row in rows if row[name]} for name in head.names}
    lists = [name for name in kinds if kinds[name] == {list}]
    if not lists and {dict} not in kinds.values():
        return None
    for opened in [None, *sorted(lists, key=lambda name: not candidates("item", [name]))]:
        flat = [fields for row in rows for fields in _flattened(row, opened)]
        columns = list(dict.fromkeys(column for fields in flat for column in fields))
        sample = [[fields.get(column) for column in columns] for fields in flat]
        with suppress(DataError):
            roles = assign(TextTable("", [name for name, _ in columns], sample), EVENTS, Reading())
            entries = f", unnest({wording.name(opened)}) as entries (entry)" if opened else ""
            chosen = {role: columns[at - 1][1] for role, at in roles.positions.items()}
            option = wording.option(chosen, table + entries)
            return f"Its values are nested. To read a row for each event, pass {option}"
    return None


def _parsed(cell: str | None) -> Any:
    with suppress(ValueError):
        return json.loads(cell) if cell and cell[0] in "[{" else cell
    return cell


def _flattened(row: dict[str, Any], opened: str | None) -> Iterator[_Fields]:
    fields: _Fields = {}
    for name, value in row.items():
        fields |= _fields(name, wording.name(name), value)
    if opened is None:
        yield fields
    elif isinstance(row[opened], list):
        yield from (fields | _fields("item", "entry", entry) for entry in row[opened])


def _fields(name: str, expression: str, value: Any) -> _Fields:
    """The plain values within a value. An object's `id` counts as `user id` if it is the user's."""
    if not isinstance(value, dict):
        return {} if value is None or isinstance(value, list) else {(name, expression): str(value)}
    fields: _Fields = {}
    for inner, part in value.items():
        known = {"id": f"{name} id", "type": "event" if name == "item" else inner}
        fields |= _fields(known.get(inner) or inner, f"{expression}.{wording.name(inner)}", part)
    return fields


def _spread(table: str, head: TextTable) -> str | None:
    """For items with commas between them, or in numbered columns such as `Item 1 SKU`."""
    columns, items = _by_role(head.names), candidates("item", head.names)
    numbered: dict[str, list[str]] = {}
    for name in filter(re.compile(r"\d").search, head.names):
        words = re.findall(r"[^\W\d_]+", name)
        numbered.setdefault(words[-1] if words else "", []).append(wording.name(name))
    wide = {role: numbered[word.strip('"')] for role, word in _by_role(list(numbered)).items()}
    if "user" in columns and items and "," in "".join(head.values(items[0])):
        columns["item"] = f"unnest(string_split({columns['item']}, ','))"
        said = f"If each cell is one item after all, pass {choice('item', head.names, items[0])}."
    elif "user" in columns and "item" in wide:
        columns |= {role: f"unnest([{', '.join(names)}])" for role, names in wide.items()}
        said = "Each row has several items, in numbered columns."
    else:
        return None
    return f"{said} To read a row for each item, pass {wording.option(columns, table)}"
