"""Fitting models, and asking them for lists, reasons and ratings."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cfsql.engine.plan import without
from cfsql.errors import UsageError
from cfsql.ingest.options import Reading
from cfsql.ingest.sources import Source
from cfsql.models import ratings
from cfsql.models.rules import Rules
from cfsql.models.settings import MODEL_OPTIONS, Model
from cfsql.options import check_names
from cfsql.store import results
from cfsql.tasks import checks
from cfsql.tasks.data import Ids
from cfsql.tasks.fit import fit
from cfsql.tasks.predict import Question
from cfsql.tasks.recommend import Server, Whom
from cfsql.tasks.similar import Subjects
from cfsql.workspace.local import Result

if TYPE_CHECKING:
    from cfsql.api.snapshot import Snapshot

from cfsql.api.connection import Connection

_FOR_LISTS = (MODEL_OPTIONS, Rules.declared(), Reading.declared())


class ListsMethods(Connection[Result]):
    def fit(self, model: str, **options: Any) -> Result:
        """Stores all that a model's answers read. Returns the tables written."""
        check_names(options, MODEL_OPTIONS)
        asked = _personal(model, options)
        with self._command() as workspace:
            return self._rows(fit(workspace, *self._chosen([asked], options)))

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
        in a table of `histories`, or `all`."""
        check_names(options, *_FOR_LISTS)
        asked, rules, reading = Model.named(model, options), Rules.of(options), Reading.of(options)
        whom = Whom.of(user, users, items, histories, all)
        with self._command(users, histories, *rules.files) as workspace:
            [chosen] = self._chosen([asked], options)
            if save:
                workspace.store.check_ours("recommendations")
            answer, served = Server(workspace, chosen, reading).recommend(whom, rules, reasons)
            if save:
                answer = answer.kept()
                results.save(
                    workspace.store,
                    "recommendations",
                    answer=workspace.backend.table(answer),
                    served=workspace.copy_of(served),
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
        words: bool = False,
        predict: bool = False,
        **options: Any,
    ) -> Result:
        """The terms that make up the scores of a user's list, or of one `item`.

        `words` adds the column `reason` even where the other columns say it all.
        With `predict`, they are the terms of the rating that the user would give the item.
        """
        check_names(options, *_FOR_LISTS)
        if predict:
            question = Question(ratings.rater(model, options), user, item)
            with self._command() as workspace:
                return self._deliver(question.terms(workspace))
        asked, rules, reading = _personal(model, options), Rules.of(options), Reading.of(options)
        if (user is None) == (items is None):
            raise UsageError("Say whose list to explain, with either --user ID or --items ID,ID.")
        with self._command(*rules.files) as workspace:
            server = Server(workspace, self._chosen([asked], options)[0], reading)
            return self._deliver(server.explain(Whom.of(user, items=items), rules, item, words))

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
        subjects = Subjects.of(item, user, all, model)
        asked = _personal(model or f"{subjects.side}cf", options)
        rules, reading = Rules.of(options), Reading.of(options)
        with self._command(*rules.files) as workspace:
            checks.note_idle_in_similar(workspace.reporter, options, subjects.side)
            server = Server(workspace, self._chosen([asked], options)[0], reading)
            return self._deliver(subjects.answer(server, rules, within_k=bool(options.get("k"))))

    def search(self, text: str, *, n: int = Rules.n) -> Result:
        """The items whose title or id is most like `text`."""
        rules = Rules.of({"n": n})
        with self._command() as workspace:
            # Only `content` numbers the items that no one has rated.
            model = Model.named("content" if workspace.catalogue() else "itemcf", {})
            matches = Server(workspace, model).ids.matches("item", str(text), rules.n)
            return self._deliver(without(matches, "fit"))

    def snapshot(self, model: str, **options: Any) -> "Snapshot":
        """The model in memory, for answers in milliseconds from any thread."""
        from cfsql.api.snapshot import Snapshot

        check_names(options, MODEL_OPTIONS)
        asked = Model.named(model, options)
        checks.note_idle_options(self._workspace.reporter, [asked], options)
        return Snapshot(self._workspace, asked)


def _personal(name: str, options: Mapping[str, Any]) -> Model:
    if name in ("popular", "random"):
        raise UsageError(f"{name} has no neighbours. Use another model, such as itemcf.")
    return Model.named(name, options)
