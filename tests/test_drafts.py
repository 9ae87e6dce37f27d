"""Commands on a draft change the database in one step or not at all, and leave nothing behind."""

import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from support import EXAMPLE, frame, stored

import cfsql
from cfsql import DatabaseError

NAME = "cfsql.duckdb"
NEW = [("6", "10")]
KILLED = """
import cfsql, os
db = cfsql.connect("cfsql.duckdb", temp_dir="temp")
with db._workspace.store.drafted():
    db.sql("delete from ratings", write=True)
    os._exit(0)
"""


def drafted(db):
    return db._workspace.store.drafted()


def files():
    return sorted(str(path) for path in Path().rglob("*"))


def test_others_read_the_old_file_until_the_draft_is_done(example):
    with cfsql.connect(NAME, wait=0) as other:
        with drafted(example):
            example.load(frame(NEW), append=True)
            assert (stored(example), stored(other)) == (EXAMPLE + NEW, EXAMPLE)
            for write in (lambda: other.forget("1"), lambda: other.sql("select 1", write=True)):
                with pytest.raises(DatabaseError, match="another sync or forget"):
                    write()
        assert stored(other) == EXAMPLE + NEW
    assert files() == [NAME]


@pytest.mark.parametrize("name", [NAME, "first.duckdb"])
def test_a_failure_keeps_nothing(example, name):
    before = Path(NAME).read_bytes()
    with cfsql.connect(name) as db, pytest.raises(ZeroDivisionError), drafted(db):
        1 / (db.load(frame(NEW)).ratings.tolist()[0] - 1)
    assert (files(), Path(NAME).read_bytes()) == ([NAME], before)


def test_a_write_meanwhile_is_not_lost(example):
    def night():
        example.load(frame(NEW))
        with duckdb.connect(NAME) as shell:
            shell.execute("create table late as select 1")

    with pytest.raises(DatabaseError, match="Something else wrote"), drafted(example):
        night()
    assert (len(example.sql("from late")), stored(example)) == (1, EXAMPLE)


def test_the_next_command_removes_what_a_killed_one_left(example):
    for folder in ("temp", "cfsql-notes"):
        Path(folder).mkdir()
    subprocess.run([sys.executable, "-c", KILLED], check=True)
    Path(".cfsql-0123456789abcdef.partial").touch()  # of an earlier release
    assert any(name.endswith("draft.duckdb") for name in files())
    assert any(name.startswith("temp/cfsql-") for name in files())
    with cfsql.connect(NAME, temp_dir="temp") as db:
        assert stored(db) == EXAMPLE
    assert files() == ["cfsql-notes", NAME, "temp"]
