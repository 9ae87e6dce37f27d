"""A model in memory. It answers from the same steps as `recommend` and `similar`, in one query."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from cfsql.engine.plan import Relation
from cfsql.errors import DatabaseError, UsageError
from cfsql.models.rules import Rules
from cfsql.models.settings import Model
from cfsql.options import check_names
from cfsql.tasks.recommend import Server, Whom
from cfsql.tasks.similar import Subjects
from cfsql.workspace.local import Workspace
from cfsql.workspace.memory import Held

if TYPE_CHECKING:
    import pandas as pd


class Snapshot:
    """Made by `Database.snapshot`. It holds no lock, and any number of threads may share it."""

    def __init__(self, workspace: Workspace, model: Model) -> None:
        self._origin, self._asked = workspace, model
        self._refreshing = threading.Lock()
        self._held: Held | None = self._taken()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the memory, once the calls under way have ended."""
        self._held = None

    def recommend(
        self, user: object = None, *, items: object = None, reasons: bool = False, **rules: Any
    ) -> "pd.DataFrame":
        """As `Database.recommend`, for a `user` or someone's `items`. Rules take ids, not files."""
        check_names(rules, Rules.declared())
        whom, checked = Whom.of(user, items=items), Rules.of(rules)

        def plan(server: Server) -> Relation:
            ranking = server.ranking(server.audience(whom, checked), checked)
            lists = ranking.reasons(best_only=True) if reasons else ranking.lists()
            return server.answers.recommendations(ranking, lists, reasons)

        return self._current().answer(plan, is_one=len(whom.users or ()) <= 1)  # type: ignore[arg-type]

    def similar(self, item: object = None, *, user: object = None, **rules: Any) -> "pd.DataFrame":
        """As `Database.similar`."""
        check_names(rules, Rules.declared())
        subjects, checked = Subjects.of(item, user, False, None), Rules.of(rules)
        held = self._current()
        with suppress(DatabaseError):
            frame = held.answer(lambda server: subjects.answer(server, checked, False, by_id=True))
            if len(frame) and "item_id" not in frame and "user_id" not in frame:
                return frame
        # It may be a title, or one of several ids may be unknown.
        return held.answer(lambda server: subjects.answer(server, checked, False))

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
                self._held = self._taken()
        return is_stale

    def _current(self) -> Held:
        if (held := self._held) is None:
            raise UsageError("This snapshot is closed. Call db.snapshot() again.")
        return held

    def _taken(self) -> Held:
        with self._origin.twin() as workspace, workspace.command():
            model = workspace.tuned() if self._asked.name == "tuned" else self._asked
            return Held(workspace, model)
