"""`init`: writes a commented cfsql.toml from what the data supports."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import Any

from cfsql.engine.base import Row
from cfsql.engine.plan import column, step
from cfsql.engine.reporter import counted
from cfsql.errors import DataError, UsageError
from cfsql.output.terminal import inert
from cfsql.site.file import has_password, is_url
from cfsql.site.purposes import PURPOSES
from cfsql.site.settings import USUAL_DATABASE, load_of
from cfsql.site.shop import Shop, not_products
from cfsql.site.spelling import assigned, spelled
from cfsql.tasks.load import load
from cfsql.workspace.local import LocalWorkspace

_STOCK = re.compile(r"(?i)(in_?)?stock(_?(quantity|qty|level))?|inventory(_?quantity)?|available")
_NEW = re.compile(r"(?i)(is_?)?new(_?arrival)?")


@dataclass(frozen=True)
class Start:
    """What `init` is given."""

    path: Path
    sources: Mapping[str, Sequence[str]]  # by table: events, and perhaps catalogue and people
    options: Mapping[str, Any]  # of loading the events
    target: str | None

    def write(self, workspace: LocalWorkspace) -> list[Row]:
        """`workspace` is in memory. Returns the placements."""
        self._check()
        loads = [
            load_of(one, list(self.sources[one]), self._options_of(one)) for one in self.sources
        ]
        for one in loads:
            load(workspace, one)
        with workspace.command():
            lines = not_products(workspace)
            shop = Shop(workspace, [row["item_id"] for row in lines], loads)
            placements = _placements(shop)
            parts = (self._head(), _fees(lines), self._loading(), _rules(shop), _lists(placements))
            text = "\n".join(chain(*parts))
        try:
            with self.path.open("x", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise DataError(
                f"Cannot write {self.path}: {error.strerror}. Check --config."
            ) from error
        listed = f" It lists {counted(len(lines), 'item')} as not_products." if lines else ""
        workspace.reporter.note(f"Wrote {self.path}.{listed} Read it, and then run `cfsql sync`.")
        if (database := self.path.parent / USUAL_DATABASE).exists():
            workspace.reporter.note(
                f"sync will replace the events in {database}. To keep them, name another db in "
                f"{self.path}."
            )
        return [
            {
                "placement": name,
                "purpose": one["purpose"],
                "answers": PURPOSES[one["purpose"]].answers,
            }
            for name, one in placements.items()
        ]

    def _check(self) -> None:
        if os.path.lexists(self.path):
            raise UsageError(f"{self.path} exists already. Edit it, or name another with --config.")
        sources = list(chain(*self.sources.values()))
        if any(map(has_password, [*sources, self.target or ""])):
            raise UsageError(
                "The file must hold no password. Take it out of the URL, and keep it in "
                "PGPASSWORD or ~/.pgpass."
            )
        for source in sources:
            if source == "-" or Path(source).is_fifo():
                raise UsageError(
                    f"sync reads its sources each night, so name a file, not {source}."
                )

    def _options_of(self, table: str) -> dict[str, Any]:
        """As in `load`, the other files share only the encoding of the events."""
        return {n: one for n, one in self.options.items() if table == "events" or n == "encoding"}

    def _address(self, given: str) -> str:
        """As seen from the file."""
        if is_url(given) or Path(given).is_absolute():
            return given
        return Path(os.path.relpath(Path(given).resolve(), self.path.parent.resolve())).as_posix()

    def _head(self) -> Iterator[str]:
        names = chain(["shop.sqlite"], (f"shop-{number}.sqlite" for number in count(2)))
        unused = next(name for name in names if not (self.path.parent / name).exists())
        yield "# `cfsql sync` publishes these placements, and `cfsql serve` answers from them."
        yield "# The keys are the options of `load` and `publish`. Paths are relative to this file."
        yield ""
        yield "# A SQLite file, or postgresql://USER@HOST/DATABASE with the password in PGPASSWORD."
        yield f"target = {spelled(self._address(self.target) if self.target else unused)}"

    def _loading(self) -> Iterator[str]:
        for table, sources in self.sources.items():
            named, options = [*map(self._address, sources)], self._options_of(table)
            if "titles" in options:
                options["titles"] = self._address(options["titles"])
            yield f"\n[{table}]"
            yield assigned({"source": named if named[1:] else named[0], **options}, "\n")
            if table == "events":
                yield "# The source is the whole history. If it has only the latest orders, add:"
                yield "# append = true"
        if "catalogue" not in self.sources:
            yield "\n# A row for each product allows rules, filters and items that never sold."
            yield '# [catalogue]\n# source = "products.csv"'


def _fees(lines: list[Row]) -> Iterator[str]:
    yield "\n# Lines that are no products, such as postage and fees, are never shown and teach"
    yield "# nothing. Without this key, each night looks for them anew."
    if not lines:
        yield '# not_products = ["POSTAGE"]'
        return
    yield "not_products = ["
    for row in lines:
        title = f"{inert(row['title'][:50])}: " if row["title"] else ""
        yield f"    {spelled(row['item_id'])},  # {title}{row['sign']}"
    yield "]"


def _condition(shop: Shop, pattern: re.Pattern[str], or_empty: bool = False) -> str | None:
    """The condition that a column with such a name is true or above 0, if it is for any item."""
    if (catalogue := shop.catalogue()) is None:
        return None
    for name in filter(pattern.fullmatch, catalogue.is_text):
        [found] = shop.backend.rows(
            step("site/positive", catalogue=catalogue.rows(), cell=column(name))
        )
        if found["is_used"]:
            condition = name if found["is_truth"] else f"{name} > 0"
            return f"{condition} or {name} is null" if or_empty and found["has_gaps"] else condition
    return None


def _rules(shop: Shop) -> Iterator[str]:
    yield "\n# These hold in every placement, beside its own."
    yield "[rules]"
    in_stock = _condition(shop, _STOCK, or_empty=True)  # shops leave it empty if they do not count
    yield f"where = {spelled(in_stock)}" if in_stock else '# where = "stock > 0"'


def _placements(shop: Shop) -> dict[str, dict[str, str]]:
    placements = {
        purpose.usual_name: {"purpose": name}
        for name, purpose in PURPOSES.items()
        if purpose.is_supported(shop.traits)
    }
    if is_new := _condition(shop, _NEW):
        placements["new"] = {"purpose": "for-you", "where": is_new}
    return placements


def _lists(placements: Mapping[str, Mapping[str, str]]) -> Iterator[str]:
    yield "\n# A call without a placement gets the first. `cfsql status` prints their options,"
    yield '# and any that you add here wins, as in { purpose = "similar", variety = 1 }.'
    yield "[placements]"
    for name, one in placements.items():
        yield f"{name} = {spelled(one)}  # answers {PURPOSES[one['purpose']].answers}"
    yield "\n# This gives half of the users best-sellers, for `cfsql outcome` to compare."
    yield '# [trial]\n# placement = "home"\n# control = 0.5\n'
