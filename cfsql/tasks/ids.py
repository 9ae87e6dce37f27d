"""Ids as users give them: typed, in a list, in a file or in a DataFrame."""

from collections.abc import Iterable
from os import PathLike
from typing import TypeAlias, cast

from cfsql.engine.plan import Relation, step
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import ITEM_IDS, USER_IDS
from cfsql.ingest.sources import Source
from cfsql.workspace.base import Data

Ids: TypeAlias = "Source | Iterable[object]"


def is_table(given: object) -> bool:
    return isinstance(given, str | PathLike) or hasattr(given, "columns")


def listed(data: Data, side: str, ids: Ids, reading: Reading) -> tuple[Relation, str]:
    """Ids from a file, a DataFrame or a list, and the column that holds them."""
    if is_table(ids):
        content = USER_IDS if side == "user" else ITEM_IDS
        return data.read(cast(Source, ids), content, reading), f"{side}_id"
    return typed([as_id(one) for one in cast(Iterable[object], ids)]), "id"


def typed(ids: object) -> Relation:
    return step("parts/data/ids", ids=ids).requested()


def several(given: object) -> list[object]:
    is_many = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    return list(given) if is_many else [given]  # type: ignore[call-overload]


def as_id(given: object) -> str:
    """42, 42.0 and " 42" all mean the id 42."""
    is_whole = isinstance(given, float) and given.is_integer()
    return str(int(cast(float, given)) if is_whole else given).strip()
