"""`recommend` and `explain`: turns whom and which rules into a plan, and checks the ids."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from cfsql.engine.plan import Relation, step
from cfsql.engine.reporter import counted
from cfsql.errors import UsageError
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import EVENTS
from cfsql.parts.graph import Graph, Log
from cfsql.parts.kernel import Finder
from cfsql.parts.recipients import Recipients, Size
from cfsql.ranking.lists import Ranking
from cfsql.ranking.model import Model
from cfsql.ranking.rules import Rules
from cfsql.tasks import checks
from cfsql.tasks.ids import Ids, as_id, is_table, listed, several, typed
from cfsql.tasks.recommend.answers import Answers
from cfsql.tasks.recommend.limits import RuleReader
from cfsql.tasks.recommend.lookup import Lookup
from cfsql.workspace.base import Data

_FEW = 4  # so many users are served in one query


@dataclass(frozen=True)
class Whom:
    """Whom to serve: some users, someone new with these items, visitors, or (none) everyone."""

    users: "Ids | None" = None
    items: Sequence[object] | None = None
    histories: Any = None

    @classmethod
    def of(
        cls,
        user: object = None,
        users: "Ids | None" = None,
        items: object = None,
        histories: object = None,
        everyone: bool = False,
    ) -> "Whom":
        if sum(one is not None for one in (user, users, items, histories)) + everyone != 1:
            raise UsageError(
                "Say whom to serve with exactly one of --user ID, --users FILE, "
                "--items ID,ID, --histories FILE and --all."
            )
        if user is not None or not (users is None or is_table(users)):
            users = several(users if user is None else user)
        return cls(users, None if items is None else several(items), histories)


@dataclass
class Recommender:
    """One model on one log. Its methods make plans; `check` runs the checks that they call for."""

    data: Data
    model: Model
    reading: Reading = field(default_factory=Reading)  # for files of ids, pairs and histories
    training: Log | None = None  # if not all that was loaded
    shared_finder: Finder | None = None
    _checks: list[Callable[[], None]] = field(default_factory=list)

    @cached_property
    def graph(self) -> Graph:
        return self.model.graph(self.training or self.data.log(), self.data.catalogue)

    @cached_property
    def finder(self) -> Finder:
        return self.shared_finder or Finder(self.data.backend, self.data.exported)

    @property
    def ids(self) -> Lookup:
        return Lookup(self.data, self.graph)

    @property
    def answers(self) -> Answers:
        return Answers(self.ids)

    @property
    def rule_reader(self) -> RuleReader:
        return RuleReader(self.ids, self.reading, self._checks.append)

    def anew(self) -> "Recommender":
        """For another request."""
        recommender = replace(self, _checks=[])
        recommender.graph = self.graph
        return recommender

    def check(self) -> None:
        while self._checks:
            self._checks.pop(0)()

    def check_data(self, rules: Rules, are_visitors: bool = False) -> None:
        """Whether the data has what the options need. Visitors bring an order of their own."""
        needs = [*self.model.needs()]
        if rules.fallback:
            needs += self.model.fallback(rules.fallback).needs()
        needs = [need for need in needs if not (are_visitors and need[1] == "--recency")]
        checks.check_needs(self.data.backend, self.graph.log, dict.fromkeys(needs))
        weights = {weight for part in self.model.parts.values() for weight in part.event_weights}
        checks.check_kinds(self.data.backend, self.graph.log, weights)

    def recipients(self, whom: Whom, rules: Rules) -> Recipients:
        is_new = whom.items is not None or whom.histories is not None
        self._checks.append(lambda: self.check_data(rules, is_new))
        if whom.items is not None:
            cart = step("parts/data/cart", items=[as_id(one) for one in whom.items]).requested()
            return self.visitors(cart, rules, "few")
        if whom.histories is not None:
            return self.visitors(self.histories(whom.histories), rules, "many")
        if whom.users is None:
            return Recipients.everyone(self.graph)
        asked, id = listed(self.data, "user", whom.users, self.reading)
        self._checks.append(lambda: self.ids.check_users(asked, id, rules))
        is_few = isinstance(whom.users, list) and len(whom.users) <= _FEW
        of = Recipients.of_users if rules.fallback else Recipients.of_known
        return of(self.graph, asked, id, "few" if is_few else "many")

    def histories(self, source: Any) -> Relation:
        rows = self.data.read(source, EVENTS, self.reading, needs={"time", *self.reading.columns})
        return step("parts/data/timed_histories", histories=rows)

    def visitors(self, events: Relation, rules: Rules, size: Size) -> Recipients:
        self._checks.append(lambda: self.ids.check_history(events, rules))
        return Recipients.of_visitors(self.graph, events, Log.of(events), size)

    def ranking(self, recipients: Recipients, rules: Rules) -> Ranking:
        rulebook = self.rule_reader.rulebook(rules, recipients)
        return Ranking(self.graph, self.finder, self.model, recipients, rules, rulebook)

    def recommend(self, whom: Whom, rules: Rules, reasons: bool) -> tuple[Relation, Relation]:
        """The answer, and who was served."""
        ranking = self.ranking(self.recipients(whom, rules), rules)
        self.check()
        backend = self.data.backend
        lists = (ranking.reasons(best_only=True) if reasons else ranking.lists()).kept()
        if not rules.fallback and (short := backend.value(ranking.short(lists).count())):
            backend.reporter.note(
                f"{counted(short, 'list')} came out shorter than {rules.n}. "
                "--fallback popular fills short lists."
            )
        return self.answers.recommendations(ranking, lists, reasons), ranking.recipients.served

    def explain(self, whom: Whom, rules: Rules, item: object, worded: bool) -> Relation:
        """The reasons for the lists, or for one item wherever it ranks."""
        ranking = self.ranking(self.recipients(whom, rules), replace(rules, fallback=None))
        self.check()
        if item is not None:
            item = self.ids.resolve("item", item)
            chosen = self.graph.items.among("id", typed([item]), "id")
            ranking = replace(ranking, rulebook=ranking.rulebook.narrowed(chosen))
        reasons = ranking.reasons().kept()
        backend = self.data.backend
        if item is not None and not backend.value(reasons.count()):
            backend.reporter.note(
                f"Item {item!r} has no score: no neighbour leads to it, a rule bars it, or it has "
                "been seen already, in which case --include-seen explains it."
            )
        ratings = self.graph.log.contents["ratings"]
        if worded and self.model.first_part.liked is None and backend.value(ratings):
            backend.reporter.note(
                "Any rating counts as a like here, however low. --liked X sets the bar."
            )
        return self.answers.explanations(ranking, reasons, worded)
