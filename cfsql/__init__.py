"""A neighbourhood recommender whose algorithm is plain SQL on DuckDB."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cfsql.errors import CfsqlError, DatabaseError, DataError, UnknownIdError, UsageError

__version__ = "0.1.0"
__all__ = [
    "CfsqlError",
    "DataError",
    "Database",
    "DatabaseError",
    "Live",
    "UnknownIdError",
    "UsageError",
    "connect",
    "live",
]

if TYPE_CHECKING:
    from cfsql.api import Database, connect
    from cfsql.serving.client import Live, live
else:

    def __getattr__(name: str) -> Any:
        # Imported late, so that the command can catch a Ctrl-C while DuckDB is still loading.
        if name in ("Database", "connect"):
            return getattr(import_module("cfsql.api"), name)
        if name in ("Live", "live"):
            return getattr(import_module("cfsql.serving.client"), name)
        raise AttributeError(f"module 'cfsql' has no attribute {name!r}")
