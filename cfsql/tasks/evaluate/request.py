"""What one call of `eval` asks for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from cfsql.errors import UsageError
from cfsql.ingest.options import Reading
from cfsql.options import Options, check_names, flag, option
from cfsql.output import html_report, sweep_plot
from cfsql.parts import PAIR
from cfsql.parts.settings import Valuation
from cfsql.ranking.model import MODEL_OPTIONS, Model
from cfsql.ranking.ratings import RATERS, rater
from cfsql.ranking.rules import Rules
from cfsql.tasks.evaluate import outside
from cfsql.tasks.ids import several
from cfsql.tasks.splits import Cut, Files, Split, cuts
from cfsql.workspace.base import Workspace


@dataclass(frozen=True)
class Wanted(Options):
    """What to score beside the models' lists, and what to make of the figures."""

    heading = "Everyday"

    lists: Any = option(
        None,
        "FILE",
        "Also score another tool's lists, from rows of user, item and rank.",
        kind=Path,
        repeatable=True,
    )
    segments: bool = option(
        False, None, "Also give figures by the length of a user's history and by item popularity."
    )
    worth: str | None = option(
        None, "COLUMN", "Add up a catalogue column, such as the price, over the hits."
    )
    predict: bool = option(False, None, "Score predicted ratings instead of lists.")
    report: Any = option(
        None, "FILE", "Write an .html page that compares the models with simple rules.", kind=Path
    )
    plot: Any = option(None, "FILE", "Draw the metrics against K, as .png or .svg.", kind=Path)
    save: bool = option(False, None, "Add the result to the table evaluations in the database.")


@dataclass(frozen=True)
class Request:
    """One call of `eval`, checked as far as that needs no data."""

    options: Mapping[str, Any]
    models: Sequence[Model]
    lengths: Sequence[int]
    rules: Rules
    split: Split
    files: Files
    wanted: Wanted
    reading: Reading

    @classmethod
    def of(
        cls,
        models: object,
        options: Mapping[str, Any],
        find: Callable[[str, Mapping[str, Any]], Model],
    ) -> "Request":
        reading = Reading.declared()
        groups = (group.declared() for group in (Rules, Split, Files, Wanted))
        check_names(options, MODEL_OPTIONS, reading, *groups)
        wanted, split = Wanted.of(options), Split.of(options)
        if wanted.predict:
            _check_predicting(options)
        usual, named = (
            (RATERS, rater) if wanted.predict else ([one.as_model() for one in PAIR], find)
        )
        names = [str(name) for name in several(models or usual)]
        ks = several(options.get("k")) or [None]
        asked = [named(name, {**options, "k": k}) for name in names for k in ks]
        lengths = list(
            dict.fromkeys(Rules.of({"n": n}).n for n in several(options.get("n")) or [None])
        )
        if wanted.lists is not None and split.parts > 1:
            several_cuts = "--periods" if split.periods else "--folds"
            raise UsageError(f"--lists are made from one training side. Leave out {several_cuts}.")
        if wanted.plot is not None:
            sweep_plot.check_plot(Path(wanted.plot))
        if wanted.report is not None:
            html_report.check_page(Path(wanted.report))
        return cls(
            options,
            asked,
            lengths,
            Rules.of({**options, "n": max(lengths)}),
            split,
            Files.of(options),
            wanted,
            Reading.of(options),
        )

    @property
    def outside_lists(self) -> dict[str, Any]:
        return outside.sources(self.wanted.lists, {model.name for model in self.models})

    @property
    def inputs(self) -> tuple[object, ...]:
        return *vars(self.files).values(), *self.rules.files, *self.outside_lists.values()

    @property
    def judge(self) -> Valuation:
        return Valuation.of(self.options)

    def cuts(self, workspace: Workspace) -> Iterator[Cut]:
        if self.files.test is not None:
            judge = Valuation(weight="rating") if self.wanted.predict else self.judge
            yield Cut.of_files(workspace, self.files, self.reading, judge)
        else:
            yield from cuts(workspace.backend, workspace.log(), self.split)


def _check_predicting(options: Mapping[str, Any]) -> None:
    for name in [*Rules.declared(), *Wanted.declared(), "histories"]:
        is_given = options.get(name) is not None and options[name] is not False
        if is_given and name not in ("seed", "predict", "save"):
            raise UsageError(f"{flag(name)} is for lists, not ratings. Leave it or --predict out.")
    if options.get("split") == "visits":
        raise UsageError("--predict needs users that training knows. Choose another --split.")


def python_call(models: object, options: Mapping[str, Any]) -> str:
    """The call of the API that has these arguments. A DataFrame stands as three dots."""

    def written(value: object) -> str:
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(written, value))}]"
        if isinstance(value, Mapping):
            return f"{{{', '.join(f'{key!r}: {written(one)}' for key, one in value.items())}}}"
        return (
            "..."
            if hasattr(value, "columns")
            else repr(str(value) if isinstance(value, PathLike) else value)
        )

    given = (f"{n}={written(v)}" for n, v in options.items() if v is not None and v is not False)
    return f"db.evaluate({', '.join([written(models), *given])})"
