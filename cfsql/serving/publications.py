"""Putting a publication into a target in one step, and going back to the one before."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from cfsql.errors import DatabaseError, DataError
from cfsql.serving import carrying, checks, erasure, schema, shown
from cfsql.serving.checks import Refused
from cfsql.serving.target import Draft, Pages, Row, Session, Target

__all__ = ["Publication", "Published", "Refused", "publish", "roll_back"]

# Gives a table of published.sql, a page of rows at a time, with the columns in their order there.
Publication = Callable[[str], Pages]


@dataclass(frozen=True)
class Published:
    users: int
    items: int  # that some placement may list
    skipped: int  # users, whom the target has erased
    notes: list[str]


def publish(
    target: Target, publication: Publication, keep_others: bool = False, force: bool = False
) -> Published:
    """Replaces all placements, or with `keep_others` only those that the publication names."""
    skipped = 0

    def drop_erased(session: Session) -> None:
        nonlocal skipped
        skipped += erasure.drop_withheld(session, draft.new)

    placements = [row for page in publication("placements") for row in page]
    with target.drafting() as draft:
        with draft.reading() as session:
            served = session.run(f"select name, placement_no from {draft.old}placements")
        others: dict[str, int] = dict(served) if keep_others else {}
        numbers = _take_numbers(placements, others)
        for name, table in schema.published().items():
            pages = [placements] if name == "placements" else publication(name)
            if name == "users":
                _fill_users(draft, pages)
            else:
                draft.fill(name, pages if table.is_shared else _renumbered(pages, numbers))
        with draft.step() as session:
            drop_erased(session)
        if others:
            carrying.carry(draft, sorted(others.values()))
        with draft.reading() as session:
            found = checks.compare(session, draft.old, draft.new, [row[1] for row in placements])
        if not force:
            found.check(target.name)
        draft.complete(drop_erased)  # someone may have been erased meanwhile
    with suppress(DatabaseError):  # the publication stands
        shown.prune(target)
    return Published(found.users, found.items, skipped, found.notes)


def _take_numbers(placements: list[Row], others: dict[str, int]) -> dict[int, int]:
    """Takes the replaced placements out of `others`. A replacement keeps the old number, and a new
    placement comes last, so that the first stays the first."""
    last = max(others.values(), default=0)
    return {number: others.pop(name, last + number) for number, name, *_ in placements}


def _renumbered(pages: Pages, numbers: dict[int, int]) -> Pages:
    if all(given == taken for given, taken in numbers.items()):
        return pages
    return ([(numbers[row[0]], *row[1:]) for row in page] for page in pages)


def _fill_users(draft: Draft, pages: Pages) -> None:
    for page in pages:
        with draft.step() as session:
            draft.insert(session, "users", [erasure.withheld(session, page)])


def roll_back(target: Target) -> dict[str, Any]:
    """Serves the publication before, and returns its model and time. What was recorded stays."""
    target.publication()
    if not target.restore_previous():
        raise DataError(
            f"{target.name} keeps no earlier publication: a rollback goes back one step, and the "
            "first publication has none before it. Mend the data, and publish again."
        )
    return target.publication()
