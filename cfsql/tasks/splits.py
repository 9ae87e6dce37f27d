"""Cuts a log in two: what a model may learn from, and what it must then find."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime, time, timedelta
from typing import Any

from cfsql.engine.base import Backend
from cfsql.engine.plan import Relation, step
from cfsql.errors import DataError, UsageError
from cfsql.ingest.options import Reading
from cfsql.ingest.roles import EVENTS
from cfsql.options import Options, flag, option
from cfsql.parts.graph import Graph
from cfsql.parts.log import EFFECTS, Log
from cfsql.parts.settings import Valuation
from cfsql.ranking.rules import Rules
from cfsql.tasks import checks
from cfsql.workspace.base import Data

SPLITS = ("random", "last", "time", "visits")
_USUAL_DAYS = 30
_MANY_HISTORY_EVENTS = 5_000_000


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

    split: str = option(
        "random",
        "NAME",
        "How the test events are chosen: at random, each user's last item, all after a time, or "
        "the latest visits step by step.",
        choices=SPLITS,
    )
    fraction: float = option(
        0.2, "X", "The share of the data to hold out for the test.", between=(0, 1)
    )
    seed: int = 0
    folds: int = option(
        1, "F", "Cut the data into F random parts, and test on each in turn.", between=(2, 100)
    )
    at: str | None = option(
        None, "DATE", "Start the test at this date or time, in UTC.", parse=_moment
    )
    core: int | None = option(
        None,
        "C",
        "Before splitting, keep only users with at least C items and items with at least C users.",
        between=(1, 10**9),
    )
    until: str | None = option(
        None, "DATE", "End the test just before this date, and ignore later events.", parse=_moment
    )
    periods: int | None = option(
        None,
        "P",
        "Run a backtest over P periods in a row, each learning only from what came before it.",
        between=(1, 100),
    )
    days: int | None = option(
        None,
        "D",
        f"The length of a test period in days. With --periods it is {_USUAL_DAYS} by default.",
        between=(1, 3650),
    )
    max_steps: int | None = option(
        None,
        "S",
        "With --split visits, test only the first S steps of each visit.",
        between=(2, 10**9),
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
                flags = ", ".join(flag(name) for name in given if name != "core")
                raise UsageError(f"--folds makes equal random parts. Leave out {flags}.")
            return cls("folds", 1 / folds, seed, folds, core=given.get("core"))
        if "max_steps" in given and given.get("split") != "visits":
            raise UsageError("--max-steps shortens visits. Add --split visits, or leave it out.")
        if "periods" in given:
            given.setdefault("days", _USUAL_DAYS)
        if given.keys() & {"until", "days"}:
            _check_period(given)
            given.setdefault("split", "time")
        if "at" in given:
            if given.setdefault("split", "time") not in ("time", "visits") or "fraction" in given:
                raise UsageError(
                    "--at gives the cut of --split time or visits, without --fraction."
                )
        elif given.get("split") == "last" and "fraction" in given:
            raise UsageError("--split last holds out one pair a user. Leave out --fraction.")
        return cls(**given, seed=seed)

    def saved(self, backend: Backend, training: Log) -> dict[str, Any]:
        """What is stored with a model that was chosen on this split's training side."""
        latest = backend.value(training.contents["latest"])
        return asdict(self) | {"latest_seen": latest and str(latest)}

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> "Split":
        """Earlier releases stored fewer fields."""
        return cls(**{one.name: saved[one.name] for one in fields(cls) if one.name in saved})

    @property
    def parts(self) -> int:
        """How many cuts it makes."""
        return self.periods or self.folds

    @property
    def is_by_time(self) -> bool:
        """Whether all training events are earlier than all test events."""
        return self.split in ("time", "visits")


def _check_period(given: Mapping[str, Any]) -> None:
    if given.get("split", "time") not in ("time", "visits"):
        raise UsageError("--until, --periods and --days need --split time or --split visits.")
    if "days" in given and "fraction" in given:
        raise UsageError("--periods and --days give the size of the test. Leave out --fraction.")
    if "at" in given and "until" in given:
        if "days" in given:
            raise UsageError("Periods either start --at a date or end --until one. Leave one out.")
        if given["until"] <= given["at"]:
            raise UsageError(f"--until must be later than --at, and {given['until']} is not.")


@dataclass(frozen=True)
class Files(Options):
    heading = "What is held out"

    test: Any = option(
        None, "FILE", "Test on the events in this file, and train on all the data.", kind=str
    )
    histories: Any = option(
        None,
        "FILE",
        "The people in --test are not in the data, and this file has their earlier events.",
        kind=str,
    )


@dataclass(frozen=True)
class Cut:
    train: Log
    held: Log
    histories: Log | None = None  # of the tested people, where they are not in `train`
    cutoff: datetime | None = None
    until: datetime | None = None  # if later events were ignored

    @property
    def period(self) -> str:
        """Its name in a backtest, which --at takes too."""
        return shown_time(self.cutoff)

    @classmethod
    def of_files(cls, data: Data, files: Files, reading: Reading, judge: Valuation) -> "Cut":
        needs = {"rating"} if judge.liked is not None or judge.weight == "rating" else set()
        log, histories = data.log(), None
        held = log.beside(data.backend, data.read(files.test, EVENTS, reading, needs))
        if files.histories is not None:
            rows = data.read(files.histories, EVENTS, reading, needs | {"time"})
            histories = log.beside(data.backend, step("parts/data/timed_histories", histories=rows))
        return cls(log, held, histories)

    def test(self, judge: Valuation) -> Relation:
        """The pairs that count as hits, with is_repeat. Under weights, low ratings do not."""
        held = self.held.hits
        if judge.is_weighted:
            graph = Graph.of(self.held)
            numbers = {"users": graph.users, "items": graph.items}
            held = step("tasks/evaluate/liked_pairs", log=graph.valued(judge), **numbers)
        return step(
            "tasks/evaluate/test", held=held, earlier=(self.histories or self.train).barred
        ).kept()


def shown_time(moment: datetime | None) -> str:
    return str(moment).removesuffix(" 00:00:00")


def cuts(backend: Backend, log: Log, split: Split) -> Iterator[Cut]:
    """The cut of each fold, or of each period from the earliest on. Most splits have one."""
    for part in range(split.parts):
        yield hold_out(backend, log, split, part)


def hold_out(
    backend: Backend, log: Log, split: Split, fold: int = 0, whole_step: bool = False
) -> Cut:
    """`fold` numbers a fold or a period, from 0.

    `whole_step` has `last` hold out a user's latest basket, and not one item of it.
    """
    if split.is_by_time:
        return _by_time(backend, log, split, fold)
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
        train, held = (
            Log(_side(pairs, is_test), _side(events, is_test), log.meanings) for is_test in (0, 1)
        )
        return _checked(backend, Cut(train, held))
    checks.check_needs(backend, log, [("times", "--split last")])
    marked = step(
        "tasks/evaluate/last_split", ledger=log.ledger, whole_step=whole_step, seed=split.seed
    )
    return _checked(backend, _parted(log, marked.without(*EFFECTS)))


def _by_time(backend: Backend, whole: Log, split: Split, period: int) -> Cut:
    checks.check_needs(backend, whole, [("times", f"--split {split.split}")])
    start, until = _bounds(backend, whole, split, period)
    # Later events go first, so that they cannot change the core or the cut-off.
    log = whole.with_events(_side(_from(whole, until), False)) if until else whole
    if until and not backend.value(log.pairs.count()):
        raise _empty_period(backend, whole, f"There are no events before {shown_time(until)}.")
    if split.core:
        log = _core(backend, log, split.core)
    if split.split == "visits":
        _check_steps(backend, log)
    start = start or _cutoff(backend, log, split)
    cut = replace(_parted(log, _from(log, start)), cutoff=start, until=until)
    if until:
        dates = f"from {shown_time(start)} until {shown_time(until)}"
        for side, where in ((cut.train, "before"), (cut.held, "in")):
            if not backend.value(side.pairs.count()):
                raise _empty_period(
                    backend, whole, f"No user has an event {where} the test {dates}."
                )
    return _checked(backend, _by_visit(backend, cut, split) if split.split == "visits" else cut)


def _bounds(
    backend: Backend, log: Log, split: Split, period: int
) -> tuple[datetime | None, datetime | None]:
    """Where a test period starts and ends, as far as the options say."""
    at, until = (datetime.fromisoformat(one) if one else None for one in (split.at, split.until))
    if not split.days:
        return at, until
    length = timedelta(days=split.days)
    try:
        if not at:
            last_day = datetime.combine(backend.value(log.clock["present"]), time())
            at = (until or last_day + timedelta(days=1)) - split.parts * length
        return at + period * length, at + (period + 1) * length
    except OverflowError:
        raise _empty_period(backend, log, "The periods run off the calendar.") from None


def _from(log: Log, moment: datetime) -> Relation:
    return step("tasks/evaluate/time_split", events=log.events, cutoff=str(moment))


def _empty_period(backend: Backend, log: Log, fault: str) -> DataError:
    first, last = (shown_time(backend.value(log.contents[end])) for end in ("earliest", "latest"))
    return DataError(
        f"{fault} The data runs from {first} to {last}. Choose --at, --until, --periods and "
        "--days so that each period has events in it and before it."
    )


def _check_steps(backend: Backend, log: Log) -> None:
    lengths = step("tasks/evaluate/visit_lengths", events=log.events, max_steps=2)
    if backend.value(lengths["most_events"]) > 1 and backend.value(lengths["most_steps"]) == 1:
        raise DataError(
            "Each visit's events have the same time, so --split visits cannot tell their order. "
            "Load a column with the time of day by --columns time=NAME, or use the random split."
        )


def _by_visit(backend: Backend, cut: Cut, split: Split) -> Cut:
    """Makes a case of each step of the visits that start after the cut-off."""
    newcomers = cut.held.events.outside("user_id", cut.train.pairs, "user_id")
    visits = {"events": newcomers, "max_steps": split.max_steps or 2**31 - 1}
    [lengths] = backend.rows(step("tasks/evaluate/visit_lengths", **visits))
    if lengths["most_steps"] == 1:
        raise DataError(
            f"In each visit that starts from {cut.period} on, all events have the same time, so "
            "there is no next step to predict. Hold out more with --fraction, --at or --days."
        )
    if lengths["history_events"] > _MANY_HISTORY_EVENTS:
        backend.reporter.note(
            "This may take long and need much memory: each step of a visit gets its own copy of "
            f"the steps before it, {lengths['history_events']:,} events in all, and the longest "
            f"visit has {lengths['most_steps']:,} steps. --max-steps 50 tests only the first 50 "
            "steps of each visit."
        )
    cases = _parted(cut.held, step("tasks/evaluate/visit_cases", **visits))
    return replace(cut, held=cases.held, histories=cases.train)


def _core(backend: Backend, log: Log, core: int) -> Log:
    kept, size = log, None
    while True:
        members = step("tasks/evaluate/members", pairs=kept.voting, core=core).kept()
        backend.table(members)
        size, before = backend.value(members.count()), size
        if not size:
            raise DataError(f"--core {core} leaves no user and no item. Choose a smaller number.")
        pairs, events = (
            step("tasks/evaluate/core", entries=rows, members=members)
            for rows in (log.pairs, log.events)
        )
        kept = Log(pairs, events, log.meanings)
        if size == before:
            return kept


def _cutoff(backend: Backend, log: Log, split: Split) -> datetime:
    if checks.has_one_time(backend, log):
        raise DataError(
            f"All times are equal, so --split {split.split} has nowhere to cut. Load the column "
            "with the real times by --columns time=NAME, or use the random split."
        )
    by_visit = split.split == "visits"
    found = step(
        "tasks/evaluate/cutoff", events=log.events, fraction=split.fraction, by_visit=by_visit
    )
    cutoff: datetime | None = backend.value(found["cutoff"])
    if cutoff is None:
        raise _one_sided("test")
    return cutoff


def _side(marked: Relation, is_test: int) -> Relation:
    return marked.where("is_test" if is_test else "not is_test").without("is_test")


def _parted(log: Log, marked: Relation) -> Cut:
    train, held = (log.with_events(_side(marked.kept(), is_test)) for is_test in (False, True))
    return Cut(train, held)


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
