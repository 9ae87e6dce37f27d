"""cfsql.toml as a file: its tables, its paths and its lines. It needs neither DuckDB nor pandas."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import unquote

from cfsql.errors import UsageError, check_choice, check_range

USUAL_NAME = "cfsql.toml"
CONFIG_HELP = f"The site's file; {USUAL_NAME} by default."
MACHINE_KEYS = ("threads", "memory_limit", "batch_size", "temp_dir", "wait")

_TABLES = ("events", "catalogue", "people", "rules", "placements", "trial")
_KEYS = ("target", "db", "not_products", *MACHINE_KEYS, *_TABLES)
_MAX_BYTES = 1_000_000
_URL = re.compile(r"[A-Za-z][\w+.-]+://")
_PASSWORD = re.compile(r"^[^:]+://[^/:]*:.+@|[?&]\w*password=", re.IGNORECASE)
_KINDS = {str: "text in quotes", dict: "a table", list: "a list", bool: "true or false"}

Keys = tuple[str, ...]  # the way to a value, such as ("placements", "home", "k")
Kind = TypeVar("Kind")


def has_password(address: str) -> bool:
    return bool(_URL.match(address) and _PASSWORD.search(unquote(address)))


def is_url(address: str) -> bool:
    return bool(_URL.match(address))


@dataclass(frozen=True)
class SiteFile:
    path: Path
    text: str
    values: Mapping[str, Any]

    @classmethod
    def read(cls, config: str | PathLike[str] | None = None) -> Self:
        path = Path(config or USUAL_NAME)
        try:
            with path.open("rb") as file:
                content = file.read(_MAX_BYTES + 1)
            if len(content) > _MAX_BYTES:
                raise UsageError(f"{path} has more than {_MAX_BYTES:,} bytes. Check --config.")
            text = content.decode("utf-8-sig")
            site = cls(path, text, tomllib.loads(text))
        except FileNotFoundError:
            raise UsageError(
                f"There is no {path}. `cfsql init ORDERS` writes one, and --config names another."
            ) from None
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}. Check --config.") from None
        except UnicodeDecodeError:
            raise UsageError(f"{path} is not UTF-8 text. Save it in that encoding.") from None
        except tomllib.TOMLDecodeError as error:
            raise UsageError(
                f"{path} is not valid TOML: {error}. Text goes in quotes, and a path with "
                "backslashes in single quotes."
            ) from None
        site.check_keys((), _KEYS)
        return site

    @property
    def target(self) -> str:
        return self.address(("target",), self.required(("target",), str, '"shop.sqlite"'))

    @property
    def trial(self) -> dict[str, Any]:
        """The keys of [trial], or none."""
        if "trial" not in self.values:
            return {}
        self.check_keys(("trial",), ("placement", "control", "control_placement"))
        trial, names = self.table("trial"), tuple(self.table("placements"))
        with self.blaming(keys := ("trial", "control")):
            check_range("control", trial.get("control"), 0, 1)
            if trial["control"] in (0, 1):
                raise UsageError("control is the share of users in the control arm, such as 0.5.")
        for key in ("placement", "control_placement"):
            if (name := self.get(keys := ("trial", key), str)) is not None:
                with self.blaming(keys):
                    check_choice(key, name, names)
        trial = {"placement": next(iter(names), None), **trial}
        if trial["placement"] == trial.get("control_placement"):
            raise self.error(keys, "both arms would get the same placement. Name another.")
        return trial

    def get(self, keys: Keys, kind: type[Kind]) -> Kind | None:
        value = _found(self.values, keys)
        if value is not None and not isinstance(value, kind):
            raise self.error(keys, f"{keys[-1]} must be {_KINDS[kind]}, not {value!r}.")
        return value

    def required(self, keys: Keys, kind: type[Kind], example: str) -> Kind:
        if not (value := self.get(keys, kind)):
            place = f" under [{'.'.join(keys[:-1])}]" if keys[1:] else " at the top"
            raise self.error(
                keys, f"{'.'.join(keys)} is missing. Add {keys[-1]} = {example}{place}."
            )
        return value

    def table(self, *keys: str) -> dict[str, Any]:
        return dict(self.get(keys, dict) or {}) if keys else dict(self.values)

    def address(self, keys: Keys, given: str) -> str:
        """A URL as it is, or a path as seen from the file."""
        if has_password(given):
            raise self.error(keys, "the URL has a password. Keep it in PGPASSWORD or ~/.pgpass.")
        return given if is_url(given) else str(self.path.parent / Path(given).expanduser())

    def check_keys(self, keys: Keys, known: Iterable[str]) -> None:
        known = tuple(known)
        for key in self.table(*keys):
            if key in known:
                continue
            if keys and key in _KEYS:
                hint = "It belongs at the top of the file, before the first [table]."
            elif close := get_close_matches(key.lower().replace("-", "_"), known, n=1):
                hint = f"Did you mean {close[0]}?"
            else:
                hint = f"The keys are {', '.join(known)}."
            place = f" in [{'.'.join(keys)}]" if keys else ""
            raise self.error((*keys, key), f"there is no key {key!r}{place}. {hint}")

    @contextmanager
    def blaming(self, keys: Keys) -> Iterator[None]:
        """Gives any wrong call inside the line of these keys."""
        try:
            yield
        except UsageError as error:
            raise self.error(keys, str(error)) from None

    def error(self, keys: Keys, message: str) -> UsageError:
        while keys and _found(self.values, keys) is None:
            keys = keys[:-1]
        return UsageError(f"{self.path}{f', line {self._line(keys)}' if keys else ''}: {message}")

    def _line(self, keys: Keys) -> int:
        """tomllib keeps no positions, so this reads ever more lines until the value appears."""
        lines, complete = self.text.split("\n"), 0
        for count in range(1, len(lines) + 1):
            with suppress(tomllib.TOMLDecodeError):  # a value of several lines is cut in two
                if _found(tomllib.loads("\n".join([*lines[:count], ""])), keys) is not None:
                    break
                complete = count
        return complete + 1


def _found(values: Any, keys: Keys) -> Any:
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values
