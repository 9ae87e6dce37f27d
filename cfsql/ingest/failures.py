"""The errors of the reader that a caller may do something about."""

from cfsql.errors import DataError


class NothingToRead(DataError):
    """The file has no rows."""


class ShapeError(DataError):
    """The file has no plain row for each event. A query may be a better remedy than this one."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(f"{problem} {remedy}")
        self.problem = problem
