"""Which column holds the user, the item, the rating, the time and the title."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from cfsql.errors import DataError
from cfsql.ingest.options import MAX_COLUMNS, Reading

Positions = dict[str, int]  # role -> column, from 1


@dataclass(frozen=True)
class Content:
    """What a file is read for."""

    noun: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    most_unnamed_columns: int = MAX_COLUMNS

    @property
    def has_pairs(self) -> bool:
        return self.required == ("user", "item")


RATINGS = Content("ratings", ("user", "item"), ("rating", "time", "title"), 4)
TEST_PAIRS = Content("ratings", ("user", "item"), most_unnamed_columns=4)
TITLES = Content("titles", ("item", "title"))
USER_IDS = Content("user ids", ("user",))
ITEM_IDS = Content("item ids", ("item",))


def _joined(starts: str, ends: str) -> set[str]:
    return {start + end for start in starts.split() for end in ends.split()}


def _one_by_one(names: str) -> list[set[str]]:
    return [{name} for name in names.split()]


_USERS = (
    "user customer cust visitor client member reviewer buyer shopper listener reader player "
    "viewer patron borrower subscriber account person profile"
)
_ITEMS = (
    "item movie product prod artist book track song album game article video film anime show "
    "business place venue poi location recipe course content stock app"
)
_IDS = "id ids no nr num number code key uuid guid idx index"
_EVENTS = (
    "rating rated event review order ordered invoice purchase purchased transaction sale visit "
    "played watched viewed loan checkout interaction created"
)
_ITEM_NAMES = _joined(_ITEMS + " lineitem", "name title")

# For each role, groups of names from the most telling down. Two hits in a group are ambiguous.
_NAMES = {
    "user": [
        _joined(_USERS, _IDS) | _joined("id", _USERS) | {"uid"},
        set(_USERS.split()) - {"account", "profile"} | {"users", "customers"},
        _joined(_USERS, "email") | {"email", "emailaddress", "username"},
        _joined(_USERS, "name"),
    ],
    "item": [
        _joined(_ITEMS, _IDS + " sku")
        | _joined("id", _ITEMS)
        | {"iid", "sku", "lineitemsku", "variantsku", "isbn", "asin"},
        {"isbn13", "isbn10", "ean", "upc", "gtin", "barcode"},
        set(_ITEMS.split()) - {"stock", "location", "content", "place", "app", "show"}
        | {"items", "products"},
        _ITEM_NAMES,
        {"title"},
    ],
    "rating": [
        {"rating", "ratings"},
        _joined(_ITEMS + " user star review", "rating"),
        *_one_by_one("stars score overall rate weight playcount plays listencount"),
    ],
    "time": [
        *_one_by_one("timestamp unixtimestamp unixtime unixreviewtime timestampms datetime ts"),
        *(
            _joined(event, ending) | _joined(ending, event)
            for ending in ("timestamp", "datetime", "at", "date", "on")
            for event in _EVENTS.split()
        ),
        {"date"},
        *(_joined(event, "time") for event in _EVENTS.split()),
        {"time"},
    ],
    "title": [_ITEM_NAMES, {"title"}, _joined(_ITEMS, "description"), {"description"}],
}


def _key(name: str) -> str:
    """`User ID`, `user_id`, `userId` and RecBole's `user_id:token` are one name."""
    untyped = re.sub(r":(token|float)\w*$|\s*\((utc|s|ms)\)$", "", name.strip().casefold())
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", untyped))


def _groups(role: str, content: Content, reading: Reading) -> list[set[str]]:
    hint = reading.hints.get(role, "")
    hinted = [{_key(hint)}] if _key(hint) and not hint.isdecimal() else []
    if content.has_pairs:
        return hinted + _NAMES[role]
    # Where a file is about one kind of thing, plain `id` and `name` are clear enough.
    if role == "title":
        return hinted + _NAMES[role][:2] + [{"name"}] + _NAMES[role][2:]
    return hinted + _NAMES[role][:2] + [{"id"}] + _NAMES[role][2:]


def _given(column: str, names: Sequence[str]) -> list[int]:
    exact = [place for place, name in enumerate(names, 1) if name.strip() == column]
    alike = [place for place, name in enumerate(names, 1) if _key(name) == _key(column) != ""]
    return exact or alike


def named_roles(names: Sequence[str], content: Content, reading: Reading) -> set[str]:
    """The roles for which this row, taken as a header, has a name."""
    keys = {_key(name) for name in names}
    found = set()
    for role in content.required + content.optional:
        column = reading.columns.get(role, "")
        if column and not column.isdecimal():
            is_named = bool(_given(column, names))
        else:
            is_named = any(keys & group for group in _groups(role, content, reading))
        if is_named:
            found.add(role)
    return found


def assign(label: str, names: Sequence[str], content: Content, reading: Reading) -> Positions:
    """Roles by --columns, then by the usual names. Without a header, the names are empty."""
    if len(names) > MAX_COLUMNS:
        raise DataError(
            f"{label} has more than {MAX_COLUMNS:,} columns, which is the limit. Save only the "
            "ones needed, or pass --layout lists if each line is a user and their items."
        )
    roles = content.required + content.optional
    shown = ", ".join(repr(name[:40]) for name in names[:30] if name)
    found = f"Its columns are {shown}." if shown else f"It has {len(names)} columns, no header."
    example = ",".join(f"{role}=NAME" for role in content.required)
    positions: Positions = {}
    for role, column in reading.columns.items():
        if column and role in roles:
            is_position = column.isdecimal() and 1 <= int(column) <= len(names)
            places = [int(column)] if is_position else _given(column, names)
            if len(places) != 1 or places[0] in positions.values():
                raise DataError(
                    f"{label} has no single column {column!r} free for the {role}. {found} "
                    "Correct --columns."
                )
            positions[role] = places[0]
    keys = [_key(name) for name in names]
    for role in (role for role in roles if role not in reading.columns):
        free = [(at, key) for at, key in enumerate(keys, 1) if at not in positions.values()]
        for group in _groups(role, content, reading):
            places = [at for at, key in free if key in group]
            if len(places) > 1 and role != "title":
                rivals = " and ".join(repr(names[at - 1]) for at in places[:5])
                raise DataError(
                    f"{label}: {rivals} could each be the {role}. "
                    f"Choose with --columns {role}=NAME."
                )
            if len(places) == 1:
                positions[role] = places[0]
            if places:
                break
    if missing := [role for role in content.required if role not in positions]:
        raise DataError(
            f"{label}: cannot tell which column is the {' and which the '.join(missing)}. {found} "
            f"Say so with --columns {example}, or with positions from 1."
        )
    return positions
