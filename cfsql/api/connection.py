"""What every method of the API shares."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import Any, Generic, Self

from cfsql.engine.plan import Relation
from cfsql.output.files import OutputFile
from cfsql.ranking.model import Model
from cfsql.tasks import checks
from cfsql.tasks.models import find_model
from cfsql.workspace.base import Result, Sink, Workspace
from cfsql.workspace.local import LocalWorkspace, with_database

FilePath = str | PathLike[str]


class Connection(Generic[Result]):
    """Opens the workspace for one call, and hands its answer to the sink."""

    def __init__(self, workspace: Workspace, sink: Sink[Result]) -> None:
        self._workspace = workspace
        self._sink = sink

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._workspace.close()

    @contextmanager
    def _command(
        self, *inputs: object, write: bool = False, create: bool = False
    ) -> Iterator[Workspace]:
        with self._workspace.command(write, create):
            if isinstance(self._sink, OutputFile):
                self._workspace.check_target("--output", self._sink.path, inputs)
            yield self._workspace

    @contextmanager
    def _database_command(
        self, *inputs: object, write: bool = False, create: bool = False
    ) -> Iterator[LocalWorkspace]:
        """`_command`, for a call that needs the database file. On Spark it is refused."""
        workspace = with_database(self._workspace)
        with self._command(*inputs, write=write, create=create):
            yield workspace

    def _rows(self, rows: list[dict[str, Any]]) -> Result:
        return self._sink(self._workspace.local.answer_of(rows))

    def _deliver(self, answer: Relation) -> Result:
        return self._workspace.deliver(self._sink, answer)

    def _model(self, name: str, options: Mapping[str, Any]) -> Model:
        """The model that a call names. Call it outside `_command`."""
        model = find_model(self._workspace, name, options)
        checks.note_idle_options(self._workspace.reporter, [model], options)
        return model
