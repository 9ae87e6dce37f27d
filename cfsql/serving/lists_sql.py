"""The text of the list queries, with the files that they include written out."""

import re
from functools import cache

from cfsql.serving.target import sql

_INCLUDE = re.compile(r"\bfrom (\w+)\((\w*)\)")
# The first input of each file that has one. The others read their tables by name.
_INPUTS = {
    "meanings": "events",
    "ledger": "meanings",
    "allowed": "queue",
    "filtered": "stretch",
    "ruled": "queue",
}
_SHARED_WITH_THE_BATCH = ("meanings", "ledger")


@cache
def query(name: str) -> str:
    """A file of sql/live, in which `from NAME(x)` is that file's query over the table x."""
    return re.sub(_INCLUDE.pattern + r"( as \w+)?", _included, sql(name).removesuffix(";"))


@cache
def parameters(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"\$(\w+)", query(name)))


def _included(call: re.Match[str]) -> str:
    name, table, alias = call.groups()
    if name in _SHARED_WITH_THE_BATCH:
        text = query(f"../{name}").replace("$has_sales", "(select has_sales from publication)")
        # SQLite would otherwise work out each step's columns anew wherever the next names them.
        text = re.sub(r"(?m)^((?:with )?\w+ as) \($", r"\1 materialized (", text)
    else:
        text = query(f"lists/{name}")
    if table and table != (own := _INPUTS[name]):
        text = re.sub(rf"\bfrom {own}\b", f"from {table} as {own}", text)
    return f"from ({text}){alias or f' as {name}_rows'}"


def postgres_functions() -> str:
    """The statements that make cfsql.recommend() and its like."""
    text, *parts = re.split(r"(?m)^(\{[a-z ]+\}):$", sql("functions.postgres"))
    for name, part in zip(parts[::2], parts[1::2], strict=True):
        text = text.replace(name, part.strip())
    return re.sub(r"\{([a-z/]+)((?: -\w+)*)\}", _in_a_function, text)


def _in_a_function(call: re.Match[str]) -> str:
    text = query(call[1])
    for flag in call[2].split():
        text = text.replace(f"${flag[1:]}", "false")
    return text.replace("$", "asked.")
