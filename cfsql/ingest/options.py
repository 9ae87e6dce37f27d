"""What a caller may say about a file, and the limits on any file."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from cfsql.errors import UsageError, check_choice
from cfsql.options import Options, names, option
from cfsql.store.kinds import corrections

ROLES = ("user", "item", "rating", "time", "title", "basket", "event", "quantity", "rank", "score")
LAYOUTS = ("table", "lists", "matrix", "baskets")
MAX_LINE_BYTES = 4_000_000
MAX_ID_LENGTH = 1_000
MAX_COLUMNS = 5_000
MAX_NUMBER = 1e15  # of a rating or a quantity
MAX_SHEET_CELLS = 20_000_000

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _columns(flag: str, given: str | Mapping[str, str | int | None]) -> dict[str, str]:
    if isinstance(given, str) and not all("=" in part for part in given.split(",")):
        raise UsageError(f"{flag} takes role=column pairs, such as user=CustomerID,item=2.")
    pairs = re.findall("([^,=]*)=([^,]*)", given) if isinstance(given, str) else given.items()
    columns: dict[str, str] = {}
    for typed, column in pairs:
        role = typed.strip().lower().replace("timestamp", "time")
        check_choice("A role in --columns", role, ROLES)
        if role in columns:
            raise UsageError(f"--columns gives {role} twice. Keep one.")
        columns[role] = "" if column is None else str(column).strip()
    return columns


def replacing(given: str | Iterable[str] | None) -> tuple[str, ...]:
    """The roles of --replace."""
    roles = names("--replace", () if given is None else given)
    for role in roles:
        check_choice("A role in --replace", role, ("basket", "user", "item", "time", "event"))
    if roles and not {"basket", "user"} & set(roles):
        raise UsageError("--replace needs basket or user among its roles, as in basket,item.")
    return roles


def _delimiter(flag: str, given: str) -> str:
    delimiter = _DELIMITER_NAMES.get(given, given)
    if not 1 <= len(delimiter.encode()) <= 4 or set(delimiter) & set('"\r\n'):
        raise UsageError(f"{flag} must be 1 to 4 bytes, such as ';', '::' or tab.")
    return delimiter


def _encoding(flag: str, given: str) -> str:
    try:
        "".encode(given)
    except (LookupError, ValueError):
        raise UsageError(
            f"{flag} {given!r} is unknown. Try cp1252, latin-1 or utf-16-le."
        ) from None
    return given


@dataclass(frozen=True)
class Loading(Options):
    """What `load` and `--data` take beside the events. A path stays text, since it may be a URL."""

    heading = "Everyday"

    titles: str | None = option(None, "FILE", "Read the titles of items from this file.")
    catalogue: str | None = option(
        None, "FILE", "Read a row for each item, with any columns, such as a price or a category."
    )
    people: str | None = option(
        None, "FILE", "Read a row for each user, with any columns, such as a country."
    )
    min_rating: float | None = option(None, "X", "Leave out the ratings that are below X.")
    kinds: Mapping[str, str] = option(
        {},
        "NAME=MEANING,...",
        "Say what a kind of event means, for good: sale, choice, look, undo, refusal or "
        "impression.",
        parse=corrections,
    )
    query: str | None = option(
        None,
        "SQL",
        "Read the result of this query. A database runs it itself. Over files, each is a table "
        "named after it, so orders.csv is orders.",
    )
    table: str | None = option(None, "NAME", "Read this whole table of PostgreSQL or SQLite.")


@dataclass(frozen=True)
class Selection:
    """What --query or --table asks for."""

    query: str | None = None
    table: str | None = None

    def __post_init__(self) -> None:
        if self.query is not None and self.table is not None:
            raise UsageError("Give either --query or --table, not both.")
        if self.query is not None and not self.query.strip():
            raise UsageError("--query is empty.")


@dataclass(frozen=True)
class Reading(Options):
    """How to read a file. A role whose column is "" is left unread."""

    heading = "Reading files"

    columns: Mapping[str, str] = option(
        {},
        "ROLE=NAME,...",
        "Say which column has which role, by name or by position, as in user=CustomerID,item=2. "
        "The roles are user, item, rating, time, title, basket, event and quantity.",
        parse=_columns,
    )
    delimiter: str | None = option(
        None, "TEXT", "Split the values at this text, such as ';' or tab.", parse=_delimiter
    )
    encoding: str = option(
        "utf-8", "NAME", "Decode the text with this encoding, such as cp1252.", parse=_encoding
    )
    layout: str = option(
        "table",
        "NAME",
        "Say whether a row is an event, a user's list of items, a user's row of a matrix, or a "
        "basket.",
        choices=LAYOUTS,
    )
    time_format: str | None = option(
        None,
        "FORMAT",
        "Read times with a pattern such as '%d/%m/%Y', or as a count of seconds, milliseconds or "
        "days since 1970. For a spreadsheet's day numbers, give excel.",
    )
    sheet: str | int | None = option(None, "NAME", "Read this worksheet, by name or by number.")
    header: bool | None = option(
        None, None, "Say whether the first row names the columns.", flags="--header/--no-header"
    )
    quotes: bool | None = option(
        None,
        None,
        "Say whether double quotes enclose values, or are plain text.",
        flags="--quotes/--no-quotes",
    )
    unrated: float | None = option(None, "X", 'Take this rating, such as 99, for "not rated".')
    skip_bad_rows: bool = option(False, None, "Skip and count broken rows, instead of stopping.")
    hints: Mapping[str, str] = field(default_factory=dict)  # the --columns of the ratings

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Reading":
        given = cls.checked(options)
        if given.get("layout") == "baskets" and "basket" in given.get("columns", ()):
            given["columns"]["user"] = given["columns"].pop("basket")  # each is its own user
        return cls(**given)

    def for_companion(self) -> "Reading":
        """For a file about items that comes with the ratings: the same names, its own layout."""
        return Reading(
            encoding=self.encoding,
            quotes=self.quotes,
            skip_bad_rows=self.skip_bad_rows,
            hints=self.columns,
        )
