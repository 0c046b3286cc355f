"""Changes and reads Iceberg tables with pyiceberg, as standard input asks.

Each line is a JSON object that names a method of Writer in "do", beside its
arguments. Each reply is a line of JSON. The arguments are the lake's folder
and a folder for the catalog.
"""

import datetime
import decimal
import json
import sys
import warnings

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg import types
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.expressions.parser import parse
from pyiceberg.expressions.visitors import bind
from pyiceberg.io.pyarrow import expression_to_pyarrow
from pyiceberg.schema import Schema
from pyiceberg.transforms import parse_transform

PAIR = types.StructType(types.NestedField(1, "a", types.IntegerType()), types.NestedField(2, "b", types.IntegerType()))
TYPES = {
    "int": types.IntegerType(),
    "long": types.LongType(),
    "float": types.FloatType(),
    "double": types.DoubleType(),
    "string": types.StringType(),
    "date": types.DateType(),
    "timestamp": types.TimestampType(),
    "timestamptz": types.TimestamptzType(),
    "time": types.TimeType(),
    "boolean": types.BooleanType(),
    "binary": types.BinaryType(),
    "uuid": types.UUIDType(),
    "struct": PAIR,
    "map": types.MapType(3, types.StringType(), 4, PAIR, value_required=False),
    "decimal(9,2)": types.DecimalType(9, 2),
    "decimal(20,2)": types.DecimalType(20, 2),
}
# These need escaping in a path, or are longer than the 16 characters that a bound keeps.
WORDS = ["north", "a b/c", "é=%", None, "a very long name, first", "a very long name, second", ""]


def value(field, n):
    """Makes up the value of a field in row n. The first field is the key, which repeats."""
    if field.field_id == 1:
        return None if n % 41 == 40 else n % 20 if n < 2**31 else n
    n = n % 10_000 + field.field_id
    match field.field_type:
        case types.StringType():
            return WORDS[n % len(WORDS)]
        case types.DecimalType():
            return decimal.Decimal(n * 37 - 900).scaleb(-2)
        case types.DateType():
            return datetime.date(1969, 12, 30) + datetime.timedelta(days=n % 4)
        case types.TimestampType():
            return datetime.datetime(2026, 1, 1) + datetime.timedelta(hours=n)
        case types.TimestamptzType():
            return datetime.datetime(1969, 12, 31, tzinfo=datetime.UTC) + datetime.timedelta(minutes=n)
        case types.TimeType():
            return datetime.time(n % 24, n % 60)
        case types.BooleanType():
            return n % 2 == 0
        case types.BinaryType() | types.UUIDType():
            return bytes([n * 67 % 256]) * 16
        case types.StructType(fields=fields):
            return {f.name: value(f, n) for f in fields} if n % 5 else None
        case types.MapType(value_field=entry):
            return [("key", value(entry, n))]
        case types.FloatType() | types.DoubleType():
            return float("nan") if n % 29 == 0 else n + 0.5
    return n


def text(v):
    """Spells a value as PostgreSQL does."""
    match v:
        case None:
            return "NULL"
        case bool():
            return "t" if v else "f"
        case bytes():
            return "\\x" + v.hex()
        case dict() | list():
            return json.dumps(dict(v), sort_keys=True)
    return "NaN" if v != v else str(v).replace("+00:00", "+00")


def lines(rows):
    return sorted("|".join(map(text, row.values())) for row in rows.to_pylist())


def schema_of(columns):
    return Schema(*(types.NestedField(i + 1, name, TYPES[kind]) for i, (name, kind) in enumerate(map(str.split, columns))))


class Writer:
    def __init__(self, lake, state):
        self.lake = lake
        self.catalog = SqlCatalog("test", uri=f"sqlite:///{state}/catalog.db", warehouse=f"file://{lake}")
        self.catalog.create_namespace_if_not_exists("db")

    def table(self):
        return self.catalog.load_table("db.t")

    def made_up(self, first, count, table=None):
        schema = (table or self.table()).schema()
        rows = [{f.name: value(f, n) for f in schema.fields} for n in range(first, first + count)]
        return pa.Table.from_pylist(rows, schema=schema.as_arrow())

    def create(self, columns, format_version):
        self.catalog.create_table("db.t", schema_of(columns), location=f"file://{self.lake}/t", properties={"format-version": format_version})

    def append(self, first, count, branch="main"):
        self.table().append(self.made_up(first, count), branch=branch)

    def adopt(self, first, count):
        """Adds a plain Parquet file, which has no field IDs."""
        rows = self.made_up(first, count)
        path = f"{self.lake}/t/data/plain-{first}.parquet"
        pq.write_table(rows.cast(pa.schema([f.remove_metadata() for f in rows.schema])), path)
        self.table().add_files([f"file://{path}"])

    def delete(self, where):
        self.table().delete(where)

    def update(self, where, column, to):
        table = self.table()
        rows = table.scan(row_filter=where).to_arrow()
        place = rows.schema.get_field_index(column)
        field = rows.schema.field(place)
        table.overwrite(rows.set_column(place, field, pa.repeat(pa.scalar(to, field.type), len(rows))), overwrite_filter=where)

    def compact(self):
        table = self.table()
        table.overwrite(table.scan().to_arrow())

    def rename(self, column, to):
        self.table().update_schema().rename_column(column, to).commit()

    def drop(self, column):
        self.table().update_schema().delete_column(column).commit()

    def add(self, column, to):
        self.table().update_schema().add_column(tuple(column.split(".")), TYPES[to]).commit()

    def widen(self, column, to):
        self.table().update_schema().update_column(column, TYPES[to]).commit()

    def partition(self, column, to):
        self.table().update_spec().add_field(column, parse_transform(to)).commit()

    def unpartition(self, column):
        self.table().update_spec().remove_field(column).commit()

    def rollback(self, version):
        self.table().manage_snapshots().rollback_to_snapshot(int(version)).commit()

    def tag(self, version, to):
        self.table().manage_snapshots().create_tag(int(version), to).commit()

    def branch(self, version, to):
        self.table().manage_snapshots().create_branch(int(version), to).commit()

    def expire(self, version):
        self.table().maintenance.expire_snapshots().by_id(int(version)).commit()

    def metadata(self):
        """Returns the metadata file that the catalog points to."""
        with open(self.table().metadata_location.removeprefix("file://"), encoding="utf-8") as file:
            return json.load(file)

    def scan(self, filters, version=None, time=None):
        """Returns the version's name and columns, and the sorted rows that pass each filter."""
        table = self.table()
        if time:
            version = table.snapshot_as_of_timestamp(time).snapshot_id
        elif version and not version.isdigit():
            version = table.snapshot_by_name(version).snapshot_id
        scan = table.scan(snapshot_id=version and int(version))
        columns = [f.name for f in scan.projection().fields]
        everything = scan.to_arrow()
        answers = [lines(everything.filter(arrow_filter(where.format(*columns), scan.projection()))) for where in filters]
        snapshot = scan.snapshot()
        return {"version": str(snapshot.snapshot_id) if snapshot else "", "columns": columns, "answers": answers}


def arrow_filter(where, schema):
    """Binds a filter to a snapshot's own schema. A scan would bind it to the table's."""
    return expression_to_pyarrow(bind(schema, parse(where), case_sensitive=True), schema)


def main(kind):
    warnings.simplefilter("ignore")
    writer = kind(*sys.argv[1:])
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(getattr(writer, request.pop("do"))(**request)), flush=True)


if __name__ == "__main__":
    main(Writer)
