"""--learn-from: the part of the log that a model learns from."""

from datetime import UTC, datetime

from cfsql.engine.plan import Relation, Text, step
from cfsql.errors import DataError, UsageError
from cfsql.parts.log import EFFECTS, EVENT_COLUMNS, Log
from cfsql.tasks import expressions
from cfsql.workspace.base import Data

_OPTION = "--learn-from"


def chosen(data: Data, log: Log, condition: str) -> Log:
    parsed, catalogue = expressions.parsed(_OPTION, condition), data.catalogue()
    if parsed.macros:  # a fit could not tell when one is defined anew
        raise UsageError(
            f"{_OPTION} takes DuckDB's own functions, and {parsed.macros[0]} is none. "
            "If it is a macro of yours, write it out."
        )
    text = parsed.text
    if parsed.reads_clock:  # what was learned from it holds for the day
        text = Text(f"{text.sql} /* {datetime.now(UTC).date()} */")
    # New stock must not outdate a model that never reads the catalogue.
    columns = {"catalogue", *map(str.lower, catalogue.is_text)} if catalogue else set()
    described = catalogue.rows() if catalogue and columns & parsed.names else None

    def meeting(ledger: Relation) -> Relation:
        # A column of the user's own may be called `kind`, so ours stand aside meanwhile.
        events = step(
            "parts/data/chosen_events",
            events=ledger.columns(*EVENT_COLUMNS, **{f"cfsql_{name}": name for name in EFFECTS}),
            clock=log.clock,
            people=data.people() or _no_rows("user_id"),
            catalogue=described or _no_rows("item_id"),
            condition=text,
        )
        return events.columns(*EVENT_COLUMNS, **{name: f"cfsql_{name}" for name in EFFECTS}).kept()

    return log.narrowed(meeting)


def check(data: Data, chosen: Log) -> None:
    columns = (
        "It can name the columns of events, of people and of the catalogue, and days_ago. "
        "`cfsql load --people FILE` loads the people."
    )
    with expressions.fitting(_OPTION, "the data", columns):
        if not data.backend.value(chosen.contents["events"]):
            raise DataError(f"No user's event meets {_OPTION}. Widen the condition.")


def _no_rows(key: str) -> Relation:
    return step("parts/data/ids", ids=[]).columns(**{key: "id"})
