"""The text of the list queries, with the files that they include written out."""

import re
from functools import cache

from cfsql.serving.target import sql

_INCLUDE = re.compile(r"\bfrom (\w+)\((\w*)\)")
# The first input of each file that has one. The others read their tables by name.
_INPUTS = {"meanings": "events", "ledger": "meanings", "allowed": "queue", "ruled": "queue"}
_DEAD_BRANCH = re.compile(r"union all\s+select .* from \w+\s+where false(?=[\n)]|$)")
_SHARED_WITH_THE_BATCH = ("meanings", "ledger")


@cache
def query(name: str) -> str:
    """A file of sql/live, in which `from NAME(x)` is that file's query over the table x."""
    return re.sub(_INCLUDE.pattern + r"( as \w+)?", _included, sql(name).removesuffix(";"))


@cache
def query_without(name: str, *flags: str) -> str:
    """The query for calls in which these flags are false, without `union all select … where $flag`.

    A call pays to set up even the parts of its query that it never runs.
    """
    text = query(name)
    for flag in flags:
        text = re.sub(rf"\${flag}\b", "false", text)
    return _DEAD_BRANCH.sub("", text)


def _included(call: re.Match[str]) -> str:
    name, table, alias = call.groups()
    if name in _SHARED_WITH_THE_BATCH:
        text = query(f"../{name}").replace("$has_sales", "(select has_sales from publication)")
        # Without an offset, SQLite works out a step's columns anew wherever the next names them.
        text = re.sub(r"(?m)^\)(,?)$", rf"limit {2**63 - 1} offset 0)\1", text)
    else:
        text = query(f"lists/{name}")
    if table and table != (own := _INPUTS[name]):
        text = re.sub(rf"\bfrom {own}\b", f"from {table} as {own}", text)
    return f"from ({text}){alias or f' as {name}_rows'}"
