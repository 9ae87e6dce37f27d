"""What a file is read for, and which header names suit the roles that it needs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from cfsql.ingest.names import NAMES, key
from cfsql.ingest.options import Reading


@dataclass(frozen=True)
class Subject:
    """What a file is read for."""

    noun: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    lenient: tuple[str, ...] = ()  # optional roles that are left unread, where others would fail
    keeps_record: bool = False  # whether the columns without a role are read too
    may_be_empty: bool = False  # as a list of ids is on a day when nothing is sold out
    keeps_guests: bool = False  # whether a row with a basket needs no user

    @property
    def has_pairs(self) -> bool:
        return self.required == ("user", "item")

    @property
    def roles(self) -> tuple[str, ...]:
        return self.required + self.optional

    def needing(self, roles: Iterable[str]) -> "Subject":
        """This subject, except that a fault in the columns of these roles is an error."""
        return replace(self, lenient=tuple(sorted(set(self.lenient) - set(roles))))


_PAIR, DETAILS = ("user", "item"), ("basket", "event", "quantity")
IDS = ("user", "item", "basket")
OF_AN_EVENT = ("rating", "time", *DETAILS)

RATINGS = Subject(
    "ratings", _PAIR, ("rating", "time", "title", *DETAILS), DETAILS, keeps_guests=True
)
EVENTS = Subject("ratings", _PAIR, OF_AN_EVENT, OF_AN_EVENT)
PAIRS = Subject("pairs", _PAIR)
LISTS = Subject("lists", _PAIR, ("rank", "score"))
TITLES = Subject("titles", ("item", "title"))
CATALOGUE = Subject("items", ("item",), ("title",), keeps_record=True)
PEOPLE = Subject("people", ("user",), keeps_record=True)
USER_IDS = Subject("user ids", ("user",), may_be_empty=True)
ITEM_IDS = Subject("item ids", ("item",), may_be_empty=True)
ANY_TABLE = Subject("rows", (), keeps_record=True, may_be_empty=True)  # for a query to read


def tiers(role: str, names: Sequence[str], subject: Subject, reading: Reading) -> list[list[int]]:
    """The columns whose names suit a role, from 1, in groups from the most telling down.

    An id's or a quantity's name that suits only without its brackets, such as `Email (Billing)`,
    comes last. `Weight (kg)` and `Time (minutes)` suit no role.
    """
    groups = NAMES["basket" if role == "user" and reading.layout == "baskets" else role]
    if not subject.has_pairs:  # in a file about one kind of thing, `id` and `name` are clear enough
        groups = [*groups[:2], {"name" if role == "title" else "id"}, *groups[2:]]
    if (hint := key(reading.hints.get(role, ""))) and not hint.isdecimal():
        groups = [{hint}, *groups]
    whole = {at: key(name) for at, name in enumerate(names, 1)}
    short = {at: key(name.partition("(")[0]) for at, name in enumerate(names, 1) if "(" in name}
    spellings = [whole, short] if role in ("user", "item", "quantity") else [whole]
    found = ([at for at in keys if keys[at] in group] for keys in spellings for group in groups)
    return [tier for tier in found if tier]


def candidates(role: str, names: Sequence[str]) -> list[int]:
    """The columns of a file of events whose names suit a role, the best first."""
    return list(dict.fromkeys(at for tier in tiers(role, names, RATINGS, Reading()) for at in tier))


def called(column: str, names: Sequence[str]) -> list[int]:
    """The columns that --columns may mean by this name."""
    exact = [at for at, name in enumerate(names, 1) if name.strip() == column]
    return exact or [at for at, name in enumerate(names, 1) if key(name) == key(column) != ""]


def is_title(name: str) -> bool:
    """Whether a catalogue's column of this name holds titles."""
    return bool(tiers("title", [name], TITLES, Reading()))
