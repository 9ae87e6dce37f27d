"""A program written against a release keeps working. released/record.py says how to add a call.

Later versions may append columns, and add rows to `info`, keys to JSON, flags and names.
"""

import io
import math
from contextlib import redirect_stdout

import pytest
from released.calls import RELEASES
from released.outcomes import in_subprocess, play, recorded
from released.record import recorded_up_to, unused_flags

from cfsql.__main__ import run

STORIES = [(release, story) for release, stories in RELEASES.items() for story in stories]


def in_process(words):
    if words[2:] == ["--help"]:  # which explains only the everyday flags, and just names the others
        words = [*words[:2], "--help-all"]
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)) as stdout:
        return run(words[1:]), stdout.buffer.getvalue().decode()


def differences(old, new, at=""):
    if type(old) is not type(new):
        yield f"{at}: {old!r} became {new!r}"
    elif isinstance(old, dict):
        new = _released_part(old, new)
        for key, value in old.items():
            yield from differences(value, new.get(key, new), f"{at}/{key}")
    elif isinstance(old, list) and len(old) == len(new):
        for place, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{at}/{place}")
    elif old != new and not (isinstance(old, float) and math.isclose(old, new, abs_tol=1e-12)):
        yield f"{at}: {old!r} became {new!r}"


def _released_part(old, new):
    """A table without what later versions may add."""
    if isinstance(old.get("lines"), list) and "lines" in new:
        return {"lines": _in_order(old["lines"], new["lines"], _is_same_line)}
    if "columns" not in old or "columns" not in new:
        return new
    width = len(old["columns"])
    part = new | {key: new[key][:width] for key in ("columns", "types") if key in new}
    if isinstance(old["rows"], list):
        part["rows"] = [row[:width] for row in new["rows"]]
    if old["columns"] == ["property", "value"]:
        part["rows"] = _in_order(old["rows"], part["rows"], _is_same_fact)
    return part


def _in_order(old, new, is_same):
    """The old entries, as far as the new ones have them in that order, and else None."""
    rest = iter(new)
    return [one if any(is_same(one, other) for other in rest) else None for one in old]


def _is_same_line(old, new):
    old = old.replace("like you, liked it", "like you, chose it")  # it was said of any rating
    return f"{new} ".startswith("format " if old == "format 1" else f"{old} ")


def _is_same_fact(old, new):
    return old == new or old[0] == new[0] == "format"


@pytest.mark.parametrize(("release", "story"), STORIES)
def test_released_calls_give_the_same_outcomes(release, story):
    calls = RELEASES[release][story]
    lines = [line for line in recorded(release) if line["story"] == story]
    assert [line["call"] for line in lines] == calls, "record these calls"
    outcomes = play(calls, in_subprocess if story == "process" else in_process)
    broken = [
        "\n    ".join([line["call"], *(text[:300] for text in found[:4])])
        for line, outcome in zip(lines, outcomes, strict=True)
        if (found := list(differences(line["outcome"], outcome)))
    ]
    if broken:
        pytest.fail("\n".join(broken), pytrace=False)


@pytest.mark.parametrize("release", RELEASES)
def test_the_calls_use_every_released_flag_of_every_command(release):
    assert unused_flags(recorded_up_to(release)) == []


@pytest.mark.parametrize(
    ("change", "is_allowed"),
    [
        ({"columns": ["id", "x", "y"], "rows": [["7", 0.5, 1], ["8", {"a": 1}, 2]]}, True),
        ({"rows": [["7", 0.5 + 1e-11], ["8", {"a": 1, "b": 2}]]}, True),
        ({"rows": [["7", 0.5 + 1e-8], ["8", {"a": 1}]]}, False),
        ({"rows": [["8", {"a": 1}], ["7", 0.5]]}, False),
        ({"rows": [[7, 0.5], ["8", {"a": 1}]]}, False),
        ({"rows": [["7", 0.5], ["8", {"b": 1}]]}, False),
        ({"rows": [["7", 0.5]]}, False),
        ({"columns": ["x", "id"]}, False),
        ({"types": ["object", "float32"]}, False),
    ],
)
def test_only_additions_pass_as_the_same(change, is_allowed):
    rows = [["7", 0.5], ["8", {"a": 1}]]
    table = {"columns": ["id", "x"], "types": ["object", "float64"], "rows": rows}
    assert (list(differences(table, table | change)) == []) == is_allowed
