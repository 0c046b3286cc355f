"""Writes types.parquet with pyarrow: a column of each type, in two row groups."""
import datetime as dt
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

columns = {
    "i8": pa.array([-128, 1, 2, 127], pa.int8()),
    "u8": pa.array([0, 1, 2, 255], pa.uint8()),
    "u16": pa.array([65535, 1, 2, None], pa.uint16()),
    "u32": pa.array([1, 2**32 - 1, 2, 3], pa.uint32()),
    "u64": pa.array([1, 2**64 - 1, 2, 3], pa.uint64()),
    "half": pa.array([1.5, 2, 3, 4], pa.float16()),
    "nan": pa.array([1.0, float("nan"), -2.0, 3.0]),
    "dec": pa.array([Decimal("-1.50"), Decimal("2.25"), None, None], pa.decimal128(30, 2)),
    "huge": pa.array([Decimal(1)] * 4, pa.decimal256(50, 0)),
    "text": pa.array(["", "é", "z", "a"]),
    "bytes": pa.array([b"\xff", b"\x01", b"a", b"b"]),
    "day": pa.array([dt.date(1969, 12, 31)] * 4),
    "ms": pa.array([-1, 0, 1, 2], pa.timestamp("ms")),
    "ns": pa.array([-1500, 0, 1, 1500], pa.timestamp("ns", "UTC")),
    "time_ms": pa.array([0, 1, 2, 3], pa.time32("ms")),
    "time_ns": pa.array([1500, 2000, 3000, 3500], pa.time64("ns")),
    "id": pa.array([uuid.UUID(int=n << 126).bytes for n in range(4)], pa.uuid()),
    "doc": pa.array(["{}"] * 4, pa.json_()),
    "nothing": pa.nulls(4),
    "no_stats": pa.array([1, 2, None, 4]),
    "list": pa.array([[1], [], None, [None]], pa.list_(pa.uint8())),
    "map": pa.array([[("k", 1)]] * 4, pa.map_(pa.string(), pa.int32())),
    "record": pa.array([{"a": 1, "A": "x"}] * 4, pa.struct([("a", pa.int64()), ("A", pa.string())])),
    "TEXT": pa.array([True, False, True, True]),
}
with_stats = [name for name in columns if name != "no_stats"]
pq.write_table(pa.table(columns), "types.parquet", row_group_size=2, write_statistics=with_stats, store_schema=False)
