-- The outcomes are PostgreSQL's.
CREATE ROLE ddl_ann
CREATE ROLE ddl_bob

-- Schemas.
CREATE SCHEMA s
CREATE SCHEMA s
    ERROR 42P06: schema "s" already exists
CREATE SCHEMA IF NOT EXISTS s
CREATE SCHEMA pg_mine
    ERROR 42939: unacceptable schema name "pg_mine"
CREATE SCHEMA information_schema
    ERROR 42P06: schema "information_schema" already exists
CREATE SCHEMA AUTHORIZATION ddl_ann
CREATE SCHEMA b AUTHORIZATION ddl_bob
CREATE SCHEMA c AUTHORIZATION nobody
    ERROR 42704: role "nobody" does not exist
ALTER SCHEMA b RENAME TO s
    ERROR 42P06: schema "s" already exists
ALTER SCHEMA b RENAME TO pg_b
    ERROR 42939: unacceptable schema name "pg_b"
ALTER SCHEMA missing RENAME TO c
    ERROR 3F000: schema "missing" does not exist
ALTER SCHEMA b RENAME TO c
ALTER SCHEMA c OWNER TO nobody
    ERROR 42704: role "nobody" does not exist
ALTER SCHEMA c OWNER TO ddl_ann
SELECT nspname, pg_get_userbyid(nspowner) FROM pg_namespace WHERE nspname IN ('b', 'c', 'ddl_ann') ORDER BY 1
    c|ddl_ann
    ddl_ann|ddl_ann
DROP SCHEMA c, missing
    ERROR 3F000: schema "missing" does not exist
DROP SCHEMA IF EXISTS c, missing
DROP SCHEMA c
    ERROR 3F000: schema "c" does not exist

-- Tables.
CREATE FOREIGN TABLE missing.t (id int) SERVER lake OPTIONS (location '_raw/a')
    ERROR 3F000: schema "missing" does not exist
CREATE FOREIGN TABLE t (id int, id int) SERVER lake OPTIONS (location '_raw/a')
    ERROR 42701: column "id" specified more than once
CREATE FOREIGN TABLE t (id int) SERVER lake OPTIONS (location '_raw/a', location '_raw/a')
    ERROR 42710: option "location" provided more than once
CREATE FOREIGN TABLE s.t (id int, name text) SERVER lake OPTIONS (location '_raw/a')
CREATE FOREIGN TABLE u (id int) SERVER lake OPTIONS (location '_raw/b')
CREATE VIEW v AS SELECT id FROM s.t
ALTER FOREIGN TABLE missing ADD COLUMN x int
    ERROR 42P01: relation "missing" does not exist
ALTER FOREIGN TABLE IF EXISTS missing ADD COLUMN x int
ALTER TABLE missing.t RENAME TO x
    ERROR 3F000: schema "missing" does not exist
ALTER FOREIGN TABLE s.t ADD COLUMN id int
    ERROR 42701: column "id" of relation "t" already exists
ALTER FOREIGN TABLE s.t ADD COLUMN IF NOT EXISTS id int
ALTER FOREIGN TABLE s.t ADD COLUMN extra nothing
    ERROR 42704: type "nothing" does not exist
ALTER TABLE s.t ADD COLUMN secret bigint, DROP COLUMN missing
    ERROR 42703: column "missing" of relation "t" does not exist
ALTER TABLE s.t ADD COLUMN secret bigint, DROP COLUMN IF EXISTS missing
ALTER TABLE s.t DROP COLUMN id
    ERROR 2BP01: cannot drop column id of foreign table s.t because other objects depend on it
ALTER TABLE s.t ALTER id TYPE bigint
    ERROR 0A000: cannot alter type of a column used by a view or rule
ALTER TABLE s.t ALTER missing TYPE bigint
    ERROR 42703: column "missing" of relation "t" does not exist
ALTER TABLE u ALTER id TYPE bigint
ALTER TABLE s.t RENAME name TO id
    ERROR 42701: column "id" of relation "t" already exists
ALTER TABLE s.t RENAME missing TO other
    ERROR 42703: column "missing" does not exist
ALTER TABLE s.t DROP COLUMN name
SELECT table_name, column_name, data_type FROM information_schema.columns WHERE table_name IN ('t', 'u') ORDER BY 1, 2
    t|id|integer
    t|secret|bigint
    u|id|bigint
ALTER FOREIGN TABLE u OPTIONS (ADD location '_raw/a')
    ERROR 42710: option "location" provided more than once
ALTER FOREIGN TABLE u OPTIONS (SET format 'parquet')
    ERROR 42704: option "format" not found
ALTER FOREIGN TABLE u OPTIONS (DROP format)
    ERROR 42704: option "format" not found
ALTER FOREIGN TABLE u OPTIONS (format 'parquet', SET location '_raw/a')
ALTER FOREIGN TABLE v RENAME TO w
    ERROR 42809: "v" is not a foreign table
ALTER VIEW u RENAME TO w
    ERROR 42809: "u" is not a view
ALTER TABLE u RENAME TO v
    ERROR 42P07: relation "v" already exists
ALTER TABLE u RENAME TO u
    ERROR 42P07: relation "u" already exists
ALTER TABLE u SET SCHEMA missing
    ERROR 3F000: schema "missing" does not exist
ALTER TABLE u SET SCHEMA public
ALTER TABLE u OWNER TO nobody
    ERROR 42704: role "nobody" does not exist
ALTER TABLE pg_class RENAME TO mine
    ERROR 42501: permission denied: "pg_class" is a system catalog
DROP TABLE missing
    ERROR 42P01: table "missing" does not exist
DROP FOREIGN TABLE missing
    ERROR 42704: foreign table "missing" does not exist
DROP FOREIGN TABLE v
    ERROR 42809: "v" is not a foreign table
DROP VIEW u
    ERROR 42809: "u" is not a view
DROP TABLE v
    ERROR 42809: "v" is not a table
DROP FOREIGN TABLE s.t
    ERROR 2BP01: cannot drop foreign table s.t because other objects depend on it
DROP SCHEMA s
    ERROR 2BP01: cannot drop schema s because other objects depend on it

-- Views.
ALTER TABLE v RENAME TO w
ALTER VIEW w RENAME id TO key
ALTER VIEW w RENAME missing TO other
    ERROR 42703: column "missing" does not exist
ALTER VIEW w SET SCHEMA s
GRANT USAGE ON SCHEMA s TO ddl_bob
GRANT SELECT ON s.t TO ddl_bob
ALTER VIEW s.w OWNER TO ddl_bob
ALTER VIEW IF EXISTS w RENAME TO x
SELECT schemaname, viewname, viewowner FROM pg_views WHERE viewname = 'w'
    s|w|ddl_bob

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
    a schema|a table|a view|NULL
SELECT col_description('s.t'::regclass, 1), col_description('s.t'::regclass, 7), col_description('s.w'::regclass, 1), col_description(1, 1)
    it's a column|NULL|a column of a view|NULL
SELECT obj_description(oid, 'pg_proc') FROM pg_proc WHERE proname = 'twice'
    a function
SELECT shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolname = 'ddl_ann'
    a role
SELECT classoid::regclass, objsubid, description FROM pg_description WHERE objoid > 16383 ORDER BY description COLLATE "C"
    pg_class|1|a column of a view
    pg_proc|0|a function
    pg_namespace|0|a schema
    pg_class|0|a table
    pg_class|0|a view
    pg_class|1|it's a column
COMMENT ON VIEW s.w IS NULL
COMMENT ON SCHEMA s IS ''
SELECT obj_description('s.w'::regclass), obj_description('s'::regnamespace)
    NULL|NULL
COMMENT ON TABLE missing IS 'x'
    ERROR 42P01: relation "missing" does not exist
COMMENT ON TABLE s.w IS 'x'
    ERROR 42809: "w" is not a table
COMMENT ON VIEW s.t IS 'x'
    ERROR 42809: "t" is not a view
COMMENT ON INDEX s.t IS 'x'
    ERROR 42809: "t" is not an index
COMMENT ON MATERIALIZED VIEW s.w IS 'x'
    ERROR 42809: "w" is not a materialized view
COMMENT ON COLUMN s.t.missing IS 'x'
    ERROR 42703: column "missing" of relation "s.t" does not exist
COMMENT ON COLUMN id IS 'x'
    ERROR 42601: column name must be qualified
COMMENT ON SCHEMA missing IS 'x'
    ERROR 3F000: schema "missing" does not exist
COMMENT ON ROLE missing IS 'x'
    ERROR 42704: role "missing" does not exist
COMMENT ON FUNCTION s.twice(text) IS 'x'
    ERROR 42883: function s.twice(text) does not exist

-- Partitions.
CREATE TABLE bad (id int) PARTITION BY LIST (k)
    ERROR 42703: column "k" named in partition key does not exist
CREATE FOREIGN TABLE p PARTITION OF u FOR VALUES IN (1) SERVER lake
    ERROR 42P17: "u" is not partitioned

-- Privileges.
GRANT USAGE ON SCHEMA s TO ddl_ann
GRANT SELECT ON s.t TO ddl_ann
GRANT SELECT ON s.w TO ddl_ann
SET ROLE ddl_ann
CREATE VIEW s.mine AS SELECT 1
    ERROR 42501: permission denied for schema s
ALTER SCHEMA s RENAME TO x
    ERROR 42501: must be owner of schema s
ALTER SCHEMA s OWNER TO ddl_ann
    ERROR 42501: must be owner of schema s
DROP SCHEMA s CASCADE
    ERROR 42501: must be owner of schema s
COMMENT ON SCHEMA s IS 'x'
    ERROR 42501: must be owner of schema s
ALTER VIEW s.w RENAME TO x
    ERROR 42501: must be owner of view w
COMMENT ON VIEW s.w IS 'x'
    ERROR 42501: must be owner of view w
DROP VIEW s.w
    ERROR 42501: must be owner of view w
CREATE VIEW ddl_ann.mine AS SELECT id FROM s.t
ALTER VIEW mine SET SCHEMA s
    ERROR 42501: permission denied for schema s
ALTER VIEW mine OWNER TO ddl_bob
    ERROR 42501: must be able to SET ROLE "ddl_bob"
RESET ROLE

-- A cascade reaches other schemas.
DROP SCHEMA s CASCADE
SELECT relname FROM pg_class WHERE relname IN ('t', 'u', 'w', 'mine')
    u
SELECT count(*) FROM pg_proc WHERE proname = 'twice'
    0
