"""A shop's data without the lines that are no products, and what that data supports."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import cached_property

from cfsql.engine.base import Backend, Row
from cfsql.engine.plan import Relation, step, union
from cfsql.ingest.merge import Load
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import Subject
from cfsql.ingest.sources import Source
from cfsql.parts.catalogue import Catalogue
from cfsql.parts.log import Log
from cfsql.parts.recipients import Recipients
from cfsql.ranking.model import Model
from cfsql.ranking.rules import Rules
from cfsql.tasks.ids import typed
from cfsql.tasks.recommend import Recommender
from cfsql.workspace.base import Data, Result, Sink, Workspace


@dataclass(frozen=True)
class Traits:
    """The row of sql/site/traits.sql, and what describes the items."""

    present: datetime | None = None
    has_times: bool = False
    has_sales: bool = False
    is_funnel: bool = False
    has_repeats: bool = False
    has_baskets: bool = False
    pairs: int = 0
    busy_days: int = 0
    has_titles: bool = False
    has_attributes: bool = False


def not_products(data: Data) -> list[Row]:
    """The rows of sql/site/not_products.sql."""
    log, catalogue = data.log(), data.catalogue()
    catalogued = catalogue.rows("item_id") if catalogue else typed([]).columns(item_id="id")
    inputs = {"ledger": log.ledger, "titles": data.titles(), "catalogued": catalogued}
    return data.backend.rows(step("site/not_products", **inputs))


def _without(rows: Relation, ids: Sequence[str]) -> Relation:
    return rows.outside("item_id", step("parts/data/ids", ids=list(ids)), "id") if ids else rows


@dataclass(frozen=True)
class _Products(Catalogue):
    left_out: Sequence[str] = field(default=())

    def rows(self, name: str | None = None) -> Relation:
        return _without(super().rows(name), self.left_out)


@dataclass
class Shop:
    """The `Data` that a site learns from. The database itself keeps every line."""

    workspace: Workspace
    left_out: Sequence[str]
    # A database keeps descriptions from earlier loads. Those that the site's file does not name
    # would pass for new products, or keep the real ones out of every list.
    loads: Sequence[Load]

    @property
    def backend(self) -> Backend:
        return self.workspace.backend

    def log(self, may_be_empty: bool = False) -> Log:
        whole = self.workspace.log(may_be_empty)
        if not self.left_out:
            return whole
        pairs, events = (_without(rows, self.left_out) for rows in (whole.pairs, whole.events))
        ledger = _without(whole.ledger, self.left_out)
        return Log(pairs, events, whole.meanings, ledger)

    def catalogue(self) -> Catalogue | None:
        whole = self.workspace.catalogue()
        if whole is None or all(one.catalogue is None for one in self.loads):
            return None
        described = {one.name: getattr(whole, one.name) for one in fields(whole)}
        return _Products(**described, left_out=self.left_out)

    def titles(self) -> Relation:
        titles = _without(self.workspace.titles(), self.left_out)
        if any(one.titles is not None for one in self.loads):
            return titles
        known = [self.workspace.log().events]
        if catalogue := self.catalogue():
            known.append(catalogue.rows("item_id"))
        ids = union(rows.columns("item_id") for rows in known)
        return titles.among("item_id", ids, "item_id").kept()

    def people(self) -> Relation | None:
        return self.workspace.people()

    def labels(self, items: Relation) -> Relation:
        return self.workspace.labels(items)

    def read(
        self, source: Source, content: Subject, reading: Reading, needs: Collection[str] = ()
    ) -> Relation:
        return self.workspace.read(source, content, reading, needs)

    def deliver(self, sink: Sink[Result], answer: Relation) -> Result:
        return self.workspace.deliver(sink, answer)

    def check(self, model: Model, rules: Rules) -> None:
        """Raises if the data lacks what they need. It plans the lists, and makes none."""
        recommender = Recommender(self, model)
        recommender.ranking(Recipients.everyone(recommender.graph), rules)

    @cached_property
    def traits(self) -> Traits:
        log, catalogue = self.log(), self.catalogue()
        [found] = self.backend.rows(step("site/traits", ledger=log.ledger, clock=log.clock))
        return Traits(
            **found,
            has_titles=self.backend.value(self.titles().count()) > 0,
            has_attributes=bool(catalogue and catalogue.attribute_columns),
        )
