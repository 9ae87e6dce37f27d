"""How alike two items look in one list: for --variety, and for the metric `likeness`."""

from collections.abc import Sequence
from dataclasses import dataclass

from cfsql.engine import packing
from cfsql.engine.plan import Relation, step, union
from cfsql.parts.catalogue import Catalogue, attributes
from cfsql.parts.graph import Graph
from cfsql.parts.item import ItemCF
from cfsql.parts.kernel import Finder


@dataclass(frozen=True)
class Likeness:
    """The likeness of x to y is the sum, over the vias that they share, of mark(x) * trait(y).

    With titles or attributes, the vias are words and values, and that is their cosine. Without,
    the vias are items: x marks its nearest neighbours by co-occurrence, and y's trait is itself.
    """

    graph: Graph
    finder: Finder
    described: Catalogue | None
    is_for_few: bool = False

    def tables(self) -> dict[str, Relation]:
        if self.described:
            return {"profiles": self._profiles(self.described)}
        return {"learned_pairs": self.graph.pairs}

    def of(self, listed: Sequence[Relation]) -> tuple[Relation, Relation]:
        """Marks and traits (item_no, via, weight), at least of the items in these relations."""
        if self.described:
            return self._profiles(self.described), self._profiles(self.described)
        kernel = ItemCF().kernel(self.graph)
        if self.is_for_few:
            nearest = self.finder.of_chosen(kernel, union(listed))
        else:
            nearest = self.finder.of_all(kernel)
        marks = packing.unpacked(nearest).columns(
            item_no="source", via="neighbour", weight="similarity"
        )
        return marks, self.graph.items.columns(item_no="number", via="number", weight="1")

    def of_lists(self, lists: Relation) -> Relation:
        """(user_no, likeness): the mean over the pairs of items in each list that has a pair."""
        marks, traits = self.of([lists.columns("item_no")])
        return step("ranking/list_likeness", lists=lists, marks=marks, traits=traits)

    def _profiles(self, catalogue: Catalogue) -> Relation:
        values = catalogue.values(dict.fromkeys(catalogue.attribute_columns), "--variety")
        values += catalogue.words(["title"])
        described = attributes(values, self.graph.items)
        return step("ranking/profiles", attributes=described).kept()
