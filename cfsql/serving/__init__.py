"""A published model: its tables, its query and its server. It needs neither DuckDB nor pandas."""

from os import PathLike, fspath

from cfsql.serving.target import Target, is_url

Address = str | PathLike[str]  # a SQLite file, or a postgresql:// URL


def target_at(address: Address) -> Target:
    """The target connects only when it is first used."""
    if is_url(fspath(address)):
        from cfsql.serving.postgres.database import Postgres

        return Postgres(fspath(address))
    from cfsql.serving.sqlite.file import SQLite

    return SQLite(fspath(address))
