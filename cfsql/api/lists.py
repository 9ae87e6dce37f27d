"""Fitting models, and asking them for lists, reasons and ratings."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from cfsql.errors import UsageError
from cfsql.ingest.options import Reading
from cfsql.ingest.sources import Source
from cfsql.options import check_names
from cfsql.parts import PARTS
from cfsql.parts.graph import Graph
from cfsql.ranking import ratings
from cfsql.ranking.model import MODEL_OPTIONS, Model
from cfsql.ranking.rules import Rules
from cfsql.store import results
from cfsql.tasks import audience, checks
from cfsql.tasks.audience import Audience
from cfsql.tasks.fit import fit
from cfsql.tasks.ids import Ids
from cfsql.tasks.models import check_new_name
from cfsql.tasks.predict import Question
from cfsql.tasks.recommend import Recommender, Whom
from cfsql.tasks.recommend.lookup import Lookup
from cfsql.tasks.similar import Subjects, compared_by
from cfsql.workspace.base import Result, working_copy

if TYPE_CHECKING:
    from cfsql.api.snapshot import Snapshot

from cfsql.api.connection import Connection

_FOR_LISTS = (MODEL_OPTIONS, Rules.declared(), Reading.declared())


class ListsMethods(Connection[Result]):
    def fit(self, model: str, *, as_: str | None = None, **options: Any) -> Result:
        """Stores the model with all that it learns, perhaps `as_` a name. Returns the tables."""
        as_ = options.pop("as", as_)
        check_names(options, MODEL_OPTIONS)
        if as_ is not None:
            check_new_name(as_)
        chosen = (self._model if as_ else self._personal)(model, options)
        with self._command() as workspace:
            return self._rows(fit(workspace, chosen, as_))

    def recommend(
        self,
        model: str,
        user: object = None,
        *,
        users: "Ids | None" = None,
        items: object = None,
        histories: "Source | None" = None,
        all: bool = False,
        reasons: bool = False,
        save: bool = False,
        **options: Any,
    ) -> Result:
        """The N best items for `user` (one id or several), `users`, someone's `items`, the people
        in a table of `histories`, or `all`. Best-sellers need no one."""
        check_names(options, *_FOR_LISTS)
        rules, reading = Rules.of(options), Reading.of(options)
        chosen = self._model(model, options)
        whom = Whom.of(chosen, user, users, items, histories, all)
        with self._command(users, histories, *rules.files) as workspace:
            if save:
                workspace.store.check_ours("recommendations")
            answer, served = Recommender(workspace, chosen, reading).recommend(whom, rules, reasons)
            if save:
                answer = answer.kept()
                results.save(
                    workspace.store,
                    "recommendations",
                    answer=workspace.backend.table(answer),
                    served=working_copy(workspace, served),
                    model=model,
                    k=chosen.k,
                    n=rules.n,
                    settings=chosen.as_json(),
                )
            return self._deliver(answer)

    def explain(
        self,
        model: str,
        user: object = None,
        item: object = None,
        *,
        items: object = None,
        words: bool | str | Sequence[str] | None = None,
        in_words: bool = False,
        predict: bool = False,
        **options: Any,
    ) -> Result:
        """The terms that make up the scores of a user's list, or of one `item`.

        `in_words`, or `words=True`, adds the column `reason` even where the other columns say it
        all. Any other value of `words` is the model's option.
        With `predict`, they are the terms of the rating that the user would give the item.
        """
        if isinstance(words, int):
            in_words = in_words or bool(words)
        else:
            options["words"] = words
        check_names(options, *_FOR_LISTS)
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

    def predict(
        self,
        model: str,
        user: object = None,
        item: object = None,
        *,
        pairs: Any = None,
        **options: Any,
    ) -> Result:
        """The rating that `user` would give `item`, or one for each row of a table of `pairs`."""
        check_names(options, ratings.OPTIONS, Reading.declared())
        question = Question(ratings.rater(model, options), user, item, pairs)
        with self._command(pairs) as workspace:
            return self._deliver(question.answer(workspace, Reading.of(options)))

    def similar(
        self,
        model: str | None = None,
        *,
        item: object = None,
        user: object = None,
        all: bool = False,
        **options: Any,
    ) -> Result:
        """The nearest neighbours of an item (by id or title), of several, of `all`, or a user."""
        check_names(options, *_FOR_LISTS)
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

    def audience(
        self, model: str, item: object = None, *, all: bool = False, **options: Any
    ) -> Result:
        """The N people most likely to want an `item` (an id or title), several, or `all`."""
        check_names(options, MODEL_OPTIONS, audience.RULES, Audience.declared(), Reading.declared())
        if (item is not None) == all:
            raise UsageError("Give either --item ID or --all.")
        ranked, rules, reading = Audience.of(options), Rules.of(options), Reading.of(options)
        chosen = self._model(model, options)
        with self._command(*rules.files) as workspace:
            recommender = Recommender(workspace, chosen, reading)
            return self._deliver(ranked.of_items(recommender, item, rules))

    def search(self, text: str, *, n: int = Rules.n) -> Result:
        """The items whose title or id is most like `text`."""
        rules = Rules.of({"n": n})
        with self._command() as workspace:
            graph = Graph.of(workspace.log(), workspace.catalogue())
            matches = Lookup(workspace, graph).matches("item", str(text), rules.n)
            return self._deliver(matches.without("fit"))

    def snapshot(self, model: str, **options: Any) -> "Snapshot":
        """The model in memory, for answers in milliseconds from any thread."""
        from cfsql.api.snapshot import Snapshot

        check_names(options, MODEL_OPTIONS)
        return Snapshot(self._workspace, self._model(model, options))

    def _personal(self, name: str, options: Mapping[str, Any]) -> Model:
        if name in (part.as_model() for part in PARTS.values() if not part.is_explained):
            raise UsageError(f"{name} has no neighbours. Use another model, such as itemcf.")
        return self._model(name, options)
