"""Finds products by the words of their titles or by id, and customers by id."""

import re
import threading
import unicodedata
from heapq import nsmallest
from typing import Any

from cfsql.serving import values
from cfsql.serving.console.shop import Shop
from cfsql.serving.target import Target

_SHOWN = 6
_MARKS = re.compile("[\u0300-\u036f]")
# These letters have their accent built in, so Unicode cannot take it off.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\N{LATIN SMALL LETTER DOTLESS I}": "i"}
)

_BY_SALES = """
    select item_id, title from items
    left join best_sellers on items.item_no = best_sellers.item_no
        and placement_no = (select min(placement_no) from placements)
    order by rank nulls last, items.item_no
"""
_EXACT_CUSTOMER = """
    select user_id from users where user_id = $text
    union select user_id from (select user_id from events where user_id = $text limit 1) as visitor
"""
_CUSTOMERS = r"""
    select user_id from users where lower(user_id) like lower($pattern) escape '\'
    order by user_id limit 6
"""


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _MARKS.sub("", unicodedata.normalize("NFKD", text)).casefold().translate(_PLAIN_LETTERS)


class Search:
    """Neither database ignores accents by itself, so the titles are kept here without them."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._reading = threading.Lock()
        self._published_at: object = None
        self._products: list[tuple[str, str]] = []  # folded id and title, id; best-sellers first

    def find(self, text: str) -> dict[str, Any]:
        """Without a text, some customers to start from."""
        text = " ".join(text.split())
        if not text:
            return {"products": [], "matches": 0, "customers": self._customers("")}
        text = values.text("The search", text)
        whole = _folded(text)
        found = self._current()
        for word in set(whole.split()):
            found = [one for one in found if word in one[0]]

        def distance(one: tuple[str, str]) -> tuple[bool, bool]:
            """An exact id comes first, then an exact title. The others keep their order."""
            return not one[0].startswith(f"{whole}\n"), not one[0].endswith(f"\n{whole}")

        best = [item_id for _, item_id in nsmallest(_SHOWN, found, key=distance)]
        products = Shop(self._target).products(best)
        return {"products": products, "matches": len(found), "customers": self._customers(text)}

    def _current(self) -> list[tuple[str, str]]:
        with self._reading:
            published_at = self._target.rows("select published_at from publication")
            if published_at != self._published_at:
                rows = self._target.rows(_BY_SALES)
                self._products = [(_folded(f"{id}\n{title or ''}"), id) for id, title in rows]
                self._published_at = published_at
            return self._products

    def _customers(self, text: str) -> list[str]:
        escaped = re.sub(r"[\\%_]", r"\\\g<0>", text)
        rows = self._target.rows(_EXACT_CUSTOMER, text=text)
        rows += self._target.rows(_CUSTOMERS, pattern=f"%{escaped}%")
        return list(dict.fromkeys(user_id for (user_id,) in rows))[:_SHOWN]
