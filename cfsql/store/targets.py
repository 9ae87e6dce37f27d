"""What a database knows of its targets: where it has published, and how far it has read."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from cfsql.store.tables import Store


class Bookmark(NamedTuple):
    """Where the last load of a target ended."""

    cursor: str | None = None  # among its events, in the target's own terms
    merged_at: str | None = None  # the time of its latest merge


def published(store: Store) -> list[str]:
    """The address of each target that the database has published to, without a password."""
    earlier = [_own_copy(store, name) for name in store.get("published") or ()]  # up to format 3
    return sorted({*earlier, *(_address(store, name) for name in store.get("targets") or ())})


def set_published(store: Store, addresses: list[str]) -> None:
    known = {_address(store, name): name for name in store.get("targets") or ()}
    store.set("targets", sorted({known.get(one) or _name(store, one) for one in addresses}) or None)
    store.set("published", None)


def bookmark(store: Store, address: str) -> Bookmark:
    if store.file.exists():
        store.file.read()
        for name, place in _bookmarks(store).items():
            if _address(store, name) == normal(address):
                return Bookmark(*place)
    return Bookmark()


def move_bookmark(store: Store, address: str, start: Bookmark, end: Bookmark) -> None:
    """If another command has moved it since `start`, the events between may be missing."""
    if bookmark(store, address) == start:
        stored = _bookmarks(store)
        others = {name: stored[name] for name in stored if _address(store, name) != normal(address)}
        store.set("bookmarks", others | {_name(store, address): end})


def drop_bookmarks(store: Store) -> None:
    store.set("bookmarks", None)


def normal(address: str) -> str:
    """One spelling for all paths to a file."""
    return address if _is_url(address) else str(Path(address).resolve())


def _bookmarks(store: Store) -> dict[str, Any]:
    return dict(store.get("bookmarks") or {}) if store.columns("cfsql_meta") else {}


def _is_url(address: str) -> bool:
    return "://" in address


def _name(store: Store, address: str) -> str:
    """A file that travels with the database is named from there, so a copy names its own.

    That is a file within the database's folder, or within a working folder that holds them both.
    """
    if store.path is None or _is_url(address):
        return normal(address)
    file, home, here = Path(address).resolve(), store.path.resolve().parent, Path.cwd()
    shares_folder = here != here.parent and file.is_relative_to(here) and home.is_relative_to(here)
    if file.is_relative_to(home) or shares_folder:
        return Path(os.path.relpath(file, home)).as_posix()
    return str(file)


def _address(store: Store, name: str) -> str:
    if store.path is None or _is_url(name):
        return name
    return normal(str(store.path.resolve().parent / name))


def _own_copy(store: Store, address: str) -> str:
    """An absolute path of format 3, which in a copied or moved folder leads to the original."""
    if store.path is None or _is_url(address):
        return address
    file, database = Path(address), store.path.resolve()
    own = database.with_name(file.name)
    was_beside = file.with_name(database.name).exists() or not file.exists()
    return str(own) if own.exists() and was_beside else address
