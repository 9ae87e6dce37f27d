"""The queries before a list's own. Each gives one row, whose columns are parameters of later ones.

For SQLite they are run one by one, and for PostgreSQL they are written into its functions.
"""

import json
import re
from typing import Any, NamedTuple

from cfsql.serving.lists_sql import query_without
from cfsql.serving.target import Row, Session, sql

# The types are PostgreSQL's. SQLite has lists and maps as JSON.
_FLAG, _WHOLE, _REAL, _LIST, _MAP = "boolean", "integer", "double precision", "text[]", "jsonb"


class _Step(NamedTuple):
    file: str
    only_if: str | None  # a flag from an earlier step
    columns: dict[str, str]


def _step(file: str, only_if: str | None, **columns: str) -> _Step:
    return _Step(f"lists/{file}", only_if, columns)


# fmt: off
_VOTERS = _step(
    "voters", "has_visit",
    voters=_MAP, has_votes=_FLAG, per_vote=_REAL, bar=_REAL, disputed=_LIST, is_disputed=_FLAG,
)
_STEPS = (
    _step(
        "placement", None,
        placement_no=_WHOLE, visit_weight=_REAL, include_seen=_FLAG, is_bought_only=_FLAG,
        liked=_REAL, agreement=_REAL, has_bonus=_FLAG, user_no=_WHOLE, has_events=_FLAG,
        has_caps=_FLAG, pin_count=_WHOLE, is_ruled=_FLAG, is_filtered=_FLAG, has_visit=_FLAG,
    ),
    _step(
        "filter", "is_filtered",
        wanted=_LIST, wanted_names=_LIST, column_count=_WHOLE, narrowest="text", only_value="text",
        shelves=_LIST, rare=_LIST, second_shelves=_LIST, has_second=_FLAG, third_shelves=_LIST,
        has_third=_FLAG,
    ),
    _VOTERS,
    _step(
        "undone", "is_disputed",
        undone=_LIST, emptied=_LIST, has_undone=_FLAG, is_rebuilt=_FLAG, is_settled=_FLAG,
    ),
    _VOTERS._replace(only_if="is_settled"),
)
# fmt: on
_TYPES = {name: kind for step in _STEPS for name, kind in step.columns.items()}
_IF_SKIPPED = {name: 0 if kind == _FLAG else None for name, kind in _TYPES.items()}
# SQLite compiles a query once for each combination of these, without the parts that are off.
_SWITCHES = (
    *("has_bonus", "has_events", "has_undone", "has_votes"),
    *("is_filtered", "is_ruled", "is_settled"),
)


def listed(session: Session, name: str, asked: dict[str, Any]) -> list[Row] | None:
    """The rows of sql/live/NAME.sql, or None if a placement or a filter's column is unknown."""
    known = _IF_SKIPPED | asked
    for key, value in asked.items():
        if type(value) is list:
            known[key] = json.dumps(value) if value else None

    def run(file: str) -> list[Row]:
        text = query_without(file, *[flag for flag in _SWITCHES if not known[flag]])
        rows: list[Row] = session.connection.execute(text, known).fetchall()
        return rows

    for file, only_if, columns in _STEPS:
        if only_if is None or known[only_if]:
            if not (found := run(file)):
                return None
            known.update(zip(columns, found[0], strict=True))
    if known["is_filtered"] and known["column_count"] != len(asked["columns"]):
        return None
    return run(name)


def postgres_functions() -> str:
    """The statements that make cfsql.recommend() and its like."""
    text, settings = sql("functions.postgres").split("\n{settings}:\n")
    variables = [
        f"{name} {kind}{' := false' if kind == _FLAG else ''};" for name, kind in _TYPES.items()
    ]
    steps, unset = [], dict(_TYPES)  # a flag that no step has set yet is off
    for file, only_if, columns in _STEPS:
        off = "".join(f" -{name}" for name, kind in unset.items() if kind == _FLAG)
        steps.append(
            f"if {only_if or 'true'} then select * from ({{{file}{off}}}) as found "
            f"into {', '.join(columns)}; end if;"
        )
        unset = {name: kind for name, kind in unset.items() if name not in columns}
    for name, part in {"settings": [settings], "variables": variables, "steps": steps}.items():
        text = text.replace(f"{{{name}}}", "\n".join(part))
    return re.sub(r"\{([a-z/]+)((?: -\w+)*)\}", _in_a_function, text)


def _in_a_function(call: re.Match[str]) -> str:
    text = query_without(call[1], *call[2].split(" -")[1:]).replace("$", "asked.")
    text = text.replace("json_group_array(", "array_agg(")
    return text.replace("json_group_object(", "jsonb_object_agg(")
