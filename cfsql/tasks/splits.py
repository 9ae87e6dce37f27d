"""Cuts a log in two: what a model may learn from, and what it must then find."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cfsql.engine.base import Backend
from cfsql.engine.plan import Relation, step
from cfsql.errors import DataError, UsageError
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import EVENTS
from cfsql.options import Options, flag, option
from cfsql.parts.graph import Graph, Log
from cfsql.parts.settings import Valuation
from cfsql.ranking.rules import Rules
from cfsql.tasks import checks
from cfsql.workspace.base import Data

SPLITS = ("random", "last", "time", "visits")


def _moment(flag: str, given: Any) -> str:
    try:
        moment = datetime.fromisoformat(str(given).strip())
    except ValueError:
        raise UsageError(
            f"{flag} takes a date such as 2024-01-31 or '2024-01-31 18:00', not {given!r}."
        ) from None
    return str(moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment)


@dataclass(frozen=True)
class Split(Options):
    """How the test events are chosen."""

    heading = "What is held out"

    split: str = option("random", "NAME", "How to choose the test events.", choices=SPLITS)
    fraction: float = option(0.2, "X", "The share to hold out.", between=(0, 1))
    seed: int = 0
    folds: int = option(1, "F", "Average over F random parts.", between=(2, 100))
    at: str | None = option(None, "DATE", "Hold out all from this date on, in UTC.", parse=_moment)
    core: int | None = option(
        None, "C", "First keep the users and items with C pairs or more.", between=(1, 10**9)
    )

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Split":
        given, seed = cls.checked(options), Rules.of({"seed": options.get("seed")}).seed
        if given.get("fraction") in (0, 1):
            raise UsageError(f"--fraction must be above 0 and below 1, not {given['fraction']}.")
        if options.get("test") is not None:
            if given:
                flags = ", ".join(map(flag, given))
                raise UsageError(f"--test gives the split. Leave out {flags}.")
            return cls("file", seed=seed)
        if options.get("histories") is not None:
            raise UsageError("--histories needs --test FILE, with what those people did next.")
        if folds := given.pop("folds", None):
            if given.keys() - {"core", "split"} or given.get("split", "random") != "random":
                raise UsageError("--folds makes equal random parts. Leave out --split, --fraction.")
            return cls("folds", 1 / folds, seed, folds, core=given.get("core"))
        if "at" in given:
            if given.setdefault("split", "time") not in ("time", "visits") or "fraction" in given:
                raise UsageError(
                    "--at gives the cut of --split time or visits, without --fraction."
                )
        elif given.get("split") == "last" and "fraction" in given:
            raise UsageError("--split last holds out one pair a user. Leave out --fraction.")
        return cls(**given, seed=seed)


@dataclass(frozen=True)
class Files(Options):
    heading = "What is held out"

    test: Any = option(None, "FILE", "Test on this file, and train on all the data.", kind=Path)
    histories: Any = option(None, "FILE", "What the people in --test did before.", kind=Path)


@dataclass(frozen=True)
class Cut:
    train: Log
    held: Log
    histories: Log | None = None  # of the tested people, where they are not in `train`
    cutoff: object = None

    @classmethod
    def of_files(cls, data: Data, files: Files, reading: Reading, judge: Valuation) -> "Cut":
        needs = {"rating"} if judge.liked is not None or judge.weight == "rating" else set()
        held, histories = Log.of(data.read(files.test, EVENTS, reading, needs)), None
        if files.histories is not None:
            rows = data.read(files.histories, EVENTS, reading, needs | {"time"})
            histories = Log.of(step("parts/data/timed_histories", histories=rows))
        return cls(data.log(), held, histories)

    def test(self, judge: Valuation) -> Relation:
        """The pairs that count as hits, with is_repeat. Under weights, dislikes do not."""
        held = self.held.pairs
        if judge.is_weighted:
            graph = Graph.of(self.held)
            numbers = {"users": graph.users, "items": graph.items}
            held = step("tasks/evaluate/liked_pairs", history=graph.ties(judge), **numbers)
        return step(
            "tasks/evaluate/test", held=held, earlier=(self.histories or self.train).pairs
        ).kept()


def hold_out(
    backend: Backend, log: Log, split: Split, fold: int = 0, whole_step: bool = False
) -> Cut:
    """`whole_step` has `last` hold out a user's latest basket, and not one item of it."""
    if split.core:
        log = _core(backend, log, split.core)
    if split.split in ("random", "folds"):
        pairs, events = (
            step(
                "tasks/evaluate/random_split",
                events=rows,
                fold=fold,
                seed=split.seed,
                folds=split.folds,
                fraction=split.fraction,
            ).kept()
            for rows in (log.pairs, log.events)
        )
        train, held = (Log(_side(pairs, is_test), _side(events, is_test)) for is_test in (0, 1))
        return _checked(backend, Cut(train, held))
    checks.check_needs(backend, log, [("times", f"--split {split.split}")])
    if split.split == "last":
        marked = step(
            "tasks/evaluate/last_split", events=log.events, whole_step=whole_step, seed=split.seed
        )
        return _checked(backend, _parted(marked))
    cutoff = split.at or _cutoff(backend, log, split)
    cut = _parted(step("tasks/evaluate/time_split", events=log.events, cutoff=str(cutoff)))
    if split.split == "visits":
        newcomers = cut.held.events.outside("user_id", cut.train.pairs, "user_id")
        cases = _parted(step("tasks/evaluate/visit_cases", events=newcomers))
        cut = Cut(cut.train, cases.held, cases.train)
    return _checked(backend, replace(cut, cutoff=cutoff))


def _core(backend: Backend, log: Log, core: int) -> Log:
    kept, size = log, None
    while True:
        members = step("tasks/evaluate/members", pairs=kept.pairs, core=core).kept()
        backend.table(members)
        size, before = backend.value(members.count()), size
        if not size:
            raise DataError(f"--core {core} leaves no user and no item. Choose a smaller number.")
        kept = Log(
            *(step("tasks/evaluate/core", entries=x, members=members) for x in vars(log).values())
        )
        if size == before:
            return kept


def _cutoff(backend: Backend, log: Log, split: Split) -> object:
    if checks.has_one_time(backend, log):
        raise DataError(
            f"All times are equal, so --split {split.split} has nowhere to cut. Load the column "
            "with the real times by --columns time=NAME, or use the random split."
        )
    by_visit = split.split == "visits"
    found = step(
        "tasks/evaluate/cutoff", events=log.events, fraction=split.fraction, by_visit=by_visit
    )
    if (cutoff := backend.value(found["cutoff"])) is None:
        raise _one_sided("test")
    return cutoff


def _side(marked: Relation, is_test: int) -> Relation:
    return marked.where("is_test" if is_test else "not is_test").without("is_test")


def _parted(marked: Relation) -> Cut:
    return Cut(Log.of(_side(marked.kept(), False)), Log.of(_side(marked.kept(), True)))


def _checked(backend: Backend, cut: Cut) -> Cut:
    for name, side in (("training", cut.train), ("test", cut.held)):
        if not backend.value(side.pairs.count()):
            raise _one_sided(name)
    return cut


def _one_sided(empty: str) -> DataError:
    return DataError(
        f"The split leaves no {empty} pairs. "
        "Load more ratings, or change --split, --fraction, --at or --folds."
    )
