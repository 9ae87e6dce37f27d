"""Gathers what `--report` shows, beyond the figures that `eval` returns."""

from collections.abc import Mapping
from dataclasses import replace

from cfsql.engine.base import Row
from cfsql.engine.plan import step
from cfsql.output.html_report import Findings
from cfsql.parts import FALLBACKS
from cfsql.ranking.model import Model, as_flags
from cfsql.tasks.evaluate.examiner import Examiner
from cfsql.tasks.evaluate.fair import is_simple_rule
from cfsql.tasks.evaluate.periods import WHOLE
from cfsql.tasks.evaluate.request import Request
from cfsql.tasks.evaluate.runs import Evaluation
from cfsql.tasks.splits import shown_time

_EXAMPLE_USERS, _EXAMPLE_LENGTH = 3, 5


def findings(
    evaluation: Evaluation,
    request: Request,
    leaks: Mapping[str, str],
    command: str,
) -> Findings:
    """The best has the highest ndcg at the first length. A simple rule wins a tie."""
    backend, card, split = evaluation.data.backend, evaluation.cards[-1], request.split
    entrants, examiner = card.entrants, evaluation.examiners[-1 if split.periods else 0]
    runs = backend.rows(card.answer(evaluation.periods))
    is_simple = [is_simple_rule(one) for one in entrants]
    ranked = sorted(range(len(entrants)), key=lambda at: (-runs[at]["ndcg"], not is_simple[at]))
    best, *others = ranked
    rows = backend.rows(card.answer(evaluation.periods, against=best))
    # A model is held against the best simple rule, and a winning rule against the best model.
    rivals = [at for at in others if is_simple[at] != is_simple[best]] or others
    # Another tool's lists have no reasons.
    at, model = next((at, one) for at in ranked if isinstance(one := entrants[at], Model))
    sides = {"learned from": examiner.cut.train, "hidden": examiner.cut.held}
    examples, histories = _examples(examiner, model, min(rows[at]["n"], _EXAMPLE_LENGTH))
    return Findings(
        rows=[row for row in rows if row.get("period", WHOLE) == WHOLE],
        period_rows=[row for row in rows if row.get("period", WHOLE) != WHOLE],
        best=rows[best],
        rival=rows[rivals[0]] if rivals else None,
        simple_rules={
            one.name: part.summary
            for one in entrants
            if isinstance(one, Model) and is_simple_rule(one)
            for part in one.parts.values()
        },
        fallback=card.rules.fallback and FALLBACKS[card.rules.fallback].summary,
        leaks=leaks,
        unverified=list(request.outside_lists) if request.files.test is None else [],
        worth=request.wanted.worth,
        settings=[
            as_flags(one) if isinstance(one, Model) else "another tool's lists" for one in entrants
        ],
        split=split,
        start=shown_time(evaluation.examiners[0].cut.cutoff),
        until=shown_time(examiner.cut.until) if examiner.cut.until else None,
        sides={
            name: backend.rows(step("tasks/evaluate/sizes", events=side.events))[0]
            for name, side in sides.items()
        },
        notes=evaluation.notes,
        example_model=rows[at],
        examples=examples,
        histories=histories,
        command=command,
    )


def _examples(examiner: Examiner, model: Model, n: int) -> tuple[list[Row], list[Row]]:
    """Some users' lists with reasons, and their latest items."""
    backend, recommender = examiner.data.backend, examiner.recommender(model)
    earlier = examiner.cut.histories or examiner.cut.train
    known = examiner.test.among("user_id", earlier.pairs, "user_id")
    drawn = step("tasks/evaluate/drawn_users", test=known, size=_EXAMPLE_USERS).kept()
    ranking = examiner.ranking_by(recommender, drawn, "many")
    ranking = replace(ranking, rules=replace(ranking.rules, n=n))
    shown = recommender.answers.with_reasons(ranking, ranking.reasoned(), in_words=True)
    hits, events = (x.among("user_id", drawn, "user_id") for x in (examiner.test, earlier.events))
    chosen = {(row["user_id"], row["item_id"]) for row in backend.rows(hits)}
    lines = [
        row | {"is_hit": (row["user_id"], row["item_id"]) in chosen} for row in backend.rows(shown)
    ]
    latest = step(
        "tasks/evaluate/latest_items", events=events, labels=recommender.ids.labels(), size=3
    )
    return lines, backend.rows(latest)
