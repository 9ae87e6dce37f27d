"""Ids and titles: which a model knows, and what to say of those that it does not."""

from dataclasses import dataclass

from cfsql.engine.base import Row
from cfsql.engine.plan import Relation, Text, step, union
from cfsql.engine.reporter import counted
from cfsql.errors import DataError, UnknownIdError
from cfsql.parts.catalogue import Catalogue
from cfsql.parts.graph import Graph
from cfsql.ranking.rulebook import Pins
from cfsql.ranking.rules import Rules
from cfsql.tasks.ids import as_id, typed
from cfsql.workspace.base import Data


@dataclass(frozen=True)
class Lookup:
    data: Data
    graph: Graph

    def labels(self, side: str = "item", pins: Pins | None = None) -> Relation:
        """(number, id, title)."""
        if side == "user":
            return self.graph.users.columns("number", "id", title="cast(null as varchar)")
        known = self.data.labels(self.graph.items)
        if not pins:
            return known
        new = step("tasks/show/labels", numbers=pins.new_items, titles=self.data.titles())
        return union([known, new])

    def unknown(self, side: str, asked: Relation, id: str) -> Row:
        known = self.graph.numbers(side)
        return self.data.backend.rows(
            step("tasks/show/unknown", asked=asked, id=Text(id), known=known)
        )[0]

    def check_users(self, asked: Relation, id: str, rules: Rules) -> None:
        found = self.unknown("user", asked, id)
        if not found["ids"]:
            raise DataError("The list of users is empty. Give it one id a line.")
        if found["unknown_ids"] and not rules.fallback:
            more = found["unknown_ids"] - 1
            others = f" Nor are {counted(more, 'other')}." if more else ""
            fix = f"{others} To serve unknown users, use recommend --fallback popular."
            raise self.no_such("user", found["first_unknown"], fix)

    def check_history(self, events: Relation, rules: Rules) -> None:
        found = self.unknown("item", events, "item_id")
        if found["unknown_ids"] == found["ids"] and not rules.fallback:
            raise self.no_such("item", found["first_unknown"] or "")
        if found["unknown_ids"]:
            self.data.backend.reporter.note(
                f"Left out {counted(found['unknown_ids'], 'item')} that no one has rated, "
                f"such as {found['first_unknown']!r}."
            )

    def check_clicks(self, user: str, clicks: Relation, rules: Rules) -> None:
        """Either the user or one of the items must be known."""
        if self.unknown("user", typed([user]), "id")["unknown_ids"]:
            self.check_history(clicks, rules)
            self.data.backend.reporter.note(f"The user {user!r} is new, so only --items count.")
        else:
            self.note_unknown("--items", "item", clicks, "item_id")

    def check_described(self, items: Relation) -> None:
        """Each of these items, which no one has rated, must have a title or be in the catalogue."""
        described = (self.data.catalogue() or Catalogue()).with_titles(self.data.titles()).listed
        for row in self.data.backend.rows(items.outside("id", described, "item_id")):
            raise self.no_such("item", row["id"])

    def note_stored_users(self, histories: Relation) -> None:
        found = self.unknown("user", histories, "user_id")
        if stored := found["ids"] - found["unknown_ids"]:
            self.data.backend.reporter.note(
                f"--histories ignores the stored history of {counted(stored, 'user')} whose id it "
                "has too. To add items to that, use --user ID with --items."
            )

    def note_unknown(self, option: str, side: str, asked: Relation, id: str) -> None:
        found = self.unknown(side, asked, id)
        if found["unknown_ids"]:
            self.data.backend.reporter.note(
                f"{option}: {found['unknown_ids']:,} of {counted(found['ids'], 'id')} "
                f"match no rated {side}, such as {found['first_unknown']!r}."
            )

    def matches(self, side: str, text: str, n: int = 5) -> Relation:
        labels, counts = self.labels(side), self.graph.counts(side)
        return step("tasks/show/matches", labels=labels, counts=counts, text=text, n=n).requested()

    def no_such(self, side: str, text: str, fix: str = "") -> UnknownIdError:
        if side == "item" and self._is_only_catalogued(text):
            return UnknownIdError(
                f"The item {text!r} is in the catalogue, but not in the ratings. "
                "Use the model content, alone or in a blend."
            )
        near = [
            f"{row['item_id']} ({row['title']})" if row["title"] else row["item_id"]
            for row in self.data.backend.rows(self.matches(side, text))
        ]
        hint = f" Did you mean {'; '.join(near)}?" if near else " Check the id."
        return UnknownIdError(f"The {side} {text!r} is not in the ratings.{hint}{fix}")

    def _is_only_catalogued(self, id: str) -> bool:
        catalogue = None if self.graph.catalogue else self.data.catalogue()
        if catalogue is None:
            return False
        rows = catalogue.rows().among("item_id", typed([id]), "id")
        return bool(self.data.backend.value(rows.count()))

    def resolve(self, side: str, given: object) -> str:
        """An id, from itself or from a title that one item alone has."""
        text, backend = as_id(given), self.data.backend
        if not self.unknown(side, typed([text]), "id")["unknown_ids"]:
            return text
        exact = [row for row in backend.rows(self.matches(side, text)) if row["fit"] == 3]
        if len(exact) != 1 or text.isdecimal():
            raise self.no_such(side, text)
        backend.reporter.note(f"{exact[0]['title']} is item {exact[0]['item_id']}.")
        return str(exact[0]["item_id"])
