"""Users' names and values as SQL, for the few places that cannot take a parameter."""

import re


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def plain_name(stem: str) -> str:
    """The second name of a file's table in --query, which seldom needs quotes."""
    return re.sub(r"\W", "_", stem)
