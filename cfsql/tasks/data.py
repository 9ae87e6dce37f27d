"""What a task needs of the place where the data is: a database, a snapshot or Spark."""

from collections.abc import Collection, Iterable
from os import PathLike
from typing import Protocol, TypeAlias, cast

from cfsql.engine.base import Backend
from cfsql.engine.plan import Relation, step
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import ITEM_IDS, USER_IDS, Content
from cfsql.ingest.sources import Source
from cfsql.models.graph import Catalogue, Log
from cfsql.models.settings import Part

Ids: TypeAlias = "Source | Iterable[object]"


class Data(Protocol):
    @property
    def backend(self) -> Backend: ...

    def log(self) -> Log:
        """All that was loaded. An event has the columns of `events`, and a `position` that orders
        the events of a pair at the same time."""

    def catalogue(self) -> Catalogue | None: ...

    def labels(self, items: Relation) -> Relation:
        """The numbered items with their titles."""

    def exported(self, part: Part) -> Relation | None:
        """item_neighbours or user_neighbours, if they are this part's and up to date."""

    def read(
        self, source: Source, content: Content, reading: Reading, needs: Collection[str] = ()
    ) -> Relation:
        """The good rows of a file, as events."""


def is_table(given: object) -> bool:
    return isinstance(given, str | PathLike) or hasattr(given, "columns")


def listed(data: Data, side: str, ids: Ids, reading: Reading) -> tuple[Relation, str]:
    """Ids from a file, a DataFrame or a list, and the column that holds them."""
    if is_table(ids):
        content = USER_IDS if side == "user" else ITEM_IDS
        return data.read(cast(Source, ids), content, reading), f"{side}_id"
    return typed([as_id(one) for one in cast(Iterable[object], ids)]), "id"


def typed(ids: object) -> Relation:
    return step("runtime/ids", ids=ids).requested()


def several(given: object) -> list[object]:
    is_many = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    return list(given) if is_many else [given]  # type: ignore[call-overload]


def as_id(given: object) -> str:
    """42, 42.0 and " 42" all mean the id 42."""
    is_whole = isinstance(given, float) and given.is_integer()
    return str(int(cast(float, given)) if is_whole else given).strip()
