"""Temporary folders, and their removal when a command is stopped or was killed."""

import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from cfsql.errors import UsageError

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

HIDDEN = ".cfsql-"  # begins the name of a temporary folder among the user's own files
_MARK = ".cfsql-lock"  # a file in each folder, locked for as long as the folder's owner lives

LEFTOVERS: set[Path] = set()
_marks: dict[Path, BinaryIO] = {}
_inherited: set[Path] = set()  # in a forked child: what is the parent's to remove
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _inherited.update(LEFTOVERS))


def new_folder(inside: Path | None) -> Path:
    try:
        return _new_folder(inside or Path(tempfile.gettempdir()), "cfsql-")
    except OSError as error:
        raise UsageError(f"Cannot write temporary files ({error}). Check --temp-dir.") from error


def new_folder_beside(file: Path) -> Path:
    """From this folder, a finished file can take the place of `file` in one step."""
    return _new_folder(file.parent, HIDDEN)


def _new_folder(inside: Path, prefix: str) -> Path:
    sweep(inside)
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=inside)).absolute()
    claim(folder)
    return folder


def claim(folder: Path) -> bool:
    """Makes the folder this process's own until `remove`. False if another has it."""
    folder.mkdir(mode=0o700, exist_ok=True)
    mark = (folder / _MARK).open("ab", buffering=0)
    if not _lock(mark):
        mark.close()
        return False
    LEFTOVERS.add(folder)
    _marks[folder] = mark
    try:
        mark.write(b"1")  # `sweep` spares an empty mark, whose owner may be about to lock it
    except OSError:
        remove(folder)
        raise
    return True


def is_claimed(folder: Path) -> bool:
    with suppress(OSError), (folder / _MARK).open("r+b") as mark:
        return not _lock(mark)
    return False


def _lock(mark: BinaryIO) -> bool:
    """False if it is locked already. The lock belongs to the open file, and ends with a kill."""
    try:
        if sys.platform == "win32":
            mark.seek(0)
            msvcrt.locking(mark.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def sweep(inside: Path) -> None:
    """Removes what killed commands have left in a folder, since it may name erased people."""
    names: list[str] = []
    with suppress(OSError):
        names = os.listdir(inside)  # noqa: PTH208, as a Path for each name would be slow
    for path in (inside / name for name in names if name.startswith(("cfsql-", HIDDEN))):
        with suppress(OSError):
            if path.is_dir():
                with (path / _MARK).open("r+b") as mark:
                    if mark.read(1) and _lock(mark):
                        shutil.rmtree(path)
            elif path.match(f"{HIDDEN}*.partial*"):  # as earlier releases left them
                path.unlink()


def remove(path: Path) -> None:
    if path in _inherited:
        return
    if mark := _marks.pop(path, None):
        mark.close()
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
    LEFTOVERS.discard(path)


def remove_all() -> None:
    for path in list(LEFTOVERS):
        remove(path)
