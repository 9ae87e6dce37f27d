"""The rows of a backtest: those of the whole, then those of each period."""

from collections.abc import Sequence

from cfsql.engine.plan import Relation, step, union

WHOLE = "all"


def with_periods(whole: Relation, periods: Sequence[tuple[str, Relation]]) -> Relation:
    """Each period is a name and its figures. All figures have the column `run`."""
    labelled = (
        step("tasks/evaluate/in_period", figures=figures, period=name, place=place)
        for place, (name, figures) in enumerate([(WHOLE, whole), *periods])
    )
    return step("tasks/evaluate/backtest", figures=union(labelled)).kept()
