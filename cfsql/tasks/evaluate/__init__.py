"""`eval`: scores what was asked for, and saves or shows the result."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from cfsql.engine.base import Row
from cfsql.engine.plan import Relation
from cfsql.engine.reporter import counted
from cfsql.output import html_report, sweep_plot
from cfsql.parts.again import Again
from cfsql.parts.baselines import Popular, Trending
from cfsql.ranking.model import Model, Single, as_json
from cfsql.store import results
from cfsql.tasks import checks
from cfsql.tasks.evaluate import outside
from cfsql.tasks.evaluate.errors import rating_errors
from cfsql.tasks.evaluate.examiner import Examiner as Examiner
from cfsql.tasks.evaluate.fair import fair_scorecard
from cfsql.tasks.evaluate.findings import findings
from cfsql.tasks.evaluate.leaks import leak
from cfsql.tasks.evaluate.outside import OutsideLists
from cfsql.tasks.evaluate.periods import WHOLE
from cfsql.tasks.evaluate.request import Request
from cfsql.tasks.evaluate.runs import Evaluation
from cfsql.tasks.evaluate.scorecard import EVERYONE, SEGMENTS, Entrant, Scorecard
from cfsql.tasks.evaluate.worth import worths
from cfsql.tasks.splits import Cut, Split
from cfsql.workspace.base import Workspace
from cfsql.workspace.local import with_database

_MANY_REPEATS = 1.1  # sales or choices a pair


def evaluate(workspace: Workspace, request: Request, command: str) -> Relation:
    """One row for each model, K and N, and for each segment and period that is asked for.

    A report gives `command` as the way to make it again.
    """
    wanted, backend = request.wanted, workspace.backend
    for name, target in (("--plot", wanted.plot), ("--report", wanted.report)):
        if target is not None:
            workspace.check_target(name, Path(target), request.inputs)
    if wanted.save:
        with_database(workspace).store.check_ours("evaluations")
    if wanted.predict:
        models = _distinct(request.models)
        answer = rating_errors(
            backend, models, request.cuts(workspace), bool(request.split.periods)
        )
        if wanted.save:
            _save(workspace, answer.kept(), models, request.split)
        return answer
    evaluation = _evaluation(workspace, request)
    asked = evaluation.cards[0]
    leaks: dict[str, str] = {}
    for cut in request.cuts(workspace):
        if not evaluation.examiners:
            leaks = _leaks(workspace, request, cut)
        evaluation.take(cut)
    answer = asked.answer(evaluation.periods)
    rows = [
        row
        for row in backend.rows(answer)
        if row["segment_by"] is None and row.get("period", WHOLE) == WHOLE
    ]
    _advise(workspace, request, rows[0])
    if wanted.report is not None:
        found = findings(evaluation, request, leaks, command)
        html_report.write_page(found, Path(wanted.report))
    if wanted.save:
        _save(workspace, answer.kept(), asked.entrants, request.split)
    if wanted.plot is not None:
        sweep_plot.draw(rows, Path(wanted.plot))
    return answer if wanted.segments else answer.without("segment_by", "segment")


def _distinct(models: Sequence[Model]) -> list[Model]:
    return list({(model.name, model.k): model for model in models}.values())


def _evaluation(workspace: Workspace, request: Request) -> Evaluation:
    wanted, used = request.wanted, ("liked", "weight", "event_weights")
    checks.note_idle_options(workspace.reporter, request.models, request.options, used)
    models = _distinct(request.models)
    filler = Single.of_part(Popular(**vars(request.judge)), half_life=models[0].half_life)
    others = [
        OutsideLists(name, outside.read(workspace, source, request.reading), filler)
        for name, source in request.outside_lists.items()
    ]
    repeats = any(model.includes_seen for model in models)
    asked = Scorecard(
        [*models, *others],
        request.lengths,
        [EVERYONE, *SEGMENTS] if wanted.segments else [EVERYONE],
        replace(request.rules, include_seen=request.rules.include_seen or repeats),
    )
    evaluation = Evaluation(
        workspace,
        request.split,
        [asked] if wanted.report is None else [asked, fair_scorecard(workspace, request, asked)],
        request.reading.for_companion(),
        request.judge,
        None if wanted.worth is None else worths(workspace, str(wanted.worth)),
        wants_likeness=request.options.get("variety") is not None,
    )
    if repeats and not request.rules.include_seen:
        evaluation.note("again implies --include-seen, which then holds for all models.")
    if others and request.files.test is None:
        evaluation.note(
            "--lists are only fair if their tool learned from the train.csv that `cfsql split` "
            "writes for these options."
        )
    return evaluation


def _leaks(workspace: Workspace, request: Request, first: Cut) -> dict[str, str]:
    """Warns of each model that may have seen the test, and returns the warnings by its name."""
    leaks = {}
    for model in _distinct(request.models):
        if warning := leak(workspace, model, request.split, first):
            workspace.reporter.note(warning)
            leaks[model.name] = warning
    return leaks


def _save(workspace: Workspace, answer: Relation, models: Sequence[Entrant], split: Split) -> None:
    settings = {(one.name, one.k): _settings(one) for one in models}
    results.save(
        with_database(workspace).store,
        "evaluations",
        answer=workspace.backend.table(answer),
        run_settings=[settings[row["model"], row["k"]] for row in workspace.backend.rows(answer)],
        split_settings=json.dumps({n: v for n, v in asdict(split).items() if v is not None}),
    )


def _settings(entrant: Entrant) -> str:
    if isinstance(entrant, OutsideLists):
        return json.dumps({"model": "lists"})
    return as_json(entrant) if entrant.parts else json.dumps({"model": entrant.name})


def _advise(workspace: Workspace, request: Request, first: Row) -> None:
    """On how to read the figures, of which `first` is the first row."""
    if first["no_history"] and not request.rules.fallback:
        fallback = Trending if request.split.is_by_time else Popular
        workspace.reporter.note(
            f"Without a history, {counted(first['no_history'], 'test user')} got nothing from any "
            f"built-in model, not even the best-sellers. --fallback {fallback.name} serves them."
        )
    if request.wanted.worth is not None:
        workspace.reporter.note(
            "worth is the value of the purchases that were foreseen. It is not added revenue: "
            "they were made without these lists."
        )
    _suggest_rivals(workspace, request)


def _suggest_rivals(workspace: Workspace, request: Request) -> None:
    """The simplest things that a shop could do instead, where the data allows them."""
    backend, log = workspace.backend, workspace.log()
    names = list(dict.fromkeys(model.name for model in request.models))
    call = f"cfsql eval {' '.join(names)}"
    has_times = not checks.has_one_time(backend, log)
    is_timed = request.split.is_by_time or request.files.test is not None
    how = " with the same options" if is_timed else " --split time" * has_times
    if has_times and Trending.as_model() not in names:
        backend.reporter.note(f"To compare with recent best-sellers: {call} trending{how}")
    occasions = backend.value(log.occasions.where("is_hit and user_id is not null").count())
    has_repeats = occasions > _MANY_REPEATS * backend.value(log.hits.distinct().count())
    if has_repeats and Again.as_model() not in names:
        backend.reporter.note(
            f"Users often repeat. To compare with their own items: {call} again --include-seen{how}"
        )
