"""A long job gets room below the memory limit, and loses no row or setting by it."""

from support import EXAMPLE, frame

import cfsql

FACTS = """
select sum(memory_usage_bytes), current_setting('memory_limit') from duckdb_memory()
"""


def test_idle_tables_spill_before_a_long_job_only(monkeypatch):
    with cfsql.connect(threads=1, memory_limit="160MB", batch_size=4) as db:
        db.load(frame(EXAMPLE))
        run = db._workspace.local.connection.execute
        run("create table memory.idle as select hash(n) as x from range(10_000_000) as t (n)")
        total, (used, limit) = (
            run("select sum(x) from memory.idle").fetchone(),
            run(FACTS).fetchone(),
        )
        lists = db.recommend("itemcf", all=True)
        assert run(FACTS).fetchone()[0] > 0.9 * used > 70e6
        monkeypatch.setattr("cfsql.engine.resources.Resources.entries_in_memory", 1)
        assert db.recommend("itemcf", all=True).equals(lists)
        used, same_limit = run(FACTS).fetchone()
        assert (used < 50e6, same_limit) == (True, limit)
        assert run("select sum(x) from memory.idle").fetchone() == total
