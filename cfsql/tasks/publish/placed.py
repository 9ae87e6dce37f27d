"""The tables of one placement, by the numbers of the publication."""

from dataclasses import dataclass, replace
from functools import cached_property

from cfsql.engine.plan import Relation, Text, step, union
from cfsql.options import flag
from cfsql.parts.base import Neighbourly
from cfsql.parts.limits import Limits
from cfsql.parts.recipients import Recipients
from cfsql.ranking.model import Ranked
from cfsql.ranking.rules import Trait
from cfsql.serving import schema
from cfsql.serving.target import Row
from cfsql.tasks.publish.shared import Shared, Table, no_rows
from cfsql.tasks.publish.sources import Sources
from cfsql.tasks.recommend import Recommender
from cfsql.tasks.recommend.lookup import Lookup
from cfsql.tasks.recommend.rule_reader import RuleReader

_STEPS = 50  # of a visit, that vote
# A ranker's scores are sharp, and a plain sum with them lets one side decide alone.
_AGREEMENT = 4.0
# In `next`, the evidence of two items multiplies. Its votes are also flatter than a ranker's.
_NEXT_AGREEMENT, _NEXT_POWER = 8.0, 1.5
_CATALOGUE = "catalogue"  # the rule that is in force without being given
_NO_PHRASES = no_rows(phrase_no="integer", because_no="integer", reason="varchar")


@dataclass(frozen=True)
class Placed:
    number: int
    sources: Sources
    shared: Shared

    def sizes(self) -> dict[str, object]:
        """Does the costly work, and counts its results."""
        sources = self.sources

        def size(rows: Relation | None) -> int:
            return int(sources.data.backend.value(rows.count())) if rows else 0

        # In this order, since a plan can use only the neighbours that are counted when it is made.
        return {
            "placement": sources.entry.placement.name,
            "model": sources.model.name,
            "users": size(sources.recommender.graph.users),
            "items": size(self._line),
            "candidates": size(self._lists and self._lists[0]),
            "votes": size(self._votes),
            "neighbours": size(self._neighbours),
        }

    def tables(self, published_at: str | None) -> dict[str, Table]:
        line, shared = self._line, self.shared
        lists, phrases = self._lists or (None, _NO_PHRASES)
        shelves = step("tasks/publish/shelves", attributes=shared.attributes, line=line).kept()
        shelved = {"shelves": shelves, "attributes": shared.attributes, "line": line}
        votes, items = self._votes, self._items
        made = {
            "candidates": lists and step("tasks/publish/candidates", lists=lists, items=items),
            "reasons": step("tasks/publish/reasons", phrases=phrases, line=line, items=items),
            "votes": votes and votes.without("rank"),
            "vote_totals": votes and step("tasks/publish/vote_totals", votes=votes),
            "step_weights": self._step_weights,
            "neighbours": self._neighbours,
            "best_sellers": line.without("reason"),
            "shelves": shelves,
            "shelved": step("tasks/publish/shelved", **shelved),
            "left_out": self._left_out,
            "excluded_pairs": self._excluded_pairs,
            "pins": self._pins,
            "caps": self._caps,
        }
        tables: dict[str, Table] = {
            name: self._in_order(name, rows) for name, rows in made.items() if rows
        }
        for name, settings in self._settings(published_at).items():
            tables[name] = [(self.number, *row) for row in settings]
        return tables

    def _in_order(self, name: str, rows: Relation) -> Relation:
        key = Text(", ".join(schema.published()[name].key[1:]))
        return step("tasks/publish/in_order", entries=rows, placement_no=self.number, key=key)

    def _settings(self, published_at: str | None) -> dict[str, list[Row]]:
        sources, entry = self.sources, self.sources.entry
        model, valuation = sources.model, sources.model.valuation
        include_seen = sources.stranger.ballot.include_seen or sources.is_bought_only
        about = (entry.placement.name, model.name, entry.as_json(), published_at)
        live = (entry.settings.visit_weight, include_seen, sources.is_bought_only, valuation.liked)
        agreement = (
            _NEXT_AGREEMENT if sources.leading_next else _AGREEMENT * isinstance(model, Ranked)
        )
        rules = {name: f"{flag(name)} {text}" for name, text in entry.given_rules.items()}
        if sources.data.catalogue():
            rules[_CATALOGUE] = "only items of the catalogue"
        return {
            "placements": [(*about, *live, agreement)],
            "event_weights": self.shared.spelled(valuation.event_weights),
            "rules": [(name, text.removesuffix(" True")) for name, text in rules.items()],
        }

    @cached_property
    def _items(self) -> Relation:
        return self.shared.renumbering(self.sources.recommender.graph.items)

    @property
    def _lists(self) -> tuple[Relation, Relation] | None:
        return self.sources.lists if self.sources.entry.settings.depth else None

    @cached_property
    def _limits(self) -> Limits:
        """The rules over all items of the publication. A model may know only those that sold."""
        sources = self.sources
        graph = replace(sources.recommender.graph, items=self.shared.items)
        rules = sources.entry.placement.rules.without(Trait.PER_USER | Trait.ADDS_ITEMS)
        ids, everyone = Lookup(sources.data, graph), Recipients.everyone(graph)
        # The model's own lists have checked these rules.
        return RuleReader(ids, sources.reading, lambda check: None, rules, everyone).limits()

    @cached_property
    def _left_out(self) -> Relation | None:
        items, limits = self.shared.items, self._limits
        barred = {name: items.outside("number", rows) for name, rows in limits.only.items()}
        barred |= {name: items.among("number", rows) for name, rows in limits.excluded.items()}
        if catalogue := self.sources.data.catalogue():
            barred[_CATALOGUE] = items.outside("id", catalogue.rows("item_id"), "item_id")
        named = [rows.columns(item_no="number", rule=f"'{name}'") for name, rows in barred.items()]
        return union(named).kept() if named else None

    @cached_property
    def _allowed(self) -> Relation:
        items = self.shared.items.columns("id", item_no="number")
        return items.outside("item_no", self._left_out, "item_no") if self._left_out else items

    @cached_property
    def _line(self) -> Relation:
        stranger, fallback = self.sources.stranger, self.sources.fallback
        leaders = no_rows(item_no="integer", rank="integer")
        if stranger.rules.variety:
            leaders = stranger.filled(stranger.lists())
        caps = self._limits.caps
        return step(
            "tasks/publish/line",
            allowed=self._allowed,
            items=self._items,
            appeal=stranger.rulebook.limits.boosted(fallback.appeal(stranger.ballot)),
            leaders=leaders,
            wordings=fallback.wordings(stranger.ballot)
            or no_rows(item_no="integer", wording="varchar"),
            caps=caps or no_rows(item_no="integer", profile="integer", lowest_cap="integer"),
            wording=fallback.wording,
        ).kept()

    @property
    def _caps(self) -> Relation | None:
        capped = self._limits.capped
        return capped and step("tasks/publish/caps", attributes=capped)

    @property
    def _pins(self) -> Relation | None:
        if not self.sources.rules.pin:
            return None
        ranks, ids = map(list, zip(*self.sources.rules.pin, strict=True))
        allowed = self._allowed.columns("id", number="item_no")
        return step("ranking/pins", items=allowed, ids=ids, ranks=ranks)

    @property
    def _excluded_pairs(self) -> Relation | None:
        if not (pairs := self.sources.stranger.rulebook.limits.banned_ids):
            return None
        numbered = {"owners": self.shared.users, "numbers": self.shared.items}
        banned = step("ranking/banned", pairs=pairs, **numbered)
        return banned.columns(user_no="owner", item_no="number")

    @property
    def _step_weights(self) -> Relation:
        """New events fade as they do in the part that weighs most."""
        model = self.sources.voting.model
        parts = [(name, one) for name, one in model.parts.items() if isinstance(one, Neighbourly)]
        recency = max(parts, key=lambda named: model.weights[named[0]])[1].recency
        return step("tasks/publish/step_weights", steps=_STEPS, recency=recency)

    @cached_property
    def _votes(self) -> Relation | None:
        sources = self.sources
        if not sources.entry.settings.neighbours:
            return None
        if sources.is_bought_only:  # a purchase votes for itself alone
            return self._allowed.columns(
                voter_item_no="item_no", item_no="item_no", vote="cast(1 as double)", rank="1"
            )
        items = sources.voting.graph.items
        if not sources.leading_next:
            return self._lone_votes(sources.voting, items)
        votes = self._lone_votes(sources.leading_next, sources.leading_next.graph.items)
        votes = step("tasks/publish/sharpened", votes=votes, power=_NEXT_POWER).kept()
        voters = self.shared.items.among("number", votes, "voter_item_no")
        unfollowed = items.outside("id", voters, "id").kept()
        return union([votes, self._lone_votes(sources.voting, unfollowed)])

    def _lone_votes(self, recommender: Recommender, voters: Relation) -> Relation:
        lists, visitors = self.sources.lone_lists(recommender, voters)
        items = self.shared.renumbering(recommender.graph.items)
        inputs = {"visitors": visitors, "shared": self.shared.items, "items": items}
        return step("tasks/publish/votes", lists=lists, **inputs)

    @cached_property
    def _neighbours(self) -> Relation | None:
        sources = self.sources
        if self._votes is None:
            return None
        if sources.blends_neighbours and not sources.is_bought_only:
            others = self._votes.where("voter_item_no <> item_no")
            return step("tasks/publish/voted_neighbours", votes=others)
        nearest, items = sources.nearest
        return step(
            "tasks/publish/neighbours", nearest=nearest, items=self.shared.renumbering(items)
        )
