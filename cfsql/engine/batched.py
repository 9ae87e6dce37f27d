"""The DuckDB back end: working tables that spill to disk, and costly steps in batches."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from queue import SimpleQueue

from cfsql.engine.answer import Answer
from cfsql.engine.base import Backend, Row
from cfsql.engine.compose import Composer, Statement
from cfsql.engine.connection import optimizers_off
from cfsql.engine.duckdb import DuckDBEngine
from cfsql.engine.headroom import make_room
from cfsql.engine.plan import Job, Relation, step, union

_LONG_JOB = 8  # times the rows that fit in memory: it then pays to spill idle tables beforehand


class BatchedBackend(Backend):
    """For one command. Its tables are in the database `cf`."""

    def __init__(self, engine: DuckDBEngine, stored: Callable[[Relation], str | None]) -> None:
        super().__init__(engine.reporter, stored)
        self.engine = engine

    def answer(self, relation: Relation) -> Answer:
        # A lazy result cannot have parameters, so it reads the variables by name.
        composer = Composer(self.table, self.value, False, lambda name, _: f"getvariable('{name}')")
        statement = (
            self.reading(relation) if relation.kind == "kept" else composer.statement(relation)
        )
        with self.timed(statement):
            self.engine.bind(statement.parameters)
            return Answer(self.engine.connection, self.engine.connection.sql(statement.text))

    def _fetch(self, statement: Statement) -> list[Row]:
        self.engine.execute(statement.text, statement.parameters)
        return self.engine.fetched()

    def _drop(self, table: str) -> None:
        self.engine.connection.execute(f"drop table {table}")

    def _create(self, name: str, relation: Relation) -> str:
        table = f"cf.{name}"
        if relation.job:
            self._create_in_batches(table, relation, relation.job)
        else:
            self._replace(table, self.computing(relation), {})
        return table

    def _replace(self, table: str, statement: Statement, batch: Row) -> None:
        if batch:  # its memory is needed for the new one
            self.engine.connection.execute(f"drop table if exists {table}")
        text = f"create table {table} as {statement.text}"
        with self.timed(statement):
            self.engine.execute(text, statement.parameters | batch)

    def _create_in_batches(self, table: str, relation: Relation, job: Job) -> None:
        resources, statement = self.engine.resources, self.computing(relation, in_batches=True)
        size = resources.rows_a_batch(scanned := self._entries(statement))
        batches = self._batches(_costs_within(relation), size, self.value(job.width))
        empty = statement.parameters | {"first": 1, "last": 0}
        self.engine.execute(f"create table {table} as {statement.text} limit 0", empty)
        # Neighbours that spill would be read from disk by every batch. So a round of batches first
        # copies out those that it needs, and the disk is read once a round.
        stages = {
            recipe: (f"{table}_stage_{at}", self.computing(stage, in_batches=True))
            for at, (recipe, stage) in enumerate(statement.stages.items())
        }
        entries = sum(self._entries(filling) for _, filling in stages.values())
        if entries <= resources.entries_in_memory:
            stages = {}
        names = {recipe: name for recipe, (name, _) in stages.items()}
        statement = Composer(self.table, self.value, True, staged=names).statement(relation)
        is_long = len(batches) * size >= _LONG_JOB * resources.entries_in_memory
        a_round = resources.batches_a_round(size) * (1 if stages else _LONG_JOB)
        with self.reporter.progress(job.label, len(batches)) as advance:
            for start in range(0, len(batches), a_round):
                some = batches[start : start + a_round]
                whole = {"first": some[0]["first"], "last": some[-1]["last"]}
                for name, filling in stages.values():
                    self._replace(name, filling, whole)
                if is_long:
                    make_room(self.engine, min(scanned, resources.entries_in_memory))
                self._insert(table, statement, some, size, advance)
        for name in names.values():
            self._drop(name)

    def _batches(self, costs: list[Relation], size: int, candidates: int) -> list[Row]:
        # An array has a power of two of places for each key, and DuckDB needs two of them itself.
        cells, places = 2 ** (size // 2).bit_length(), 2 ** (candidates + 2).bit_length()
        sizes = {"size": size, "span": max(cells // places - 2, 1), "candidates": candidates}
        return self.rows(step("engine/batches", costs=union(costs), **sizes))

    def _entries(self, statement: Statement) -> int:
        """How many values a batch scans: rows, or the entries of packed lists."""
        total = 0
        for table, relation in statement.scanned.items():
            # Finding a list costs as much as copying eight of its entries.
            size = "sum(greatest(size, 8))" if relation.is_packed else "count(*)"
            total += self.engine.value(f"select {size} from {table}") or 0
        return total

    def _insert(
        self,
        table: str,
        statement: Statement,
        batches: list[Row],
        size: int,
        advance: Callable[[], None],
    ) -> None:
        """Each thread takes one batch at a time."""
        engine = self.engine
        workers = [engine.cursor() for _ in batches[: engine.resources.threads]]
        idle: SimpleQueue[DuckDBEngine] = SimpleQueue()
        for worker in workers:
            idle.put(worker)
        [insert] = engine.connection.extract_statements(f"insert into {table} {statement.text}")

        def run(batch: Row) -> None:
            worker = idle.get()
            try:
                with self.timed(statement):
                    worker.bind(statement.parameters | batch)
                    worker.connection.execute(insert)
            finally:
                idle.put(worker)

        with engine.configured(
            external_threads=1,
            threads=1 if len(workers) > 1 else engine.resources.threads,
            disabled_optimizers=optimizers_off("compressed_materialization"),
            # Aggregate in an array where it would have about as many cells as the batch has rows.
            # Beyond that, a blend on sparse data spends most of its time clearing its arrays.
            perfect_ht_threshold=min(max(size.bit_length(), 12), 22),
        ):
            pool = ThreadPoolExecutor(len(workers))
            try:
                for future in as_completed([pool.submit(run, batch) for batch in batches]):
                    future.result()
                    advance()
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
                for worker in workers:
                    worker.connection.interrupt()
                pool.shutdown()
                for worker in workers:
                    worker.connection.close()


def _costs_within(job: Relation) -> list[Relation]:
    """Those of the steps that are part of its query."""
    costs: dict[str, Relation] = {}
    visited, waiting = set[Relation](), [job]
    while waiting:
        if (relation := waiting.pop()) not in visited:
            visited.add(relation)
            if relation.cost:
                costs[relation.cost.recipe] = relation.cost
            waiting += (one for one in relation.inputs() if one.kind != "kept")
    return list(costs.values())
