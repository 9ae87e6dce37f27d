"""Items with like attributes in the catalogue. It needs no ratings of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from cfsql.engine import packing
from cfsql.engine.plan import Relation, step
from cfsql.errors import DataError
from cfsql.options import names, option
from cfsql.parts.base import Ballot, Feature, Neighbourly, Reason, Tables, Voting
from cfsql.parts.catalogue import Catalogue, attributes, required
from cfsql.parts.features import PriceGap
from cfsql.parts.graph import Graph
from cfsql.parts.kernel import Kernel
from cfsql.parts.settings import SIMILAR, Similarity
from cfsql.parts.tuning import Facts

_REASON = Reason("content", "like {cause} ({detail})", "history")


@dataclass(frozen=True)
class Content(Neighbourly):
    name = "content"
    summary = "items with like attributes in the catalogue, new ones too"
    fixed = tuple(name for name in Similarity.declared() if name != "k")

    attributes: tuple[str, ...] = option(
        (),
        "A,B",
        "The catalogue's columns that content compares; by default all that hold text.",
        parse=names,
        heading=SIMILAR,
    )
    words: tuple[str, ...] = option(
        (),
        "A,B",
        "Content also compares the words in these columns. `title` needs no catalogue.",
        parse=names,
        heading=SIMILAR,
    )

    def described(self, catalogue: Callable[[], Catalogue | None], titles: Relation) -> Catalogue:
        if "title" in map(str.casefold, self.words):
            return (catalogue() or Catalogue()).with_titles(titles)
        return required(catalogue(), f"{self.name}, without --words title,")

    @classmethod
    def panel(cls, facts: Facts) -> list[dict[str, Any]]:
        usual = {"k": 100, "power": 2.0, "recency": 1.0 if facts.is_ordered else 0.0}
        panel = [usual] if facts.catalogue and facts.catalogue.attribute_columns else []
        return [*panel, usual | {"words": ("title",)}] if facts.has_titles else panel

    @classmethod
    def features(cls, facts: Facts) -> list[Feature]:
        columns = facts.catalogue.is_text if facts.catalogue else {}
        prices = [name for name, text in columns.items() if "price" in name.lower() and not text]
        return [PriceGap(name) for name in prices[:1]]

    def kernel(self, graph: Graph) -> Kernel:
        catalogued = required(graph.catalogue, self.name).listed.count()
        inputs = {"attributes": self._attributes(graph), "catalogued": catalogued}
        links = self.step("parts/attribute_links", **inputs).kept()
        met = packing.packed(links, has_weights=True)
        return Kernel.of(self, ("item", "attribute"), graph.items, met, links)

    def tables(self, ballot: Ballot) -> Tables:
        return super().tables(ballot) | {"attributes": self._attributes(ballot.graph)}

    def votings(self, ballot: Ballot) -> list[Voting]:
        def shared(pairs: Relation) -> Relation:
            described = self._attributes(ballot.graph)
            return step("parts/shared_reasons", pairs=pairs, attributes=described)

        neighbours = ballot.finder.of_items(self.kernel(ballot.graph), ballot.recipients)
        reason = replace(_REASON, details=(shared,))
        return [self.voting(ballot, reason, self.history_votes(ballot, neighbours))]

    def _attributes(self, graph: Graph) -> Relation:
        catalogue = required(graph.catalogue, self.name)
        worded = {name.casefold() for name in self.words}
        usual = [name for name in catalogue.attribute_columns if name.casefold() not in worded]
        values = catalogue.values(dict.fromkeys(self.attributes or usual), "--attributes")
        if not (values or self.words):
            raise DataError(
                "content needs columns to compare items by, and the catalogue has no text beside "
                "the titles. Use --words title, or name some with --attributes. "
                f"{catalogue.choices}"
            )
        return attributes(values + catalogue.words(self.words), graph.items).kept()
