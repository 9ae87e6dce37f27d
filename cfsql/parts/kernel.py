"""The kernel: neighbours from links. Each part only says what its links are."""

from dataclasses import dataclass, replace
from functools import cached_property

from cfsql.engine import counting, packing, sqlfiles
from cfsql.engine.base import Backend
from cfsql.engine.plan import Job, Relation, Value, step
from cfsql.engine.reporter import counted
from cfsql.parts.recipients import Recipients
from cfsql.parts.settings import Similarity

_COSTLY_PAIRS = 2 * 10**9  # a minute or two on two cores


def top(scores: Relation, n: int) -> Relation:
    """Each user's n best, with their ranks."""
    best = packing.contenders(scores, "user_no", "score", n)
    return step("parts/kernel/lists", scores=best, n=n)


def nearest(similarities: Relation, k: int) -> Relation:
    """Each source's k most similar, with their ranks."""
    best = packing.contenders(similarities, "source", "similarity", k)
    return step("parts/kernel/neighbours", similarities=best, k=k)


@dataclass(frozen=True)
class Kernel:
    """A source is what gets neighbours, and a via is where two sources meet."""

    settings: Similarity
    nouns: tuple[str, str]  # what the sources and the vias are, for messages
    numbers: Relation  # of the sources
    met: Relation  # every source's links, packed by via
    sized_by: Relation  # the links that give a source its size, in order of source
    asking: Relation  # the links of the sources whose neighbours are wanted
    asking_sized_by: Relation
    asks_with_weights: bool = False  # even where the links in `met` have none

    @classmethod
    def of(
        cls,
        settings: Similarity,
        nouns: tuple[str, str],
        numbers: Relation,
        met: Relation,
        links: Relation,
    ) -> "Kernel":
        return cls(settings, nouns, numbers, met, links, links, links)

    def for_sources(self, chosen: Relation, key: str = "number") -> "Kernel":
        return replace(self, asking=self.asking.among("source", chosen, key))

    def for_links(self, asking: Relation) -> "Kernel":
        """For sources that bring their own links, as a visitor does."""
        return replace(self, asking=asking, asking_sized_by=asking)

    def tables(self) -> dict[str, Relation]:
        """What it reads to count the neighbours of any source."""
        return {
            "packed_links": self.met,
            "links": self.sized_by.table(),
            "asking_links": self.asking.table(),
            "norms": self.norms,
            "via_facts": self.via_facts,
        } | {name: value.relation for name, value in self._population("parts/kernel/vias").items()}

    def step(self, file: str, macros: tuple[str, ...] = (), /, **inputs: object) -> Relation:
        """A step that may use the formulas of the similarity."""
        return self.settings.step(
            file, (*self.settings.measure, *macros), **self._population(file) | inputs
        )

    def _population(self, file: str) -> dict[str, Value]:
        """The facts about all sources that a file reads under this similarity."""
        facts = step("parts/kernel/population", links=self.sized_by)
        named = sqlfiles.query(file, self.settings.measure).parameters
        return {name: facts[name] for name in ("sources", "mean_size") if name in named}

    @cached_property
    def vias(self) -> Relation:
        return self.step("parts/kernel/vias", packed=self.met)

    @property
    def via_facts(self) -> Relation:
        return step("parts/kernel/via_facts", vias=self.vias).kept()

    @property
    def counted_links(self) -> Relation:
        """Without the vias that --max-degree leaves out."""
        if self.settings.max_degree is None:
            return self.sized_by
        return self.sized_by.among("via", self.vias, "via")

    @property
    def sizes(self) -> Relation:
        return step("parts/data/counts", links=self.counted_links).kept()

    @cached_property
    def norms(self) -> Relation:
        return self.step("parts/kernel/norms", links=self.sized_by).kept()

    @cached_property
    def costs(self) -> Relation:
        return packing.meetings(self.asking, "source", self.vias)

    @cached_property
    def overlaps(self) -> Relation:
        has_weights = self.met.arguments["has_weights"]
        overlaps = self.step(
            "parts/kernel/overlaps",
            packing.weighing(has_weights),
            source_links=packing.bounded(self.asking.per("source"), "source", self.vias),
            vias=self.vias,
            highest=self.numbers.count(),
            is_weighted=has_weights or self.asks_with_weights or self.via_facts["is_weighted"],
        )
        return counting.with_shortcut(overlaps, self.asking, self.via_facts)

    @cached_property
    def similarities(self) -> Relation:
        if self.asking_sized_by is self.sized_by:
            own = self.norms.per("source")
        else:
            own = self.step("parts/kernel/norms", links=self.asking_sized_by.per("source"))
        return self.step(
            "parts/kernel/similarities", shared=self.overlaps, norms=self.norms, source_norms=own
        )

    def nearest(self) -> Relation:
        """Packed: a row for each source, with its K nearest."""
        found = nearest(self.similarities, self.settings.k)
        if self.settings.normalize:
            found = step("parts/kernel/normalized", neighbours=found)
        return packing.packed_neighbours(found)

    def job(self, backend: Backend) -> Job:
        label = f"Finding {self.nouns[0]} neighbours"
        return Job(label, self.numbers.count(), lambda: self._warn(backend))

    def left_out(self, backend: Backend) -> int:
        """How many vias --max-degree leaves out."""
        return int(backend.value(self.met.count()) - backend.value(self.via_facts["vias"]))

    def _warn(self, backend: Backend) -> None:
        (source, via), most, facts = self.nouns, self.settings.max_degree, self.via_facts
        if most is not None and (left_out := self.left_out(backend)):
            backend.reporter.note(
                f"--max-degree leaves {counted(left_out, via)} with more than "
                f"{counted(most, source)} out of the co-occurrence counts."
            )
        if backend.value(facts["pairs"]) < _COSTLY_PAIRS:
            return
        if (pairs := backend.value(self.costs.total("cost"))) >= _COSTLY_PAIRS:
            backend.reporter.note(
                f"This is a costly run: it counts {pairs:,} pairs of {source}s, and the "
                f"busiest {via} has {counted(backend.value(facts['largest']), source)}. "
                f"--max-degree D leaves out {via}s with more than D; `cfsql info` shows the "
                "cost of each model."
            )


class Finder:
    """Gets neighbours in the cheapest way: stored, cut from a larger K, or only those needed."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self._largest: dict[tuple[str, bool], tuple[int, Relation]] = {}

    def of_all(self, kernel: Kernel) -> Relation:
        """Every source's neighbours, cut from those for a larger K if they are at hand."""
        k, key = kernel.settings.k, (kernel.similarities.recipe, kernel.settings.normalize)
        largest, relation = self._largest.get(key, (0, None))
        if relation and largest > k and self.backend.has(relation):
            return packing.nearest(relation, k)
        relation = kernel.nearest().kept(kernel.job(self.backend))
        self._largest[key] = k, relation
        return relation

    def of_items(self, kernel: Kernel, recipients: Recipients) -> Relation:
        """The neighbours of the recipients' own items, and perhaps of other items."""
        if recipients.size in ("few", "many"):
            return self.of_chosen(kernel, recipients.had)
        return self.of_all(kernel)

    def of_chosen(self, kernel: Kernel, chosen: Relation) -> Relation:
        """The neighbours of the items in the column item_no, and perhaps of other items."""
        return self.ready(kernel) or self.of_all(kernel.for_sources(chosen.kept(), "item_no"))

    def of_users(self, everyones: Kernel, theirs: Kernel, recipients: Recipients) -> Relation:
        """The neighbours of the recipients, and of no one else."""
        if not recipients.are_visitors and (ready := self.ready(everyones)):
            return ready if recipients.size == "all" else ready.among("via", recipients.served)
        return theirs.nearest().once() if recipients.size == "few" else self.of_all(theirs)

    def ready(self, kernel: Kernel) -> Relation | None:
        """Every source's neighbours, if they are stored or have been counted already."""
        return self.of_all(kernel) if self.backend.has(kernel.nearest()) else None
