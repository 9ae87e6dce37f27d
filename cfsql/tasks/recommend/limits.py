"""Reads the rules of a list: files of ids, pairs, and conditions on the catalogue."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import duckdb

from cfsql.engine.plan import Relation, step
from cfsql.errors import DatabaseError, DataError
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import PAIRS
from cfsql.parts.graph import required
from cfsql.parts.limits import Limits
from cfsql.parts.recipients import Recipients
from cfsql.ranking.rules import Rulebook, Rules
from cfsql.tasks import checks
from cfsql.tasks.ids import Ids, as_id, is_table, listed
from cfsql.tasks.recommend.lookup import Lookup


@dataclass(frozen=True)
class RuleReader:
    ids: Lookup
    reading: Reading
    defer: Callable[[Callable[[], None]], None]  # takes a check, to run before the work

    def rulebook(
        self, rules: Rules, recipients: Recipients, side: str = "item", by_position: bool = False
    ) -> Rulebook:
        """`side` is what the lists hold: items, but for similar users.

        `by_position` is for pairs whose two columns hold the same kind of id.
        """
        numbers = self.ids.graph.numbers(side)

        def chosen(option: str, ids: Ids) -> Relation:
            asked, id = listed(self.ids.data, side, ids, self.reading)
            self.defer(lambda: self.ids.note_unknown(option, side, asked, id))
            return recipients.keep(numbers.among("id", asked, id))

        only = [] if rules.only is None else [chosen("--only", rules.only)]
        excluded = [] if rules.exclude is None else [chosen("--exclude", rules.exclude)]
        banned = caps = None
        if rules.where is not None:
            only.append(recipients.keep(numbers.among("id", self._meeting(rules.where), "id")))
        if rules.exclude_pairs is not None:
            pairs = self._pairs(rules.exclude_pairs, by_position)
            self.defer(lambda: self.ids.note_unknown("--exclude-pairs", side, pairs, "item_id"))
            inputs = {"pairs": pairs, "owners": recipients.served, "numbers": numbers}
            banned = step("ranking/banned", **inputs).kept()
        if rules.max_per:
            catalogue = required(self.ids.data.catalogue(), "--max-per")
            attributes = catalogue.attributes(numbers, dict(rules.max_per), "--max-per")
            caps = step("ranking/caps", attributes=attributes).requested().kept()
        return Rulebook(Limits(only, excluded, banned, caps))

    def _pairs(self, given: Any, by_position: bool) -> Relation:
        if is_table(given):
            columns = self.reading.columns or ({"user": "1", "item": "2"} if by_position else {})
            return self.ids.data.read(given, PAIRS, replace(self.reading, columns=columns))
        users, items = ([as_id(pair[at]) for pair in given] for at in (0, 1))
        return step("parts/data/typed_pairs", users=users, items=items).requested()

    def _meeting(self, where: str) -> Relation:
        catalogue, backend = required(self.ids.data.catalogue(), "--where"), self.ids.data.backend
        condition = checks.condition(where)
        meeting = step(
            "ranking/meeting", catalogue=catalogue.rows(), condition=condition
        ).requested()

        def check() -> None:
            try:
                if not backend.value(meeting.count()):
                    backend.reporter.note("--where lets no item of the catalogue through.")
            except (duckdb.Error, DatabaseError) as error:
                reason = str(error).splitlines()[0].split("Error: ")[-1].rstrip(".!")
                raise DataError(
                    f"--where does not fit the catalogue. {reason}. "
                    f"{catalogue.choices} Text goes in single quotes."
                ) from error

        self.defer(check)
        return meeting
