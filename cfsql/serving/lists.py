"""The calls for a list. Each only reads, and sees one publication."""

from collections.abc import Iterable, Mapping
from typing import Any

from cfsql.errors import DatabaseError, UsageError, check_choice, check_range
from cfsql.serving import lists_steps as steps
from cfsql.serving import values
from cfsql.serving.lists_sql import query as query
from cfsql.serving.lists_steps import postgres_functions as postgres_functions
from cfsql.serving.pages import Listed as Listed
from cfsql.serving.pages import Page as Page
from cfsql.serving.pages import shown_before
from cfsql.serving.target import Row, Target

MAX_RANKED = 1_000  # items in one call of `rank`

Filter = Mapping[str, object] | None

_INVALID_PARAMETER = "22023"  # the state with which PostgreSQL's functions refuse a call
# All calls have the same steps, which read these values of `recommend`.
_UNASKED = {"items": None, "filter": None, "n": 1, "personal": False, "capped": False}
_FUNCTIONS = {
    "recommend": "cfsql.recommend($user_id::text, $items, $n, $exclude, $filter, "
    "$personal, $placement, $skipped, $capped)",
    "similar": "cfsql.similar_items($item_id::text, $n, $exclude, $filter, "
    "$user_id, $placement, $skipped)",
    "rank": "cfsql.rank_items($user_id::text, $given, $placement, $personal)",
}


def recommend(
    target: Target,
    user: object = None,
    items: object = None,
    n: int = 10,
    exclude: object = None,
    filter: Filter = None,
    placement: object = None,
    after: object = None,
    personal: bool = True,
    resting: Iterable[str] = (),
    capped: bool = True,
) -> Page:
    visit = values.texts("items", items, values.MAX_ITEMS)
    asked = _asked(user, n, exclude, filter, placement)
    asked["exclude"] += resting
    asked.update(items=visit, personal=personal, capped=capped)
    return _page(target, "recommend", after, asked)


def similar(
    target: Target,
    item: object,
    n: int = 10,
    exclude: object = None,
    filter: Filter = None,
    user: object = None,
    placement: object = None,
    after: object = None,
) -> Page:
    asked = _asked(user, n, exclude, filter, placement)
    return _page(
        target, "similar", after, _UNASKED | asked | {"item_id": values.text("item", item)}
    )


def rank(
    target: Target, user: object, items: object, placement: object = None, personal: bool = True
) -> list[Listed]:
    given = list(dict.fromkeys(values.texts("items", items, MAX_RANKED)))
    asked = _UNASKED | _whose(user, placement) | {"given": given, "personal": personal}
    return _as_dicts(_rows(target, "rank", asked), 1)


def placement_name(target: Target, placement: object = None) -> str:
    """The placement's name if it exists, or for None that of the default one."""
    ordered = "select name from placements order by name <> 'default', placement_no"
    names = tuple(name for (name,) in target.rows(ordered))
    if not names:
        target.publication()  # which says that nothing is published
    name = names[0] if placement is None else values.text("placement", placement)
    check_choice("The placement", name, names)
    return name


def _page(target: Target, name: str, after: object, asked: dict[str, Any]) -> Page:
    earlier = shown_before(after)
    asked["exclude"] += earlier
    asked["skipped"] = len(earlier)
    listed = _as_dicts(_rows(target, name, asked), len(earlier) + 1)
    return Page(listed, earlier, is_last=len(listed) < asked["n"])


def _as_dicts(rows: list[Row], first_rank: int) -> list[Listed]:
    return [
        {"rank": rank, "item_id": item_id, "score": score, "title": title, "reason": reason}
        for rank, (item_id, score, title, reason) in enumerate(rows, first_rank)
    ]


def _rows(target: Target, name: str, asked: dict[str, Any]) -> list[Row]:
    """Names are checked only if the call fails, since that takes a query."""
    try:
        if not target.is_in_process:
            return target.call(
                f"select item_id, score, title, reason from {_FUNCTIONS[name]}", **asked
            )
        with target.reading() as session:
            rows = steps.listed(session, name, asked)
    except DatabaseError as error:
        if getattr(error.__cause__, "sqlstate", None) == _INVALID_PARAMETER:
            _check_names(target, asked)
        raise
    if rows is None:
        _check_names(target, asked)
    return rows or []


def _check_names(target: Target, asked: Mapping[str, Any]) -> None:
    placement_name(target, asked["placement"])
    if columns := asked.get("columns"):
        names = tuple(name for (name,) in target.rows("select name from attribute_names"))
        if not names:
            raise UsageError("A filter needs a catalogue. Load one, and publish again.")
        for name in columns:
            check_choice("A filter's column", name, names)


def _whose(user: object, placement: object) -> dict[str, Any]:
    return {
        "user_id": None if user is None else values.text("user", user),
        "placement": None if placement is None else values.text("placement", placement),
    }


def _asked(
    user: object, n: int, exclude: object, filter: Filter, placement: object
) -> dict[str, Any]:
    """The values that recommend.sql and similar.sql share."""
    check_range("n", n, 1, values.MAX_N, whole=True)
    if not isinstance(filter or {}, Mapping):
        raise UsageError('filter maps columns to values, such as {"category": "Tea"}.')
    wanted = [
        (values.text("A filter's column", name), value)
        for name, given in (filter or {}).items()
        for value in values.texts(f"filter.{name}", _spelled(given), values.MAX_ITEMS)
    ]
    return _whose(user, placement) | {
        "n": int(n),
        "exclude": values.texts("exclude", exclude, values.MAX_EXCLUDED),
        "filter": [f"{name}={value}" for name, value in wanted],
        "columns": sorted({name for name, _ in wanted}),
    }


def _spelled(value: object) -> object:
    """True and False as the publication has them, alone or in a list."""
    if isinstance(value, list | tuple):
        return [_spelled(one) for one in value]
    return str(value).lower() if isinstance(value, bool) else value
