"""Results that the user asked to keep: lists, evaluations and the tuned model."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from cfsql.models.settings import Model
from cfsql.store.fits import Fits
from cfsql.store.tables import Store


@contextmanager
def _writing(store: Store) -> Iterator[None]:
    """A write that leaves the data as it is. The file is open for reading afterwards."""
    with store.file.writing():
        fits = Fits(store)
        fits.models()  # while the seal can still be read
        with store.writing():
            yield
            fits.seal()
    store.file.read()


def save(store: Store, table: str, **parameters: object) -> None:
    """Adds to `recommendations` or `evaluations`."""
    with _writing(store):
        store.check_ours(table)
        store.engine.run(f"store/{table}", **parameters)
        store.claim(table)


def save_tuned(store: Store, model: Model, split: Mapping[str, Any]) -> None:
    with _writing(store):
        store.set("tuned", {"model": json.loads(model.as_json()), "split": split})


def tuned(store: Store) -> tuple[Model, dict[str, Any]] | None:
    """The tuned model, and the split whose test pairs the tuning left alone."""
    stored = store.get("tuned")
    return stored and (Model.from_json("tuned", json.dumps(stored["model"])), stored["split"])
