"""A model in memory. It answers from the same steps as `recommend` and `similar`, in one query."""

import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

import duckdb

from cfsql.engine.failures import explained
from cfsql.engine.plan import Relation
from cfsql.errors import DatabaseError, UsageError
from cfsql.options import check_names
from cfsql.ranking.model import Model
from cfsql.ranking.rules import Rules, Trait
from cfsql.tasks import audience
from cfsql.tasks.audience import Audience
from cfsql.tasks.fit import learned_tables
from cfsql.tasks.ids import several
from cfsql.tasks.models import stored_model
from cfsql.tasks.recommend import Recommender, Whom
from cfsql.tasks.similar import Subjects
from cfsql.workspace.local import LocalWorkspace
from cfsql.workspace.memory import InMemory

if TYPE_CHECKING:
    import pandas as pd


class _Version:
    """The model as it was at one time. Its memory goes when the last call that uses it ends."""

    def __init__(self, workspace: LocalWorkspace, model: Model) -> None:
        self.stamp = workspace.store.file.stamp()
        source = Recommender(workspace, model)
        tables = learned_tables(source, for_any_request=True)
        self.data = InMemory(workspace, tables.values(), source.ids.labels())
        self._recommender = Recommender(self.data, model)
        # Plans and tracebacks may refer to the data in cycles, but never to this object.
        weakref.finalize(self, self.data.close).atexit = False

    def answer(
        self, plan: Callable[[Recommender], Relation], is_one: bool = True
    ) -> "pd.DataFrame":
        """A wrong id empties the answer for one user, so its checks wait for that sign."""
        recommender = self._recommender
        try:
            if is_one:
                return recommender.hoping(lambda hopeful: self.data.frame(plan(hopeful)))
            return self.data.frame(plan(recommender))
        except duckdb.Error as error:
            raise explained(error) from error


class Snapshot:
    """Made by `Database.snapshot`. It holds no lock, and any number of threads may share it."""

    def __init__(self, workspace: LocalWorkspace, model: Model) -> None:
        self._origin, self._asked = workspace, model
        self._refreshing = threading.Lock()
        self._version: _Version | None = self._taken()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the memory, once the calls under way have ended."""
        self._version = None

    def recommend(
        self, user: object = None, *, items: object = None, reasons: bool = False, **rules: Any
    ) -> "pd.DataFrame":
        """As `Database.recommend`, for a `user` or someone's `items`. Rules take ids, not files."""
        check_names(rules, Rules.declared())
        whom, checked = Whom.of(self._asked, user, items=items), Rules.of(rules)

        def plan(recommender: Recommender) -> Relation:
            ranking = recommender.ranking(recommender.recipients(whom, checked), checked)
            if reasons:
                return recommender.answers.with_reasons(ranking, ranking.reasoned())
            return recommender.answers.recommendations(ranking, ranking.filled(ranking.lists()))

        # A rule that adds items gives rows even for an unknown id.
        is_one = len(several(user)) <= 1 and not checked.given(Trait.ADDS_ITEMS)
        return self._current().answer(plan, is_one=is_one)

    def similar(self, item: object = None, *, user: object = None, **rules: Any) -> "pd.DataFrame":
        """As `Database.similar`."""
        check_names(rules, Rules.declared())
        subjects, checked = Subjects.of(item, user, False, None), Rules.of(rules)
        version = self._current()
        with suppress(DatabaseError):
            frame = version.answer(
                lambda recommender: subjects.answer(recommender, checked, False, by_id=True)
            )
            if len(frame) and not {"item_id", "user_id"} & {*frame}:  # so one id was asked for
                return frame
        # It may be a title, or one of several ids may be unknown.
        return version.answer(lambda recommender: subjects.answer(recommender, checked, False))

    def audience(self, item: object, **options: Any) -> "pd.DataFrame":
        """As `Database.audience`. It scores every user, so it is far slower than a list."""
        check_names(options, audience.RULES, Audience.declared())
        ranked, rules = Audience.of(options), Rules.of(options)
        return self._current().answer(lambda one: ranked.of_items(one, item, rules))

    @property
    def is_stale(self) -> bool:
        """Whether anyone has written to the database since this was taken. It takes no lock."""
        return self._origin.store.file.stamp() != self._current().stamp

    def refresh(self) -> bool:
        """Swaps in the model as it is now, if the database has changed. Returns whether it had.

        Other threads go on answering from the old model meanwhile.
        """
        with self._refreshing:
            if is_stale := self.is_stale:
                self._version = self._taken()
        return is_stale

    def _current(self) -> _Version:
        if (version := self._version) is None:
            raise UsageError("This snapshot is closed. Call db.snapshot() again.")
        return version

    def _taken(self) -> _Version:
        asked = self._asked
        with self._origin.twin() as workspace, workspace.command():
            model = stored_model(workspace, asked.name) if asked.is_stored else asked
            return _Version(workspace, model)
