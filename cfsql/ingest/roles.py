"""What a file is read for, and which of its columns plays which role."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from cfsql.errors import DataError
from cfsql.ingest.faults import ShapeError
from cfsql.ingest.names import NAMES, VAGUE, key
from cfsql.ingest.options import MAX_COLUMNS, Reading

Positions = dict[str, int]  # role -> column, from 1


@dataclass(frozen=True)
class Content:
    """What a file is read for."""

    noun: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    most_unnamed_columns: int = MAX_COLUMNS
    lenient: tuple[str, ...] = ()  # optional roles that are left unread, where others would fail
    keeps_record: bool = False  # whether the columns without a role are read too
    may_be_empty: bool = False  # as a list of ids is on a day when nothing is sold out

    @property
    def has_pairs(self) -> bool:
        return self.required == ("user", "item")

    @property
    def strict(self) -> list[str]:
        return [role for role in self.required + self.optional if role not in self.lenient]

    def needing(self, roles: Iterable[str]) -> "Content":
        """The same, except that a fault in the columns of these roles is an error."""
        needed = set(roles)
        return replace(self, lenient=tuple(role for role in self.lenient if role not in needed))


_PAIR, DETAILS = ("user", "item"), ("basket", "event", "quantity")
IDS = ("user", "item", "basket")
_OF_AN_EVENT = ("rating", "time", *DETAILS)

RATINGS = Content("ratings", _PAIR, ("rating", "time", "title", *DETAILS), 4, DETAILS)
EVENTS = Content("ratings", _PAIR, _OF_AN_EVENT, 4, _OF_AN_EVENT)
PAIRS = Content("pairs", _PAIR, most_unnamed_columns=4)
TEST_PAIRS = replace(PAIRS, noun="ratings")
LISTS = Content("lists", _PAIR, ("rank", "score"))
TITLES = Content("titles", ("item", "title"))
CATALOGUE = Content("items", ("item",), ("title",), keeps_record=True)
PEOPLE = Content("people", ("user",), keeps_record=True)
USER_IDS = Content("user ids", ("user",), may_be_empty=True)
ITEM_IDS = Content("item ids", ("item",), may_be_empty=True)
ANY_TABLE = Content("rows", (), keeps_record=True, may_be_empty=True)  # for a query to read


def _groups(role: str, content: Content, reading: Reading) -> list[set[str]]:
    hint = reading.hints.get(role, "")
    hinted = [{key(hint)}] if key(hint) and not hint.isdecimal() else []
    usual = NAMES[role]
    if role == "user" and reading.layout == "baskets":
        return NAMES["basket"]
    if content.has_pairs:
        return hinted + usual
    # Where a file is about one kind of thing, plain `id` and `name` are clear enough.
    return hinted + usual[:2] + [{"name" if role == "title" else "id"}] + usual[2:]


def _given(column: str, names: Sequence[str]) -> list[int]:
    exact = [place for place, name in enumerate(names, 1) if name.strip() == column]
    alike = [place for place, name in enumerate(names, 1) if key(name) == key(column) != ""]
    return exact or alike


def named_roles(names: Sequence[str], content: Content, reading: Reading) -> set[str]:
    """The roles for which this row, taken as a header, has a name."""
    keys = {key(name) for name in names}
    found = set()
    for role in content.strict:
        column = reading.columns.get(role, "")
        if column and not column.isdecimal():
            is_named = bool(_given(column, names))
        else:
            is_named = any(keys & group for group in _groups(role, content, reading))
        if is_named:
            found.add(role)
    return found


def candidates(role: str, names: Sequence[str]) -> list[int]:
    """The columns whose names suit a role, the best first."""
    keys = list(enumerate(map(key, names), 1))
    return list(dict.fromkeys(at for group in NAMES[role] for at, name in keys if name in group))


def is_title(name: str) -> bool:
    """Whether a catalogue's column of this name holds titles."""
    return "title" in named_roles([name], TITLES, Reading())


Subject = Content


def strict(
    names: Sequence[str], positions: Positions, content: Content, reading: Reading
) -> list[str]:
    """The roles whose values must be readable: not those that only a vague name suggested."""
    vague = {role for role, at in positions.items() if key(names[at - 1]) in VAGUE}
    return [role for role in content.strict if role not in vague or role in reading.columns]


def choice(role: str, names: Sequence[str], place: int) -> str:
    """The option that gives a column this role: by its name, if that is enough."""
    name = names[place - 1].strip()
    if name.isdecimal() or _given(name, names) != [place] or set(name) & set(",'"):
        name = str(place)
    return (
        f"--columns {role}={name}"
        if name.replace("_", "").isalnum()
        else f"--columns '{role}={name}'"
    )


def assign(label: str, names: Sequence[str], content: Content, reading: Reading) -> Positions:
    """Roles by --columns, then by the usual names. Without a header, the names are empty."""
    if len(names) > MAX_COLUMNS:
        raise DataError(
            f"{label} has more than {MAX_COLUMNS:,} columns, which is the limit. Save only the "
            "ones needed, or pass --layout lists or --layout matrix if it is one of those."
        )
    positions = _by_option(label, names, content, reading)
    for role in content.required + content.optional:
        if role not in reading.columns:
            positions |= _by_name(label, role, names, positions, content, reading)
    if missing := [role for role in content.required if role not in positions]:
        raise _unassigned(label, names, missing, positions, content, reading)
    if reading.layout == "baskets" and "basket" in content.optional:
        positions["basket"] = positions["user"]
    return positions


def _by_option(label: str, names: Sequence[str], content: Content, reading: Reading) -> Positions:
    positions: Positions = {}
    for role, column in reading.columns.items():
        if not column or role not in content.required + content.optional:
            continue
        is_position = column.isdecimal() and 1 <= int(column) <= len(names)
        places = [int(column)] if is_position else _given(column, names)
        # A visit may be both the user and the basket.
        taken = [at for other, at in positions.items() if {role, other} != {"user", "basket"}]
        if len(places) == 1 and places[0] not in taken:
            positions[role] = places[0]
        elif role not in content.lenient:
            raise DataError(
                f"{label} has no single column {column!r} free for the {role}. "
                f"{_listed(names)} Correct --columns; a position from 1 serves too."
            )
    return positions


def _by_name(
    label: str,
    role: str,
    names: Sequence[str],
    taken: Positions,
    content: Content,
    reading: Reading,
) -> Positions:
    """The role's position, if one free column has the most telling name."""
    free = {at: key(name) for at, name in enumerate(names, 1) if at not in taken.values()}
    groups = (group for group in _groups(role, content, reading) if group & set(free.values()))
    best = next(groups, set())
    places = [at for at, name in free.items() if name in best]
    if len(places) == 1:
        return {role: places[0]}
    if not places or role == "title" or role in content.lenient or best <= VAGUE:
        return {}
    rivals = " and ".join(repr(names[at - 1]) for at in places[:5])
    choices = " or ".join(choice(role, names, at) for at in places[:5])
    raise DataError(f"{label}: {rivals} could each be the {role}. Choose with {choices}.")


def _unassigned(
    label: str,
    names: Sequence[str],
    missing: list[str],
    positions: Positions,
    content: Content,
    reading: Reading,
) -> DataError:
    who = {"user": "basket"} if reading.layout == "baskets" else {}
    missing = [who.get(role, role) for role in missing]
    problem = f"{label}: cannot tell which column is the {' and which the '.join(missing)}."
    example = ",".join(f"{who.get(role, role)}=NAME" for role in content.required)
    remedy = f"{_listed(names)} Say so with --columns {example}, or with positions from 1."
    if not content.has_pairs:
        return DataError(f"{problem} {remedy}")
    return ShapeError(problem, remedy + _other_layout(names, positions, missing))


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:40]) for name in names[:30] if name)
    return f"Its columns are {shown}." if shown else f"It has {len(names)} columns, no header."


def _other_layout(names: Sequence[str], positions: Positions, missing: list[str]) -> str:
    if "basket" in positions and missing == ["user"]:
        return " If it has baskets and no users, pass --layout baskets."
    if "basket" in positions and missing == ["item"]:
        return " If the orders' lines are in another file, name both files."
    if len(names) > 2 and any(names) and not positions.keys() & {"item", "rating", "time"}:
        return (
            " If each column is an item, pass --layout matrix for a row a user, "
            "or --layout baskets for a row a basket."
        )
    return ""
