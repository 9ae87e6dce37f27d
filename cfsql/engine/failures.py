"""Failures of DuckDB and the system, put into our own words.

A message may quote users' text, so its class decides first, and its words only outside quotes.
"""

import errno
import os
import re

import duckdb

from cfsql.errors import CfsqlError, DatabaseError

SAVED = "The change to the database was saved before that."

_FULL = (errno.ENOSPC, errno.EFBIG, getattr(errno, "EDQUOT", errno.ENOSPC))
_FULL_ON_WINDOWS = 39  # ERROR_HANDLE_DISK_FULL; Python turns only ERROR_DISK_FULL into ENOSPC
_FULL_WORDS = (*map(os.strerror, _FULL), "not enough space on the disk", "The disk is full")
# A failure to write or to allocate may come wrapped as that of a commit or a checkpoint.
_OF_THE_SYSTEM = (
    duckdb.IOException,
    duckdb.TransactionException,
    duckdb.FatalException,
    duckdb.OutOfMemoryException,
)


def explained(error: duckdb.Error | OSError) -> CfsqlError:
    """The failure in words that name the remedy."""
    if is_disk_full(error):
        text = (
            "The disk is full. Free some space, or choose another disk with --db, --output or "
            "--temp-dir. A higher --memory-limit also spills less."
        )
    elif isinstance(error, duckdb.OutOfMemoryException) or _says(
        error, "could not allocate", "failed to allocate", "failed to pin"
    ):
        text = "Out of memory. Raise --memory-limit, or lower --threads or --batch-size."
    else:
        text = str(error).split("\n\n")[0]
    return DatabaseError(" ".join([text, *getattr(error, "__notes__", [])]))


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in _FULL or getattr(error, "winerror", None) == _FULL_ON_WINDOWS
    # A write in the background reports its failure as JSON.
    number = re.search(r'[^\\]"errno":"(\d+)"', str(error))
    if number and isinstance(error, _OF_THE_SYSTEM):
        return int(number[1]) in _FULL
    return _says(error, *_FULL_WORDS, "failed to offload")


def is_closed_pipe(error: BaseException) -> bool:
    """Windows reports a write to a pipe that no one reads as an invalid argument."""
    if os.name == "nt" and isinstance(error, OSError) and error.filename is None:
        return error.errno in (errno.EPIPE, errno.EINVAL)
    return isinstance(error, BrokenPipeError)


def is_interrupt(error: BaseException | None) -> bool:
    """Whether Ctrl-C is behind an error. DuckDB replaces it, and cleaning up may fail after it."""
    while error is not None:
        if isinstance(error, KeyboardInterrupt | duckdb.InterruptException):
            return True
        if type(error) is RuntimeError and error.args == ("Query interrupted",):
            return True
        error = error.__cause__ or error.__context__
    return False


def unquoted(error: BaseException) -> str:
    """A message without the names and the query that it quotes."""
    return re.sub(r'"[^"]*"', '""', str(error).split("\n\n")[0])


def _says(error: BaseException, *phrases: str) -> bool:
    return isinstance(error, _OF_THE_SYSTEM) and any(one in unquoted(error) for one in phrases)
