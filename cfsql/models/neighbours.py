"""The kernel: neighbours from links. Each kind of model only says what its links are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from cfsql.engine.base import Backend
from cfsql.engine.plan import Batches, Relation, Text, among, batch, contenders, count, step
from cfsql.engine.reporter import counted
from cfsql.models.audience import Audience
from cfsql.models.graph import Graph, links, ordered, packed
from cfsql.models.settings import Part

_COSTLY_PAIRS = 2 * 10**9  # a minute or two on two cores


@dataclass(frozen=True)
class Kernel:
    part: Part
    numbers: Relation  # of the sources
    met: Relation  # every source's links, packed by via
    sized_by: Relation  # the links that give a source its size
    asking: Relation  # the links of the sources whose neighbours are wanted
    asking_sized_by: Relation

    @classmethod
    def of(cls, graph: Graph, part: Part) -> "Kernel":
        people = graph.baskets() if part.via == "basket" else graph
        if part.name == "content":
            by_via = by_source = sized_by = graph.attribute_links(part)
        elif part.name == "user":
            by_via = links(people.ties_by_item(part), "user")
            by_source = sized_by = links(people.ties(part), "user")
        else:
            by_via = links(people.ties(part), "item")
            by_source = sized_by = links(people.ties_by_item(part), "item")
        if part.window:
            by_via = step("extras/step_links", log=people.valued(part)).kept()
            by_source = ordered(by_via, "source")
        met = packed(by_via, part.is_weighted or part.name == "content")
        return cls(part, graph.numbers(part.name), met, sized_by, by_source, sized_by)

    def for_sources(self, chosen: Relation, key: str = "number") -> "Kernel":
        return replace(self, asking=among(self.asking, "source", chosen, key))

    def for_links(self, asking: Relation) -> "Kernel":
        """For sources that bring their own links, as a visitor does."""
        return replace(self, asking=asking, asking_sized_by=asking)

    def step(self, file: str, **inputs: object) -> Relation:
        population = step("runtime/population", links=self.sized_by)
        facts = {name: population[name] for name in ("sources", "mean_size")}
        return step(file, self.part.measure, **vars(self.part) | facts | inputs)

    @cached_property
    def vias(self) -> Relation:
        return self.step("algorithm/vias", packed=self.met)

    @property
    def via_facts(self) -> Relation:
        return step("runtime/via_facts", vias=self.vias)

    def _reach(self, asking: Relation) -> Relation:
        steps = self.part.window
        return self.step("extras/window_links", links=asking, steps=steps) if steps else asking

    @cached_property
    def costs(self) -> Relation:
        columns = {"owner": Text("source"), "via": Text("via")}
        return step("runtime/costs", entries=self._reach(self.asking), peaks=self.vias, **columns)

    @cached_property
    def overlaps(self) -> Relation:
        source_links = step(
            "runtime/bounded",
            entries=self._reach(batch(self.asking, "source")),
            peaks=self.vias,
            owner=Text("source"),
            via=Text("via"),
            power=1,
        )
        part, has_weights = self.part, self.met.arguments["has_weights"]
        is_weighted = has_weights or part.window or (part.name == "user" and part.recency)
        return self.step(
            "algorithm/overlaps",
            source_links=source_links,
            vias=self.vias,
            has_weights=has_weights,
            highest=count(self.numbers),
            is_weighted=bool(is_weighted) or self.via_facts["is_weighted"],
        )

    @cached_property
    def similarities(self) -> Relation:
        norms = self.step("algorithm/norms", links=self.sized_by).kept()
        if self.asking_sized_by is self.sized_by:
            own = batch(norms, "source")
        else:
            own = self.step("algorithm/norms", links=batch(self.asking_sized_by, "source"))
        return self.step(
            "algorithm/similarities", shared=self.overlaps, norms=norms, source_norms=own
        )

    def nearest(self, k: int) -> Relation:
        """Packed: a row for each source."""
        candidates = contenders(self.similarities, "source", "similarity", k)
        found = step("algorithm/neighbours", similarities=candidates, k=k)
        if self.part.normalize:
            found = step("extras/normalized", neighbours=found)
        return step("runtime/packed_neighbours", neighbours=found)

    def batches(self, backend: Backend) -> Batches:
        label = f"Finding {self.part.name} neighbours"
        return Batches(label, self.costs, count(self.numbers), lambda: self._warn(backend))

    def _warn(self, backend: Backend) -> None:
        part = self.part
        source, via = ("user", "item") if part.name == "user" else ("item", part.via)
        via = "attribute" if part.name == "content" else "step" if part.window else via
        facts = self.via_facts
        if part.max_degree is not None:
            every = replace(self, part=replace(part, max_degree=None)).via_facts
            left_out = backend.value(every["vias"]) - backend.value(facts["vias"])
            backend.reporter.note(
                f"--max-degree leaves {counted(left_out, via)} with more than "
                f"{counted(part.max_degree, source)} out of the co-occurrence counts."
            )
        if backend.value(facts["pairs"]) >= _COSTLY_PAIRS:
            pairs = backend.value(step("runtime/total_cost", costs=self.costs)["cost"])
            if pairs >= _COSTLY_PAIRS:
                backend.reporter.note(
                    f"This is a costly run: it counts {pairs:,} pairs of {source}s, and the "
                    f"busiest {via} has {counted(backend.value(facts['largest']), source)}. "
                    f"--max-degree D leaves out {via}s with more than D; `cfsql info` shows the "
                    "cost of each model."
                )


class Finder:
    """Gets neighbours in the cheapest way: stored, cut from a larger K, or only those needed."""

    def __init__(
        self,
        backend: Backend,
        exported: Callable[[Part], Relation | None] = lambda _: None,
        finds_all: bool = False,
    ) -> None:
        """`exported` gives item_neighbours or user_neighbours, if they hold a part's neighbours."""
        self.backend, self._exported, self._finds_all = backend, exported, finds_all
        self._largest: dict[tuple[str, bool], tuple[int, Relation]] = {}

    def found(self) -> list[Relation]:
        """What a later, smaller K could be cut from."""
        return [relation for _, relation in self._largest.values()]

    def of_all(self, graph: Graph, part: Part) -> Relation:
        kernel = Kernel.of(graph, part)
        if part.name == "user":
            kernel = self._for_users(kernel, Audience.everyone(graph))
        return self._found(kernel)

    def of_items(self, graph: Graph, part: Part, audience: Audience) -> Relation:
        """Those of the audience's items at least, and of all items if a second hop needs them."""
        if audience.size not in ("few", "many"):
            return self._ready(graph, part, graph.items) or self.of_all(graph, part)
        return self.of_chosen(graph, part, audience.seen)

    def of_chosen(self, graph: Graph, part: Part, chosen: Relation) -> Relation:
        """Those of the items in a column item_no, at least."""
        wanted = among(graph.items, "number", chosen, "item_no")
        return self._ready(graph, part, wanted) or self._found(
            Kernel.of(graph, part).for_sources(chosen.kept(), "item_no")
        )

    def of_users(self, graph: Graph, part: Part, audience: Audience) -> Relation:
        if not audience.are_visitors and (ready := self._ready(graph, part, audience.served)):
            return ready if audience.size == "all" else among(ready, "via", audience.served)
        kernel = self._for_users(Kernel.of(graph, part), audience)
        return kernel.nearest(part.k).once() if audience.size == "few" else self._found(kernel)

    def _for_users(self, kernel: Kernel, audience: Audience) -> Kernel:
        return kernel.for_links(links(audience.history(kernel.part), "user"))

    def _ready(self, graph: Graph, part: Part, wanted: Relation) -> Relation | None:
        kernel = Kernel.of(graph, part)
        if part.name == "user":
            kernel = self._for_users(kernel, Audience.everyone(graph))
        if self._finds_all or self.backend.has(kernel.nearest(part.k)):
            return self._found(kernel)
        if stored := self._exported(part):
            rows = step(
                "runtime/numbered_neighbours",
                stored=stored,
                source_id=Text(f"{part.name}_id"),
                sources=wanted,
                numbers=kernel.numbers,
            ).kept()
            packed = step("runtime/packed_neighbours", neighbours=batch(rows, "source"))
            costs = step("runtime/flat_costs", entries=rows, owner=Text("source"), cost=1)
            return packed.kept(Batches("Reading neighbours", costs, count(rows)))
        return None

    def _found(self, kernel: Kernel) -> Relation:
        k, key = kernel.part.k, (kernel.similarities.recipe, kernel.part.normalize)
        largest, relation = self._largest.get(key, (0, None))
        if relation and largest > k and self.backend.has(relation):
            return step("runtime/nearest", packed=relation, k=k)
        relation = kernel.nearest(k).kept(kernel.batches(self.backend))
        self._largest[key] = k, relation
        return relation
