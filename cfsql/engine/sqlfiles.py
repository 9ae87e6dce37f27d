"""Finds the files of sql/, and what each one names: inputs, parameters and macros."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel has sql/ inside the package; a checkout has it beside the package.
_INSIDE, _BESIDE = _PACKAGE / "sql", _PACKAGE.parent / "sql"
SQL_FOLDER = _BESIDE if (_BESIDE / "itemcf.sql").exists() else _INSIDE

PARAMETER = re.compile(r"\$([a-z_]+)")
TABLE = re.compile(r"\b(from|join)\s+(\w+)\b(?![.(])(\s+as\b)?")
_COMMENT = re.compile(r"\s*--.*")
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|\w+|\S""")
_INPUT = re.compile(r"^-- Input:(.*(?:\n-- {2,}.*)*)", re.MULTILINE)
_MACRO = re.compile(r"create macro (\w+)\((.*?)\) as\s+(.*?);", re.DOTALL)

Macros = dict[str, tuple[list[str], str]]


@dataclass(frozen=True)
class Query:
    """One select, without comments and with its macros written out."""

    text: str
    inputs: tuple[str, ...] = ()
    parameters: tuple[str, ...] = ()
    file: str | None = None
    is_ordered: bool = False  # whether the order of its rows is part of its result


@cache
def read(name: str) -> str:
    return (SQL_FOLDER / f"{name}.sql").read_text(encoding="utf-8")


def names_in(folder: str) -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (SQL_FOLDER / folder).glob("*.sql")))


@cache
def query(name: str, macro_files: tuple[str, ...] = ()) -> Query:
    """A step's file. A later file of macros replaces those of an earlier one."""
    macros: Macros = {}
    for file in ("engine/macros", *macro_files):
        macros |= _macros(file)
    source = read(name)
    text = _expanded(_COMMENT.sub("", source).strip().removesuffix(";"), macros)
    return Query(text, _inputs(source), _parameter_names(text), name, "\n-- Order:" in source)


@lru_cache(maxsize=4096)
def tokens(text: str) -> str:
    """A query with one space between its tokens, so that its layout is no part of a recipe."""
    return " ".join(_TOKEN.findall(text))


def _inputs(source: str) -> tuple[str, ...]:
    """From a header such as `-- Input:  events (numbered), users; $k`: the names before the `;`."""
    header = _INPUT.search(source)
    tables = re.sub(r"\n--|\([^)]*\)", "", header[1] if header else "").partition(";")[0]
    return () if "$" in tables else tuple(re.findall(r"\w+", tables))


@cache
def _macros(name: str) -> Macros:
    found = _MACRO.findall(_COMMENT.sub("", read(name)))
    return {macro: (arguments.split(", "), body) for macro, arguments, body in found}


def _expanded(text: str, macros: Macros) -> str:
    """Written out here, macros can use $parameters, and need nothing of Spark or of a reader."""
    while call := re.search(rf"\b({'|'.join(macros)})\(", text):
        names, body = macros[call[1]]
        values, end = _arguments(text, call.end())
        given = dict(zip(names, values, strict=True))
        pieces = re.split(r"(\$?\w+)", body)
        body = "".join(f"({given[piece]})" if piece in given else piece for piece in pieces)
        text = f"{text[: call.start()]}({body}){text[end:]}"
    return text


def _arguments(text: str, start: int) -> tuple[list[str], int]:
    """Those of the call that opens at `start`, and where it ends."""
    values, depth = [], 0
    for mark in re.compile(r"'[^']*'|[(),]").finditer(text, start):
        if depth == 0 and mark[0] in ",)":
            values.append(text[start : mark.start()].strip())
            start = mark.end()
            if mark[0] == ")":
                break
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
    return values, start


@cache
def _parameter_names(text: str) -> tuple[str, ...]:
    return tuple(sorted(set(PARAMETER.findall(_COMMENT.sub("", text)))))


def needed(text: str, parameters: Mapping[str, object]) -> dict[str, object]:
    """The parameters that a file names. A missing one is a KeyError, never a stale value."""
    return {name: parameters[name] for name in _parameter_names(text)}
