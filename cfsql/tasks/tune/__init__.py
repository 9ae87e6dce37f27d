"""`tune`: a search for settings that never sees a test event. docs/tuning.md has the method."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from cfsql.engine.base import Row
from cfsql.errors import DataError, UsageError
from cfsql.options import Option, Options, checked, option
from cfsql.parts.log import Log
from cfsql.parts.settings import Valuation
from cfsql.ranking.model import PART_OPTIONS, Model, saved
from cfsql.ranking.rules import Rules
from cfsql.store.results import save_tuned
from cfsql.tasks import checks
from cfsql.tasks.evaluate import Examiner
from cfsql.tasks.models import is_model_file, write_model
from cfsql.tasks.splits import SPLITS, Files, Split, hold_out
from cfsql.tasks.tune.budget import Budget
from cfsql.tasks.tune.search import Search
from cfsql.tasks.tune.space import Space
from cfsql.tasks.tune.summary import Summary
from cfsql.tasks.tune.trials import METRICS, Trials
from cfsql.tasks.tune.validation import Validation
from cfsql.workspace.base import Data
from cfsql.workspace.local import LocalWorkspace


@dataclass(frozen=True)
class Tuning(Options):
    heading = "Everyday"

    validate: str | None = option(
        None,
        "NAME",
        "Which events to hide for validation; by default they are chosen as --split does.",
        choices=SPLITS,
    )
    periods: int | None = option(
        None,
        "P",
        "With --validate time, validate on P periods in a row, and not on one season alone.",
        between=(1, 100),
    )
    days: int | None = option(
        None, "D", "The length of a validation period in days, 30 by default.", between=(1, 3650)
    )
    metric: str = option(METRICS[0], "NAME", "The metric to maximize.", choices=METRICS)
    budget: int = option(
        56,
        "TRIALS",
        "The most trials to run. A trial runs one part, such as ItemCF, with one set of options.",
        between=(1, 10_000),
    )
    minutes: float | None = option(
        None, "M", "Cut the search short, so as to finish in about M minutes.", between=(0, 10**6)
    )
    export: Any = option(
        None,
        "FILE.json",
        "Also write the chosen model to this file, whose name then serves as a MODEL.",
        kind=Path,
    )

    def kind(self, split: Split) -> str:
        """How validation events are chosen, beside this split for the test."""
        return self.validate or (split.split if split.split in SPLITS else "random")

    def in_periods(self, kind: str) -> Split | None:
        if not (self.periods or self.days):
            return None
        return Split.of({"split": kind, "periods": self.periods or 1, "days": self.days})

    @classmethod
    def accepted(cls) -> dict[str, Option]:
        others = Rules.declared() | Split.declared() | Files.declared() | PART_OPTIONS
        question = ("n", "include_seen", "liked", "event_weights")
        names = (*question, "seed", "split", "fraction", "at", "test", "max_degree")
        return cls.declared() | {name: others[name] for name in names}


@dataclass(frozen=True)
class Tuned:
    """A model, and its metric on validation data beside that of the model it may replace."""

    model: Model
    score: float
    incumbent_score: float | None = None


def tuned(
    data: Data,
    options: Mapping[str, Any],
    incumbent: Model | None = None,
    keep: Collection[str] = (),
) -> Tuned:
    """Tunes on the whole log, and stores nothing. The options are those of `tune`.

    `keep` names parts that stay in the model however little they add, if the data suits them.
    """
    tuning = Tuning.of(options)
    split = Split("file", seed=Rules.of(options).seed)
    with data.backend.reporter.progress("Tuning", tuning.budget) as advance:
        search = _search(data, data.log(), split, options, advance, keep, incumbent)
        winner, trials = search.run(), search.trials
        theirs = trials.value(trials.of_other(incumbent)) if incumbent else None
        return Tuned(winner.model, trials.value(winner), theirs)


def tune(workspace: LocalWorkspace, options: Mapping[str, Any]) -> list[Row]:
    tuning, rules = Tuning.of(options), Rules.of(options)
    split = Split.of({**options, "periods": None, "days": None})  # those are for validation
    backend, reporter = workspace.backend, workspace.reporter
    test, store, log = options.get("test"), workspace.store, workspace.log()
    _check(workspace, tuning, tuning.kind(split), test)
    with reporter.progress("Tuning", tuning.budget) as advance:
        if test is None:
            log = hold_out(backend, log, split).train
        search = _search(workspace, log, split, options, advance)
        summary = Summary(search, search.run(), tuning.metric, rules)
        board, words = summary.leaderboard(), summary.in_words()
    chosen_on = split.saved(backend, log)
    save_tuned(store, saved(summary.winner.model), chosen_on)
    if tuning.export is not None:
        write_model(replace(summary.winner.model, chosen_on=chosen_on), Path(tuning.export))
        reporter.note(f"Wrote {tuning.export}.")
    reporter.note(words)
    return board


def _search(
    data: Data,
    log: Log,
    split: Split,
    options: Mapping[str, Any],
    advance: Callable[[], None],
    keep: Collection[str] = (),
    incumbent: Model | None = None,
) -> Search:
    """`log` is the training side of `split`."""
    tuning, rules, given = Tuning.of(options), Rules.of(options), checked(PART_OPTIONS, options)
    backend, kind, judge = data.backend, tuning.kind(split), Valuation.taking(given)
    budget = Budget(tuning.budget, tuning.minutes, advance)
    checks.check_needs(backend, log, judge.needs())
    checks.check_kinds(backend, log, judge.event_weights)
    fixed = {name: value for name, value in given.items() if name != "event_weights"}
    space = replace(Space.of(data, log, kind != "random", rules.include_seen, fixed), required=keep)
    if kind == "random" and space.facts.days:
        backend.reporter.note(
            "The data has times, but validation is random: it asks for gaps in the past, which "
            "is far easier than what comes next. For that, pass --validate time, last or visits."
        )
    models = filter(None, (space.widest(), incumbent))
    may_copy = not any(one.graph(log, data.catalogue, data.titles()).catalogue for one in models)
    periods = tuning.in_periods(kind)
    validation = Validation(kind, split, judge, rules.include_seen, may_copy, periods)
    examiners = [Examiner(data, *cut, rules) for cut in validation.cuts(backend, log)]
    trials = Trials(examiners, space.widest(), tuning.metric)
    return Search(trials, space, budget, tuning.metric, rules.seed)


def _check(workspace: LocalWorkspace, tuning: Tuning, kind: str, test: object) -> None:
    """Before minutes are spent."""
    if isinstance(test, str | PathLike) and not Path(test).exists():
        raise DataError(f"Cannot read {test}: No such file or directory. Check the path.")
    if (tuning.periods or tuning.days) and kind not in ("time", "visits"):
        raise UsageError("--periods and --days cut the data by time. Add --validate time.")
    if tuning.export is not None:
        if not is_model_file(tuning.export):
            raise UsageError(f"--export needs a name that ends in .json, not {tuning.export}.")
        workspace.check_target("--export", Path(tuning.export), [test])
