"""Temporary files, and their removal when a command is stopped in mid-flight."""

import os
import shutil
import tempfile
from pathlib import Path

from cfsql.errors import UsageError

LEFTOVERS: set[Path] = set()
_inherited: set[Path] = set()  # in a forked child: what is the parent's to remove
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _inherited.update(LEFTOVERS))


def new_folder(inside: Path | None) -> Path:
    try:
        folder = Path(tempfile.mkdtemp(prefix="cfsql-", dir=inside)).absolute()
    except OSError as error:
        raise UsageError(f"Cannot write temporary files ({error}). Check --temp-dir.") from error
    LEFTOVERS.add(folder)
    return folder


def remove(path: Path) -> None:
    if path in _inherited:
        return
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
    LEFTOVERS.discard(path)


def remove_all() -> None:
    for path in list(LEFTOVERS):
        remove(path)
