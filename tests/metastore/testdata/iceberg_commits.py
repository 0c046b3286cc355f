"""Commits through PyIceberg's Hive catalog: to a new table, from two racing writers, and to a table that was found."""
import sys
import threading

import pyarrow as pa
from pyiceberg.catalog.hive import HiveCatalog
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.types import StringType

metastore, lake = sys.argv[1:]
schema = pa.schema([("id", pa.int64()), ("at", pa.timestamp("us", "UTC"))])


def connect():
    return HiveCatalog("dowser", uri=metastore, **{"lock-check-min-wait-time": "0.02", "lock-check-retries": "50"})


def row(number):
    return pa.table({"id": [number], "at": [0]}, schema)


catalog = connect()
catalog.create_namespace("ice")
catalog.create_table("ice.t", schema).append(row(0))

# Both writers start each round from the same version, so exactly one loses and must try again.
start = threading.Barrier(2, timeout=300)
losses = []


def write(first):
    own = connect()
    for number in range(first, first + 3):
        start.wait()
        table = own.load_table("ice.t")
        start.wait()
        try:
            table.append(row(number))
        except CommitFailedException:
            losses.append(number)
            own.load_table("ice.t").append(row(number))


writers = [threading.Thread(target=write, args=(first,)) for first in (1, 4)]
for writer in writers:
    writer.start()
for writer in writers:
    writer.join()
with catalog.load_table("ice.t").update_schema() as update:
    update.add_column("note", StringType())
catalog.rename_table("ice.t", "ice.events")
print(len(losses), sorted(catalog.load_table("ice.events").scan().to_arrow()["id"].to_pylist()), catalog.list_tables("ice"))

other = SqlCatalog("other", uri="sqlite:///other.db")
other.create_namespace("n")
other.create_table("n.found", schema, location=f"file://{lake}/found").append(row(1))
catalog.load_table("default.found").append(row(2))
print(sorted(catalog.load_table("default.found").scan().to_arrow()["id"].to_pylist()))
