"""Each step's header says what it reads, as DuckDB's own parser sees it."""

import json
import re

import duckdb
import pytest

from cfsql.engine import plan, sqlfiles
from cfsql.engine.compose import Composer

STEPS = [
    name
    for folder in ("engine", "parts", "ranking", "tasks")
    for path in sorted((sqlfiles.SQL_FOLDER / folder).rglob("*.sql"))
    if not re.search("^create macro", path.read_text(), re.MULTILINE)
    if not (name := str(path.relative_to(sqlfiles.SQL_FOLDER).with_suffix(""))).endswith(".spark")
]


def tables_in(query):
    """The tables that a query reads, and does not define itself."""
    [(text,)] = duckdb.execute("select json_serialize_sql(?)", [query]).fetchall()
    assert not json.loads(text)["error"], text
    read, defined = set(), set()

    def note(node):
        if node.get("type") == "BASE_TABLE":
            read.add(node["table_name"])
        defined.update(entry["key"] for entry in node.get("cte_map", {}).get("map", ()))
        return node

    json.loads(text, object_hook=note)
    return read - defined


def test_the_parser_finds_what_a_pattern_would_get_wrong():
    query = "with c as (from a, b) select extract(epoch from x) from c"
    assert tables_in(query) == {"a", "b"}


def test_every_step_declares_its_inputs_and_gets_them():
    assert len(STEPS) > 50
    for file in STEPS:
        query = sqlfiles.query(file, ("measures/cosine",))
        assert not {"first", "last"} & {*query.parameters}, f"{file} takes a batch's own names"
        inputs = {name: plan.given(f"given_{name}") for name in query.inputs}
        parameters = dict.fromkeys(query.parameters, plan.Text("x"))
        step = plan.step(file, ("measures/cosine",), **inputs, **parameters)
        composed = Composer(lambda _: None, repr).statement(step).text
        assert tables_in(composed) == {f"given_{name}" for name in inputs}, file


@pytest.mark.parametrize(
    ("arguments", "words"),
    [({"n": 1}, "needs scores"), ({"scores": plan.given("t"), "n": 1, "m": 2}, "parameter m")],
)
def test_a_missing_or_unknown_argument_is_an_error(arguments, words):
    with pytest.raises(TypeError, match=words):
        plan.step("parts/kernel/lists", **arguments)


def test_every_file_states_its_output():
    for path in sqlfiles.SQL_FOLDER.rglob("*.sql"):
        assert re.match(r"(--.*\n)+-- Output: ", path.read_text()), path
