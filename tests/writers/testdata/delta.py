"""Changes and reads a Delta table with deltalake, as standard input asks.

Each line is a JSON object that names a method of Writer in "do", beside its
arguments. Each reply is a line of JSON. The argument is the table's folder.

deltalake reads deletion vectors and column mapping, but writes neither. Those
commits are made here, and it is still deltalake that says what they mean.
"""

import datetime
import decimal
import json
import os
import shutil
import struct
import sys
import threading
import uuid
import zlib
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake

TAGS = ["plain", "a b/c", "é=%2F", None]
Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
UTC = datetime.timezone.utc


def rows(first, count, key="int32", extra=False):
    ids = range(first, first + count)
    columns = {
        "id": pa.array(ids, pa.int64()),
        "k": pa.array([None if i % 23 == 0 else i % 20 + (5_000_000_000 if key == "int64" and i % 3 == 0 else 0) for i in ids], key),
        "v": pa.array([f"v{i}" for i in ids], pa.string()),
        "price": pa.array([decimal.Decimal(i * 7 - 300).scaleb(-2) for i in ids], pa.decimal128(12, 2)),
        "day": pa.array([datetime.date(2024, 1, 1) + datetime.timedelta(i // 10) for i in ids], pa.date32()),
        "tag": pa.array([TAGS[i // 7 % len(TAGS)] for i in ids], pa.string()),
    }
    if extra:
        columns["note"] = pa.array([f"n{i}" for i in ids], pa.string())
    return pa.table(columns)


def awkward_rows():
    """Two rows on which deltalake's statistics are not true bounds."""
    huge, long = decimal.Decimal("123456789012345678901234"), decimal.Decimal("12345678901234567890.123456789")
    return pa.table({
        "id": [1, 2],
        "f": [1.5, float("nan")],
        "whole": pa.array([-huge, huge], pa.decimal128(38, 0)),
        "fine": pa.array([decimal.Decimal("0.000000001"), long], pa.decimal128(38, 9)),
        "near": pa.array([decimal.Decimal(123456789012345677), decimal.Decimal(123456789012345687)], pa.decimal128(18, 0)),
        "s": ["a" * 100, "b" * 100 + "z"],
        "at": pa.array([datetime.datetime(2020, 1, 1, 0, 0, 0, 123456 + i, UTC) for i in range(2)], pa.timestamp("us", "UTC")),
        "wall": pa.array([datetime.datetime(1960, 1, 1, 0, 0, 0, 123456 + i) for i in range(2)], pa.timestamp("us")),
        "value": pa.array([None, 5], pa.int32()),
        "m": pa.array([[("a", 1)], [("b", 2)]], pa.map_(pa.string(), pa.int32())),
    })


def z85(data):
    words = struct.unpack(f">{len(data) // 4}I", data)
    return "".join(Z85[word // 85**power % 85] for word in words for power in range(4, -1, -1))


def bitmap(positions):
    """Serializes up to 4,096 row numbers below 65,536, as one array container."""
    return struct.pack(f"<IQIIIHHI{len(positions)}H", 1681511377, 1, 0, 12346, 1, 0, len(positions) - 1, 16, *sorted(positions))


def text(value):
    return "NULL" if value is None else str(value)


class Writer:
    def __init__(self, path):
        self.path = path
        self.deleted = {}
        self.churner = None

    def table(self, version=None):
        return DeltaTable(self.path, version=version)

    def version(self):
        return self.table().version()

    def create(self, first, count, partitioned=False, settings=None):
        shutil.rmtree(self.path, ignore_errors=True)
        write_deltalake(self.path, rows(first, count), partition_by=["tag"] if partitioned else None, configuration=settings)

    def create_awkward(self):
        write_deltalake(self.path, awkward_rows())

    def create_narrow(self):
        prices = pa.array([decimal.Decimal(1), decimal.Decimal(2)], pa.decimal128(12, 2))
        write_deltalake(self.path, pa.table({"k": pa.array([1, 2], pa.int32()), "f": pa.array([0, 0], pa.float32()), "price": prices}))

    def append(self, first, count, extra=False, key="int32"):
        write_deltalake(self.path, rows(first, count, key, extra), mode="append", schema_mode="merge" if extra else None)

    def overwrite(self, first, count, key):
        write_deltalake(self.path, rows(first, count, key), mode="overwrite", schema_mode="overwrite",
                        partition_by=self.table().metadata().partition_columns or None)

    def update(self, where, to):
        self.table().update(predicate=where, updates=to)

    def delete(self, where):
        self.table().delete(where)

    def merge(self, first, count):
        merger = self.table().merge(rows(first, count), "t.id = s.id", source_alias="s", target_alias="t")
        merger.when_matched_delete("s.id % 4 = 0").when_matched_update({"v": "'merged'", "k": "7"}).when_not_matched_insert_all().execute()

    def compact(self):
        self.table().optimize.compact()

    def z_order(self):
        self.table().optimize.z_order(["k", "id"])

    def restore(self, version):
        self.table().restore(version)

    def checkpoint(self):
        self.table().create_checkpoint()

    def compact_log(self, first, last):
        self.table().compact_logs(first, last)

    def clean_log(self):
        self.table().alter.set_table_properties({"delta.logRetentionDuration": "interval 0 seconds"})
        self.checkpoint()
        self.table().cleanup_metadata()

    def vacuum(self):
        self.table().vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False)

    def actions(self, kind):
        for version in range(self.version() + 1):
            with open(f"{self.path}/_delta_log/{version:020}.json") as commit:
                yield from (action[kind] for action in map(json.loads, commit) if kind in action)

    def commit(self, actions):
        name = f"{self.path}/_delta_log/{self.version() + 1:020}.json"
        with open(name + ".tmp", "w") as commit:
            commit.writelines(json.dumps(action) + "\n" for action in actions)
        os.rename(name + ".tmp", name)

    def hide(self, ids, inline=False):
        """Deletes rows through deletion vectors."""
        live = set(pa.table(self.table().get_add_actions())["path"].to_pylist())
        adds = {add["path"]: add for add in self.actions("add") if add["path"] in live or unquote(add["path"]) in live}
        name, stored, actions = uuid.uuid4(), b"\x01", []
        for path, add in adds.items():
            own = pq.ParquetFile(f"{self.path}/{unquote(path)}").read(["id"])["id"].to_pylist()
            positions = {n for n, id in enumerate(own) if id in ids}
            if not positions:
                continue
            old = add.get("deletionVector")
            positions |= self.deleted[json.dumps(old, sort_keys=True)] if old else set()
            data = bitmap(positions)
            vector = {"sizeInBytes": len(data), "cardinality": len(positions)}
            if inline:
                vector |= {"storageType": "i", "pathOrInlineDv": z85(data + bytes(-len(data) % 4))}
            else:
                vector |= {"storageType": "u", "pathOrInlineDv": z85(name.bytes), "offset": len(stored)}
                stored += struct.pack(">I", len(data)) + data + struct.pack(">I", zlib.crc32(data))
            self.deleted[json.dumps(vector, sort_keys=True)] = positions
            stats = json.dumps(json.loads(add["stats"]) | {"tightBounds": False})
            actions.append({"add": add | {"deletionVector": vector, "stats": stats}})
            actions.append({"remove": {"path": path, "deletionTimestamp": 1, "dataChange": True, "deletionVector": old}})
        with open(f"{self.path}/deletion_vector_{name}.bin", "wb") as file:
            file.write(stored)
        self.commit(actions)

    def remap(self, rename=None, renew=None):
        """Turns on column mapping, and renames columns, or drops one and adds it again."""
        *_, metadata = self.actions("metaData")
        schema = json.loads(metadata["schemaString"])
        settings = metadata["configuration"]
        last = int(settings.get("delta.columnMapping.maxColumnId", 0))
        for field in schema["fields"]:
            if not field["metadata"] or field["name"] == renew:
                last += 1
                physical = f"col-{uuid.uuid4()}" if field["name"] == renew else field["name"]
                field["metadata"] = {"delta.columnMapping.id": last, "delta.columnMapping.physicalName": physical}
            field["name"] = (rename or {}).get(field["name"], field["name"])
        settings |= {"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": str(last)}
        self.commit([
            {"protocol": {"minReaderVersion": 2, "minWriterVersion": 5}},
            {"metaData": metadata | {"schemaString": json.dumps(schema)}},
        ])

    def churn(self, rounds):
        """Starts making changes of every kind, and replies at once."""
        def work():
            for i in range(1, rounds + 1):
                self.append(i * 1000, 60)
                self.update(f"id % 11 = {i % 11}", {"v": f"'round {i}'"})
                self.delete(f"id % 37 = {i}")
                [self.compact, self.checkpoint, lambda: self.restore(self.version() - 2)][i % 3]()
            self.churned = True
        self.churned = False
        self.churner = threading.Thread(target=work)
        self.churner.start()

    def churning(self):
        if self.churner.is_alive():
            return True
        assert self.churned, "the changes ended in an error"
        return False

    def columns(self, version):
        return [field.name for field in self.table(version).schema().fields]

    def query(self, statements, versions):
        """Returns the sorted rows of each statement, in which each name of versions is the table at that version."""
        builder = QueryBuilder()
        for name, version in versions.items():
            builder = builder.register(name, self.table(version))
        answers = []
        for sql in statements:
            columns = [column.to_pylist() for column in pa.table(builder.execute(sql).read_all()).columns]
            answers.append(sorted("|".join(map(text, row)) for row in zip(*columns)))
        return answers


def main():
    writer = Writer(sys.argv[1])
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(getattr(writer, request.pop("do"))(**request)), flush=True)


main()
