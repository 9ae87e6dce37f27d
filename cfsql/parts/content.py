"""Items with like attributes in the catalogue. It needs no ratings of them."""

from dataclasses import dataclass, replace

from cfsql.engine import packing
from cfsql.engine.plan import Relation, step
from cfsql.errors import DataError
from cfsql.options import names, option
from cfsql.parts.base import Ballot, Neighbourly, Reason, Tables, Voting
from cfsql.parts.graph import Graph, required
from cfsql.parts.kernel import Kernel
from cfsql.parts.settings import SIMILAR, Similarity

_REASON = Reason("content", "like {cause} ({detail})", "history")


@dataclass(frozen=True)
class Content(Neighbourly):
    name = "content"
    summary = "items with like attributes in the catalogue, new ones too"
    reads_catalogue = True
    fixed = tuple(name for name in Similarity.declared() if name != "k")

    attributes: tuple[str, ...] = option(
        (),
        "A,B",
        "The catalogue's columns that content compares; by default all that hold text.",
        parse=names,
        heading=SIMILAR,
    )

    def kernel(self, graph: Graph) -> Kernel:
        catalogued = required(graph.catalogue, self.name).rows("item_id").count()
        inputs = {"attributes": self._attributes(graph), "catalogued": catalogued}
        links = self.step("parts/attribute_links", **inputs).kept()
        met = packing.packed(links, has_weights=True)
        return Kernel.of(self, ("item", "attribute"), graph.items, met, links)

    def tables(self, ballot: Ballot) -> Tables:
        return super().tables(ballot) | {"attributes": self._attributes(ballot.graph)}

    def votings(self, ballot: Ballot) -> list[Voting]:
        def with_shared_attributes(reasons: Relation) -> Relation:
            attributes = self._attributes(ballot.graph)
            return step("parts/shared_reasons", reasons=reasons, attributes=attributes)

        neighbours = ballot.finder.of_items(self.kernel(ballot.graph), ballot.recipients)
        voting = self.voting(ballot, _REASON, self.history_votes(ballot, neighbours))
        return [replace(voting, detailed=with_shared_attributes)]

    def _attributes(self, graph: Graph) -> Relation:
        catalogue = required(graph.catalogue, self.name)
        if not (columns := self.attributes or catalogue.attribute_columns):
            raise DataError(
                "content needs columns to compare items by, and the catalogue has no text beside "
                f"the titles. Name some with --attributes. {catalogue.choices}"
            )
        return catalogue.attributes(graph.items, dict.fromkeys(columns), "--attributes").kept()
