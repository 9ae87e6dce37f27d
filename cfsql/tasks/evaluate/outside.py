"""`--lists`: another tool's lists, put through the same rules as ours."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

from cfsql.engine.base import Row
from cfsql.engine.plan import Relation, step, union
from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import LISTS
from cfsql.parts.graph import numbers
from cfsql.parts.log import Log
from cfsql.ranking.lists import Ranking
from cfsql.ranking.model import Model
from cfsql.tasks.evaluate.examiner import Examiner
from cfsql.workspace.base import Data


@dataclass(frozen=True)
class OutsideLists:
    name: str
    rows: Relation
    filler: Model  # whose settings --fallback takes
    k: ClassVar[None] = None

    def served(
        self, examiner: Examiner, stock: Relation, note: Callable[[str], None]
    ) -> tuple[Ranking, Relation]:
        """The lists, and a ranking that says who is served and which rules hold."""
        recommender, rules = examiner.recommender(self.filler), examiner.rules
        # The tool may know items that the training side does not.
        named = union([recommender.graph.log.pairs, Log.of(self.rows).pairs])
        recommender.graph = replace(recommender.graph, items=numbers(named, "item_id"))
        ranking = examiner.ranking_by(recommender, examiner.test)
        entries = step(
            "tasks/evaluate/outside_entries",
            entries=self.rows,
            served=ranking.recipients.served,
            items=recommender.graph.items,
            seen=ranking.recipients.seen,
            stock=stock,
            include_seen=rules.include_seen,
        ).kept()
        scores = step("tasks/evaluate/outside_scores", entries=entries)
        lists = ranking.rulebook.lists(scores, rules.n).kept()
        inputs = {"entries": entries, "lists": lists, "served": ranking.recipients.served}
        [faults] = examiner.data.backend.rows(
            step("tasks/evaluate/outside_faults", **inputs, n=rules.n)
        )
        for finding in self._findings(faults, rules.n):
            note(f"{self.name}: {finding}")
        return ranking, lists

    def _findings(self, faults: Row, n: int) -> list[str]:
        for what, where, is_lost in (
            ("user", "test", faults["missing"] == faults["users"]),
            ("item", "data", faults["unknown_rows"] == faults["judged"]),
        ):
            if is_lost:
                raise DataError(
                    f"--lists {self.name}: none of its {what}s, such as "
                    f"{faults[f'first_odd_{what}']!r}, is in the {where}. Write the ids as the "
                    "data has them, and not the tool's own row numbers."
                )
        wordings = {
            "repeats": ("repeated item", "removed; the first place counts."),
            "seen": ("seen item", "removed, as from our lists. --include-seen keeps them."),
            "unknown_ids": (
                "unknown item id",
                f"kept as misses, such as {faults['first_odd_item']!r}.",
            ),
            "missing": ("test user", f"missing, such as {faults['first_missing']!r}."),
            "strangers": ("user", f"not in the test, such as {faults['first_odd_user']!r}."),
            "short": ("list", f"shorter than {n}."),
            "unplaced": ("row", "without a rank or score, so in the order of the file."),
        }
        return [
            f"{counted(faults[fault], noun)} {rest}"
            for fault, (noun, rest) in wordings.items()
            if faults[fault]
        ]


def sources(given: Any, taken: Collection[str]) -> dict[str, Any]:
    """From a file or frame, several, or a mapping by name. A file is named by its stem."""
    if given is None:
        return {}
    if isinstance(given, Mapping):
        named = [(str(name), source) for name, source in given.items()]
    else:
        each = given if isinstance(given, list | tuple) else [given]
        named = [
            (Path(one).stem if isinstance(one, str | PathLike) else "lists", one) for one in each
        ]
    found: dict[str, Any] = {}
    for name, source in named:
        options = (name, *(f"{name} ({at})" for at in range(2, len(named) + 3)))
        found[next(one for one in options if one not in taken and one not in found)] = source
    return found


def read(data: Data, source: Any, reading: Reading) -> Relation:
    """The reading options are about the ratings, unless --columns has a rank or a score."""
    is_meant = reading.columns.keys() & set(LISTS.optional)
    return data.read(source, LISTS, reading if is_meant else reading.for_companion())
