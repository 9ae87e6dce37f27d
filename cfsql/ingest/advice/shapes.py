"""Files that have no row for each event: orders apart from their lines, and nested JSON."""

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import permutations
from typing import Any

from cfsql.errors import DataError
from cfsql.ingest import roles
from cfsql.ingest.advice import wording
from cfsql.ingest.faults import ShapeError
from cfsql.ingest.names import key
from cfsql.ingest.options import Reading
from cfsql.ingest.reader import Reader
from cfsql.ingest.records import Batch
from cfsql.ingest.sources import Source, can_be_read_again

_OF_AN_EVENT = ("user", "item", "rating", "time", "basket", "event", "quantity")


def with_query(
    error: ShapeError, reader: Reader, sources: Sequence[Source], reading: Reading
) -> DataError:
    """The same error, but with a query for its remedy if one can be seen."""
    remedy = None
    if len(sources) <= 2 and all(map(can_be_read_again, sources)):
        with suppress(DataError):
            heads = [reader.head(source, reading.of_any_table()) for source in sources]
            if sources[1:]:
                remedy = _join(sources, heads)
            else:
                remedy = _unnest(sources[0], heads[0]) or _split(sources[0], heads[0])
    return DataError(f"{error.problem} {remedy}") if remedy else error


def _join(sources: Sequence[Source], heads: Sequence[Batch]) -> str | None:
    for (one, orders), (other, lines) in permutations(zip(sources, heads, strict=True)):
        has_users, has_items = _best("user", orders.names), _best("item", lines.names)
        if has_users and has_items and (shared := _shared(orders.names, lines.names)):
            left, right = map(wording.name, shared)
            first, second = wording.table(one), wording.table(other)
            on = f"using ({left})" if left == right else f"on {first}.{left} = {second}.{right}"
            columns = {
                role: f"{table}.{wording.name(found)} as {role}"
                for table, names in ((second, lines.names), (first, orders.names))
                for role in _OF_AN_EVENT
                if (found := _best(role, names)) and (role != "item" or table == second)
            }
            if _best("basket", [shared[0]]) or key(shared[0]) == "id":
                columns["basket"] = f"{first}.{left} as basket"
            listed = ", ".join(columns[role] for role in _OF_AN_EVENT if role in columns)
            query = f"select {listed} from {second} join {first} {on}"
            return (
                f"{orders.label} has the users and {lines.label} has the items, and they share "
                f"{shared[1]}. To join them, pass {wording.option(query)}"
            )
    return None


def _best(role: str, names: Sequence[str]) -> str | None:
    return next((names[at - 1].strip() for at in roles.candidates(role, names)), None)


def _shared(orders: Sequence[str], lines: Sequence[str]) -> tuple[str, str] | None:
    """The column of each file that names the order."""
    by_key = {key(name): name.strip() for name in orders if key(name)}
    baskets = [lines[at - 1].strip() for at in roles.candidates("basket", lines)]
    others = [name.strip() for name in lines if key(name).endswith("id") and key(name) != "id"]
    if shared := next((name for name in baskets + others if key(name) in by_key), None):
        return by_key[key(shared)], shared
    return (by_key["id"], baskets[0]) if baskets and "id" in by_key else None


def _unnest(source: Source, head: Batch) -> str | None:
    """Opens the objects of each row, and gives a row to each entry of its likeliest list."""
    row = {name: _example(head, at) for at, name in enumerate(head.names, 1)}
    if not any(row.values()):
        return None
    lists = [name for name, value in row.items() if isinstance(value, list)]
    lists.sort(key=lambda name: not (_best("item", [name]) or isinstance(row[name][0], dict)))
    fields: dict[str, str] = {}  # a name by which to tell the role, and the expression
    for name, value in row.items():
        if name not in lists:
            fields |= _fields(name, wording.name(name), value)
    origin = wording.table(source)
    if lists and not _best("item", list(fields)):
        entry = row[lists[0]][0]
        fields |= _fields("item", "entry", entry)
        origin += f", unnest({wording.name(lists[0])}) as entries (entry)"
        for name in entry if isinstance(entry, dict) else ():  # the role is often only implied
            if name in fields and key(name).endswith("id") and not _best("item", list(fields)):
                fields["item"] = fields[name]
            if name in fields and key(name) == "type":
                fields.setdefault("event", fields[name])
    columns = {role: fields[one] for role in _OF_AN_EVENT if (one := _best(role, list(fields)))}
    if not {"user", "item"} <= columns.keys():
        return None
    listed = ", ".join(f"{column} as {role}" for role, column in columns.items())
    query = f"select {listed} from {origin}"
    return f"Its values are nested. To read a row for each event, pass {wording.option(query)}"


def _split(source: Source, head: Batch) -> str | None:
    """For a column of items with commas between them."""
    columns = {role: _best(role, head.names) for role in _OF_AN_EVENT}
    items = roles.candidates("item", head.names)[:1]
    if not (columns["user"] and any("," in row[at - 1] for at in items for row in head.sample)):
        return None
    values = {role: wording.name(name) for role, name in columns.items() if name}
    values["item"] = f"unnest(string_split({values['item']}, ','))"
    listed = ", ".join(f"{value} as {role}" for role, value in values.items())
    query = f"select {listed} from {wording.table(source)}"
    return (
        f"If each cell is one item after all, pass {roles.choice('item', head.names, items[0])}. "
        f"To read a row for each, pass {wording.option(query)}"
    )


def _fields(name: str, expression: str, value: Any) -> dict[str, str]:
    """A plain value under its name. An object's `id` counts as `user id` if it is the user's."""
    if not isinstance(value, dict):
        return {} if isinstance(value, list) else {name: expression}
    fields: dict[str, str] = {}
    for inner, part in value.items():
        known = f"{name} id" if key(inner) == "id" else inner
        fields |= _fields(known, f"{expression}.{wording.name(inner)}", part)
    return fields


def _example(head: Batch, at: int) -> Any:
    """The column's first value that is a list or an object with something in it, if any."""
    for row in head.sample:
        with suppress(ValueError):
            if row[at - 1].startswith(("[", "{")) and (value := json.loads(row[at - 1])):
                return value
    return None
