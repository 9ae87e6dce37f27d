"""What cfsql.toml asks for, with every key and value checked before any work."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from cfsql.engine.resources import Machine, bytes_in
from cfsql.errors import UsageError, check_choice
from cfsql.ingest.merge import Load
from cfsql.ingest.options import Loading, Reading, Selection, replacing
from cfsql.options import Option, flag
from cfsql.ranking.model import BUILT_IN, MODEL_OPTIONS, built_in
from cfsql.ranking.rules import Rules
from cfsql.site.file import Keys, SiteFile
from cfsql.site.purposes import PURPOSES, Settings
from cfsql.store.kinds import corrections
from cfsql.tasks import expressions
from cfsql.tasks.models import is_model_file
from cfsql.tasks.publish import Publishing

USUAL_DATABASE = "cfsql.duckdb"

_SOURCE = Reading.declared() | {name: Loading.declared()[name] for name in ("query", "table")}
_EVENTS = {
    **_SOURCE,
    **{name: Loading.declared()[name] for name in ("titles", "min_rating")},
    "kinds": Option(None, None, "", parse=corrections),
    "append": Option(False, None, "", kind=bool),
    "replace": Option((), None, "", parse=lambda _, given: replacing(given)),
}
_LISTS = {
    **{name: one for name, one in Rules.declared().items() if name != "n"},
    **Publishing.declared(),
    **MODEL_OPTIONS,
    "users": Option(None, None, "", kind=Path),
    "tune": Option(True, None, "", kind=bool),
}
_FILES = ("only", "exclude", "exclude_pairs", "users")  # each is a path, or a list of ids
_EXPRESSIONS = ("where", "boost", "learn_from")
_NAME = re.compile(r"[\w-]{1,64}")


@dataclass(frozen=True)
class PlacementSpec:
    """A placement as the file has it. The data decides what its purpose adds."""

    name: str
    purpose: str | None
    own: Settings  # its keys, over those of [rules]; false takes back an option of the purpose
    shared_files: Settings  # the `only` and `exclude` of [rules], where it has its own too


@dataclass(frozen=True)
class Site:
    file: SiteFile
    target: str
    db: Path
    machine: dict[str, Any]
    loads: list[Load]
    not_products: list[str] | None  # None: they are found anew each night
    placements: list[PlacementSpec]
    trial: dict[str, Any]

    @classmethod
    def of(cls, file: SiteFile) -> Self:
        if not (names := file.table("placements")):
            example = 'home = { purpose = "for-you" }'
            raise file.error(("placements",), f"[placements] needs a line such as {example}.")
        tables = ["events", *(table for table in ("catalogue", "people") if table in file.values)]
        file.check_keys(("rules",), _LISTS)
        shared = _list_options(file, ("rules",))
        listed = file.get(("not_products",), list)
        return cls(
            file,
            file.target,
            Path(file.address(("db",), file.get(("db",), str) or USUAL_DATABASE)),
            _machine(file),
            [_load(file, table) for table in tables],
            listed and _ids(file, ("not_products",), listed),
            [_placement(file, name, shared) for name in names],
            file.trial,
        )


def _options(file: SiteFile, keys: Keys, declared: Mapping[str, Option]) -> dict[str, Any]:
    """The table's options as they are written, once each has passed its own check."""
    given = {name: value for name, value in file.table(*keys).items() if name in declared}
    for name, value in given.items():
        one = declared[name]
        if value is False and declared is _LISTS:
            continue
        with file.blaming((*keys, name)):
            if isinstance(value, bool) != (one.kind is bool):
                wanted = "true or false" if one.kind is bool else "no true or false"
                raise UsageError(
                    f"{name} takes {wanted}. `cfsql load -h` or `publish -h` has more."
                )
            if one.kind in (str, Path) and not (one.parse or name in (*_FILES, "sheet")):
                _check_text(name, value)
            try:
                one.checked(name, value)
            except (AttributeError, IndexError, TypeError):  # a table where text belongs, or so
                raise UsageError(f"{name} cannot be {value!r}. {one.help}") from None
            if name in _EXPRESSIONS:
                expressions.parsed(flag(name), value)
    return given


def _check_text(name: str, value: object) -> None:
    if not isinstance(value, str):
        raise UsageError(f"{name} must be text in quotes, not {value!r}.")


def _ids(file: SiteFile, keys: Keys, given: list[Any]) -> list[str]:
    if odd := [one for one in given if type(one) not in (str, int)]:
        raise file.error(keys, f"{keys[-1]} lists ids in quotes, and {odd[0]!r} is none.")
    return [str(one).strip() for one in given]


def _machine(file: SiteFile) -> dict[str, Any]:
    given = _options(file, (), Machine.declared())
    if "memory_limit" in given:
        with file.blaming(("memory_limit",)):
            bytes_in(given["memory_limit"])
    if "temp_dir" in given:
        given["temp_dir"] = file.address(("temp_dir",), given["temp_dir"])
    return given


def _load(file: SiteFile, table: str) -> Load:
    declared = _EVENTS if table == "events" else _SOURCE
    file.check_keys((table,), ("source", *declared))
    given, keys = _options(file, (table,), declared), (table, "source")
    named = file.table(table).get("source")
    if table != "events" or not (named and isinstance(named, list)):
        named = [file.required(keys, str, f'"{table}.csv"')]
    sources = [file.address(keys, str(one)) for one in named]
    if "titles" in given:
        given["titles"] = file.address((table, "titles"), given["titles"])
    with file.blaming((table,)):
        return load_of(table, sources, given)


def load_of(table: str, sources: list[str], given: Mapping[str, Any]) -> Load:
    """The load for [events], [catalogue] or [people]."""
    return Load(
        sources=sources if table == "events" else [],
        titles=given.get("titles"),
        append=given.get("append", False),
        min_rating=given.get("min_rating"),
        reading=Reading.of(given),
        catalogue=sources[0] if table == "catalogue" else None,
        people=sources[0] if table == "people" else None,
        selection=Selection(given.get("query"), given.get("table")),
        replace=replacing(given.get("replace")),
        kinds=corrections("kinds", given.get("kinds", {})),
        keeps_recorded=True,
    )


def _list_options(file: SiteFile, keys: Keys) -> Settings:
    given = _options(file, keys, _LISTS)
    for name in (name for name in _FILES if given.get(name, False) is not False):
        if isinstance(given[name], list) and name != "exclude_pairs":
            given[name] = _ids(file, (*keys, name), given[name])
        else:
            path = file.required((*keys, name), str, '"items.csv"')
            given[name] = file.address((*keys, name), path)
    return given


def _placement(file: SiteFile, name: str, shared: Settings) -> PlacementSpec:
    keys = ("placements", name)
    if not _NAME.fullmatch(name):
        raise file.error(keys, "a placement's name has up to 64 letters, digits, - and _.")
    if not isinstance(file.table("placements")[name], dict):
        raise file.error(keys, f'{name} must be a table, such as {{ purpose = "for-you" }}.')
    file.check_keys(keys, ("purpose", "model", *_LISTS))
    own = _list_options(file, keys)
    purpose, model = file.get((*keys, "purpose"), str), file.get((*keys, "model"), str)
    if purpose is not None:
        with file.blaming((*keys, "purpose")):
            check_choice("purpose", purpose, tuple(PURPOSES))
    elif model is None:
        raise file.error(keys, f"{name} needs a model, or a purpose: {', '.join(PURPOSES)}.")
    if model is not None:
        own["model"] = file.address(keys, model) if is_model_file(model) else model
    with file.blaming(keys):
        options = _beside(shared, own)
        if model in BUILT_IN:
            built_in(model, in_force(options))
    both = (
        one for one in ("only", "exclude") if one in shared and own.get(one, False) is not False
    )
    return PlacementSpec(name, purpose, options, in_force({one: shared[one] for one in both}))


def _beside(shared: Settings, own: Settings) -> Settings:
    """A placement's rules hold beside those of [rules]. Any other option of its own wins."""
    joined = shared | own
    both = {name for name in own if own[name] and shared.get(name)}
    if "where" in both:  # on lines of their own, since either may end in a comment
        joined["where"] = f"({shared['where']}\n) and ({own['where']}\n)"
    if "boost" in both:
        joined["boost"] = f"coalesce({shared['boost']}\n, 1) * coalesce({own['boost']}\n, 1)"
    for name in both & {"max_per", "pin"}:
        theirs, mine = (dict(_LISTS[name].checked(name, one[name])) for one in (shared, own))
        joined[name] = theirs | mine
    if "exclude_pairs" in both:
        raise UsageError("exclude_pairs is in [rules] too. Keep one, with all the pairs.")
    return joined


def in_force(options: Settings) -> Settings:
    return {name: value for name, value in options.items() if value is not False}
