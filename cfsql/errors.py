"""The exceptions that cfsql raises. Each message names the cause and the fix."""

from difflib import get_close_matches


class CfsqlError(Exception):
    """Any problem that cfsql can explain."""

    exit_status = 1


class UsageError(CfsqlError, ValueError):
    """The call itself is wrong, whatever the data."""

    exit_status = 2


class DataError(CfsqlError):
    """An input or output file cannot be used, or the data cannot answer the question."""


class UnknownIdError(DataError):
    """A user or item is not in the ratings."""


class DatabaseError(CfsqlError):
    """The database cannot be opened, or the engine failed."""


def check_choice(option: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        close = get_close_matches(str(value).lower(), choices, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise UsageError(f"{option} must be one of {', '.join(choices)}, not {value!r}.{hint}")


def check_range(option: str, value: object, low: float, high: float, whole: bool = False) -> None:
    is_number = hasattr(value, "__index__" if whole else "__float__")
    if not (is_number and low <= value <= high):  # type: ignore[operator]
        kind = "a whole number" if whole else "a number"
        raise UsageError(f"{option} must be {kind} from {low:,} to {high:,}, not {value!r}.")
