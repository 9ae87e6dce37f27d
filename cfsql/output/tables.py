"""Results as rich tables."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from cfsql.engine.answer import Answer
from cfsql.engine.base import Row
from cfsql.output.terminal import inert

_PER_USER = ("user_recall", "ndcg", "map", "mrr", "hit_rate")
_INTERVALS = "± gives a 95% interval; differences are paired by user."
_MOST_REASONS = 5
_LEADERS = 10


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


def _console() -> Console:
    # A pipe has no width, so its lines are not folded.
    unbounded = not sys.stdout.isatty() and "COLUMNS" not in os.environ
    return _Console(width=1_000 if unbounded else None, markup=False, emoji=False, highlight=False)


def _cell(value: Any, digits: int = 4) -> Text:
    if isinstance(value, float):
        is_tiny = 0 < abs(value) < 10 ** (1 - digits) and digits > 3
        return Text(f"{value:.2e}" if is_tiny else f"{value:.{digits}f}")
    return Text("-" if value is None else inert(str(value)))


def _table(headers: Sequence[str], right: Sequence[bool]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for header, is_right in zip(headers, right, strict=True):
        table.add_column(
            Text(inert(header)), justify="right" if is_right else "left", overflow="fold"
        )
    return table


def _rows(answer: Answer) -> Iterator[Row]:
    names = answer.relation.columns
    for page in answer.pages():
        yield from (dict(zip(names, row, strict=True)) for row in page)


def plain(answer: Answer) -> None:
    """Any result, a page at a time. Titles are left out where there are none."""
    relation, console = answer.relation, _console()
    for page in answer.pages():
        shown = [
            at
            for at, name in enumerate(relation.columns)
            if name != "title" or len(relation.columns) == 1 or any(row[at] for row in page)
        ]
        right = [bool(page) and type(page[0][at]) in (int, float) for at in shown]
        table = _table([relation.columns[at] for at in shown], right)
        for row in page:
            table.add_row(*(_cell(row[at]) for at in shown))
        console.print(table)


def leaderboard(answer: Answer) -> None:
    plain(Answer(answer.connection, answer.relation.limit(_LEADERS)))


def evaluations(answer: Answer) -> None:
    """Metrics down, models across, in as many tables as the width requires."""
    (rows, periods), console = _whole_and_periods(answer), _console()
    across = max(1, (console.width - 22) // 16)
    for _, of_length in groupby((r for r in rows if not r.get("segment_by")), lambda r: r["n"]):
        runs = list(of_length)
        for start in range(0, len(runs), across):
            some = runs[start : start + across]
            console.print(_metrics(some))
            console.print()
            if periods:
                console.print(_periods(some, periods, "ndcg"))
                console.print()
            if "segment" in some[0]:
                console.print(_segments(some, rows))
                console.print()
    console.print(_INTERVALS, style="dim")


def _whole_and_periods(answer: Answer) -> tuple[list[Row], list[Row]]:
    """The rows of the whole test, and those of a backtest's periods without their segments."""
    rows = list(_rows(answer))
    periods = [row for row in rows if row.get("period", "all") != "all"]
    return rows[: len(rows) - len(periods)], [row for row in periods if not row.get("segment_by")]


def _periods(runs: Sequence[Row], rows: Sequence[Row], metric: str, digits: int = 2) -> Table:
    shown = {(run["model"], run["k"], run.get("n")) for run in runs}
    mine = (row for row in rows if (row["model"], row["k"], row.get("n")) in shown)
    periods = [list(group) for _, group in groupby(mine, lambda row: row["period"])]
    headers = [f"{metric} from", "users", *(run["model"] for run in runs)]
    table = _table(headers, [False, *[True] * (len(runs) + 1)])
    for found in periods:
        estimates = (_estimate(row, metric, digits=digits) for row in found)
        table.add_row(found[0]["period"], _cell(found[0]["users"]), *estimates)
    if any(run["versus"] for run in runs):
        table.add_row()
        table.add_row("versus", "", *(_cell(_rival(run)) for run in runs), style="dim")
        for found in periods:
            gains = (_estimate(row, f"{metric}_diff", "+", digits) for row in found)
            table.add_row(found[0]["period"], "", *gains)
    return table


def _metrics(runs: Sequence[Row]) -> Table:
    table = _table(["", *(run["model"] for run in runs)], [False] + [True] * len(runs))
    for name in ("k", "n", "users", "no_history", "empty_lists"):
        table.add_row(name, *(_cell(run[name]) for run in runs), style="dim")
    for name in ("recall", "precision", "coverage", "popularity"):
        table.add_row(name, *(_cell(run[name], 3 if name == "popularity" else 2) for run in runs))
    _add_estimates(table, runs, _PER_USER)
    for name in ("catalogue_coverage", "gini", "long_tail", "likeness", "worth", "worth_recall"):
        if name in runs[0]:
            table.add_row(name, *(_cell(run[name], 2) for run in runs))
    _add_differences(table, runs, _PER_USER)
    return table


def _segments(runs: Sequence[Row], rows: Sequence[Row]) -> Table:
    shown = {(run["model"], run["k"], run["n"]) for run in runs}
    mine = [
        row for row in rows if row["segment_by"] and (row["model"], row["k"], row["n"]) in shown
    ]
    table = _table(
        ["ndcg by", "users", *(r["model"] for r in runs)], [False, *[True] * (len(runs) + 1)]
    )
    for by, of_kind in groupby(mine, lambda row: row["segment_by"]):
        table.add_row(by, style="dim")
        for name, group in groupby(of_kind, lambda row: row["segment"]):
            found = list(group)
            table.add_row(
                f"  {name}", _cell(found[0]["users"]), *(_estimate(r, "ndcg") for r in found)
            )
    return table


def errors(answer: Answer) -> None:
    """Of predicted ratings: metrics down, models across."""
    (rows, periods), console = _whole_and_periods(answer), _console()
    across = max(1, (console.width - 16) // 19)
    for start in range(0, len(rows), across):
        runs = rows[start : start + across]
        table = _table(["", *(run["model"] for run in runs)], [False] + [True] * len(runs))
        for name in ("k", "users", "ratings", "no_neighbours", "baseline_rmse", "baseline_mae"):
            table.add_row(name, *(_cell(run[name]) for run in runs), style="dim")
        _add_estimates(table, runs, ("rmse", "mae"), digits=4)
        _add_differences(table, runs, ("rmse", "mae"), digits=4)
        console.print(table)
        console.print()
        if periods:
            console.print(_periods(runs, periods, "rmse", digits=4))
            console.print()
    console.print(_INTERVALS, style="dim")


def _add_estimates(
    table: Table, runs: Sequence[Row], names: Sequence[str], digits: int = 2
) -> None:
    for name in names:
        table.add_row(name, *(_estimate(run, name, digits=digits) for run in runs))


def _add_differences(
    table: Table, runs: Sequence[Row], names: Sequence[str], digits: int = 2
) -> None:
    if any(run["versus"] for run in runs):
        table.add_row()
        table.add_row("versus", *(_cell(_rival(run)) for run in runs), style="dim")
        for name in names:
            table.add_row(name, *(_estimate(run, f"{name}_diff", "+", digits) for run in runs))


def _rival(run: Row) -> str:
    at_k = "" if run["versus_k"] in (None, run["k"]) else f" k={run['versus_k']}"
    return f"{run['versus'] or ''}{at_k}"


def _estimate(run: Row, name: str, sign: str = "", digits: int = 2) -> str:
    if run[name] is None:
        return "" if sign else "-"
    margin = run[f"{name}_ci"]
    return f"{run[name]:{sign}.{digits}f}" + ("" if margin is None else f" ± {margin:.{digits}f}")


def reasons(everything: bool) -> Callable[[Answer], None]:
    """Each item with its largest reasons; with `everything`, with all of them."""

    def show(answer: Answer) -> None:
        console = _console()
        for user, rows in groupby(_rows(answer), lambda row: row["user_id"]):
            title = "For someone new" if user is None else f"For user {user}"
            table = _table([title, "score"], [False, True])
            for item, group in groupby(rows, lambda row: row["item_id"]):
                terms = list(group)
                shown = terms if everything else terms[:_MOST_REASONS]
                lines = [(term["reason"], term["contribution"]) for term in shown]
                if rest := terms[len(shown) :]:
                    lines.append((f"and {len(rest)} more", sum(t["contribution"] for t in rest)))
                score = sum(term["contribution"] for term in terms)
                name = _cell(_named(item, terms[0]["title"]))
                table.add_row(name, _cell(score), style="bold")
                for text, contribution in lines:
                    table.add_row(Padding.indent(_cell(text), 2), _cell(contribution))
            console.print(table)

    return show


def _named(id: str, title: str | None) -> str:
    return f"{title} [{id}]" if title else id
