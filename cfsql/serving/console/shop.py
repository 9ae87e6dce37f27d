"""What the console shows around the lists: placements, products and a customer's history."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cfsql.serving import nights, values
from cfsql.serving.console.queries import query
from cfsql.serving.console.view import View
from cfsql.serving.pages import Listed
from cfsql.serving.target import Target

_NIGHTS_READ = 60  # to find the purposes, which only the log of a night has

_PRODUCTS = """
    select item_id, title, picture, exists (
        select 1 from availability where item_id = items.item_id and not available
    )
    from items where item_id in (select value from json_each($ids))
"""
_ATTRIBUTES = """
    select name, value from attributes
    where item_no = (select item_no from items where item_id = $item_id)
    order by name, place limit 30
"""
_VALUES = """
    select value from attributes where name = $name
    group by value order by count(*) desc, value limit 100
"""


@dataclass(frozen=True)
class Shop:
    target: Target

    def setting(self, view: View, why: str | None) -> dict[str, Any]:
        """All that the page of lists needs but the lists."""
        rows = self.target.rows
        product = view.product and self.products([view.product])[0]
        if isinstance(product, dict):
            product["attributes"] = rows(_ATTRIBUTES, item_id=product["item_id"])
        return {
            "published_at": self.target.publication()["published_at"],
            "placements": self._placements(),
            "columns": [name for (name,) in rows("select name from attribute_names order by 1")],
            "history": self._history(view.user_id) if view.user_id else [],
            "visit": self.products(view.visit),
            "product": product,
            "why": why and self.products([why])[0],
        }

    def _placements(self) -> list[dict[str, Any]]:
        purposes = {
            one["placement"]: one["purpose"]
            for night in reversed(nights.latest(self.target, _NIGHTS_READ))
            if night.outcome == "published"
            for one in night.details.get("placements", ())
        }
        published = self.target.rows("select name, model from placements order by placement_no")
        return [
            {"name": name, "model": model, "purpose": purposes.get(name)}
            for name, model in published
        ]

    def _history(self, user_id: str) -> list[dict[str, Any]]:
        rows = self.target.rows(query(self.target, "history"), user_id=user_id)
        products = self.products([row[0] for row in rows])
        return [
            product | {"kind": kind, "meaning": meaning, "time": time and self.target.as_time(time)}
            for product, (_, kind, meaning, time) in zip(products, rows, strict=True)
        ]

    def products(self, item_ids: Sequence[str]) -> list[dict[str, Any]]:
        """In the order given. An id that is not published has no title."""
        ids = values.texts("items", item_ids, values.MAX_N)
        found = {row[0]: row[1:] for row in self.target.rows(_PRODUCTS, ids=ids)}
        facts = ("title", "picture", "is_sold_out")
        return [
            {"item_id": one, **dict(zip(facts, found.get(one, (None, None, False)), strict=True))}
            for one in ids
        ]

    def with_pictures(self, listed: list[Listed]) -> list[Listed]:
        products = self.products([one["item_id"] for one in listed])
        return [product | one for product, one in zip(products, listed, strict=True)]

    def values_of(self, column: str) -> list[str]:
        """A column's commonest values, to choose a filter from."""
        name = values.text("The column", column)
        return [value for (value,) in self.target.rows(_VALUES, name=name)]
