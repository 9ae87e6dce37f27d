"""`similar`: the nearest of some items or users, or of all, under the rules of a list."""

from dataclasses import dataclass, replace

from cfsql.engine.plan import Relation, Text, among, count, step, without
from cfsql.errors import UsageError
from cfsql.models.audience import Audience, Size
from cfsql.models.graph import links
from cfsql.models.neighbours import Kernel
from cfsql.models.rules import Rules, top
from cfsql.models.settings import Model, Part
from cfsql.tasks.data import as_id, several, typed
from cfsql.tasks.recommend import Server


@dataclass(frozen=True)
class Subjects:
    """Whose neighbours are wanted: one, several, or (None) all."""

    side: str
    asked: object

    @classmethod
    def of(cls, item: object, user: object, everything: bool, model: str | None) -> "Subjects":
        if (item is not None) + (user is not None) + everything != 1:
            raise UsageError("Give either --item ID, --user ID or --all.")
        if user is not None or (everything and model == "usercf"):
            return cls("user", user)
        return cls("item", item)

    def answer(self, server: Server, rules: Rules, within_k: bool, by_id: bool = False) -> Relation:
        """`by_id` takes the ids on trust, and leaves the checks to the caller."""
        server = server.anew(compared_by(server.model, self.side))
        if rules.exclude_pairs is not None and not server.reading.columns:
            # Both columns hold the same kind of id, so they go by position.
            server.reading = replace(server.reading, columns={"user": "1", "item": "2"})
        if not by_id:
            server.check_data(rules)
        each = several(self.asked) if self.asked is not None else []
        ids = [as_id(one) if by_id else server.ids.resolve(self.side, one) for one in each]
        is_one = bool(each) and each[0] is self.asked
        answer = similar(
            server, None if self.asked is None else typed(ids), rules, within_k, is_one
        )
        if not by_id:
            server.check()
        return answer


def compared_by(model: Model, side: str) -> Model:
    """The model with only the part that says what is similar."""
    for name in ("user",) if side == "user" else ("item", "content"):
        if name in model.parts:
            # The other parts may have numbered more items, and `fit` has stored those numbers.
            return replace(model, parts={name: model.parts[name], **model.parts})
    raise UsageError(f"{model.name} has no {side} neighbours. Leave the model out.")


def similar(
    server: Server, asked: Relation | None, rules: Rules, within_k: bool, is_one: bool = False
) -> Relation:
    """`asked` has the sources' ids; None is all. Rules reach past K unless `within_k`."""
    graph, part = server.graph, next(iter(server.model.parts.values()))
    side = "user" if part.name == "user" else "item"
    if side == "user" and (rules.where or rules.max_per):
        raise UsageError("--where and --max-per are about items. Leave them out with --user.")
    size: Size = "all" if asked is None else "few" if is_one else "many"
    sources = graph.numbers(side)
    if asked is not None:
        sources = among(sources, "id", asked, "id")
    sources = sources.once() if size == "few" else sources.kept()
    audience = Audience(graph, sources, size)

    kernel, counting = Kernel.of(graph, part), Kernel.of(graph, _unweighted(part))
    if side == "user" and part.recency:
        kernel = kernel.for_links(links(graph.ties(part, part.recency), "user"))
    if asked is not None:
        kernel, counting = kernel.for_sources(sources), counting.for_sources(sources)
    scores = step("extras/as_scores", similarities=kernel.similarities, normalize=part.normalize)
    if within_k:
        scores = without(top(scores, part.k), "rank")
    counted = counting.sized_by
    if part.max_degree:
        counted = among(counted, "via", counting.vias, "via")
    supports = step(
        "extras/supports",
        lists=server.limits(rules, audience, side).lists(scores, rules.n),
        shared=counting.overlaps,
        counts=step("extras/counts", links=counted).kept(),
        vias=count(counting.vias),
    )
    answer = step(
        "tasks/show/similar",
        supports=audience.keep(supports, kernel.batches(server.data.backend)),
        sources=sources,
        source_id=Text(f"{side}_id"),
        labels=server.ids.labels(side),
    )
    hidden = [f"{side}_id"] * is_one + ["confidence", "lift"] * (part.via != "basket")
    return without(answer, *hidden)


def _unweighted(part: Part) -> Part:
    """What two have in common is counted over whole histories."""
    return replace(part, window=None, recency=0.0, min_support=1)
