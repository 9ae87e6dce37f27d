"""What the tests of the targets share."""

import os
import subprocess
import sys
from pathlib import Path

from postgres_support import dump

from cfsql.serving import publications, target_at


def ids(listed):
    return [one["item_id"] for one in listed]


def count(live, table):
    return live.target.rows(f"select count(*) from {table}")[0][0]


def tables_of(*shops):
    """One publication of several placements, which have the same users and items."""
    tables = shops[0].tables()
    own = list(tables)[list(tables).index("placements") :]
    for number, shop in enumerate(shops[1:], 2):
        for name in own:
            tables[name] += [(number, *row[1:]) for row in shop.tables()[name]]
    return tables


def publish(address, tables, before=lambda table: None, **options):
    """`before` is called with each table's name, before its rows are given."""

    def pages(table):
        before(table)
        yield tables[table]

    with target_at(address) as target:
        return publications.publish(target, pages, **options)


def stored_bytes(address):
    """All that a SQLite target has on disk, read by another process so that no lock ends here."""
    if "://" in address:
        return dump(address)
    files = map(str, Path().glob(f"{address}*"))
    return subprocess.run(["cat", *files], check=True, capture_output=True).stdout


def in_a_process(script, **options):
    """Runs Python that may import the tests' modules."""
    path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": path.rstrip(os.pathsep)}
    return subprocess.run([sys.executable, "-c", script], env=environment, text=True, **options)


def kill_a_publication(address):
    script = f"""
import os, reference_live, target_support
die = lambda table: table == "votes" and os.kill(os.getpid(), 9)
target_support.publish({address!r}, reference_live.REVERSED.tables(), die)
"""
    assert in_a_process(script).returncode == -9
