"""Opening the database file safely, and only for as long as a command needs it."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import duckdb

from cfsql.engine import scratch
from cfsql.engine.duckdb import DuckDBEngine
from cfsql.engine.failures import is_disk_full, unquoted
from cfsql.errors import DatabaseError
from cfsql.store.locks import Busy, Holders, in_turn

SHOWN_TABLES = "select count(*) from duckdb_tables() where database_name = 'store'"


class DatabaseFile:
    """The database, attached as `store` only while a command needs it. No path means memory."""

    def __init__(self, engine: DuckDBEngine, path: Path | None) -> None:
        self.engine = engine
        self.path = path  # during `drafted`, that of the draft
        self.name = "The database" if path is None else str(path)
        self.has_written = False  # whether this command has come through `writing`
        self.is_draft = False
        self._hold: ExitStack | None = None
        self._is_writing = False
        self._may_create = False
        self._check: Callable[[], None] = lambda: None
        self._time_to_set: int | None = None
        self._time_in_memory = 0
        if path is None:
            engine.connection.execute("attach ':memory:' as store; use store")

    @contextmanager
    def opened(self, write: bool, create: bool, check: Callable[[], None]) -> Iterator[None]:
        """One command's use of the file. `check` runs each time that it is attached."""
        self._may_create, self._check, self.has_written = create, check, False
        if self.path is not None:
            scratch.sweep(self.path.resolve().parent)
        try:
            # Read-only first, so that a file which is not ours stays untouched.
            if self.exists() or not create:
                self.read()
            with self.writing() if write else ExitStack():
                yield
        finally:
            self.release()

    def exists(self) -> bool:
        return self.path is None or self.path.exists()

    def read(self) -> None:
        """Attaches the file for reading, unless it is attached."""
        if self._hold is None:
            self._attach(write=False)
            self._check()

    def release(self) -> None:
        """Lets go of the file and its lock. Working tables stay."""
        hold, self._hold = self._hold, None
        if hold is not None:
            hold.close()

    def recover(self) -> None:
        """After Ctrl-C, which may have struck the cleaning up itself."""
        with suppress(duckdb.TransactionException):
            self.engine.connection.rollback()
        self._is_writing = False
        self.release()
        if self.path is not None:
            self._detach()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Holds the write lock, and afterwards no lock at all; `read` attaches the file again.

        Others may have written since the file was read: compare `stamp()` from before with
        `stamp()` in here. Transactions are the caller's.
        """
        if self._is_writing:
            yield
            return
        self.release()
        if self.path is not None:  # a write beside a draft would make that fail at its end
            self.wait_for_draft(lambda: not scratch.is_claimed(self.draft_folder()))
        is_new = not self.exists()
        self._attach(write=True)
        self._is_writing, self._time_to_set = True, None
        try:
            self._check()
            yield
            self.has_written = not self.is_draft
            self._settle()
        except BaseException:
            self._time_in_memory += 1
            with suppress(duckdb.Error):
                if self.path and is_new and not self.engine.value(SHOWN_TABLES):
                    self.path.unlink()
            raise
        finally:
            self._is_writing = False
            self.release()

    def draft_folder(self) -> Path:
        assert self.path is not None
        path = self.path.resolve()
        return path.with_name(f"{scratch.HIDDEN}{path.name}.partial")

    def wait_for_draft(self, is_free: Callable[[], bool]) -> None:
        wait = self.engine.resources.wait

        def take() -> None:
            if not is_free():
                raise Busy("another sync or forget")

        try:
            in_turn(self.draft_folder(), False, wait, take, self._tell_of_waiting)
        except Busy as busy:
            raise DatabaseError(
                f"{self.name} is locked: {busy} is at work on it. Run this again afterwards, or "
                f"allow it more than {wait:g} s with --wait SECONDS."
            ) from None

    def _tell_of_waiting(self, holder: str) -> None:
        wait = self.engine.resources.wait
        self.engine.reporter.note(f"Waiting up to {wait:g} s for {self.name}: {holder} has it.")

    def replace_with(self, other: Path, stamp: object) -> None:
        """Puts another file in this one's place, in one step, unless `stamp()` has changed."""
        assert self.path is not None
        path = self.path.resolve()
        try:
            if path.exists():
                self._attach(write=True)
            if self.stamp() != stamp:
                raise DatabaseError(
                    f"Something else wrote to {self.name} while this command was running, so the "
                    "database was left as it is. Run the command again."
                )
            if path.exists():
                # A log that outlived the old file would be replayed into the new one.
                self.engine.connection.execute("use memory.main; checkpoint store")
                _copy_permissions(path, other)
            other.replace(path)
            _flush_folder(path.parent)
        finally:
            self.release()

    def stamp(self) -> object:
        """A value that changes whenever the file or its log does. It takes no lock."""
        if self.path is None:
            return self._time_in_memory
        return _state(self.path), _state(log_of(self.path))

    def seal_value(self) -> str:
        """Inside `writing`: a value to store with the change, for `is_sealed`.

        It names the file and a time, which becomes the file's time of modification once the
        change is whole. Whoever writes next gives the file another.
        """
        # Windows keeps tenths of a microsecond. A coarser clock cannot keep the last digit.
        self._time_to_set = time.time_ns() // 1000 * 1000 + 100
        return f"{self.path.stat().st_ino if self.path else 0}:{self._time_to_set}"

    def is_sealed(self, stored: object) -> bool:
        """Whether the last write was the one that stored this value. False may mean unknown.

        Ask while the file is attached, and inside `writing` before changing anything.
        """
        if self.path is None:
            return stored == f"0:{self._time_in_memory}"
        state = _state(self.path)
        return bool(state and not _state(log_of(self.path)) and stored == f"{state[0]}:{state[1]}")

    def _settle(self) -> None:
        """Folds the log into the file, and seals it. The change stands even if this fails."""
        moment = self._time_to_set or time.time_ns() // 1000 * 1000 + 200
        if self.path is None:
            self._time_in_memory = moment
            return
        try:
            self.engine.connection.execute("use memory.main; checkpoint store")
        except duckdb.Error as error:
            cause = "the disk is full" if is_disk_full(error) else str(error).splitlines()[0]
            self.engine.reporter.note(
                f"The change is saved, but part of it is still in {log_of(self.path).name}, "
                f"because {cause}. Keep that file with the database; the next write folds it in."
            )
            return
        with suppress(OSError):  # only a file's owner may set its time
            os.utime(self.path, ns=(moment, moment))

    def _attach(self, write: bool) -> None:
        if self.path is None:
            self._hold = ExitStack()
            return
        path, wait = self.path.resolve(), self.engine.resources.wait
        hold = ExitStack()

        def take() -> None:
            attach = partial(self._try_to_attach, path, write)
            hold.enter_context(Holders.of(path).holding(write, attach, self._detach))
            self._hold = hold

        try:
            in_turn(path, write, wait, take, self._tell_of_waiting)
        except Busy as busy:
            raise DatabaseError(
                f"{self.name} is locked: it is open in {busy}. Close that duckdb shell or program, "
                f"or allow it more than {wait:g} s with --wait SECONDS. A shell started with "
                "`duckdb -readonly` blocks only the commands that write."
            ) from busy.__cause__
        self.engine.connection.execute("use store")

    def _try_to_attach(self, path: Path, write: bool) -> None:
        mode = "read_write" if write else "read_only"
        if is_new := not path.exists():
            if not (write and self._may_create):
                raise DatabaseError(
                    f"There is no database {self.name}. Run `cfsql load FILE` first, "
                    "or name another with --db."
                )
            mode += ", storage_version 'v1.0.0'"  # readable by every duckdb shell since 1.0
        try:
            self.engine.connection.execute(f"attach ? as store (type duckdb, {mode})", [str(path)])
        except duckdb.Error as error:
            if is_new and is_disk_full(error):
                path.unlink(missing_ok=True)
            if isinstance(error, duckdb.OutOfMemoryException) or is_disk_full(error):
                raise
            raise self._refusal(error) from error

    def _detach(self) -> None:
        self.engine.connection.execute("use memory.main; detach database if exists store")

    def _refusal(self, error: duckdb.Error) -> Exception:
        reason = unquoted(error)
        if isinstance(error, duckdb.ResourceInUseException):
            return Busy("another connection of this program")
        if re.search("Could not set lock|another process|already open in", reason):
            holder = re.search(r"(?:held|open) in\s+(.+? \(PID \d+\))", reason)
            return Busy(holder[1] if holder else "another program")
        if "not a valid DuckDB" in reason:
            return DatabaseError(
                f"{self.name} is not a cfsql database. Name another file with --db."
            )
        return DatabaseError(
            f"Cannot open {self.name}; name another file with --db. {str(error).splitlines()[0]}"
        )


def log_of(path: Path) -> Path:
    return Path(f"{path.resolve()}.wal")


def _copy_permissions(original: Path, copy: Path) -> None:
    status = original.stat()
    copy.chmod(status.st_mode)
    if hasattr(os, "chown"):
        with suppress(OSError):  # only root may give a file away
            os.chown(copy, status.st_uid, status.st_gid)


def _flush_folder(folder: Path) -> None:
    """Makes a rename outlast a power cut. Windows cannot open a folder, and need not."""
    with suppress(OSError), ExitStack() as stack:
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        os.fsync(descriptor)


def _state(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
