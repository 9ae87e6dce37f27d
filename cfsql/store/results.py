"""Results that the user asked to keep: lists, evaluations and the tuned model."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from cfsql.store.fits import Fits
from cfsql.store.tables import Store


@contextmanager
def writing(store: Store) -> Iterator[None]:
    """Inside a command: a write that leaves the data as it is. The file is open afterwards."""
    with store.file.writing():
        fits = Fits(store)
        if store.columns("cfsql_meta"):
            fits.models()  # while the seal can still be read
        with store.writing():
            yield
            fits.seal()
    store.file.read()


def save(store: Store, table: str, **parameters: object) -> None:
    """Adds to `recommendations` or `evaluations`."""
    with writing(store):
        store.check_ours(table)
        store.engine.run(f"store/{table}", **parameters)
        store.claim(table)


def save_tuned(store: Store, settings: Mapping[str, Any], split: Mapping[str, Any]) -> None:
    with writing(store):
        store.set("tuned", {"model": settings, "split": split})


def tuned(store: Store) -> dict[str, Any] | None:
    """The settings of the tuned `model`, and the `split` whose test pairs the tuning left alone."""
    stored: dict[str, Any] | None = store.get("tuned")
    return stored
