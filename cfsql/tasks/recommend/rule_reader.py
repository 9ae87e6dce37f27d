"""Reads the rules of a list: files of ids, pairs, pins, and expressions over the catalogue."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cfsql.engine.plan import Relation, Text, column, step, union
from cfsql.errors import DataError, UsageError
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import PAIRS
from cfsql.parts.base import Tables
from cfsql.parts.catalogue import Catalogue, attributes, required
from cfsql.parts.graph import Graph
from cfsql.parts.limits import Limits
from cfsql.parts.recipients import Recipients
from cfsql.parts.settings import Valuation
from cfsql.ranking.likeness import Likeness
from cfsql.ranking.rulebook import Pins, Rulebook, Variety
from cfsql.ranking.rules import Rules
from cfsql.tasks import expressions
from cfsql.tasks.ids import Ids, as_id, is_table, listed, typed
from cfsql.tasks.recommend.lookup import Lookup

_NOT_NUMBERS = ("VARCHAR", "BOOLEAN", "DATE", "TIME", "BLOB")


@dataclass(frozen=True)
class RuleReader:
    ids: Lookup
    reading: Reading
    check: Callable[[Callable[[], None]], None]  # runs a check, which a snapshot may put off
    rules: Rules
    recipients: Recipients
    side: str = "item"  # what the lists hold
    are_pages: bool = False  # whether each list belongs to one of that side, as in `similar`

    def rulebook(self, likeness: Callable[[], Likeness], unwanted: Relation | None) -> Rulebook:
        """`unwanted` has the pairs (user_no, item_no) that no pin may bring back."""
        rules, recipients, variety = self.rules, self.recipients, None
        if rules.variety:
            alike = replace(likeness(), is_for_few=recipients.size == "few")
            variety = Variety(rules.variety, alike, recipients.served, recipients.viewed)
        pins = self._pins(unwanted) if rules.pin else None
        return Rulebook(self.limits(), variety, pins, self._beside_this())

    def limits(self) -> Limits:
        rules, only, excluded = self.rules, {}, {}
        if rules.only is not None:
            only["only"] = self._chosen("--only", rules.only)
        if rules.exclude is not None:
            excluded["exclude"] = self._chosen("--exclude", rules.exclude)
        if condition := self._expression("--where", rules.where, with_this=False):
            only["where"] = self._meeting(condition)
        if rules.sold_within:
            idle = _idle_days(self.ids.graph)
            excluded["sold_within"] = step("ranking/unsold", idle=idle, days=rules.sold_within)
        boost = self._expression("--boost", rules.boost, with_this=False)
        pairs = None if rules.exclude_pairs is None else self._pairs(rules.exclude_pairs)
        capped = self._capped() if rules.max_per else None
        return Limits(
            only,
            excluded,
            banned=pairs and self._banned(pairs),
            wanted=self._bought() if rules.only_bought else None,
            caps=capped and step("ranking/caps", attributes=capped).requested().kept(),
            boosts=self._boosts(boost) if boost else None,
            banned_ids=pairs,
            capped=capped,
        )

    @cached_property
    def _numbers(self) -> Relation:
        known = self.ids.graph.numbers(self.side)
        return union([known, self._new_items]) if self.rules.pin else known

    @cached_property
    def _new_items(self) -> Relation:
        """A promoted product may never have sold, and then has no number yet."""
        items, pinned = self.ids.graph.items, typed([id for _, id in self.rules.pin])
        new = pinned.outside("id", items, "id")
        return step("parts/data/numbers", named=new, id=Text("id"), after=items.count()).kept()

    def _catalogue(self, option: str) -> Catalogue:
        return required(self.ids.data.catalogue(), option)

    def _chosen(self, option: str, ids: Ids) -> Relation:
        asked, id = listed(self.ids.data, self.side, ids, self.reading)
        self.check(lambda: self.ids.note_unknown(option, self.side, asked, id))
        return self.recipients.keep(self._numbers.among("id", asked, id))

    def _pairs(self, given: Any) -> Relation:
        if is_table(given):
            # The two columns of a page's pairs hold the same kind of id, so they go by position.
            usual = {"user": "1", "item": "2"} if self.are_pages else {}
            reading = replace(self.reading, columns=self.reading.columns or usual)
            pairs = self.ids.data.read(given, PAIRS, reading)
        else:
            users, items = ([as_id(pair[at]) for pair in given] for at in (0, 1))
            pairs = step("parts/data/typed_pairs", users=users, items=items).requested()
        self.check(lambda: self.ids.note_unknown("--exclude-pairs", self.side, pairs, "item_id"))
        return pairs

    def _banned(self, pairs: Relation) -> Relation:
        owners = self.recipients.served
        return step("ranking/banned", pairs=pairs, owners=owners, numbers=self._numbers).kept()

    def _bought(self) -> Relation:
        if self.are_pages:
            raise UsageError("--only-bought is for a user's list. Leave it out of similar.")
        hits = self.recipients.history_of_hits(Valuation(), recency=0.0)
        return hits.columns(owner="user_no", number="item_no")

    def _capped(self) -> Relation:
        values = self._catalogue("--max-per").values(dict(self.rules.max_per), "--max-per")
        return attributes(values, self._numbers)

    def _pins(self, unwanted: Relation | None) -> Pins:
        ranks, ids = map(list, zip(*self.rules.pin, strict=True))
        places = step("ranking/pins", items=self._numbers, ids=ids, ranks=ranks).requested().kept()
        offered = step("ranking/pins_offered", served=self.recipients.served, pins=places)
        if unwanted:
            offered = offered.lacking(unwanted.per(), user_no="user_no", item_no="item_no")
        self.ids.check_described(self._new_items)  # at once, since no answer would show the fault
        return Pins(places, offered, len(ids), self._new_items)

    def _expression(self, option: str, given: str | None, with_this: bool) -> Text | None:
        """The option's expression, if it is given and does or does not name `this`."""
        if given is None:
            return None
        parsed = expressions.parsed(option, str(given))
        if "this" in parsed.names and not self.are_pages:
            raise UsageError(f"`this` in {option} is the item that is viewed: it needs `similar`.")
        return parsed.text if ("this" in parsed.names) == with_this else None

    def _fitting(self, option: str) -> AbstractContextManager[None]:
        """Words the failure of the option's expression."""
        return expressions.fitting(option, "the catalogue", self._catalogue(option).choices)

    def _meeting(self, condition: Text) -> Relation:
        rows, backend = self._catalogue("--where").rows(), self.ids.data.backend
        meeting = step("ranking/meeting", catalogue=rows, condition=condition).requested()

        def check_meeting() -> None:
            with self._fitting("--where"):
                if not backend.value(meeting.count()):
                    backend.reporter.note("--where lets no item of the catalogue through.")

        self.check(check_meeting)
        return self.recipients.keep(self._numbers.among("id", meeting, "id"))

    def _boosts(self, boost: Text) -> Relation:
        rows = self._catalogue("--boost").rows()
        with self._fitting("--boost"):
            [found] = self.ids.data.backend.rows(
                step("ranking/boost_faults", catalogue=rows, boost=boost)
            )
        if (kind := found["type"] or "").startswith(_NOT_NUMBERS):
            raise DataError(
                f"--boost must give a number, and gives {kind.lower()}. For a condition, "
                "write if(CONDITION, 2, 1)."
            )
        if found["item_id"] is not None:
            raise DataError(
                f"--boost is negative, too large or not a number for the item "
                f"{found['item_id']!r}. Use a factor between 0 and 1 to lower a score, and "
                "--where to leave an item out."
            )
        factors = step("ranking/boosts", items=self._numbers, catalogue=rows, boost=boost)
        return factors.requested().kept()

    def _beside_this(self) -> Callable[[Relation], Relation] | None:
        condition = self._expression("--where", self.rules.where, with_this=True)
        boost = self._expression("--boost", self.rules.boost, with_this=True)
        if not (condition or boost):
            return None
        option = "--where" if condition else "--boost"
        catalogue = self._catalogue(option)
        names = (column(name).sql for name in ("item_id", *catalogue.is_text))
        arguments = {
            "items": self._numbers,
            "catalogue": catalogue.rows(),
            "columns": Text(f"struct_pack({', '.join(f'{name} := {name}' for name in names)})"),
            "condition": condition or Text("true"),
            "is_filter": condition is not None,
            "boost": boost or Text("1"),
        }

        def applied(scores: Relation) -> Relation:
            return step("ranking/beside_this", scores=scores, **arguments).requested()

        def check_on_itself() -> None:
            itself = self._numbers.columns(user_no="number", item_no="number", score="1")
            with self._fitting(option):
                self.ids.data.backend.value(applied(itself).total("score"))

        self.check(check_on_itself)
        return applied


def tables_for_rules(graph: Graph, has_times: bool) -> Tables:
    """What any rule reads of the events, so that a snapshot can hold it."""
    everyone = graph.everyone
    tables = {} if everyone.log.meanings.all_bar else {"hits": everyone.valued(Valuation())}
    return tables | ({"idle_days": _idle_days(graph)} if has_times else {})


def _idle_days(graph: Graph) -> Relation:
    log = graph.everyone.log
    return step("ranking/idle_days", ledger=log.ledger, clock=log.clock, items=graph.items).kept()
