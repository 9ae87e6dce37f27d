"""Fitting models, and asking them for lists, reasons and ratings."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cfsql.api.commands import (
    A_MODEL,
    ModelName,
    ShellCall,
    UserIds,
    VisitedItems,
    argument,
    command,
    flagged,
)
from cfsql.api.connection import FilePath
from cfsql.api.serving import ServingMethods
from cfsql.errors import UsageError
from cfsql.ingest.options import Reading
from cfsql.ingest.sources import Source
from cfsql.options import check_names
from cfsql.output import tables
from cfsql.parts import PARTS
from cfsql.parts.graph import Graph
from cfsql.ranking import ratings
from cfsql.ranking.model import MODEL_OPTIONS, Model, as_json
from cfsql.ranking.rules import Rules
from cfsql.store import results
from cfsql.tasks import audience, checks
from cfsql.tasks.audience import Audience
from cfsql.tasks.fit import fit
from cfsql.tasks.ids import Ids, several
from cfsql.tasks.models import check_new_name
from cfsql.tasks.predict import Question
from cfsql.tasks.recommend import Recommender, Whom
from cfsql.tasks.recommend.lookup import Lookup
from cfsql.tasks.similar import Subjects, compared_by
from cfsql.workspace.base import Result, working_copy
from cfsql.workspace.local import with_database

if TYPE_CHECKING:
    from cfsql.api.snapshot import Snapshot

_FILES = Reading.declared()  # how the files of ids, pairs and histories are written
_RULES = Rules.declared()
_EXPLAINED_RULES = {n: one for n, one in _RULES.items() if n not in ("fallback", "seed")}
_PAGE_RULES = {
    n: one for n, one in _EXPLAINED_RULES.items() if n not in ("include_seen", "only_bought")
}
_SUMMARIES = {part.as_model(): part.summary for part in PARTS.values()} | {
    "blend": "several of these, weighted by --mix",
    "tuned": "what `cfsql tune` chose",
    "NAME": "what `cfsql fit --as NAME` stored",
}
_AN_ITEM = "An item's id or title. Repeat it for several."
ItemIds = Annotated[object, flagged("ID", _AN_ITEM, repeatable=True)]


def _one_or_several(flag: str, given: list[str]) -> object:
    return given[0] if len(given) == 1 else given


def _explain_in_shell(call: ShellCall) -> None:
    call.keywords["in_words"] = call.is_for_a_table
    if "model" in call.keywords:
        call.show = tables.reasons(everything="item" in call.keywords)


class ListsMethods(ServingMethods[Result]):
    @command(
        "fit",
        ["fit itemcf", "fit usercf --k 200 --similarity iuf", "fit itemcf --via basket --as pages"],
        [MODEL_OPTIONS],
    )
    def fit(
        self,
        model: ModelName,
        *,
        as_: Annotated[
            str | None,
            flagged("NAME", "Keep it under this name, which then serves as MODEL.", flags="--as"),
        ] = None,
        **options: Any,
    ) -> Result:
        """Store a model with all that it learns, for quick answers."""
        if as_ is not None:
            check_new_name(as_)
        chosen = (self._model if as_ else self._personal)(model, options)
        with self._database_command() as workspace:
            return self._rows(fit(workspace, chosen, as_))

    @command(
        "recommend",
        [
            "recommend itemcf --user 42",
            "recommend usercf --items 1,260,1196",
            'recommend tuned --all --where "stock > 0" --reasons --output lists.csv',
        ],
        [_RULES, MODEL_OPTIONS, _FILES],
        takes_data=True,
        takes_spark=True,
        more_help="\n\n\b\n" + "\n".join(f"{name:<10}{what}" for name, what in _SUMMARIES.items()),
    )
    def recommend(
        self,
        model: ModelName,
        user: UserIds = None,
        *,
        users: Annotated[
            "Ids | None", flagged("FILE", "Make lists for the users in this file.", kind=Path)
        ] = None,
        items: VisitedItems = None,
        histories: Annotated[
            "Source | None",
            flagged(
                "FILE",
                "Make lists for people who are not in the data, from rows of user, item and time.",
            ),
        ] = None,
        all: Annotated[bool, flagged(None, "Make a list for every user.")] = False,
        reasons: Annotated[bool, flagged(None, "Give a reason for each item.")] = False,
        save: Annotated[bool, flagged(None, "Keep the result in the database.")] = False,
        **options: Any,
    ) -> Result:
        """List the best items for a user, by one of these models.

        In Python, `user` is one id or several, and `users` may be a path, a frame or a list.
        """
        rules, reading = Rules.of(options), Reading.of(options)
        chosen = self._model(model, options)
        whom = Whom.of(chosen, user, users, items, histories, all)
        with self._command(users, histories, *rules.files) as workspace:
            if save:
                with_database(workspace).store.check_ours("recommendations")
            answer, served = Recommender(workspace, chosen, reading).recommend(whom, rules, reasons)
            if save:
                answer = answer.kept()
                results.save(
                    with_database(workspace).store,
                    "recommendations",
                    answer=workspace.backend.table(answer),
                    served=working_copy(workspace, served),
                    model=model,
                    k=chosen.k,
                    n=rules.n,
                    settings=as_json(chosen),
                )
            return self._deliver(answer)

    @command(
        "explain",
        [
            "explain itemcf --user 42",
            "explain blend --user 42 --item 1270",
            "explain --placement home --user 42 --item 1270",
        ],
        [_EXPLAINED_RULES, MODEL_OPTIONS, _FILES],
        takes_data=True,
        in_shell=_explain_in_shell,
    )
    def explain(
        self,
        model: Annotated[str | None, A_MODEL] = None,
        user: UserIds = None,
        item: Annotated[object, flagged("ID", "One item, by id or title.")] = None,
        *,
        items: VisitedItems = None,
        predict: Annotated[bool, flagged(None, "Explain its predicted rating.")] = False,
        placement: Annotated[
            str | None,
            flagged("NAME", "Without a MODEL: say why this placement's live list lacks --item."),
        ] = None,
        target: Annotated[
            FilePath | None,
            flagged("TARGET", "Where the placement is published, if not for a site."),
        ] = None,
        config: Annotated[
            FilePath | None, flagged("FILE", "The site's file, if not cfsql.toml.")
        ] = None,
        in_words: bool = False,
        **options: Any,
    ) -> Result:
        """Show the reasons behind each score, largest first.

        In Python, `in_words` adds the column `reason` even where the other columns say it all.
        """
        if (model is None) == (placement is None and target is None and config is None):
            raise UsageError("Give either a MODEL, such as itemcf, or --placement NAME.")
        if model is None:
            users = several(user) or [None]
            others = [name for name, value in options.items() if value is not None and name != "n"]
            if item is None or len(users) > 1 or predict or others:
                raise UsageError("--placement takes --item ID, with one --user, --items and --n.")
            n = Rules.of(options).n
            return self.why_not(item, users[0], items, placement, n, target, config)
        if predict:
            question = Question(ratings.rater(model, options), user, item)
            with self._command() as workspace:
                return self._deliver(question.terms(workspace))
        rules, reading = Rules.of(options), Reading.of(options)
        if user is None and items is None:
            raise UsageError("Say whose list to explain, with --user ID, --items ID,ID or both.")
        chosen = self._personal(model, options)
        with self._command(*rules.files) as workspace:
            recommender = Recommender(workspace, chosen, reading)
            return self._deliver(
                recommender.explain(Whom.of(chosen, user, items=items), rules, item, in_words)
            )

    @command(
        "predict",
        [
            "predict blend --user 42 --item 1270",
            "predict itemcf --pairs pairs.csv --output out.csv",
        ],
        [ratings.OPTIONS, _FILES],
        takes_data=True,
    )
    def predict(
        self,
        model: Annotated[str, argument("MODEL", f"{', '.join(ratings.RATERS)}.", ratings.RATERS)],
        user: UserIds = None,
        item: ItemIds = None,
        *,
        pairs: Annotated[Any, flagged("FILE", "Users and items.", kind=Path)] = None,
        **options: Any,
    ) -> Result:
        """Predict the rating that a user would give an item."""
        question = Question(ratings.rater(model, options), user, item, pairs)
        with self._command(pairs) as workspace:
            return self._deliver(question.answer(workspace, Reading.of(options)))

    @command(
        "similar",
        [
            "similar --item 'Toy Story'",
            "similar --user 42",
            "similar --all --via basket --output pages.csv",
        ],
        [_PAGE_RULES, MODEL_OPTIONS, _FILES],
        takes_data=True,
    )
    def similar(
        self,
        model: Annotated[str | None, A_MODEL] = None,
        *,
        item: Annotated[
            object, flagged("ID", _AN_ITEM, repeatable=True, parse=_one_or_several)
        ] = None,
        user: Annotated[object, flagged("ID", "List the users who are like this one.")] = None,
        all: Annotated[bool, flagged(None, "List the neighbours of every item.")] = False,
        **options: Any,
    ) -> Result:
        """List similar items or users, or what is bought together."""
        chosen = self._personal(model, options) if model else None
        subjects = Subjects.of(item, user, all, chosen)
        chosen = chosen or self._model(subjects.usual_model, options)
        part = compared_by(chosen, subjects.side)
        rules, reading = Rules.of(options), Reading.of(options)
        with self._command(*rules.files) as workspace:
            checks.note_idle_in_similar(workspace.reporter, options, part)
            workspace.log(
                may_be_empty=part.described(workspace.catalogue, workspace.titles()) is not None
            )
            recommender = Recommender(workspace, chosen, reading)
            return self._deliver(
                subjects.answer(recommender, rules, within_k=bool(options.get("k")))
            )

    @command(
        "audience",
        ["audience itemcf --item 260 --n 100", "audience tuned --all --output letters.csv"],
        [audience.RULES, Audience.declared(), MODEL_OPTIONS, _FILES],
        takes_data=True,
        takes_spark=True,
    )
    def audience(
        self,
        model: ModelName,
        item: ItemIds = None,
        *,
        all: Annotated[bool, flagged(None, "List the audience of every item.")] = False,
        **options: Any,
    ) -> Result:
        """List the people who are most likely to want an item, and do not have it."""
        if (item is not None) == all:
            raise UsageError("Give either --item ID or --all.")
        ranked, rules, reading = Audience.of(options), Rules.of(options), Reading.of(options)
        chosen = self._model(model, options)
        with self._command(*rules.files) as workspace:
            recommender = Recommender(workspace, chosen, reading)
            return self._deliver(ranked.of_items(recommender, item, rules))

    @command("search", ["search 'star wars'"], [{"n": _RULES["n"]}], takes_data=True)
    def search(
        self, text: Annotated[str, argument("TEXT", "Words of a title.")], *, n: int = Rules.n
    ) -> Result:
        """Find an item's id from its title."""
        rules = Rules.of({"n": n})
        with self._command() as workspace:
            graph = Graph.of(workspace.log(), workspace.catalogue())
            matches = Lookup(workspace, graph).matches("item", str(text), rules.n)
            return self._deliver(matches.without("fit"))

    def snapshot(self, model: str, **options: Any) -> "Snapshot":
        """The model in memory, for answers in milliseconds from any thread."""
        from cfsql.api.snapshot import Snapshot

        check_names(options, MODEL_OPTIONS)
        return Snapshot(with_database(self._workspace), self._model(model, options))

    def _personal(self, name: str, options: Mapping[str, Any]) -> Model:
        if name in (part.as_model() for part in PARTS.values() if not part.is_explained):
            raise UsageError(f"{name} has no neighbours. Use another model, such as itemcf.")
        return self._model(name, options)
