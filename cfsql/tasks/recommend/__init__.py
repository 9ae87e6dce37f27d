"""`recommend` and `explain`: turns whom and which rules into a plan, and checks the ids."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from cfsql.engine.plan import Relation, among, count, step
from cfsql.engine.reporter import counted
from cfsql.errors import UsageError
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import EVENTS
from cfsql.models.audience import Audience, Size
from cfsql.models.graph import Graph, Log
from cfsql.models.neighbours import Finder
from cfsql.models.ranking import Ranking
from cfsql.models.rules import Limits, Rules
from cfsql.models.settings import Model
from cfsql.tasks import checks
from cfsql.tasks.data import Data, Ids, as_id, is_table, listed, several, typed
from cfsql.tasks.recommend.answers import Answers
from cfsql.tasks.recommend.ids import Lookup
from cfsql.tasks.recommend.limits import RuleReader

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
class Server:
    """One model on one log. Its methods make plans; `check` runs the checks that they call for."""

    data: Data
    model: Model
    reading: Reading = field(default_factory=Reading)  # for files of ids, pairs and histories
    training: Log | None = None  # if not all that was loaded
    shared_finder: Finder | None = None
    _checks: list[Callable[[], None]] = field(default_factory=list)

    @cached_property
    def graph(self) -> Graph:
        needs_catalogue = "content" in self.model.parts
        catalogue = self.data.catalogue() if needs_catalogue else None
        return Graph.of(self.training or self.data.log(), catalogue, self.model)

    @cached_property
    def finder(self) -> Finder:
        return self.shared_finder or Finder(self.data.backend, self.data.exported)

    @property
    def ids(self) -> Lookup:
        return Lookup(self.data, self.model, self.graph)

    @property
    def answers(self) -> Answers:
        return Answers(self.ids)

    def limits(self, rules: Rules, audience: Audience, side: str = "item") -> Limits:
        return RuleReader(self.ids, self.reading, self._checks.append).limits(rules, audience, side)

    def anew(self, model: Model | None = None) -> "Server":
        """For another request, perhaps with the same parts in another order."""
        server = replace(self, model=model or self.model, _checks=[])
        server.graph = self.graph
        return server

    def check(self) -> None:
        while self._checks:
            self._checks.pop(0)()

    def check_data(self, rules: Rules, are_visitors: bool = False) -> None:
        """Whether the data has what the options need. Visitors bring an order of their own."""
        needs = [*self.model.needs(), *([("times", "trending")] * (rules.fallback == "trending"))]
        needs = [need for need in needs if not (are_visitors and need[1] == "--recency")]
        checks.check_needs(self.data.backend, self.graph.log, dict.fromkeys(needs))
        weights = {weight for part in self.model.parts.values() for weight in part.event_weights}
        checks.check_kinds(self.data.backend, self.graph.log, weights)

    def audience(self, whom: Whom, rules: Rules) -> Audience:
        is_new = whom.items is not None or whom.histories is not None
        self._checks.append(lambda: self.check_data(rules, is_new))
        if whom.items is not None:
            cart = step("extras/cart", items=[as_id(one) for one in whom.items]).requested()
            return self.visitors(cart, rules, "few")
        if whom.histories is not None:
            return self.visitors(self.histories(whom.histories), rules, "many")
        if whom.users is None:
            return Audience.everyone(self.graph)
        asked, id = listed(self.data, "user", whom.users, self.reading)
        self._checks.append(lambda: self.ids.check_users(asked, id, rules))
        is_few = isinstance(whom.users, list) and len(whom.users) <= _FEW
        of = Audience.of_users if rules.fallback else Audience.of_known
        return of(self.graph, asked, id, "few" if is_few else "many")

    def histories(self, source: Any) -> Relation:
        rows = self.data.read(source, EVENTS, self.reading, needs={"time", *self.reading.columns})
        return step("extras/timed_histories", histories=rows)

    def visitors(self, events: Relation, rules: Rules, size: Size) -> Audience:
        self._checks.append(lambda: self.ids.check_history(events, rules))
        return Audience.of_visitors(self.graph, events, Log.of(events), size)

    def ranking(self, audience: Audience, rules: Rules) -> Ranking:
        limits = self.limits(rules, audience)
        return Ranking(self.graph, self.finder, self.model, audience, rules, limits)

    def recommend(self, whom: Whom, rules: Rules, reasons: bool) -> tuple[Relation, Relation]:
        """The answer, and who was served."""
        ranking = self.ranking(self.audience(whom, rules), rules)
        self.check()
        backend = self.data.backend
        lists = (ranking.reasons(best_only=True) if reasons else ranking.lists()).kept()
        if not rules.fallback and (short := backend.value(count(ranking.short(lists)))):
            backend.reporter.note(
                f"{counted(short, 'list')} came out shorter than {rules.n}. "
                "--fallback popular fills short lists."
            )
        return self.answers.recommendations(ranking, lists, reasons), ranking.audience.served

    def explain(self, whom: Whom, rules: Rules, item: object, worded: bool) -> Relation:
        """The reasons for the lists, or for one item wherever it ranks."""
        ranking = self.ranking(self.audience(whom, rules), replace(rules, fallback=None))
        self.check()
        if item is not None:
            item = self.ids.resolve("item", item)
            only = [*ranking.limits.only, among(self.graph.items, "id", typed([item]), "id")]
            ranking = replace(ranking, limits=replace(ranking.limits, only=only))
        reasons = ranking.reasons().kept()
        backend = self.data.backend
        if item is not None and not backend.value(count(reasons)):
            backend.reporter.note(
                f"Item {item!r} has no score: no neighbour leads to it, a rule bars it, or it has "
                "been seen already, in which case --include-seen explains it."
            )
        first_rating = step("runtime/first_rating", events=self.graph.log.events)
        if worded and ranking.first_part.liked is None and backend.rows(first_rating):
            backend.reporter.note(
                "Any rating counts as a like here, however low. --liked X sets the bar."
            )
        return self.answers.explanations(ranking, reasons, worded)
