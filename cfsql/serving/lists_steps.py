"""The queries of one list in SQLite, each of which gives parameters to the later ones.

A step that a call does not need is skipped. In PostgreSQL, sql/live/functions.postgres.sql runs
the same files in the same order.
"""

from typing import Any

from cfsql.serving.lists_sql import query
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
_UNFILTERED = dict.fromkeys(("wanted", "wanted_names", "narrowest", "shelves", "rare"))
_NO_VOTES = dict.fromkeys(("voters", "weights", "disputed", "undone", "emptied"))


def listed(session: Session, name: str, asked: Asked) -> list[Row] | None:
    """The rows of sql/live/NAME.sql, or None if a placement or a column is unknown."""
    found = session.run(
        query("lists/placement"), placement=asked["placement"], user_id=asked["user_id"]
    )
    if not found:
        return None
    known = asked | dict(zip(_PLACEMENT, found[0], strict=True))
    known |= _UNFILTERED | {"is_filtered": bool(asked.get("filter"))}
    if known["is_filtered"]:
        known |= _filter(session, known)
        if known["wanted_names"] != known["columns"]:
            return None
    if name == "recommend":
        known["has_caps"] = known["has_caps"] and known["capped"]
        known |= _votes(session, known)
    return session.run(query(name), **known)


def _filter(session: Session, known: Asked) -> Asked:
    rows = session.run(
        query("lists/wanted"), filter=known["filter"], placement_no=known["placement_no"]
    )
    narrowest = [row for row in rows if row[3]]
    return {
        "wanted": [f"{name}={value}" for name, value, _, _ in rows],
        "wanted_names": sorted({name for name, _, _, _ in rows}),
        "narrowest": narrowest[0][0] if narrowest else None,
        "shelves": [shelf_no for _, _, shelf_no, _ in narrowest if shelf_no is not None],
        "rare": [value for _, value, shelf_no, _ in narrowest if shelf_no is None],
    }


def _votes(session: Session, known: Asked) -> Asked:
    votes: Asked = {"has_list": known["personal"], "has_undone": False, "is_rebuilt": False}
    votes |= _NO_VOTES
    if known["personal"] and (known["has_events"] or known["items"]):
        votes |= _voters(session, known | votes)
    if votes["disputed"]:
        undone = session.run(query("lists/undone"), **known | votes)
        is_rebuilt = bool(undone) and not known["is_bought_only"]
        votes |= {
            "undone": [item_no for item_no, _ in undone],
            "emptied": [item_no for item_no, is_emptied in undone if is_emptied],
            "has_undone": bool(undone),
            "is_rebuilt": is_rebuilt,
            "has_list": not is_rebuilt,
        }
        votes |= _voters(session, known | votes)
    return votes


def _voters(session: Session, known: Asked) -> Asked:
    rows = session.run(query("lists/voters"), **known)
    return {
        "voters": [item_no for item_no, weight in rows if weight is not None] or None,
        "weights": [weight for _, weight in rows if weight is not None],
        "disputed": [item_no for item_no, weight in rows if weight is None],
    }
