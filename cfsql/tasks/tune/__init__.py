"""`tune`: a search for settings that never sees a test event. docs/tuning.md has the method."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cfsql.engine.base import Row
from cfsql.errors import DataError
from cfsql.options import Option, Options, checked, option
from cfsql.parts.settings import Valuation
from cfsql.ranking.model import PART_OPTIONS
from cfsql.ranking.rules import Rules
from cfsql.store.results import save_tuned
from cfsql.tasks import checks
from cfsql.tasks.evaluate import Examiner
from cfsql.tasks.splits import SPLITS, Files, Split, hold_out
from cfsql.tasks.tune.budget import Budget
from cfsql.tasks.tune.search import Search
from cfsql.tasks.tune.space import Space
from cfsql.tasks.tune.summary import Summary
from cfsql.tasks.tune.trials import METRICS, Trials
from cfsql.tasks.tune.validation import Validation

if TYPE_CHECKING:
    from cfsql.workspace.base import Workspace


@dataclass(frozen=True)
class Tuning(Options):
    heading = "Everyday"

    validate: str | None = option(
        None, "NAME", "The question to tune for; by default, as --split.", choices=SPLITS
    )
    metric: str = option(METRICS[0], "NAME", "What to make as high as can be.", choices=METRICS)
    budget: int = option(56, "TRIALS", "Most trials to run.", between=(1, 10_000))
    minutes: float | None = option(None, "M", "Stop after about M minutes.", between=(0, 10**6))

    @classmethod
    def accepted(cls) -> dict[str, Option]:
        others = Rules.declared() | Split.declared() | Files.declared() | PART_OPTIONS
        question = ("n", "include_seen", "liked", "event_weights")
        names = (*question, "seed", "split", "fraction", "at", "test", "max_degree")
        return cls.declared() | {name: others[name] for name in names}


def tune(workspace: "Workspace", options: Mapping[str, Any]) -> list[Row]:
    tuning, rules, split = Tuning.of(options), Rules.of(options), Split.of(options)
    backend, reporter, given = workspace.backend, workspace.reporter, checked(PART_OPTIONS, options)
    test, store, log = options.get("test"), workspace.store, workspace.log()
    if isinstance(test, str | PathLike) and not Path(test).exists():
        raise DataError(f"Cannot read {test}: No such file or directory. Check the path.")
    with reporter.progress("Tuning", tuning.budget) as advance:
        budget = Budget(tuning.budget, tuning.minutes, advance)
        if test is None:
            log = hold_out(backend, log, split).train
        judge = Valuation.taking(given)
        checks.check_needs(backend, log, judge.needs())
        checks.check_kinds(backend, log, judge.event_weights)
        kind = tuning.validate or (split.split if test is None else "random")
        fixed = {name: value for name, value in given.items() if name != "event_weights"}
        space = Space.of(workspace, log, kind != "random", rules.include_seen, fixed)
        if kind == "random" and space.days:
            reporter.note(
                "The data has times, but validation is random: it asks for gaps in the past, which "
                "is far easier than what comes next. For that, pass --validate time, last or "
                "visits."
            )
        validation = Validation(
            kind, split, judge, rules.include_seen, "content" not in space.parts
        )
        examiner = Examiner(workspace, *validation.cut(backend, log), rules)
        search = Search(Trials(examiner, space.start(), tuning.metric), space, budget)
        summary = Summary(search, search.run(), tuning.metric, rules)
        board, words = summary.leaderboard(), summary.in_words()
    save_tuned(store, summary.winner.model.saved(), asdict(split))
    reporter.note(words)
    return board
