"""How each step of load and eval grows from one copy of the data to ten.

As a script it does the work once, with whichever cfsql its Python has, and prints the steps' times.
"""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from threading import Lock

import cfsql
from cfsql.engine.reporter import Reporter


class StepTimer(Reporter):
    """Gives each SQL file the CPU time that the process spent since the one before."""

    def __init__(self) -> None:
        self.spent: defaultdict[str, float] = defaultdict(float)
        self._since, self._lock = time.process_time(), Lock()

    def sql(self, name: str, text: str, parameters: Mapping[str, object], seconds: float) -> None:
        if seconds:
            self.charge("load" if name.startswith(("ingest", "store")) else name)

    def charge(self, step: str) -> None:
        with self._lock:
            now = time.process_time()
            self.spent[step] += now - self._since
            self._since = now


def main(train: str, test: str, model: str, limit: str) -> None:
    timer, database = StepTimer(), Path(train).with_suffix(".growth.duckdb")
    database.unlink(missing_ok=True)
    with cfsql.connect(database, memory_limit=limit, verbose=timer) as db:
        db.load(train)
        timer.charge("load")
        recall = db.evaluate(model, test=test).recall[0]
    print(json.dumps({"recall": recall, "steps": timer.spent}))


if __name__ == "__main__":
    main(*sys.argv[1:])
