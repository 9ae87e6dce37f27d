"""Several commands as one change: they work on a copy, which then takes the file's place."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import duckdb

from cfsql.engine import scratch
from cfsql.engine.failures import explained
from cfsql.errors import DatabaseError
from cfsql.store.file import DatabaseFile, log_of

_VERSION = r"""
select regexp_extract(tags['storage_version'], 'v[\d.]+') from duckdb_databases()
where database_name = 'store'
"""

Opened = Callable[[], AbstractContextManager[None]]  # attaches the file for reading, if it exists


@contextmanager
def drafted(file: DatabaseFile, opened: Opened) -> Iterator[None]:
    """A database in memory has no draft, and a draft has no further one."""
    if (path := file.path) is None or file.is_draft:
        yield
        return
    with _explaining():
        folder = _claim_folder(file)
    draft = folder / "draft.duckdb"
    try:
        with _explaining(), opened():
            stamp = file.stamp()
            for source, copy in ((path, draft), (log_of(path), log_of(draft))):
                if source.exists():
                    shutil.copyfile(source, copy)
        file.path, file.is_draft = draft, True
        try:
            untouched = file.stamp()
            yield
            is_changed = file.stamp() != untouched
        finally:
            file.path, file.is_draft = path, False
        if is_changed:
            if log_of(draft).exists():
                raise DatabaseError(f"The disk is full, so {file.name} was left as it is.")
            with _explaining():
                file.replace_with(draft, stamp)
    finally:
        scratch.remove(folder)


def scrub(file: DatabaseFile, opened: Opened) -> None:
    """Writes a draft anew, since deleted text stays in a file's free blocks."""
    if file.path is None:
        return
    execute, fresh = file.engine.connection.execute, file.path.with_name("fresh.duckdb")
    with _explaining():
        with opened():
            version = file.engine.value(_VERSION)
            execute("attach ? as fresh (type duckdb, storage_version ?)", [str(fresh), version])
            try:
                execute("copy from database store to fresh; checkpoint fresh")
            except duckdb.ConstraintException as error:
                raise DatabaseError(
                    "No one was erased from the database: DuckDB cannot copy a table whose foreign "
                    "key refers to its own rows. Make that table again without the key, as in "
                    "`create table plain as from linked; drop table linked`. "
                    f"{str(error).splitlines()[0]}"
                ) from error
            finally:
                execute("detach fresh")
        log_of(file.path).unlink(missing_ok=True)
        fresh.replace(file.path)


def _claim_folder(file: DatabaseFile) -> Path:
    """A database has one draft at a time, so that none keeps a person whom another has erased."""
    folder = file.draft_folder()
    scratch.sweep(folder.parent)
    file.wait_for_draft(lambda: scratch.claim(folder))
    for leftover in folder.glob("*.duckdb*"):  # of a command that was killed while this one waited
        leftover.unlink()
    return folder


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except (duckdb.Error, OSError) as error:
        raise explained(error) from error
