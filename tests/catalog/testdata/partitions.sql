-- Postgres's words, with one partition column.
CREATE TABLE t (id int, name text, k int) PARTITION BY RANGE (k) WITH (location = '_t')
    ERROR 0A000: only PARTITION BY LIST is supported
CREATE TABLE t (id int, name text, k int) PARTITION BY LIST (k) WITH (location = '_t', format = 'parquet')
SELECT count(*) FROM t
    0
CREATE FOREIGN TABLE t1 PARTITION OF t FOR VALUES IN (1) SERVER lake OPTIONS (location '_raw/a')
CREATE TABLE t2 PARTITION OF t FOR VALUES IN (NULL) WITH (location = '_raw/b')
CREATE TABLE t3 PARTITION OF t FOR VALUES IN (1)
    ERROR 42P17: partition "t3" would overlap partition "k=1"
CREATE TABLE t3 PARTITION OF t FOR VALUES IN ('x')
    ERROR 22P02: invalid input syntax for type integer: "x"
CREATE TABLE t3 PARTITION OF t FOR VALUES IN (3, 4)
    ERROR 0A000: FOR VALUES IN must have one value for each partition column
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (3)
    ERROR 42P07: relation "t1" already exists
SELECT k, count(*) FROM t GROUP BY k ORDER BY k
    1|5
    NULL|3
SELECT min(id), min(k) FROM t2
    100|NULL
ALTER TABLE t DROP k
    ERROR 42P16: cannot drop column "k" because it is part of the partition key of relation "t"
ALTER TABLE t ALTER k TYPE bigint
    ERROR 42P16: cannot alter column "k" because it is part of the partition key of relation "t"
ALTER TABLE t RENAME k TO batch
ALTER TABLE t ADD secret bigint
ALTER TABLE t RENAME TO u
SELECT * FROM t1 WHERE id = 1
    1|n1|1|10
ALTER TABLE t1 SET (source = 'night')
SELECT name, keys, location, properties FROM dowser.partitions('u')
    batch=1|{"batch": 1}|_raw/a|{"source": "night"}
    batch=__HIVE_DEFAULT_PARTITION__|{"batch": null}|_raw/b|{}

-- An index never keeps the rows or the values that a partition once had.
SET dowser.indexes = force
CREATE INDEX by_id ON u (id) INCLUDE (batch)
ALTER TABLE u DETACH PARTITION t2
SELECT * FROM t2 WHERE id = 100
    100|m0|0
SELECT batch FROM u WHERE id = 100
ALTER FOREIGN TABLE t1 OPTIONS (SET location '_raw/b')
SELECT id, batch FROM u WHERE id IN (1, 100)
    100|1
DROP TABLE t1
SELECT count(*) FROM dowser.partitions('u')
    0
CREATE TABLE t1 PARTITION OF u FOR VALUES IN (5) WITH (location = '_raw/a')
SELECT batch FROM u WHERE id = 1
    5
plan by_id SELECT batch FROM u WHERE id = 1
    used: true
CALL dowser.drop_partitions('u', 'batch = 5')
    1
SELECT * FROM t1
    ERROR 42P01: relation "t1" does not exist
CREATE TABLE t1 PARTITION OF u FOR VALUES IN (5)
DROP TABLE u
SELECT * FROM t1
    ERROR 42P01: relation "t1" does not exist

-- Procedures, with several columns.
CREATE TABLE sales (id int, day date, shop int) PARTITION BY LIST (day, shop) WITH (location = '_sales')
CALL dowser.add_partition('sales', 'day=2024-01-02/shop=9')
    1
CALL dowser.add_partition('sales', 'shop=9/day=2024-01-02')
    ERROR 42710: partition (2024-01-02, 9) of "sales" already exists
CALL dowser.add_partition('sales', 'shop=9/day=2024-01-02', if_not_exists => true)
    0
CALL dowser.add_partition('sales', 'day=2024-01-02')
    ERROR 22023: "day=2024-01-02" is not the name of a partition of "sales"
CALL dowser.add_partition('sales', 'day=soon/shop=1')
    ERROR 22007: invalid input syntax for type date: "soon"
CALL dowser.add_partition('sales', 'day=2024-01-03/shop=10', location => '_raw/b', properties => '{"a": "1", "b": "2"}')
    1
CALL dowser.add_partition('visits', 'month=1/kind=a')
    ERROR 42809: table "visits" is not partitioned
CALL dowser.alter_partition('sales', 'day=2024-01-03/shop=10', properties => '{"a": null, "c": "3"}')
    1
CALL dowser.alter_partition('sales', 'day=2024-01-03/shop=10', properties => '{"a": 1}')
    ERROR 22023: argument "properties" must be an object whose values are strings or null
CALL dowser.alter_partition('sales', 'day=2024-01-03/shop=11', location => '_raw/a')
    ERROR 42704: partition (2024-01-03, 11) of "sales" does not exist
SELECT day, shop, count(*) FROM sales GROUP BY 1, 2 ORDER BY 1
    2024-01-02|9|1
    2024-01-03|10|3
SELECT name, keys, location, registered, created IS NOT NULL, properties FROM dowser.partitions WHERE table_name = 'sales'
    day=2024-01-02/shop=9|{"day": "2024-01-02", "shop": 9}|_sales/day=2024-01-02/shop=9|t|t|{}
    day=2024-01-03/shop=10|{"day": "2024-01-03", "shop": 10}|_raw/b|t|t|{"b": "2", "c": "3"}
CALL dowser.add_partitions('sales', '[{"name": "day=2023-01-01/shop=1", "place": "x"}]')
    ERROR 22023: argument "partitions" must be an array of names, or of objects with a name, a location and properties
CALL dowser.add_partitions('sales', '["day=2023-01-01/shop=1", "day=2024-01-02/shop=9"]')
    ERROR 42710: partition (2024-01-02, 9) of "sales" already exists
CALL dowser.add_partitions('sales', (SELECT jsonb_agg('day=2023-01-0' || d || '/shop=' || s) FROM generate_series(1, 3) d, generate_series(1, 800) s))
    2400
SELECT count(*), count(DISTINCT name), sum((keys->>'shop')::int) FROM dowser.partitions WHERE table_name IN ('sales', 'none')
    2402|2402|961219
SELECT partitions FROM dowser.tables WHERE name = 'sales'
    2402
SELECT location FROM dowser.partitions WHERE name = 'day=2023-01-02/shop=5'
    _sales/day=2023-01-02/shop=5
SELECT count(*) FROM (SELECT * FROM dowser.partitions LIMIT 3) a, dowser.partitions('sales', 'shop = 1') b
    9

-- Filters compare in the column's type.
SELECT name FROM dowser.partitions('sales', filter => $$day > '2023-01-02' AND shop BETWEEN 9 AND 10$$) ORDER BY 1
    day=2023-01-03/shop=10
    day=2023-01-03/shop=9
    day=2024-01-02/shop=9
    day=2024-01-03/shop=10
SELECT count(*) FROM dowser.partitions('sales', $$NOT (799 > shop OR day IN (date '2023-01-01')) AND day IS NOT NULL$$)
    4
SELECT count(*) FROM dowser.partitions('sales', 'shop < 1.5 AND shop > -1')
    3
SELECT * FROM dowser.partitions('sales', 'id = 1')
    ERROR 42703: column "id" is not a partition column
SELECT * FROM dowser.partitions('sales', 'day = 1')
    ERROR 42804: a partition column of type date cannot take a constant of type numeric
SELECT * FROM dowser.partitions('sales', $$day = 'soon'$$)
    ERROR 22007: invalid input syntax for type date: "soon"
SELECT * FROM dowser.partitions('sales', 'shop + 1 = 2')
    ERROR 0A000: a filter on partitions can only compare partition columns with constants
SELECT * FROM dowser.partitions('sales', 'shop = NULL')
    ERROR 0A000: a partition column can be compared only with a constant that is not NULL
SELECT * FROM dowser.partitions('missing')
    ERROR 42P01: relation "missing" does not exist
CALL dowser.drop_partitions('sales', '')
    ERROR 42601: in the filter: syntax error at end of input
CALL dowser.drop_partitions('sales', 'true LIMIT 1')
    ERROR 0A000: a filter on partitions can only compare partition columns with constants
CALL dowser.drop_partitions('sales', 'true; SELECT 1')
    ERROR 0A000: a filter on partitions can only compare partition columns with constants
CALL dowser.drop_partitions('sales', 'false')
    0
CALL dowser.drop_partitions('sales', $$day < '2024-01-01'$$)
    2400

-- The partitions of a table that is found.
SELECT name, keys, location, registered FROM dowser.partitions('visits')
    month=9/kind=a%2Fb|{"kind": "a/b", "month": 9}|visits/month=9/kind=a%2Fb|f
    month=10/kind=c|{"kind": "c", "month": 10}|visits/month=10/kind=c|f
    month=10/kind=__HIVE_DEFAULT_PARTITION__|{"kind": null, "month": 10}|visits/month=10/kind=__HIVE_DEFAULT_PARTITION__|f
SELECT name FROM dowser.partitions('visits', $$month > 9 AND kind IS NULL OR kind LIKE 'a_b'$$)
    month=9/kind=a%2Fb
    month=10/kind=__HIVE_DEFAULT_PARTITION__
SELECT * FROM dowser.partitions('visits', 'kind > 9')
    ERROR 42804: a partition column of type text cannot take a constant of type numeric
SELECT name, keys, location FROM dowser.partitions('logged', 'open')
    open=true|{"open": true}|NULL
SELECT count(*) FROM dowser.partitions('logged', 'NOT open')
    0

-- Privileges.
CREATE ROLE ann
SET ROLE ann
SELECT count(*) FROM dowser.partitions
    0
SELECT * FROM dowser.partitions('sales')
    ERROR 42P01: relation "sales" does not exist
RESET ROLE
GRANT SELECT (id, day) ON sales TO ann
GRANT SELECT (month, kind) ON visits TO ann
SET ROLE ann
SELECT table_name, count(*), count(location) FROM dowser.partitions GROUP BY 1
    visits|3|0
SELECT * FROM dowser.partitions('sales')
    ERROR 42501: permission denied for table sales
CALL dowser.add_partition('sales', 'day=2025-01-01/shop=1')
    ERROR 42501: permission denied for table sales
CALL dowser.alter_partition('sales', 'day=2024-01-02/shop=9', location => '_sales/x')
    ERROR 42501: permission denied for table sales
CALL dowser.drop_partitions('sales', 'true')
    ERROR 42501: permission denied for table sales
RESET ROLE
GRANT INSERT, DELETE ON sales TO ann
SET ROLE ann
CALL dowser.add_partition('sales', 'day=2024-01-02/shop=9')
    ERROR 42501: permission denied for table sales
CALL dowser.alter_partition('sales', 'day=2024-01-02/guess=9')
    ERROR 42501: permission denied for table sales
CALL dowser.drop_partitions('sales', 'shop = 9')
    ERROR 42703: column "shop" is not a partition column
RESET ROLE
GRANT SELECT (shop) ON sales TO ann
SET ROLE ann
CALL dowser.add_partition('sales', 'day=2025-01-01/shop=1')
    1
CALL dowser.add_partition('sales', 'day=2025-01-01/shop=2', location => 'visits')
    ERROR 42501: permission denied for location "visits"
CALL dowser.drop_partitions('sales', $$day = '2025-01-01'$$)
    1
RESET ROLE
CALL dowser.drop_partitions('sales', 'true')
    2
SELECT count(*) FROM sales
    0
