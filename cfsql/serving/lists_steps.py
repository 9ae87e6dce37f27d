"""The queries of one list in SQLite, each of which gives parameters to the later ones.

A step that a call does not need is skipped. In PostgreSQL, sql/live/functions.postgres.sql runs
the same files in the same order.
"""

from typing import Any, NamedTuple

from cfsql.serving.lists_sql import parameters, query
from cfsql.serving.target import Row, Session

Asked = dict[str, Any]

_PLACEMENT = (
    "placement_no",
    "visit_weight",
    "include_seen",
    "is_bought_only",
    "liked",
    "agreement",
    "user_no",
    "has_events",
    "has_caps",
    "pin_count",
)


class _Wanted(NamedTuple):
    name: str
    value: str
    shelf_no: int | None
    is_narrowest: bool
    is_sieve: bool


def listed(session: Session, name: str, asked: Asked) -> list[Row] | None:
    """The rows of sql/live/NAME.sql, or None if a placement or a column is unknown."""
    found = _run(session, "lists/placement", asked)
    if not found:
        return None
    # Null is quicker to pass and to test for than an empty list.
    known = {name: None if value == [] else value for name, value in asked.items()}
    known.update(zip(_PLACEMENT, found[0], strict=True))
    known["is_filtered"] = bool(asked.get("filter"))
    if known["is_filtered"]:
        known |= _filter(session, known)
        if known["wanted_names"] != known["columns"]:
            return None
    if name == "recommend":
        known["has_caps"] = known["has_caps"] and known["capped"]
        known["is_ruled"] = known["has_caps"] or bool(known["pin_count"])
    if name != "similar":
        known |= _votes(session, known)
    return _run(session, name, known)


def _filter(session: Session, known: Asked) -> Asked:
    rows = [_Wanted(*row) for row in _run(session, "lists/wanted", known)]
    narrowest = [one for one in rows if one.is_narrowest]
    return {
        "wanted": [f"{one.name}={one.value}" for one in rows],
        "wanted_names": sorted({one.name for one in rows}),
        "narrowest": narrowest[0].name if narrowest else None,
        "shelves": [one.shelf_no for one in narrowest if one.shelf_no is not None],
        "rare": [one.value for one in narrowest if one.shelf_no is None],
        "sieves": [one.shelf_no for one in rows if one.is_sieve],
        "sieve_count": len({one.name for one in rows if one.is_sieve}),
    }


def _votes(session: Session, known: Asked) -> Asked:
    votes: Asked = dict.fromkeys(("has_undone", "is_rebuilt", "is_settled"), False)
    votes["has_list"] = known["personal"]
    if known["personal"] and (known["has_events"] or known.get("items")):
        votes |= _voters(session, known | votes)
    if votes.get("disputed"):
        undone = _run(session, "lists/undone", known | votes)
        is_rebuilt = bool(undone) and not known["is_bought_only"]
        votes |= {
            "undone": [item_no for item_no, _ in undone],
            "emptied": [item_no for item_no, is_emptied in undone if is_emptied],
            "has_undone": bool(undone),
            "is_rebuilt": is_rebuilt,
            "is_settled": True,
            "has_list": not is_rebuilt,
        }
        votes |= _voters(session, known | votes)
    return votes


def _voters(session: Session, known: Asked) -> Asked:
    rows = _run(session, "lists/voters", known)
    return {
        "voters": [item_no for item_no, weight in rows if weight is not None] or None,
        "weights": [weight for _, weight in rows if weight is not None],
        "disputed": [item_no for item_no, weight in rows if weight is None] or None,
    }


def _run(session: Session, name: str, known: Asked) -> list[Row]:
    """What a skipped step would have given is null."""
    return session.run(query(name), **{one: known.get(one) for one in parameters(name)})
