"""`similar`: the nearest of some items or users, or of all, under the rules of a list."""

from dataclasses import dataclass

from cfsql.engine import packing
from cfsql.engine.plan import Relation, Text, step
from cfsql.errors import UsageError
from cfsql.parts import PAIR
from cfsql.parts.base import Neighbourly
from cfsql.parts.graph import Graph
from cfsql.parts.kernel import Kernel, nearest
from cfsql.parts.recipients import Recipients, Size
from cfsql.ranking.model import Model
from cfsql.ranking.rulebook import Rulebook
from cfsql.ranking.rules import Rules
from cfsql.tasks.ids import as_id, several, typed
from cfsql.tasks.recommend import Recommender


@dataclass(frozen=True)
class Subjects:
    """Whose neighbours are wanted: one, several, or (None) all."""

    side: str
    asked: object

    @classmethod
    def of(cls, item: object, user: object, everything: bool, model: Model | None) -> "Subjects":
        if (item is not None) + (user is not None) + everything != 1:
            raise UsageError("Give either --item ID, --user ID or --all.")
        sides = {part.side for part in model.neighbourly} if model and not model.is_stored else ()
        if user is not None or (everything and sides == {"user"}):
            return cls("user", user)
        return cls("item", item)

    @property
    def usual_model(self) -> str:
        return next(part.as_model() for part in PAIR if part.side == self.side)

    def answer(
        self, recommender: Recommender, rules: Rules, within_k: bool, by_id: bool = False
    ) -> Relation:
        """The answer of `similar`. With `by_id`, an unknown id or a title just gets no rows."""
        part = compared_by(recommender.model, self.side)
        each = several(self.asked) if self.asked is not None else []
        ids = [as_id(one) if by_id else recommender.ids.resolve(self.side, one) for one in each]
        is_one = bool(each) and each[0] is self.asked
        asked = None if self.asked is None else typed(ids)
        return similar(recommender, part, asked, rules, within_k, is_one)

    def nearest(self, recommender: Recommender, rules: Rules) -> Relation:
        """(source, rank, neighbour, similarity), by number, for every source of this side."""
        part, graph = compared_by(recommender.model, self.side), recommender.graph
        pages = _pages(graph, graph.numbers(self.side), "all")
        lists, _ = _neighbours(recommender, part, pages, rules, within_k=False)
        return pages.keep(lists, part.kernel(graph).job(recommender.data.backend))


def compared_by(model: Model, side: str) -> Neighbourly:
    """The part that says what is similar."""
    for part in model.neighbourly:
        if part.side == side:
            return part
    raise UsageError(f"{model.name} has no {side} neighbours. Leave the model out.")


def similar(
    recommender: Recommender,
    part: Neighbourly,
    asked: Relation | None,
    rules: Rules,
    within_k: bool,
    is_one: bool = False,
) -> Relation:
    """`asked` has the sources' ids; None is all. Rules reach past K unless `within_k`."""
    graph, side = recommender.graph, part.side
    size: Size = "all" if asked is None else "few" if is_one else "many"
    sources = graph.numbers(side)
    if asked is not None:
        sources = sources.among("id", asked, "id")
    pages = _pages(graph, sources, size)
    sources, plain = pages.served, part.plain_kernel(graph)
    lists, rulebook = _neighbours(recommender, part, pages, rules, within_k)
    kernel = part.kernel(graph) if asked is None else part.kernel(graph).for_sources(sources)
    supports = step(
        "tasks/show/supports",
        neighbours=lists,
        links=plain.counted_links,
        own_links=plain.counted_links.per("source").among("source", sources),
        sizes=plain.sizes,
        vias=plain.via_facts["vias"],
    )
    answer = step(
        "tasks/show/similar",
        supports=pages.keep(supports, kernel.job(recommender.data.backend)),
        sources=sources,
        source_id=Text(f"{side}_id"),
        pinned=[id for _, id in rules.pin],
        labels=recommender.ids.labels(side, rulebook.pins),
    )
    hidden = [f"{side}_id"] if is_one else []
    hidden += [] if plain.nouns[1] == "basket" else ["confidence", "lift"]
    return answer.without(*hidden, *([] if rulebook.pins else ["pinned"]))


def _pages(graph: Graph, sources: Relation, size: Size) -> Recipients:
    """A product's page takes the place of a user, and has the product's number."""
    sources = sources.once() if size == "few" else sources.kept()
    return Recipients(
        graph, sources, size, viewed=sources.columns(user_no="number", item_no="number")
    )


def _neighbours(
    recommender: Recommender, part: Neighbourly, pages: Recipients, rules: Rules, within_k: bool
) -> tuple[Relation, Rulebook]:
    """(source, rank, neighbour, similarity), and the rules that chose them."""
    if part.side == "user" and rules.about_items:
        raise UsageError(f"{rules.about_items} is about items. Leave it out with --user.")
    reader = recommender.rule_reader(rules, pages, side=part.side, are_pages=True)
    rulebook = reader.rulebook(lambda: recommender.likeness, unwanted=pages.viewed)
    kernel = part.kernel(recommender.graph)
    fits_in_k = isinstance(rules.n, int) and rules.n <= part.k and rulebook.is_empty
    stored = recommender.finder.ready(kernel) if within_k or fits_in_k else None
    if pages.size != "all":
        kernel = kernel.for_sources(pages.served)
    if stored:
        candidates = packing.unpacked(stored.per("via").among("via", pages.served))
        candidates = candidates.without("rank").costing(kernel.costs)
    else:
        candidates = _counted(kernel, within_k)
    return _listed(candidates, rulebook, rules.n, part.side), rulebook


def _counted(kernel: Kernel, within_k: bool) -> Relation:
    """(source, neighbour, similarity), for all that have something in common."""
    similarities = kernel.similarities
    if kernel.settings.normalize:
        similarities = step("parts/kernel/normalized", neighbours=similarities)
    return nearest(similarities, kernel.settings.k).without("rank") if within_k else similarities


def _listed(candidates: Relation, rulebook: Rulebook, n: int, side: str) -> Relation:
    """(source, rank, neighbour, similarity), under the rules."""
    if side == "user":
        return nearest(rulebook.limits.permitted(candidates, "source", "neighbour"), n)
    scores = candidates.columns(user_no="source", item_no="neighbour", score="similarity")
    lists = rulebook.lists(scores, n)
    return lists.columns("rank", source="user_no", neighbour="item_no", similarity="score")
