"""The kinds of event in a database: their corrections, and how each was taken."""

from collections.abc import Mapping
from typing import Any

from cfsql.engine.compose import Composer
from cfsql.engine.duckdb import DuckDBEngine, Row
from cfsql.engine.plan import Text, given, step
from cfsql.errors import check_choice
from cfsql.meanings import MEANINGS, UNNAMED_WITH_BASKET
from cfsql.options import assignments

_MOST_NAMED = 20


def corrections(flag: str, stated: Any) -> dict[str, str]:
    """Parses `--kinds`. An empty meaning takes an earlier correction back."""
    found = {
        kind.lower(): str(one or "").lower() for kind, one in assignments(flag, stated).items()
    }
    for kind in filter(found.get, found):
        check_choice(f"The meaning of {kind} in {flag}", found[kind], MEANINGS)
    return found


def corrected_kinds(stated: Mapping[str, str], baskets_are_sessions: bool | None) -> dict[str, str]:
    """A session is no order, so a row that has only a session is no sale."""
    return ({UNNAMED_WITH_BASKET: "choice"} if baskets_are_sessions else {}) | dict(stated)


def define_meanings(engine: DuckDBEngine, kinds: Mapping[str, str]) -> None:
    """Makes sql/meanings.sql the temporary macro `meanings_of(table)`, under these corrections."""
    engine.run("store/corrections", kinds=list(kinds), meanings=list(kinds.values()))
    inputs = {"events": given("query_table(source)"), "corrections": given("temp.corrections")}
    plan = step("meanings", **inputs, has_sales=Text("false"))
    text = Composer(lambda _: None, repr).statement(plan).text
    engine.connection.execute(f"create or replace temp macro meanings_of(source) as table {text}")


def taken(engine: DuckDBEngine, events: str, kinds: Mapping[str, str]) -> list[Row]:
    """Each kind in a table of events, with its meaning and its number of events."""
    define_meanings(engine, kinds)
    return engine.rows("store/kinds", events=events)


def in_words(rows: list[Row]) -> str:
    """The rows of `taken`, as in `view as look (9,120), purchase as sale (312)`."""
    shown = [
        f"{row['kind'][:40]}{' with a negative quantity' if row['is_negative'] else ''} "
        f"as {row['meaning']} ({row['events']:,})"
        for row in rows[:_MOST_NAMED]
    ]
    rest = len(rows) - len(shown)
    return ", ".join(shown) + (f" and {rest:,} more" if rest else "")
