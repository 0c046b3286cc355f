"""Streams into a Delta table with deltalake, and reads any table, as standard input asks.

Each line is a JSON object that names a function in "do", beside its arguments. Each reply is a line of JSON.
"""

import datetime
import decimal
import json
import os
import sys

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from deltalake.exceptions import CommitFailedError

TAGS = ["plain", "a b/c", "é=%2F", None]
# OPEN has the tables that a stream keeps between its commits.
OPEN = {}
START = datetime.datetime(2024, 1, 1, tzinfo=datetime.timezone.utc)


def append(table, first, count, settings=None):
    ids = range(first, first + count)
    rows = pa.table({
        "id": pa.array(ids, pa.int64()),
        "k": pa.array([i % 20 for i in ids], pa.int32()),
        "v": [f"v{i}" for i in ids],
        "price": pa.array([decimal.Decimal(i - 300).scaleb(-2) for i in ids], pa.decimal128(30, 2)),
        "seen": pa.array([START + datetime.timedelta(microseconds=i * 1001) for i in ids], pa.timestamp("us", "UTC")),
        "f": [float("nan") if i % 100 == 99 else i / 4 for i in ids],
        "parts": [[{"n": i}] * (i % 3) for i in ids],
        "tag": pa.array([TAGS[i % len(TAGS)] for i in ids], pa.string()),
    })
    write_deltalake(OPEN.get(table, table), rows, mode="append", partition_by=["tag"], configuration=settings)
    if table not in OPEN:
        OPEN[table] = DeltaTable(table)


def delete(table, where):
    """Tries again after losing to a compaction."""
    for _ in range(10):
        try:
            DeltaTable(table).delete(where)
            OPEN[table].update_incremental()
            return
        except CommitFailedError:
            pass
    raise RuntimeError("the delete never won")


def operations(table):
    """Returns the operation of each version, oldest first."""
    return [commit["operation"] for commit in reversed(DeltaTable(table).history())]


def query(table, sql, version=None):
    """Returns the sorted rows of a statement on t."""
    result = pa.table(QueryBuilder().register("t", DeltaTable(table, version=version)).execute(sql).read_all())
    return sorted("|".join(map(str, row)) for row in zip(*(column.to_pylist() for column in result.columns)))


def rows_if_readable(table):
    try:
        return query(table, "SELECT * FROM t")
    except BaseException:  # It panics on columns that are mapped by ID, and a panic is no Exception.
        return None


def changes(table):
    """Counts the rows of the change data feed."""
    return pa.table(DeltaTable(table).load_cdf(starting_version=0).read_all()).num_rows


def files(table):
    return len(DeltaTable(table).file_uris())


os.environ["AWS_ALLOW_HTTP"] = "true"
for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps(globals()[request.pop("do")](**request)), flush=True)
