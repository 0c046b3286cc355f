"""Is iceberg.py for tables in Dowser's metastore, which its table service changes meanwhile. The argument is the lake's folder."""

import functools
import logging

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from hive_metastore.ttypes import UnlockRequest
from pyiceberg.catalog.hive import HiveCatalog
from pyiceberg.conversions import from_bytes
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.transforms import BucketTransform, DayTransform, TruncateTransform

import iceberg


class Client(iceberg.Writer):
    def __init__(self, lake):
        self.lake = lake
        logging.disable(logging.WARNING)

    def connect(self, uri):
        waits = {"lock-check-min-wait-time": "0.02", "lock-check-max-wait-time": "0.05", "lock-check-retries": "1000"}
        self.catalog = HiveCatalog("dowser", uri=uri, **waits)

    def use(self, name):
        self.name = name

    def table(self):
        return self.catalog.load_table(("default", self.name))

    def create(self, name, columns, format_version):
        self.name = name
        properties = {"format-version": format_version}
        self.catalog.create_table(("default", name), iceberg.schema_of(columns), location=f"file://{self.lake}/{name}", properties=properties)

    def stream(self, first, commits, count):
        """Appends count rows at a time. Returns each commit's snapshot, and how many races it lost."""
        table, versions, lost = self.table(), [], 0
        while len(versions) < commits:
            try:
                table.append(self.made_up(first + len(versions) * count, count, table))
                versions.append(str(table.current_snapshot().snapshot_id))
            except CommitFailedException:
                table, lost = self.table(), lost + 1
        return {"versions": versions, "lost": lost}

    def foresee(self, count):
        """Makes up the first rows once more, for expected."""
        self.rows, self.schema = self.made_up(0, count), self.table().schema()

    def expected(self, count, filters):
        """Returns the sorted rows that pass each filter, of the first that were foreseen."""
        return [iceberg.lines(self.rows[:count].filter(iceberg.arrow_filter(where, self.schema))) for where in filters]

    def history(self):
        return [
            {"version": str(s.snapshot_id), "operation": s.summary.operation.value, "files": int(s.summary["total-data-files"])}
            for s in self.table().snapshots()
        ]

    def read(self, version, filters):
        """Returns the sorted rows of a scan with each filter, which skips by partitions and metrics."""
        table = self.table()
        return [iceberg.lines(table.scan(row_filter=where, snapshot_id=int(version)).to_arrow()) for where in filters]

    def audit(self):
        """Holds the metrics of the present merged files to their rows, and returns how many bounds it saw."""
        table, seen = self.table(), 0
        fields = {f.field_id: f for f in table.schema().fields if f.field_type.is_primitive}
        for task in table.scan().plan_files():
            file = task.file
            if "dowser" not in file.file_path.rsplit("/", 1)[1]:
                continue
            rows = pq.ParquetFile(file.file_path.removeprefix("file://")).read()
            assert (file.record_count, file.file_size_in_bytes) == (len(rows), len(table.io.new_input(file.file_path)))
            for stored, column in zip(rows.schema, rows.columns):
                if field := fields.get(int(stored.metadata[b"PARQUET:field_id"])):
                    seen += audit_column(file, field, column)
        return seen

    def paths(self):
        """Returns all the data files, manifests and manifest lists that the snapshots need."""
        table, paths = self.table(), set()
        for snapshot in table.snapshots():
            paths.add(snapshot.manifest_list)
            for manifest in snapshot.manifests(table.io):
                if manifest.manifest_path not in paths:
                    paths.update([manifest.manifest_path], (e.data_file.file_path for e in manifest.fetch_manifest_entry(table.io)))
        return sorted(path.removeprefix("file://") for path in paths)

    def lock(self):
        with self.catalog._client as client:
            return client.lock(self.catalog._create_lock_request("default", self.name)).lockid

    def unlock(self, lock):
        with self.catalog._client as client:
            client.unlock(UnlockRequest(lockid=lock))


def audit_column(file, field, column):
    kind, number = field.field_type, field.field_id
    assert (file.value_counts[number], file.null_value_counts[number]) == (len(column), column.null_count), field
    if str(kind) in ("date", "timestamp", "timestamptz", "time"):
        column = column.cast("int32" if str(kind) == "date" else "int64")
    values = [v for v in pc.drop_null(column).to_pylist() if v == v]
    assert file.nan_value_counts.get(number, 0) == len(column) - column.null_count - len(values), field
    if not values or str(kind) == "uuid":
        assert number not in file.lower_bounds, field
        return 0
    lower, upper = map(functools.partial(from_bytes, kind), (file.lower_bounds[number], file.upper_bounds[number]))
    if str(kind) == "string" and len(max(values)) > 16:
        assert lower == min(values)[:16] and upper > max(values) and len(upper) == 16, (field, lower, upper)
    else:
        assert (lower, upper) == (min(values)[:16] if str(kind) == "string" else min(values), max(values)), (field, lower, upper)
    return 1


def by_rows(transform, source):
    """Stands in for pyiceberg-core, with pyiceberg's own transform of one value."""
    apply = transform.transform(source)
    return lambda column: pa.array([None if v is None else apply(v) for v in column.to_pylist()])


BucketTransform.pyarrow_transform = DayTransform.pyarrow_transform = TruncateTransform.pyarrow_transform = by_rows
iceberg.main(Client)
