"""Gives each role a column: by --columns, by the usual names, or by position."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ingest.columns.checks import SEVERAL, Claim, are, are_kinds, nobody, refutation
from cfsql.ingest.names import EVENT_VALUE, TIME, VAGUE, key
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import Subject, called, tiers
from cfsql.ingest.sources.delimited import LAYOUTS_HINT
from cfsql.ingest.sources.opened import TextTable


class ShapeError(DataError):
    """The roles cannot be told. A query may be a better remedy than the one in the message."""

    def __init__(self, roles: "Roles", problem: str) -> None:
        self.table, self.problem = roles.table, f"{roles.table.label}: {problem}."
        shown = ", ".join(repr(name[:40]) for name in self.table.names[:30] if name)
        shown = shown or counted(len(self.table.names), "column")
        example = ",".join(f"{role}=NAME" for role in roles.subject.required)
        hint = f" {LAYOUTS_HINT}" if roles.subject.has_pairs else ""
        super().__init__(
            f"{self.problem} It has {shown}. Say which is which, by names or by positions from 1, "
            f"as in --columns {example}. If there are more columns, name the --delimiter.{hint}"
        )


@dataclass
class Roles:
    """Which column of a table plays which role."""

    table: TextTable
    subject: Subject
    reading: Reading
    positions: dict[str, int] = field(default_factory=dict)  # from 1
    notes: list[str] = field(default_factory=list)
    nobody: str | None = None  # a user id that stands for none

    def name(self, role: str) -> str:
        return self.table.names[self.positions[role] - 1] if role in self.positions else ""

    def claim(self, role: str, at: int | None = None) -> Claim:
        others = {one: place for one, place in self.positions.items() if one != role}
        return Claim(self.table, at or self.positions[role], others)

    def is_strict(self, role: str, name: str | None = None) -> bool:
        """Whether the role's values must be readable. A vague name never makes a file fail."""
        is_vague = key(self.name(role) if name is None else name) in VAGUE
        is_sure = role in self.subject.required or role in self.reading.columns or not is_vague
        return is_sure and role not in self.subject.lenient

    @property
    def rates_by_kind(self) -> bool:
        return key(self.name("rating")) == EVENT_VALUE and "rating" not in self.reading.columns

    def stand_in(self, role: str) -> str | None:
        """If another column has this id in most rows, advice that names it."""
        claim = Claim(self.table, self.positions[role], {})
        rival = max(claim.rivals(role), key=lambda one: len(one.values), default=None)
        if rival is None or not rival.is_filled():
            return None
        option = choice(role, self.table.names, rival.at)
        return f"{self.table.called(rival.at)} would serve: pass {option}."

    def in_words(self) -> str:
        table, taken = self.table, self.positions
        if table.first.step == "reshaped":
            return f"read as {self.reading.layout}"
        names = {at: name[:40] or f"column {at}" for at, name in enumerate(table.names, 1)}
        in_order = sorted(taken, key=taken.__getitem__)
        read = ", ".join(f"{role} = {names[taken[role]]}" for role in in_order)
        free = [at for at in names if at not in taken.values() and not self.subject.keeps_record]
        unread = [names[at] for at in free if table.names[at - 1] or table.values(at)]
        unread[12:] = [f"{len(unread) - 12:,} more"] if unread[12:] else []
        return f"{read}. Left unread: {', '.join(unread)}." if unread else read


def choice(role: str, names: Sequence[str], at: int) -> str:
    """The option that gives a column this role: by its name, if that is enough."""
    name = names[at - 1].strip()
    if name.isdecimal() or called(name, names) != [at] or set(name) & set(",'") or not name:
        name = str(at)
    quote = "" if name.replace("_", "").isalnum() else "'"
    return f"--columns {quote}{role}={name}{quote}"


def assign(table: TextTable, subject: Subject, reading: Reading) -> Roles:
    """The one place where a role is held against the values of its column."""
    roles, names = Roles(table, subject, reading), table.names
    kind = table.first.step if table.sources else ""
    # pandas and --query give such names to columns that have none.
    numbers = [[str(at - 1) for at in table.places], [f"column_{at}" for at in table.places]]
    is_numbered = kind != "delimited" and names in numbers
    if kind == "reshaped":
        roles.positions = {role: at for at, role in enumerate(names, 1) if role in subject.roles}
    elif len(names) == len(subject.required) == 1:
        roles.positions[subject.required[0]] = 1
    elif (is_numbered and not reading.columns) or not any(names):
        _by_position(replace(roles, table=replace(table, names=[""] * len(names))))
    else:
        _by_option(roles)
        for role in (role for role in subject.roles if role not in reading.columns):
            _by_name(roles, role)
    if missing := [role for role in subject.required if role not in roles.positions]:
        raise ShapeError(roles, f"cannot tell which column is the {' or the '.join(missing)}")
    if reading.layout == "baskets" and "basket" in subject.optional:
        roles.positions["basket"] = roles.positions["user"]
    if subject.has_pairs:
        roles.nobody = nobody(roles.claim("user"))
    is_guessed = "item" in roles.positions and "item" not in reading.columns
    if is_guessed and not roles.claim("item").is_filled() and (advice := roles.stand_in("item")):
        keep = choice("item", names, roles.positions["item"])
        raise DataError(
            f"{table.label}: most rows have no item in {roles.name('item')!r}. To skip those "
            f"rows, pass {keep}. Otherwise {advice}"
        )
    return roles


def _by_option(roles: Roles) -> None:
    names, subject = roles.table.names, roles.subject
    for role, column in roles.reading.columns.items():
        if not column or role not in subject.roles:
            continue
        is_position = column.isdecimal() and 1 <= int(column) <= len(names)
        places = [int(column)] if is_position else called(column, names)
        # A visit may be both the user and the basket.
        taken = [at for one, at in roles.positions.items() if {role, one} != {"user", "basket"}]
        if len(places) == 1 and roles.table.is_nested(places[0]):
            _refuse(roles, role, places[0], SEVERAL)
        elif len(places) == 1 and places[0] not in taken:
            roles.positions[role] = places[0]
        elif role not in subject.lenient:
            raise ShapeError(roles, f"no single column {column!r} is free for the {role}")


def _by_name(roles: Roles, role: str) -> None:
    """Takes the free column with the most telling name that its values do not refute."""
    table, names = roles.table, roles.table.names
    refuted: dict[int, str] = {}
    for tier in tiers(role, names, roles.subject, roles.reading):
        free = [at for at in tier if at not in roles.positions.values()]
        refuted |= {at: why for at in free if (why := refutation(role, roles.claim(role, at)))}
        sound = [at for at in free if at not in refuted]
        # Of two ids, one that never changes names the shop or the app.
        places = [at for at in sound if len(set(table.values(at))) > 1] if sound[1:] else []
        if len(places := places or sound) == 1:
            roles.positions[role] = places[0]
        elif places and role != "title" and roles.is_strict(role, names[places[0] - 1]):
            rivals = " and ".join(table.called(at) for at in places[:5])
            choices = " or ".join(choice(role, names, at) for at in places[:5])
            raise DataError(
                f"{table.label}: {rivals} could each be the {role}. Choose with {choices}."
            )
        if places:
            break
    for at, why in refuted.items():
        if role not in roles.positions and (role in roles.subject.required or why == SEVERAL):
            _refuse(roles, role, at, why)
        elif key(names[at - 1]) != EVENT_VALUE:
            roles.notes.append(
                f"{table.called(at)} {why}, so it is no {role}. "
                f"{choice(role, names, at)} reads it all the same."
            )


def _refuse(roles: Roles, role: str, at: int, why: str) -> None:
    """Stops, unless the role is one that may be left unread."""
    if role not in roles.subject.lenient:
        raise ShapeError(roles, f"{roles.table.called(at)} would be the {role}, but it {why}")


def _by_position(roles: Roles) -> None:
    """User, item, rating, time, except that times and kinds of event are known by their values."""
    table, subject, given = roles.table, roles.subject, roles.reading.columns
    _by_option(roles)
    if roles.positions or not subject.required:
        return
    width = max((at for at in table.places if table.values(at)), default=len(table.names))
    places, order = list(table.places[:width]), list(subject.required)
    if subject.has_pairs and width > (2 if "rank" in subject.optional else 4):
        raise ShapeError(roles, f"there are {width} columns and no header")
    found: dict[str, int] = {}
    if subject.has_pairs and width > 2:
        if kinds := [at for at in places[1:3] if are_kinds(table.values(at))]:
            found["event"] = kinds[0]
            places.remove(kinds[0])
        is_time = places[2:] and are(TIME, table.values(places[2]), 0.5)
        order += ["time", "rating"] if is_time else ["rating", "time"]
    elif subject.keeps_record:
        order.append("title")
    found |= dict(zip(order, places, strict=False))
    roles.positions |= {r: at for r, at in found.items() if r in subject.roles and r not in given}
    for role in (role for role in ("user", "item", "rating") if role in roles.positions):
        if why := refutation(role, roles.claim(role)):
            _refuse(roles, role, roles.positions[role], why)
