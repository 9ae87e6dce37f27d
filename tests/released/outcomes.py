"""Makes a call, and describes what came of it in JSON's terms."""

import csv
import io
import json
import os
import re
import shlex
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import duckdb
import pandas as pd

import cfsql
from released.inputs import ratings, unpack_fixture, write_inputs

ANY_ROWS = " # any rows"
_FLOAT = re.compile(r"-?\d+(\.\d+(e[+-]\d+)?|e[+-]\d+)")


def recording(release):
    return Path(__file__).with_name(f"{release}.jsonl")


def recorded(release):
    return [json.loads(line) for line in recording(release).read_text("utf-8").splitlines()]


def is_command(call):
    return call.startswith(("cfsql ", "CFSQL_DB="))


def in_subprocess(words):
    """The exit status and the standard output of the installed command."""
    at = words.index("cfsql")
    done = subprocess.run(
        [Path(sys.executable).with_name("cfsql"), *words[at + 1 :]],
        env=os.environ | dict(word.split("=") for word in words[:at]),
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    return done.returncode, done.stdout


def play(calls, run_command):
    """Yields the outcome of each call, made in the current folder, which must be empty."""
    write_inputs()
    if any("format_2_fitted.duckdb" in call for call in calls):
        unpack_fixture()
    names = {"cfsql": cfsql, "pd": pd, "Path": Path, "ratings": ratings}
    with cfsql.connect("cfsql.duckdb") as names["db"]:
        for call in calls:
            outcome = _commanded(call, run_command) if is_command(call) else _called(call, names)
            for path in Path().glob("out.*"):
                outcome[path.name] = _read(path)
                path.unlink()
            if call.endswith(ANY_ROWS):
                outcome = {name: _without_rows(part) for name, part in outcome.items()}
            yield outcome
        names["db"].close()


def _called(expression, names):
    try:
        value = eval(expression, names)
    except cfsql.CfsqlError as error:
        bases = {base.__name__ for base in type(error).__mro__}
        return {"raises": _plain(bases & {*cfsql.__all__, "ValueError"})}
    return {"returns": _frame(value) if isinstance(value, pd.DataFrame) else _plain(value)}


def _commanded(call, run_command):
    words = shlex.split(call, comments=True)
    status, text = run_command(words)
    if words[-1] in ("-h", "--help"):
        listed = re.findall(r"^\W*(?:-h, )?(--[\w-]+)(?: / (--[\w-]+))?", text, re.MULTILINE)
        return {
            "status": status,
            "flags": _plain({flag for both in listed for flag in both} - {""}),
        }
    if status or ("--output" in words and "split" not in words):
        return {"status": status, "stdout": text}
    format = words[words.index("--format") + 1] if "--format" in words else "table"
    return {"status": status, "stdout": _parsed(text, format)}


def _read(path):
    if path.suffix == ".parquet":
        with duckdb.connect() as connection:
            return _frame(connection.read_parquet(str(path)).df())
    if path.suffix == ".xlsx":
        return _frame(pd.read_excel(path, dtype=object, engine="openpyxl"))
    if path.suffix == ".html":
        return "</html>" in path.read_text("utf-8")
    if path.suffix in (".png", ".svg"):
        return path.read_bytes()[1:4].decode()
    return _parsed(path.read_text("utf-8"), path.suffix[1:])


def _parsed(text, format):
    if format == "table":
        return {"lines": [" ".join(line.split()) for line in text.splitlines() if line.strip(" ─")]}
    if format.startswith("json"):
        rows = json.loads(text) if format == "json" else list(map(json.loads, text.splitlines()))
        return _table(list(rows[0]), [row.values() for row in rows])
    header, *rows = csv.reader(io.StringIO(text))
    return _table(header, [[float(c) if _FLOAT.fullmatch(c) else c for c in row] for row in rows])


def _frame(frame):
    rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
    # pandas 3 calls text str, and pandas 2 object.
    types = [str(kind).replace("str", "object") for kind in frame.dtypes]
    return _table(list(frame.columns), rows) | {"types": types}


def _table(columns, rows):
    cells = [[_cell(*named) for named in zip(columns, row, strict=True)] for row in rows]
    # How `info` lists the fitted models is no promise.
    return {"columns": columns, "rows": [row for row in cells if row[0] != "fitted models"]}


def _cell(column, value):
    if column == "saved_at" and str(value)[0].isdigit():
        return "the time of the call"
    if column == "reason" and value:
        return "some words"
    return _plain(value)


def _without_rows(part):
    if not isinstance(part, dict):
        return part
    return {key: bool(value) if key in ("rows", "lines") else value for key, value in part.items()}


def _plain(value):
    """A set becomes an object, since later versions may add to either."""
    if isinstance(value, set):
        return dict.fromkeys(sorted(value), True)
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, str) and value.startswith('{"'):
        return json.loads(value)
    if isinstance(value, float):
        return float(f"{value:.12g}")
    return str(value) if isinstance(value, datetime) else value
