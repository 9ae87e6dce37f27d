"""`recommend` and `explain`: turns whom and which rules into a plan, and checks the ids."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from cfsql.engine.plan import Relation, step
from cfsql.engine.reporter import counted
from cfsql.errors import UsageError
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import EVENTS
from cfsql.options import MAX_LENGTH
from cfsql.parts.catalogue import Catalogue
from cfsql.parts.graph import Graph
from cfsql.parts.kernel import Finder
from cfsql.parts.log import Log
from cfsql.parts.recipients import Recipients, Size
from cfsql.ranking.likeness import Likeness
from cfsql.ranking.lists import Ranking
from cfsql.ranking.model import Model
from cfsql.ranking.rules import Rules
from cfsql.tasks import checks
from cfsql.tasks.ids import Ids, as_id, is_table, listed, several, typed
from cfsql.tasks.recommend import learning
from cfsql.tasks.recommend.answers import Answers
from cfsql.tasks.recommend.lookup import Lookup
from cfsql.tasks.recommend.rule_reader import RuleReader
from cfsql.workspace.base import Data

_FEW = 4  # so many users are served in one query
Rows = TypeVar("Rows", bound=Sized)


@dataclass(frozen=True)
class Whom:
    """Whom to serve: some users, someone with these items, visitors, no one, or (none) everyone."""

    users: "Ids | None" = None
    items: Sequence[object] | None = None
    histories: Any = None
    is_no_one: bool = False

    @classmethod
    def of(
        cls,
        model: Model,
        user: object = None,
        users: "Ids | None" = None,
        items: object = None,
        histories: object = None,
        everyone: bool = False,
    ) -> "Whom":
        if user is not None and items is not None and len(several(user)) == 1:
            given = 1 + (users is not None) + (histories is not None) + everyone
        else:
            given = sum(one is not None for one in (user, users, items, histories)) + everyone
        if not given and not model.is_personal:
            return cls(is_no_one=True)
        if given != 1:
            raise UsageError(
                "Say whom to serve with exactly one of --user ID, --users FILE, --items ID,ID, "
                "--histories FILE and --all. One --user may have --items too, and best-sellers "
                "need no one."
            )
        if user is not None or not (users is None or is_table(users)):
            users = several(users if user is None else user)
        return cls(users, None if items is None else several(items), histories)


@dataclass
class Recommender:
    """One model on one log. Its methods check what they are given, and return plans."""

    data: Data
    model: Model
    reading: Reading = field(default_factory=Reading)  # for files of ids, pairs and histories
    training: Log | None = None  # if not all that was loaded
    shared_finder: Finder | None = None
    _passed: set[object] = field(default_factory=set)  # the checks of the data that need no repeat
    _postponed: list[Callable[[], None]] | None = None  # only within `hoping`

    @cached_property
    def graph(self) -> Graph:
        data, log = self.data, self.training or self.data.log()
        graph = self.model.graph(log, data.catalogue, data.titles())
        if self.model.learn_from is None:
            return graph
        return graph.learning_from(learning.chosen(data, log, self.model.learn_from))

    @cached_property
    def finder(self) -> Finder:
        return self.shared_finder or Finder(self.data.backend)

    @property
    def ids(self) -> Lookup:
        return Lookup(self.data, self.graph)

    @property
    def answers(self) -> Answers:
        return Answers(self.ids)

    @property
    def likeness(self) -> Likeness:
        catalogue, titles = self.data.catalogue() or Catalogue(), self.data.titles()
        is_described = catalogue.attribute_columns or self.data.backend.value(titles.count())
        described = catalogue.with_titles(titles) if is_described else None
        return Likeness(self.graph, self.finder, described)

    def rule_reader(self, rules: Rules, recipients: Recipients, **more: Any) -> RuleReader:
        self._check_data(rules, recipients.are_visitors)
        return RuleReader(self.ids, self.reading, self._check, rules, recipients, **more)

    def _check(self, check: Callable[[], None]) -> None:
        """Runs a check of a fault that would also leave the answer empty, or make it fail."""
        if self._postponed is None:
            check()
        else:
            self._postponed.append(check)

    def hoping(self, answer: Callable[["Recommender"], Rows]) -> Rows:
        """For one quick request: the ids are checked only if `answer` fails or has no rows."""
        postponed: list[Callable[[], None]] = []
        hopeful = replace(self, _postponed=postponed)
        hopeful.graph = self.graph
        rows = None
        try:
            return (rows := answer(hopeful))
        finally:
            for check in postponed if rows is None or not len(rows) else ():
                check()

    def _check_data(self, rules: Rules, are_visitors: bool) -> None:
        """Checks that the data has what the options need. Visitors bring an order of their own."""
        backend, log, model = self.data.backend, self.graph.log, self.model
        is_first = "model" not in self._passed
        if is_first and model.learn_from is not None:
            learning.check(self.data, log)
        needs = [*model.needs(), *rules.needs()]
        needs += model.fallback(rules.fallback).needs() if rules.fallback else ()
        for need in needs:
            if need not in self._passed and not (are_visitors and need[1] == "--recency"):
                checks.check_needs(backend, log, [need])
                self._passed.add(need)
        if is_first:
            weights = {weight for part in model.parts.values() for weight in part.event_weights}
            checks.check_kinds(backend, log, weights)
            self._passed.add("model")

    def recipients(self, whom: Whom, rules: Rules) -> Recipients:
        self._check_data(rules, are_visitors=whom.items is not None or whom.histories is not None)
        if whom.is_no_one:
            no_one = Recipients.of_visitors(self.graph, _named(""), _cart([]), "few")
            return replace(no_one, is_anonymous=True)
        if whom.items is not None:
            return self._with_items(whom.items, whom.users, rules)
        if whom.histories is not None:
            histories = self.histories(whom.histories)
            self.ids.note_stored_users(histories)
            return self.visitors(self.graph.log.beside(self.data.backend, histories), rules, "many")
        if whom.users is None:
            return Recipients.everyone(self.graph)
        asked, id = listed(self.data, "user", whom.users, self.reading)
        self._check(lambda: self.ids.check_users(asked, id, rules))
        is_few = isinstance(whom.users, list) and len(whom.users) <= _FEW
        of = Recipients.of_users if rules.fallback else Recipients.of_known
        return of(self.graph, asked, id, "few" if is_few else "many")

    def _with_items(self, items: Sequence[object], users: object, rules: Rules) -> Recipients:
        if users is None:
            visitor = self.visitors(_cart(items), rules, "few")
            return replace(visitor, viewed=visitor.seen)
        [user] = map(as_id, several(users))
        clicks = _cart(items, user)
        self._check(lambda: self.ids.check_clicks(user, clicks.events, rules))
        return Recipients.of_users(self.graph, typed([user]), "id", "few").after(clicks)

    def histories(self, source: Any) -> Relation:
        rows = self.data.read(source, EVENTS, self.reading, needs={"time", *self.reading.columns})
        return step("parts/data/timed_histories", histories=rows)

    def visitors(self, log: Log, rules: Rules, size: Size) -> Recipients:
        self._check(lambda: self.ids.check_history(log.events, rules))
        return Recipients.of_visitors(self.graph, log.events, log, size)

    def ranking(self, recipients: Recipients, rules: Rules) -> Ranking:
        seen = recipients.hidden(rules.include_seen or self.model.includes_seen)
        rulebook = self.rule_reader(rules, recipients).rulebook(lambda: self.likeness, seen)
        return Ranking(self.graph, self.finder, self.model, recipients, rules, rulebook)

    def recommend(self, whom: Whom, rules: Rules, reasons: bool) -> tuple[Relation, Relation]:
        """The answer, and who was served."""
        ranking = self.ranking(self.recipients(whom, rules), rules)
        backend = self.data.backend
        lists = ranking.reasoned() if reasons else ranking.filled(ranking.lists().kept())
        if not rules.fallback:
            lists = lists.kept()
            if short := backend.value(ranking.short(lists).count()):
                backend.reporter.note(
                    f"{counted(short, 'list')} came out shorter than {rules.n}. "
                    "--fallback popular fills short lists."
                )
        shown = self.answers.with_reasons if reasons else self.answers.recommendations
        return shown(ranking, lists), ranking.recipients.served

    def explain(self, whom: Whom, rules: Rules, item: object, worded: bool) -> Relation:
        """The reasons for the lists, or for one item wherever it ranks."""
        ranking = self.ranking(self.recipients(whom, rules), replace(rules, fallback=None))
        if item is not None:
            if as_id(item) not in dict(rules.pin).values():
                item = self.ids.resolve("item", item)
            chosen = self.answers.labels(ranking).among("id", typed([as_id(item)]), "id")
            if rules.variety:  # its score depends on the items above it
                ranking = replace(ranking, rules=replace(ranking.rules, n=MAX_LENGTH))
            else:
                ranking = replace(ranking, rulebook=ranking.rulebook.narrowed(chosen))
            reasons = ranking.contributions().among("item_no", chosen).kept()
        else:
            reasons = ranking.contributions().kept()
        backend = self.data.backend
        if item is not None and not backend.value(reasons.count()):
            backend.reporter.note(
                f"Item {item!r} has no score: no neighbour leads to it, a rule bars it, or it has "
                "been seen already, in which case --include-seen explains it."
            )
        ratings = self.graph.log.contents["ratings"]
        if worded and self.model.valuation.liked is None and backend.value(ratings):
            backend.reporter.note(
                "Any rating leads to recommendations here, however low. --liked X sets the bar."
            )
        return self.answers.explanations(ranking, reasons, worded)


def _cart(items: Sequence[object], user: str = "") -> Log:
    ids = [as_id(one) for one in items]
    return Log.of(step("parts/data/cart", items=ids, user_id=user).requested())


def _named(user: str) -> Relation:
    return typed([user]).columns(user_id="id")
