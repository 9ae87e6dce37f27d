"""`publish`: the tables of sql/live/published.sql, from the plans of `recommend` and `similar`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cfsql.engine.answer import Answer
from cfsql.engine.plan import Relation, step, union
from cfsql.engine.reporter import counted
from cfsql.options import MAX_LENGTH, Options, option
from cfsql.parts.baselines import Popular, Trending
from cfsql.parts.catalogue import attributes
from cfsql.parts.item import ItemCF
from cfsql.parts.log import Log
from cfsql.parts.recipients import Recipients
from cfsql.ranking.lists import Ranking
from cfsql.ranking.model import Model
from cfsql.ranking.rules import Rules
from cfsql.serving.target import Row, Target, now
from cfsql.tasks.ids import typed
from cfsql.tasks.recommend import Recommender, Whom
from cfsql.tasks.similar import Subjects
from cfsql.workspace.base import Workspace

_STEPS = 50  # of a visit, that vote


@dataclass(frozen=True)
class Publishing(Options):
    heading = "Everyday"

    depth: int = option(100, "N", "How many candidates to keep for each user.", between=(1, 1000))
    neighbours: int = option(
        80, "N", "How many neighbours to keep for each item.", between=(1, 1000)
    )
    visit_weight: float = option(
        0.5,
        "W",
        "The share of a live score that comes from the user's new events.",
        between=(0.01, 0.99),
    )


@dataclass(frozen=True)
class Publisher:
    recommender: Recommender
    rules: Rules
    settings: Publishing
    whom: Whom  # those who get a stored list

    def publish(self, workspace: Workspace, target: Target) -> dict[str, object]:
        """Returns the sizes of what it wrote."""
        backend, tables = workspace.backend, self._tables()
        # The long work comes first, so that the target is busy only while rows are copied.
        sizes = {name: backend.value(one.count()) for name, one in self._counted().items()}
        facts = self._facts()

        def pages(table: str) -> Iterator[Sequence[Row]]:
            if table in facts:
                yield facts[table]
            else:
                yield from workspace.deliver(Answer.pages, tables[table])
                advance()

        with backend.reporter.progress("Publishing", len(tables)) as advance:
            skipped = target.publish(pages)
        target.prune_shown()
        if skipped:
            backend.reporter.note(
                f"Left out {counted(skipped, 'user')} whom the target was told to erase. "
                "They are still in this database, until `cfsql forget` erases them here too."
            )
        return {"model": self._model.name, **sizes}

    @property
    def _model(self) -> Model:
        return self.recommender.model

    def _facts(self) -> dict[str, list[Row]]:
        """The tables that only hold settings."""
        model, valuation = self._model, self._model.first_part
        published_at = f"{now():%Y-%m-%d %H:%M:%S.%f}"
        live_settings = (self.settings.visit_weight, self._include_seen, valuation.liked)
        return {
            "publication": [(published_at, model.name, model.as_json(), *live_settings)],
            "event_weights": list(valuation.event_weights),
        }

    def _counted(self) -> dict[str, Relation]:
        return {
            "users": self.recommender.graph.users,
            "items": self._items,
            "candidates": self._lists,
            "votes": self._votes,
            "neighbours": self._neighbours,
        }

    def _tables(self) -> dict[str, Relation]:
        data, items, attributes = self.recommender.data, self._items, self._attributes
        leaders, rest = self._best_sellers
        worded = union(one.columns("reason") for one in (self._lists, leaders, rest))
        reasons = step("tasks/publish/reasons", worded=worded).kept()
        catalogue = data.catalogue()
        names = list(catalogue.is_text) if catalogue else []
        recency = self._voting.model.neighbourly[0].recency
        return {
            "users": self.recommender.graph.users.columns(user_id="id", user_no="number"),
            "items": step(
                "tasks/publish/described_items", labels=data.labels(items), attributes=attributes
            ),
            "attribute_names": step(
                "tasks/publish/attribute_names", attributes=attributes, names=names
            ),
            "attributes": attributes.ordered("item_no, name, place"),
            "candidates": step("tasks/publish/candidates", lists=self._lists, reasons=reasons),
            "reasons": reasons.columns("reason_no", reason="replace(reason, chr(0), '')"),
            "history": self._history,
            "votes": self._votes,
            "step_weights": step("tasks/publish/step_weights", steps=_STEPS, recency=recency),
            "neighbours": self._neighbours,
            "best_sellers": step(
                "tasks/publish/best_sellers", leaders=leaders, rest=rest, reasons=reasons
            ),
        }

    @cached_property
    def _items(self) -> Relation:
        known, catalogue = self.recommender.graph.items, self.recommender.data.catalogue()
        if pins := self._ranking.rulebook.pins:
            known = union([known, pins.new_items]).kept()
        if catalogue is None:
            return known
        return step("tasks/publish/items", known=known, listed=catalogue.rows("item_id")).kept()

    @cached_property
    def _attributes(self) -> Relation:
        columns = [step("tasks/publish/no_attributes")]
        if catalogue := self.recommender.data.catalogue():
            for name, is_text in catalogue.is_text.items():
                cells = attributes(catalogue.values({name: None}, "publish"), self._items)
                column = step("tasks/publish/attributes", cells=cells, name=name, is_text=is_text)
                columns.append(column.kept())
        return union(columns).kept()

    @cached_property
    def _ranking(self) -> Ranking:
        """That of `recommend --all`. The live query fills short lists in one order for everyone,
        so under a rule that looks at the rest of a list, they are filled here."""
        rules = self.rules
        is_filled_here = rules.max_per or rules.variety or rules.pin
        fallback = self._fallback if is_filled_here else None
        rules = replace(rules, n=self.settings.depth, fallback=fallback)
        self.recommender.check_data(self.rules)
        ranking = self.recommender.ranking(self.recommender.recipients(self.whom, rules), rules)
        self.recommender.check()
        return ranking

    @property
    def _include_seen(self) -> bool:
        return self.rules.include_seen or self._model.includes_seen

    @cached_property
    def _fallback(self) -> str:
        has_times = self.recommender.graph.log.contents["times"]
        usual = Trending if self.recommender.data.backend.value(has_times) else Popular
        return self.rules.fallback or usual.name

    @cached_property
    def _lists(self) -> Relation:
        return self._worded(self._ranking)

    def _worded(self, ranking: Ranking) -> Relation:
        reasons = ranking.filled_reasons(ranking.reasons(best_only=True).kept())
        reasons = step("tasks/publish/anonymous_reasons", reasons=reasons)
        worded = self.recommender.answers.worded_lists(ranking, reasons)
        return worded.columns("user_no", "rank", "item_no", "score", "reason").kept()

    @cached_property
    def _history(self) -> Relation:
        seen = step(
            "tasks/publish/seen",
            events=self.recommender.data.log().events,
            users=self.recommender.graph.users,
            items=self._items,
            include_seen=self._include_seen,
        )
        pairs = [seen]
        everyone = Recipients.everyone(self.recommender.graph)
        if banned := self.recommender.anew().ranking(everyone, self.rules).rulebook.limits.banned:
            pairs.append(banned.columns("owner", "number", rated_at="null", is_barred="true"))
        return step("tasks/publish/history", pairs=union(pairs))

    @property
    def _for_an_item(self) -> Rules:
        """The rules for an item's votes and neighbours."""
        n = self.settings.neighbours
        return replace(self.rules, n=n, exclude_pairs=None, pin=(), fallback=None)

    @cached_property
    def _best_sellers(self) -> list[Relation]:
        """A stranger's list, and all the best-sellers. No user has the empty id."""
        rules, fallback = self.rules, self._fallback
        leading = replace(rules, n=self.settings.depth, exclude_pairs=None, fallback=fallback)
        rest = replace(leading, n=MAX_LENGTH, max_per=(), variety=0.0, pin=())
        stranger = Recipients.of_users(self.recommender.graph, typed([""]), "id", "few")
        return [
            self._worded(self.recommender.anew().ranking(stranger, one)) for one in (leading, rest)
        ]

    def _by_itemcf(self) -> Recommender:
        """For a model that has no neighbours of its own."""
        first = self._model.first_part
        part = ItemCF(liked=first.liked, event_weights=first.event_weights)
        model = replace(self._model, name=part.as_model(), parts={part.name: part})
        return Recommender(self.recommender.data, model, self.recommender.reading)

    @cached_property
    def _voting(self) -> Recommender:
        return self.recommender.anew() if self._model.neighbourly else self._by_itemcf()

    @cached_property
    def _votes(self) -> Relation:
        """What the whole model gives a visitor who has one item, for each item."""
        graph = self._voting.graph
        visits = step("tasks/publish/lone_visits", items=graph.items).requested()
        visitors = Recipients.of_visitors(graph, visits, Log.of(visits), "most")
        visitors = replace(visitors, viewed=visitors.seen)
        lists = self._voting.ranking(visitors, self._for_an_item).lists()
        return step(
            "tasks/publish/votes",
            lists=lists,
            visitors=visitors.served,
            their_items=graph.items,
            items=self._items,
        )

    @cached_property
    def _neighbours(self) -> Relation:
        has_own = any(part.side == "item" for part in self._model.neighbourly)
        recommender = self.recommender.anew() if has_own else self._by_itemcf()
        rules = replace(self._for_an_item, include_seen=False)
        nearest = Subjects("item", None).answer(recommender, rules, within_k=False, by_id=True)
        return step("tasks/publish/neighbours", nearest=nearest, items=self._items)
