"""What a column's values say against the role that its name or its position suggests."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from cfsql.ingest.names import DEVICES, EVENT_VALUE, PLACEHOLDERS, RATED, VISITS, key
from cfsql.ingest.roles import candidates
from cfsql.ingest.sources.headers import HEAD_ROWS
from cfsql.ingest.sources.opened import TextTable

SEVERAL = "holds several values a row"
_YEAR = r"(19|20)\d\d"
_DATE = rf"({_YEAR}([-./])\d\d?\3\d\d?|\d\d?([-./])\d\d?\4{_YEAR})([T ]\d\d?:.*)?"
_STARS = r"[0-5]([.,][05]0*)?"
_WORD = r"(?i)(?!n/?a|null|none)\D{3,}"
_KIND = r"(?i)[a-z_ -]*(view|click|cart|buy|purchase|order|like|play|watch|fav|rate|^pv)[a-z_]*"


def are(pattern: str | re.Pattern[str], values: Sequence[str], share: float = 0.9) -> bool:
    """Whether most of the first values fit a pattern."""
    fits = list(map(re.compile(pattern).fullmatch, values[:HEAD_ROWS]))
    return sum(map(bool, fits)) > share * len(fits)


def are_kinds(values: Sequence[str]) -> bool:
    return len(set(values)) <= 20 and are(_KIND, values, 0.5)


@dataclass(frozen=True)
class Claim:
    """A column that is up for a role."""

    table: TextTable
    at: int
    taken: dict[str, int]  # the other roles, as far as they are known

    @property
    def values(self) -> list[str]:
        return self.table.values(self.at)

    @property
    def name(self) -> str:
        return key(self.table.names[self.at - 1])

    @property
    def is_unnamed(self) -> bool:
        return not any(self.table.names) and len(self.table.names) > 2

    def of(self, role: str) -> list[str]:
        return self.table.values(self.taken[role]) if role in self.taken else []

    def rivals(self, role: str) -> list["Claim"]:
        """The other free columns whose names suit a role."""
        others = (at for at in candidates(role, self.table.names) if at != self.at)
        return [Claim(self.table, at, self.taken) for at in others if at not in self.taken.values()]

    def is_filled(self) -> bool:
        return 2 * len(self.values) >= len(self.table.sample)

    def spread(self, other: int) -> dict[str, set[str | None]]:
        """For each value of this column, the cells that another column has beside it."""
        found = defaultdict(set)
        for value, cell in set(
            zip(self.table.cells(self.at), self.table.cells(other), strict=True)
        ):
            if value:
                found[value].add(cell)
        return found


def _is_nested(claim: Claim) -> bool:
    is_plural = claim.name in ("items", "products", "itemids")
    return claim.table.is_nested(claim.at) or (is_plural and are("(?s).*,.*", claim.values, 0.25))


def _holds_times(claim: Claim) -> bool:
    """Long ids look like Unix times, so these must be distinct and have no time beside them."""
    values = claim.values
    if not (claim.is_unnamed and are(r"(9|1\d)\d{8}(\d{3})?", values)):
        return are(_DATE, values)
    has_times = are(rf"{_DATE}|1\d{{9}}(\d{{3}})?", claim.of("time"))
    are_distinct = len(set(values)) > 0.7 * len(values)
    return are_distinct and not (has_times or are(_STARS, claim.of("rating")))


def _holds_stars(claim: Claim) -> bool:
    """A toy file may well have five items, but then it is short, and its users have several."""
    values, users = claim.values, claim.of("user")
    if not (claim.is_unnamed and are(_STARS, values, 0.999)) or are(_STARS, claim.of("rating")):
        return False
    has_halves = any(re.search("[.,]5", value) for value in values)
    return has_halves or len(values) >= 30 or len(set(users)) == len(users) > 3


def _numbers_lines(claim: Claim) -> bool:
    """Each order counts 1, 2, 3 or 10, 20, 30, and no title goes with the numbers."""
    if not (baskets := claim.rivals("basket")) or not are(r"\d{1,3}", claim.values):
        return False
    rows = zip(claim.table.cells(baskets[0].at), claim.table.cells(claim.at), strict=True)
    runs = [[cell for _, cell in run] for _, run in groupby(rows, lambda row: row[0])]
    counts = any(
        all(run == [str(first + step * at) for at in range(len(run))] for run in runs)
        for first, step in ((1, 1), (0, 1), (10, 10))
    )
    titles = [Claim(claim.table, one.at, {"item": claim.at}) for one in claim.rivals("title")]
    is_plain = len(runs) > 9 and not titles and len(runs) < len(claim.values)
    is_marked = claim.table.names[claim.at - 1].endswith("#")
    return counts and (is_plain or is_marked or any(_varies(one, 0.9) for one in titles))


def _has_a_device(claim: Claim) -> bool:
    """Whether a browser's id can stand in for users who are mostly unknown. A till's cannot."""
    columns = [claim, *claim.rivals("user")]
    users = [one for one in columns if not one.is_filled()]
    devices = [one.at for one in columns if one.name in DEVICES and one.is_filled()]
    return any(
        not _is_shared(Claim(claim.table, at, {"user": user.at}))
        for at in devices
        for user in users[:1]
    )


def _varies(claim: Claim, least: float = 0.5) -> bool:
    """An item's rows nearly always repeat its name, and seldom the headline of a review."""
    rows = zip(claim.table.cells(claim.taken["item"]), claim.table.cells(claim.at), strict=True)
    uses = Counter(row for row in rows if all(row))
    usual = {item: size for (item, _), size in reversed(uses.most_common())}
    return sum(usual.values()) - len(usual) < least * (uses.total() - len(usual))


def _is_shared(claim: Claim) -> bool:
    """An order has one user, and a number that counts each user's orders has many."""
    owners = [len(users - {None}) for users in claim.spread(claim.taken["user"]).values()]
    return sum(owners) > 1.5 * sum(map(bool, owners))


def _names_lines(claim: Claim) -> bool:
    orders = (one for one in claim.rivals("basket") if one.name not in VISITS)
    return _is_unique(claim) and any(not (_is_unique(one) or _is_shared(one)) for one in orders)


def _is_unique(claim: Claim) -> bool:
    return len(set(claim.values)) == len(claim.values)


def _rates_nothing(claim: Claim) -> bool:
    kinds = {kind.lower() for one in claim.rivals("event")[:1] for kind in one.values}
    return claim.name == EVENT_VALUE and kinds.isdisjoint(RATED)


# For each role, what refutes it, and how to say so.
_CHECKS: dict[str, dict[str, Callable[[Claim], bool]]] = {
    "user": {
        "has values that look like times": _holds_times,
        "is mostly empty": lambda claim: not claim.is_filled() and _has_a_device(claim),
        "names a visit": lambda claim: claim.name in VISITS and _has_a_device(claim),
    },
    "item": {
        "has values that look like times": _holds_times,
        "has values that look like ratings": _holds_stars,
        "numbers the lines of each order": _numbers_lines,
    },
    "title": {"varies within an item": _varies},
    "basket": {
        "has the same values for different users": _is_shared,
        "has another value in each line of an order": _names_lines,
    },
    "rating": {
        "belongs to no event of the kind rating": _rates_nothing,
        "holds words": lambda claim: claim.is_unnamed and are(_WORD, claim.values),
    },
}


def refutation(role: str, claim: Claim) -> str | None:
    """Why the column cannot have the role, if its values show that."""
    needs_pair = role in ("title", "basket") and not claim.taken.keys() >= {"user", "item"}
    checks = {SEVERAL: _is_nested} | ({} if needs_pair else _CHECKS.get(role, {}))
    return next((why for why, refutes in checks.items() if refutes(claim)), None)


def nobody(user: Claim) -> str | None:
    """An id such as 0 is no user, if it has several e-mails or none where others have one."""
    suspects = sorted(one for one in set(user.values) if one.lower() in PLACEHOLDERS)
    for other in user.rivals("user") if suspects else ():
        spread = user.spread(other.at)
        has_one = {one for one, cells in spread.items() if len(cells) == 1 and None not in cells}
        others = spread.keys() - suspects
        if other.name not in VISITS | DEVICES and len(others & has_one) > max(0.9 * len(others), 1):
            return next((one for one in suspects if one not in has_one), None)
    return None
