"""`eval --predict`: how far predicted ratings are from the held-out ones."""

from collections.abc import Iterable, Sequence

from cfsql.engine.base import Backend
from cfsql.engine.plan import Relation, step, union
from cfsql.engine.reporter import counted
from cfsql.errors import DataError
from cfsql.ranking.model import Model
from cfsql.ranking.ratings import Predictor, latest_ratings
from cfsql.tasks.evaluate.periods import with_periods
from cfsql.tasks.evaluate.scorecard import versus
from cfsql.tasks.splits import Cut


def rating_errors(
    backend: Backend, models: Sequence[Model], cuts: Iterable[Cut], is_backtest: bool
) -> Relation:
    """One row for each model and, in a backtest, one more for each period."""
    per_user: list[Relation] = []
    periods = []
    for fold, cut in enumerate(cuts):
        every = latest_ratings(cut.held)
        held = every.lacking(latest_ratings(cut.train), user_id="user_id", item_id="item_id").kept()
        predictor = Predictor(cut.train, held)
        trained, tested = (backend.value(side.count()) for side in (predictor.ratings, held))
        if not (trained and tested):
            side = "test pair has a new rating" if trained else "training pair has a rating"
            raise DataError(
                f"--predict needs ratings on both sides, and no {side}. Name their column with "
                "--columns rating=NAME, or change the split."
            )
        if fold == 0:
            known = backend.value(every.count()) - tested
            backend.reporter.note(
                f"{counted(trained, 'training rating')}, {counted(tested, 'test rating')}."
                + f" Left out {known:,} of pairs that training has too." * bool(known)
            )
        for run, model in enumerate(models):
            errors = step(
                "ranking/predict/user_errors",
                held=held,
                predictions=predictor.predictions(model),
                **predictor.scale,
                run=run,
                model=model.name,
                k=model.k,
                versus=versus(models, run),
            )
            per_user.append(errors.kept())
            backend.table(per_user[-1])
        backend.release(per_user)
        if is_backtest:
            periods.append((cut.period, _errors(per_user[-len(models) :])))
    whole = _errors(per_user)
    return (with_periods(whole, periods) if is_backtest else whole).without("run")


def _errors(per_user: Sequence[Relation]) -> Relation:
    return step("ranking/predict/errors", user_errors=union(per_user)).kept()
