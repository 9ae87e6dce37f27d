"""The tables that all placements of a target share: users, items, the catalogue and the history."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from cfsql.engine.plan import Relation, Text, step, union
from cfsql.parts.graph import numbers
from cfsql.serving.target import Row
from cfsql.workspace.base import Data

Table = Relation | Sequence[Row]


@dataclass(frozen=True)
class Shared:
    data: Data
    named_items: Sequence[Relation]  # (id): what the placements can list
    named_users: Sequence[Relation]  # (id): those whom a rule names

    @cached_property
    def items(self) -> Relation:
        """(number, id)."""
        named = [*self.named_items]
        if catalogue := self.data.catalogue():
            named.append(catalogue.rows("item_id").columns(id="item_id"))
        return numbers(union(named), "id")

    @cached_property
    def users(self) -> Relation:
        """(number, id). The log's users have the numbers that every model gives them."""
        known = numbers(self.data.log().pairs, "user_id")
        if not self.named_users:
            return known
        others = union(self.named_users).outside("id", known, "id")
        later = step("parts/data/numbers", named=others, id=Text("id"), after=known.count())
        return union([known, later]).kept()

    def renumbering(self, own_items: Relation) -> Relation:
        return step("tasks/publish/renumbering", own=own_items, shared=self.items).kept()

    @cached_property
    def attributes(self) -> Relation:
        return step("tasks/publish/attributes", cells=self._cells, items=self.items).kept()

    @cached_property
    def _cells(self) -> Relation:
        catalogue = self.data.catalogue()
        if not (catalogue and catalogue.is_text):
            return no_rows(item_id="varchar", name="varchar", place="integer", value="varchar")
        columns = []
        for name, is_text in catalogue.is_text.items():
            [values] = catalogue.values({name: None}, "publish")
            cells = step("tasks/publish/cells", cell_values=values, name=name, is_text=is_text)
            columns.append(cells.kept())
        return union(columns).kept()

    def tables(self) -> dict[str, Table]:
        data, log = self.data, self.data.log()
        catalogue, labels = data.catalogue(), data.labels(self.items)
        names = list(catalogue.is_text) if catalogue else []
        numbered = {"users": self.users, "items": self.items}
        return {
            "corrections": self.spelled(log.meanings.corrections),
            "users": step("tasks/publish/users", users=self.users, events=log.events),
            "items": step("tasks/publish/described_items", labels=labels, cells=self._cells),
            "attribute_names": step(
                "tasks/publish/attribute_names", cells=self._cells, names=names
            ),
            "attributes": self.attributes.ordered("item_no, name, place"),
            "history": step(
                "tasks/publish/history", ledger=log.ledger, occasions=log.occasions, **numbered
            ),
        }

    def spelled(self, by_kind: Iterable[tuple[str, object]]) -> list[Row]:
        """Rows under each way in which a target may spell their kind in lower case.

        SQLite's lower() knows only ASCII, and leaves the first letter of 'Купил' as it is.
        """
        spellings: dict[str, object] = {}
        for kind, value in by_kind:
            in_log = [one for one in self._events if one.lower() == kind.lower()]
            for one in (kind.lower(), kind.upper(), kind.capitalize(), kind.title(), *in_log):
                spellings[one.encode().lower().decode()] = value
        return list(spellings.items())

    @cached_property
    def _events(self) -> list[str]:
        kinds = step("tasks/publish/spellings", events=self.data.log().events)
        return [row["event"] for row in self.data.backend.rows(kinds)]


def no_rows(**types: str) -> Relation:
    """An empty table with these columns."""
    columns = {name: f"cast(null as {kind})" for name, kind in types.items()}
    return step("parts/data/ids", ids=[]).columns(**columns)
