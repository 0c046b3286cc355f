CREATE MATERIALIZED VIEW parity (odd) AS SELECT id % 2, count(*), sum(id) AS total, max(name) FROM numbers GROUP BY 1 WITH DATA
SELECT * FROM parity ORDER BY odd; SELECT total FROM public.parity p JOIN numbers n ON n.id = p.odd
SET search_path = ''; SELECT count(*) FROM public.parity; RESET search_path
CREATE MATERIALIZED VIEW parity AS SELECT count(*) FROM numbers
CREATE MATERIALIZED VIEW IF NOT EXISTS parity AS SELECT count(*) FROM numbers
CREATE MATERIALIZED VIEW numbers AS SELECT count(*) FROM numbers
CREATE VIEW parity AS SELECT 1
CREATE OR REPLACE VIEW parity AS SELECT 1
CREATE INDEX parity ON numbers (id)
CREATE MATERIALIZED VIEW m (a, b) AS SELECT count(*) FROM numbers
CREATE MATERIALIZED VIEW m AS SELECT count(*), count(id) FROM numbers
CREATE MATERIALIZED VIEW m AS SELECT name, count(*) FROM numbers
CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM nothing
CREATE MATERIALIZED VIEW nope.m AS SELECT count(*) FROM numbers
CREATE MATERIALIZED VIEW later AS SELECT min(n.id) AS data FROM numbers n WHERE n.name <> 'n1' WITH NO DATA
REFRESH MATERIALIZED VIEW later; TABLE later
REFRESH MATERIALIZED VIEW CONCURRENTLY later WITH NO DATA
REFRESH MATERIALIZED VIEW later WITH NO DATA; REFRESH MATERIALIZED VIEW later WITH DATA; TABLE later
REFRESH MATERIALIZED VIEW numbers
REFRESH MATERIALIZED VIEW nothing
SELECT relname, relkind, relnatts, relhasrules FROM pg_class WHERE relname IN ('parity', 'later') ORDER BY 1
SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'parity'::regclass AND attnum > 0 ORDER BY attnum
SELECT schemaname, matviewname, hasindexes, ispopulated, definition LIKE ' SELECT %;' FROM pg_matviews ORDER BY 2
SELECT count(*) FROM information_schema.tables WHERE table_name = 'parity'; SELECT count(*) FROM pg_indexes WHERE tablename = 'numbers'
CREATE VIEW above AS SELECT sum(total) FROM parity; TABLE above
DROP VIEW parity
DROP INDEX parity
DROP MATERIALIZED VIEW above
DROP MATERIALIZED VIEW numbers
DROP MATERIALIZED VIEW later, nothing
DROP MATERIALIZED VIEW parity
DROP MATERIALIZED VIEW IF EXISTS nothing, parity, later CASCADE
TABLE above
TABLE parity
