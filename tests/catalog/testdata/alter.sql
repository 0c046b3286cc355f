SET dowser.indexes = force
CREATE SCHEMA s
CREATE FOREIGN TABLE t () SERVER lake OPTIONS (location '_raw/a')
CREATE INDEX t_by_id ON t (id) INCLUDE (name)
CREATE MATERIALIZED VIEW total AS SELECT t.name, sum(t.id) FROM public.t GROUP BY name
CREATE VIEW v AS SELECT t.id, name FROM public.t WHERE id < 2
CREATE VIEW over_total AS SELECT count(*) FROM total
COMMENT ON INDEX t_by_id IS 'an index'
COMMENT ON MATERIALIZED VIEW total IS 'sums'
COMMENT ON COLUMN total.sum IS 'a sum'
COMMENT ON COLUMN t.name IS 'a name'

-- Views and indexes follow a table, and stay away from its later namesake.
ALTER TABLE t RENAME TO u
CREATE FOREIGN TABLE t () SERVER lake OPTIONS (location '_raw/b')
SELECT * FROM v ORDER BY 1
SELECT name FROM t WHERE id IN (1, 101)
plan t_by_id SELECT name FROM t WHERE id = 1
plan t_by_id SELECT name FROM u WHERE id = 1
ALTER TABLE u SET SCHEMA s
ALTER SCHEMA s RENAME TO z
REINDEX INDEX z.t_by_id
REFRESH MATERIALIZED VIEW z.total
plan total SELECT name, sum(id) FROM z.u GROUP BY 1
SELECT schema_name, name, table_name, state FROM dowser.indexes ORDER BY name
plan t_by_id SELECT name FROM z.u WHERE id = 1
SELECT (SELECT count(*) FROM v), (SELECT sum(sum) FROM z.total), * FROM over_total
SELECT obj_description('z.t_by_id'::regclass), obj_description('z.total'::regclass), col_description('z.total'::regclass, 2), col_description('z.u'::regclass, 2)

-- A name in use stops the move of all.
CREATE VIEW t_by_id AS SELECT 1
ALTER TABLE z.u SET SCHEMA public
SELECT DISTINCT schema_name FROM dowser.indexes

-- At another location the index is out of use until it is built again.
ALTER FOREIGN TABLE z.u OPTIONS (SET location '_raw/nowhere')
ALTER FOREIGN TABLE z.u OPTIONS (SET location '_raw/b')
SELECT name FROM z.u WHERE id IN (1, 101)
SELECT sum(sum) FROM z.total
plan t_by_id SELECT name FROM z.u WHERE id = 101
REINDEX INDEX z.t_by_id
plan t_by_id SELECT name FROM z.u WHERE id = 101

-- Columns.
ALTER TABLE z.u RENAME secret TO hidden
ALTER TABLE z.u ALTER secret TYPE date
ALTER TABLE z.u DROP secret
SELECT * FROM z.u WHERE id = 100
ALTER TABLE z.u ADD secret numeric(20)
SELECT * FROM z.u WHERE id = 100
SELECT col_description('z.u'::regclass, 2)
ALTER TABLE z.u DROP name
ALTER TABLE z.u DROP name CASCADE
SELECT name, state FROM dowser.indexes ORDER BY name
SELECT viewname FROM pg_views WHERE schemaname = 'public'

-- A drop takes the indexes and leaves the files.
CREATE INDEX second ON z.u (id)
CREATE MATERIALIZED VIEW counted AS SELECT id, count(*) FROM z.u GROUP BY id
DROP TABLE z.u
DROP TABLE z.u CASCADE
SELECT count(*) FROM dowser.indexes WHERE state = 'ACTIVE'
SELECT count(*) FROM t

-- The columns of a file without a header can be renamed. Grants and views follow.
CREATE ROLE ann
CREATE FOREIGN TABLE bare (a int, b int) SERVER lake OPTIONS (location '_raw/bare.csv', header 'false')
CREATE VIEW of_bare AS SELECT a FROM bare
CREATE VIEW above AS SELECT a + 1 AS next FROM of_bare
GRANT SELECT (a) ON bare TO ann
CREATE INDEX bare_by_a ON bare (a)
ALTER TABLE bare RENAME a TO c
DROP INDEX bare_by_a
ALTER TABLE bare RENAME a TO c
ALTER TABLE bare RENAME b TO a
ALTER VIEW of_bare RENAME a TO first
SELECT * FROM above ORDER BY 1
CALL dowser.restore_index('bare_by_a')
SELECT a FROM bare WHERE a IN (1, 10)
ALTER TABLE bare DROP c CASCADE
SET ROLE ann
SELECT c FROM bare ORDER BY 1
SELECT a FROM bare
RESET ROLE

-- No column comes to be read from another field.
CREATE FOREIGN TABLE named (b int, a int) SERVER lake OPTIONS (location '_raw/named.csv', header 'true')
ALTER TABLE named RENAME a TO c
ALTER TABLE named ADD other int
ALTER TABLE named ADD c int
ALTER TABLE named RENAME c TO d
GRANT SELECT (b, c) ON named TO ann
ALTER TABLE named DROP c
ALTER TABLE named ADD c int
SELECT * FROM named
SET ROLE ann
SELECT b FROM named
SELECT c FROM named
RESET ROLE

-- What is found takes comments, properties and an owner, and no more.
COMMENT ON TABLE found IS 'found here'
COMMENT ON COLUMN found.total IS 'folded'
COMMENT ON SCHEMA shop IS 'a folder'
ALTER TABLE found SET (tier = 'gold', team.name = 'data', checked), OWNER TO ann
ALTER TABLE found RESET (checked)
SELECT declared, owner, comment, properties, col_description('found'::regclass, 2) FROM dowser.tables WHERE name = 'found'
ALTER TABLE found RENAME TO other
ALTER TABLE found ADD x int
ALTER TABLE t RENAME TO found
DROP TABLE found
ALTER SCHEMA shop RENAME TO store
DROP SCHEMA shop CASCADE
DROP SCHEMA public

-- Properties.
CREATE FUNCTION one() RETURNS int LANGUAGE sql RETURN 1
CREATE INDEX by_n ON found (n)
ALTER VIEW above SET (security_barrier = true)
ALTER VIEW above SET (stage = 2)
CALL dowser.set_property('database', 'lake', 'a', '1')
CALL dowser.set_property('schema', 'shop', 'b', '2')
CALL dowser.set_property('function', 'one()', 'c', '3')
CALL dowser.set_property('index', 'by_n', 'd', '4')
CALL dowser.set_property('role', 'ann', 'e', '')
CALL dowser.set_property('table', 'named', 'spark.sql.sources.schema', 'names a')
CALL dowser.set_property('table', 'found', 'tier', NULL)
CALL dowser.set_property('function', 'one(); SELECT 1', 'c', '3')
CALL dowser.set_property('planet', 'earth', 'c', '3')
SELECT * FROM dowser.properties ORDER BY key
COMMENT ON DATABASE lake IS 'all of it'
SELECT shobj_description(oid, 'pg_database') FROM pg_database

-- A role sees and changes only what it may.
COMMENT ON COLUMN named.a IS 'hidden'
COMMENT ON TABLE t IS 'hidden'
SET ROLE ann
SELECT name, columns, rows, properties FROM dowser.tables ORDER BY 1
SELECT key FROM dowser.properties ORDER BY 1
SELECT description FROM pg_description ORDER BY 1
CREATE SCHEMA mine
ALTER TABLE named DROP a
ALTER TABLE named DROP missing
COMMENT ON COLUMN named.missing IS 'x'
CALL dowser.set_property('table', 'named', 'k', 'v')
CALL dowser.set_property('role', 'ann', 'k', 'v')
DROP TABLE named
DROP TABLE t
ALTER TABLE t RENAME TO x
RESET ROLE
CREATE SCHEMA AUTHORIZATION ann
SET ROLE ann
CREATE VIEW peek AS SELECT a FROM named
CREATE FOREIGN TABLE mine () SERVER lake OPTIONS (location '_raw/a')
RESET ROLE
GRANT USAGE ON FOREIGN SERVER lake TO ann
SET ROLE ann
CREATE FOREIGN TABLE mine () SERVER lake OPTIONS (location '_raw/a')
ALTER FOREIGN TABLE mine OPTIONS (SET location '_raw/b')
CALL dowser.set_schema_location('ann', '_raw')
RESET ROLE
BEGIN READ ONLY
COMMENT ON TABLE t IS 'x'
ROLLBACK
