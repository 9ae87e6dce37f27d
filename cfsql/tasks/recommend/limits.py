"""Reads the rules of a list: files of ids, pairs, and conditions on the catalogue."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import duckdb

from cfsql.engine.plan import Relation, among, count, step
from cfsql.errors import DatabaseError, DataError
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import PAIRS
from cfsql.models.audience import Audience
from cfsql.models.graph import Log, People, required
from cfsql.models.rules import Limits, Rules
from cfsql.tasks import checks
from cfsql.tasks.data import Ids, as_id, is_table, listed
from cfsql.tasks.recommend.ids import Lookup


@dataclass(frozen=True)
class RuleReader:
    ids: Lookup
    reading: Reading
    defer: Callable[[Callable[[], None]], None]  # takes a check, to run before the work

    def limits(self, rules: Rules, audience: Audience, side: str = "item") -> Limits:
        """`side` is what the lists hold: items, but for similar users."""
        numbers = self.ids.graph.numbers(side)

        def chosen(option: str, ids: Ids) -> Relation:
            asked, id = listed(self.ids.data, side, ids, self.reading)
            self.defer(lambda: self.ids.note_unknown(option, side, asked, id))
            return audience.keep(among(numbers, "id", asked, id))

        only = [] if rules.only is None else [chosen("--only", rules.only)]
        excluded = [] if rules.exclude is None else [chosen("--exclude", rules.exclude)]
        banned = caps = None
        if rules.where is not None:
            only.append(audience.keep(among(numbers, "id", self._meeting(rules.where), "id")))
        if rules.exclude_pairs is not None:
            pairs = self._pairs(rules.exclude_pairs)
            self.defer(lambda: self.ids.note_unknown("--exclude-pairs", side, pairs, "item_id"))
            banned = People(Log.of(pairs), audience.served, numbers).pairs
        if rules.max_per:
            catalogue = required(self.ids.data.catalogue(), "--max-per")
            attributes = catalogue.attributes(numbers, dict(rules.max_per), "--max-per")
            caps = step("extras/caps", attributes=attributes).requested().kept()
        return Limits(only, excluded, banned, caps)

    def _pairs(self, given: Any) -> Relation:
        if is_table(given):
            return self.ids.data.read(given, PAIRS, self.reading)
        users, items = ([as_id(pair[at]) for pair in given] for at in (0, 1))
        return step("runtime/typed_pairs", users=users, items=items).requested()

    def _meeting(self, where: str) -> Relation:
        catalogue, backend = required(self.ids.data.catalogue(), "--where"), self.ids.data.backend
        condition = checks.condition(where)
        meeting = step(
            "extras/meeting", catalogue=catalogue.rows(), condition=condition
        ).requested()

        def check() -> None:
            try:
                if not backend.value(count(meeting)):
                    backend.reporter.note("--where lets no item of the catalogue through.")
            except (duckdb.Error, DatabaseError) as error:
                reason = str(error).splitlines()[0].split("Error: ")[-1].rstrip(".!")
                raise DataError(
                    f"--where does not fit the catalogue. {reason}. "
                    f"{catalogue.choices} Text goes in single quotes."
                ) from error

        self.defer(check)
        return meeting
