-- Postgres's words, with one partition column.
CREATE TABLE t (id int, name text, k int) PARTITION BY RANGE (k) WITH (location = '_t')
CREATE TABLE t (id int, name text, k int) PARTITION BY LIST (k) WITH (location = '_t', format = 'parquet')
SELECT count(*) FROM t
CREATE FOREIGN TABLE t1 PARTITION OF t FOR VALUES IN (1) SERVER lake OPTIONS (location '_raw/a')
CREATE TABLE t2 PARTITION OF t FOR VALUES IN (NULL) WITH (location = '_raw/b')
CREATE TABLE t3 PARTITION OF t FOR VALUES IN (1)
CREATE TABLE t3 PARTITION OF t FOR VALUES IN ('x')
CREATE TABLE t3 PARTITION OF t FOR VALUES IN (3, 4)
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (3)
SELECT k, count(*) FROM t GROUP BY k ORDER BY k
SELECT min(id), min(k) FROM t2
ALTER TABLE t DROP k
ALTER TABLE t ALTER k TYPE bigint
ALTER TABLE t RENAME k TO batch
ALTER TABLE t ADD secret bigint
ALTER TABLE t RENAME TO u
SELECT * FROM t1 WHERE id = 1
ALTER TABLE t1 SET (source = 'night')
SELECT name, keys, location, properties FROM dowser.partitions('u')

-- An index never keeps the rows or the values that a partition once had.
SET dowser.indexes = force
CREATE INDEX by_id ON u (id) INCLUDE (batch)
ALTER TABLE u DETACH PARTITION t2
SELECT * FROM t2 WHERE id = 100
SELECT batch FROM u WHERE id = 100
ALTER FOREIGN TABLE t1 OPTIONS (SET location '_raw/b')
SELECT id, batch FROM u WHERE id IN (1, 100)
DROP TABLE t1
SELECT count(*) FROM dowser.partitions('u')
CREATE TABLE t1 PARTITION OF u FOR VALUES IN (5) WITH (location = '_raw/a')
SELECT batch FROM u WHERE id = 1
CALL dowser.drop_partitions('u', 'batch = 5')
SELECT * FROM t1
CREATE TABLE t1 PARTITION OF u FOR VALUES IN (5)
DROP TABLE u
SELECT * FROM t1

-- Procedures, with several columns.
CREATE TABLE sales (id int, day date, shop int) PARTITION BY LIST (day, shop) WITH (location = '_sales')
CALL dowser.add_partition('sales', 'day=2024-01-02/shop=9')
CALL dowser.add_partition('sales', 'shop=9/day=2024-01-02')
CALL dowser.add_partition('sales', 'shop=9/day=2024-01-02', if_not_exists => true)
CALL dowser.add_partition('sales', 'day=2024-01-02')
CALL dowser.add_partition('sales', 'day=soon/shop=1')
CALL dowser.add_partition('sales', 'day=2024-01-03/shop=10', location => '_raw/b', properties => '{"a": "1", "b": "2"}')
CALL dowser.add_partition('visits', 'month=1/kind=a')
CALL dowser.alter_partition('sales', 'day=2024-01-03/shop=10', properties => '{"a": null, "c": "3"}')
CALL dowser.alter_partition('sales', 'day=2024-01-03/shop=10', properties => '{"a": 1}')
CALL dowser.alter_partition('sales', 'day=2024-01-03/shop=11', location => '_raw/a')
SELECT day, shop, count(*) FROM sales GROUP BY 1, 2 ORDER BY 1
SELECT name, keys, location, registered, created IS NOT NULL, properties FROM dowser.partitions WHERE table_name = 'sales'
CALL dowser.add_partitions('sales', '[{"name": "day=2023-01-01/shop=1", "place": "x"}]')
CALL dowser.add_partitions('sales', '["day=2023-01-01/shop=1", "day=2024-01-02/shop=9"]')
CALL dowser.add_partitions('sales', (SELECT jsonb_agg('day=2023-01-0' || d || '/shop=' || s) FROM generate_series(1, 3) d, generate_series(1, 800) s))
SELECT count(*), count(DISTINCT name), sum((keys->>'shop')::int) FROM dowser.partitions WHERE table_name IN ('sales', 'none')
SELECT partitions FROM dowser.tables WHERE name = 'sales'
SELECT location FROM dowser.partitions WHERE name = 'day=2023-01-02/shop=5'
SELECT count(*) FROM (SELECT * FROM dowser.partitions LIMIT 3) a, dowser.partitions('sales', 'shop = 1') b

-- Filters compare in the column's type.
SELECT name FROM dowser.partitions('sales', filter => $$day > '2023-01-02' AND shop BETWEEN 9 AND 10$$) ORDER BY 1
SELECT count(*) FROM dowser.partitions('sales', $$NOT (799 > shop OR day IN (date '2023-01-01')) AND day IS NOT NULL$$)
SELECT count(*) FROM dowser.partitions('sales', 'shop < 1.5 AND shop > -1')
SELECT * FROM dowser.partitions('sales', 'id = 1')
SELECT * FROM dowser.partitions('sales', 'day = 1')
SELECT * FROM dowser.partitions('sales', $$day = 'soon'$$)
SELECT * FROM dowser.partitions('sales', 'shop + 1 = 2')
SELECT * FROM dowser.partitions('sales', 'shop = NULL')
SELECT * FROM dowser.partitions('missing')
CALL dowser.drop_partitions('sales', '')
CALL dowser.drop_partitions('sales', 'true LIMIT 1')
CALL dowser.drop_partitions('sales', 'true; SELECT 1')
CALL dowser.drop_partitions('sales', 'false')
CALL dowser.drop_partitions('sales', $$day < '2024-01-01'$$)

-- The partitions of a table that is found.
SELECT name, keys, location, registered FROM dowser.partitions('visits')
SELECT name FROM dowser.partitions('visits', $$month > 9 AND kind IS NULL OR kind LIKE 'a_b'$$)
SELECT * FROM dowser.partitions('visits', 'kind > 9')
SELECT name, keys, location FROM dowser.partitions('logged', 'open')
SELECT count(*) FROM dowser.partitions('logged', 'NOT open')

-- Privileges.
CREATE ROLE ann
SET ROLE ann
SELECT count(*) FROM dowser.partitions
SELECT * FROM dowser.partitions('sales')
RESET ROLE
GRANT SELECT (id, day) ON sales TO ann
GRANT SELECT (month, kind) ON visits TO ann
SET ROLE ann
SELECT table_name, count(*), count(location) FROM dowser.partitions GROUP BY 1
SELECT * FROM dowser.partitions('sales')
CALL dowser.add_partition('sales', 'day=2025-01-01/shop=1')
CALL dowser.alter_partition('sales', 'day=2024-01-02/shop=9', location => '_sales/x')
CALL dowser.drop_partitions('sales', 'true')
RESET ROLE
GRANT INSERT, DELETE ON sales TO ann
SET ROLE ann
CALL dowser.add_partition('sales', 'day=2025-01-01/shop=1')
CALL dowser.add_partition('sales', 'day=2025-01-01/shop=2', location => 'visits')
CALL dowser.drop_partitions('sales', 'shop = 9')
CALL dowser.drop_partitions('sales', $$day = '2025-01-01'$$)
RESET ROLE
CALL dowser.drop_partitions('sales', 'true')
SELECT count(*) FROM sales
