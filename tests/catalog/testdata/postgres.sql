-- The outcomes are PostgreSQL's.
CREATE ROLE ddl_ann
CREATE ROLE ddl_bob

-- Schemas.
CREATE SCHEMA s
CREATE SCHEMA s
CREATE SCHEMA IF NOT EXISTS s
CREATE SCHEMA pg_mine
CREATE SCHEMA information_schema
CREATE SCHEMA AUTHORIZATION ddl_ann
CREATE SCHEMA b AUTHORIZATION ddl_bob
CREATE SCHEMA c AUTHORIZATION nobody
ALTER SCHEMA b RENAME TO s
ALTER SCHEMA b RENAME TO pg_b
ALTER SCHEMA missing RENAME TO c
ALTER SCHEMA b RENAME TO c
ALTER SCHEMA c OWNER TO nobody
ALTER SCHEMA c OWNER TO ddl_ann
SELECT nspname, pg_get_userbyid(nspowner) FROM pg_namespace WHERE nspname IN ('b', 'c', 'ddl_ann') ORDER BY 1
DROP SCHEMA c, missing
DROP SCHEMA IF EXISTS c, missing
DROP SCHEMA c

-- Tables.
CREATE FOREIGN TABLE missing.t (id int) SERVER lake OPTIONS (location '_raw/a')
CREATE FOREIGN TABLE t (id int, id int) SERVER lake OPTIONS (location '_raw/a')
CREATE FOREIGN TABLE t (id int) SERVER lake OPTIONS (location '_raw/a', location '_raw/a')
CREATE FOREIGN TABLE s.t (id int, name text) SERVER lake OPTIONS (location '_raw/a')
CREATE FOREIGN TABLE u (id int) SERVER lake OPTIONS (location '_raw/b')
CREATE VIEW v AS SELECT id FROM s.t
ALTER FOREIGN TABLE missing ADD COLUMN x int
ALTER FOREIGN TABLE IF EXISTS missing ADD COLUMN x int
ALTER TABLE missing.t RENAME TO x
ALTER FOREIGN TABLE s.t ADD COLUMN id int
ALTER FOREIGN TABLE s.t ADD COLUMN IF NOT EXISTS id int
ALTER FOREIGN TABLE s.t ADD COLUMN extra nothing
ALTER TABLE s.t ADD COLUMN secret bigint, DROP COLUMN missing
ALTER TABLE s.t ADD COLUMN secret bigint, DROP COLUMN IF EXISTS missing
ALTER TABLE s.t DROP COLUMN id
ALTER TABLE s.t ALTER id TYPE bigint
ALTER TABLE s.t ALTER missing TYPE bigint
ALTER TABLE u ALTER id TYPE bigint
ALTER TABLE s.t RENAME name TO id
ALTER TABLE s.t RENAME missing TO other
ALTER TABLE s.t DROP COLUMN name
SELECT table_name, column_name, data_type FROM information_schema.columns WHERE table_name IN ('t', 'u') ORDER BY 1, 2
ALTER FOREIGN TABLE u OPTIONS (ADD location '_raw/a')
ALTER FOREIGN TABLE u OPTIONS (SET format 'parquet')
ALTER FOREIGN TABLE u OPTIONS (DROP format)
ALTER FOREIGN TABLE u OPTIONS (format 'parquet', SET location '_raw/a')
ALTER FOREIGN TABLE v RENAME TO w
ALTER VIEW u RENAME TO w
ALTER TABLE u RENAME TO v
ALTER TABLE u RENAME TO u
ALTER TABLE u SET SCHEMA missing
ALTER TABLE u SET SCHEMA public
ALTER TABLE u OWNER TO nobody
ALTER TABLE pg_class RENAME TO mine
DROP TABLE missing
DROP FOREIGN TABLE missing
DROP FOREIGN TABLE v
DROP VIEW u
DROP TABLE v
DROP FOREIGN TABLE s.t
DROP SCHEMA s

-- Views.
ALTER TABLE v RENAME TO w
ALTER VIEW w RENAME id TO key
ALTER VIEW w RENAME missing TO other
ALTER VIEW w SET SCHEMA s
GRANT USAGE ON SCHEMA s TO ddl_bob
GRANT SELECT ON s.t TO ddl_bob
ALTER VIEW s.w OWNER TO ddl_bob
ALTER VIEW IF EXISTS w RENAME TO x
SELECT schemaname, viewname, viewowner FROM pg_views WHERE viewname = 'w'

-- Comments.
CREATE FUNCTION s.twice(n int) RETURNS int LANGUAGE sql RETURN n * 2
COMMENT ON SCHEMA s IS 'a schema'
COMMENT ON FOREIGN TABLE s.t IS 'a table'
COMMENT ON COLUMN s.t.id IS 'it''s a column'
COMMENT ON VIEW s.w IS 'a view'
COMMENT ON COLUMN s.w.key IS 'a column of a view'
COMMENT ON FUNCTION s.twice(int) IS 'a function'
COMMENT ON ROLE ddl_ann IS 'a role'
SELECT obj_description('s'::regnamespace, 'pg_namespace'), obj_description('s.t'::regclass), obj_description('s.w'::regclass, 'pg_class'), obj_description('s.w'::regclass, 'pg_proc')
SELECT col_description('s.t'::regclass, 1), col_description('s.t'::regclass, 7), col_description('s.w'::regclass, 1), col_description(1, 1)
SELECT obj_description(oid, 'pg_proc') FROM pg_proc WHERE proname = 'twice'
SELECT shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolname = 'ddl_ann'
SELECT classoid::regclass, objsubid, description FROM pg_description WHERE objoid > 16383 ORDER BY description COLLATE "C"
COMMENT ON VIEW s.w IS NULL
COMMENT ON SCHEMA s IS ''
SELECT obj_description('s.w'::regclass), obj_description('s'::regnamespace)
COMMENT ON TABLE missing IS 'x'
COMMENT ON TABLE s.w IS 'x'
COMMENT ON VIEW s.t IS 'x'
COMMENT ON INDEX s.t IS 'x'
COMMENT ON MATERIALIZED VIEW s.w IS 'x'
COMMENT ON COLUMN s.t.missing IS 'x'
COMMENT ON COLUMN id IS 'x'
COMMENT ON SCHEMA missing IS 'x'
COMMENT ON ROLE missing IS 'x'
COMMENT ON FUNCTION s.twice(text) IS 'x'

-- Partitions.
CREATE TABLE bad (id int) PARTITION BY LIST (k)
CREATE FOREIGN TABLE p PARTITION OF u FOR VALUES IN (1) SERVER lake

-- Privileges.
GRANT USAGE ON SCHEMA s TO ddl_ann
GRANT SELECT ON s.t TO ddl_ann
GRANT SELECT ON s.w TO ddl_ann
SET ROLE ddl_ann
CREATE VIEW s.mine AS SELECT 1
ALTER SCHEMA s RENAME TO x
ALTER SCHEMA s OWNER TO ddl_ann
DROP SCHEMA s CASCADE
COMMENT ON SCHEMA s IS 'x'
ALTER VIEW s.w RENAME TO x
COMMENT ON VIEW s.w IS 'x'
DROP VIEW s.w
CREATE VIEW ddl_ann.mine AS SELECT id FROM s.t
ALTER VIEW mine SET SCHEMA s
ALTER VIEW mine OWNER TO ddl_bob
RESET ROLE

-- A cascade reaches other schemas.
DROP SCHEMA s CASCADE
SELECT relname FROM pg_class WHERE relname IN ('t', 'u', 'w', 'mine')
SELECT count(*) FROM pg_proc WHERE proname = 'twice'
