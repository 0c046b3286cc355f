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
    0|n0
    1|n1
SELECT name FROM t WHERE id IN (1, 101)
    m1
plan t_by_id SELECT name FROM t WHERE id = 1
    used: false
plan t_by_id SELECT name FROM u WHERE id = 1
    used: true
ALTER TABLE u SET SCHEMA s
ALTER SCHEMA s RENAME TO z
REINDEX INDEX z.t_by_id
REFRESH MATERIALIZED VIEW z.total
plan total SELECT name, sum(id) FROM z.u GROUP BY 1
    used: true
SELECT schema_name, name, table_name, state FROM dowser.indexes ORDER BY name
    z|t_by_id|u|ACTIVE
    z|total|u|ACTIVE
plan t_by_id SELECT name FROM z.u WHERE id = 1
    used: true
SELECT (SELECT count(*) FROM v), (SELECT sum(sum) FROM z.total), * FROM over_total
    2|10|5
SELECT obj_description('z.t_by_id'::regclass), obj_description('z.total'::regclass), col_description('z.total'::regclass, 2), col_description('z.u'::regclass, 2)
    an index|sums|a sum|a name

-- A name in use stops the move of all.
CREATE VIEW t_by_id AS SELECT 1
ALTER TABLE z.u SET SCHEMA public
    ERROR 42P07: relation "t_by_id" already exists
SELECT DISTINCT schema_name FROM dowser.indexes
    z

-- At another location the index is out of use until it is built again.
ALTER FOREIGN TABLE z.u OPTIONS (SET location '_raw/nowhere')
    ERROR 58P01: location "_raw/nowhere" of table "u" does not exist
ALTER FOREIGN TABLE z.u OPTIONS (SET location '_raw/b')
SELECT name FROM z.u WHERE id IN (1, 101)
    m1
SELECT sum(sum) FROM z.total
    303
plan t_by_id SELECT name FROM z.u WHERE id = 101
    used: false
REINDEX INDEX z.t_by_id
plan t_by_id SELECT name FROM z.u WHERE id = 101
    used: true

-- Columns.
ALTER TABLE z.u RENAME secret TO hidden
    ERROR 0A000: cannot rename column "secret", because the table's files know it by that name
ALTER TABLE z.u ALTER secret TYPE date
    ERROR 42804: column "secret" is declared as date, but the table's files hold bigint
ALTER TABLE z.u DROP secret
SELECT * FROM z.u WHERE id = 100
    100|m0
ALTER TABLE z.u ADD secret numeric(20)
SELECT * FROM z.u WHERE id = 100
    100|m0|0
SELECT col_description('z.u'::regclass, 2)
    a name
ALTER TABLE z.u DROP name
    ERROR 2BP01: cannot drop column name of foreign table z.u because other objects depend on it
ALTER TABLE z.u DROP name CASCADE
SELECT name, state FROM dowser.indexes ORDER BY name
    t_by_id|DELETED
    total|DELETED
SELECT viewname FROM pg_views WHERE schemaname = 'public'
    t_by_id

-- A drop takes the indexes and leaves the files.
CREATE INDEX second ON z.u (id)
CREATE MATERIALIZED VIEW counted AS SELECT id, count(*) FROM z.u GROUP BY id
DROP TABLE z.u
    ERROR 2BP01: cannot drop foreign table z.u because other objects depend on it
DROP TABLE z.u CASCADE
SELECT count(*) FROM dowser.indexes WHERE state = 'ACTIVE'
    0
SELECT count(*) FROM t
    3

-- The columns of a file without a header can be renamed. Grants and views follow.
CREATE ROLE ann
CREATE FOREIGN TABLE bare (a int, b int) SERVER lake OPTIONS (location '_raw/bare.csv', header 'false')
CREATE VIEW of_bare AS SELECT a FROM bare
CREATE VIEW above AS SELECT a + 1 AS next FROM of_bare
GRANT SELECT (a) ON bare TO ann
CREATE INDEX bare_by_a ON bare (a)
ALTER TABLE bare RENAME a TO c
    ERROR 2BP01: cannot rename column "a" because index bare_by_a depends on it
DROP INDEX bare_by_a
ALTER TABLE bare RENAME a TO c
ALTER TABLE bare RENAME b TO a
ALTER VIEW of_bare RENAME a TO first
SELECT * FROM above ORDER BY 1
    2
    3
CALL dowser.restore_index('bare_by_a')
SELECT a FROM bare WHERE a IN (1, 10)
    10
ALTER TABLE bare DROP c CASCADE
    ERROR 22P04: file "_raw/bare.csv" has 2 columns, but 1 are declared
SET ROLE ann
SELECT c FROM bare ORDER BY 1
    1
    2
SELECT a FROM bare
    ERROR 42501: permission denied for table bare
RESET ROLE

-- No column comes to be read from another field.
CREATE FOREIGN TABLE named (b int, a int) SERVER lake OPTIONS (location '_raw/named.csv', header 'true')
ALTER TABLE named RENAME a TO c
    ERROR 0A000: column "a" would be read from another field of the table's files
ALTER TABLE named ADD other int
    ERROR 42703: column "other" is not in the header of file "_raw/named.csv"
ALTER TABLE named ADD c int
ALTER TABLE named RENAME c TO d
    ERROR 42703: column "d" is not in the header of file "_raw/named.csv"
GRANT SELECT (b, c) ON named TO ann
ALTER TABLE named DROP c
ALTER TABLE named ADD c int
SELECT * FROM named
    2|1|3
SET ROLE ann
SELECT b FROM named
    2
SELECT c FROM named
    ERROR 42501: permission denied for table named
RESET ROLE

-- What is found takes comments, properties and an owner, and no more.
COMMENT ON TABLE found IS 'found here'
COMMENT ON COLUMN found.total IS 'folded'
COMMENT ON SCHEMA shop IS 'a folder'
ALTER TABLE found SET (tier = 'gold', team.name = 'data', checked), OWNER TO ann
ALTER TABLE found RESET (checked)
SELECT declared, owner, comment, properties, col_description('found'::regclass, 2) FROM dowser.tables WHERE name = 'found'
    f|ann|found here|{"tier": "gold", "team.name": "data"}|folded
ALTER TABLE found RENAME TO other
    ERROR 42809: "found" is not a declared table
ALTER TABLE found ADD x int
    ERROR 42809: "found" is not a declared table
ALTER TABLE t RENAME TO found
    ERROR 42P07: relation "found" already exists
DROP TABLE found
    ERROR 25006: cannot execute DROP TABLE: tables are read-only
ALTER SCHEMA shop RENAME TO store
    ERROR 2BP01: cannot rename schema shop because it holds tables that are found in the lake
DROP SCHEMA shop CASCADE
    ERROR 2BP01: cannot drop schema shop because it holds tables that are found in the lake
DROP SCHEMA public
    ERROR 2BP01: cannot drop schema public because it is required by the database system

-- Properties.
CREATE FUNCTION one() RETURNS int LANGUAGE sql RETURN 1
CREATE INDEX by_n ON found (n)
ALTER VIEW above SET (security_barrier = true)
    ERROR 0A000: the option "security_barrier" of views is not supported
ALTER VIEW above SET (stage = 2)
CALL dowser.set_property('database', 'lake', 'a', '1')
CALL dowser.set_property('schema', 'shop', 'b', '2')
CALL dowser.set_property('function', 'one()', 'c', '3')
CALL dowser.set_property('index', 'by_n', 'd', '4')
CALL dowser.set_property('role', 'ann', 'e', '')
CALL dowser.set_property('table', 'named', 'spark.sql.sources.schema', 'names a')
CALL dowser.set_property('table', 'found', 'tier', NULL)
CALL dowser.set_property('function', 'one(); SELECT 1', 'c', '3')
    ERROR 42602: "one(); SELECT 1" is not the name of a function
CALL dowser.set_property('planet', 'earth', 'c', '3')
    ERROR 22023: invalid value for argument "kind": "planet"
SELECT * FROM dowser.properties ORDER BY key
    database|NULL|lake|a|1
    schema|NULL|shop|b|2
    function|public|one()|c|3
    index|public|by_n|d|4
    role|NULL|ann|e|
    table|public|named|spark.sql.sources.schema|names a
    view|public|above|stage|2
    table|public|found|team.name|data
COMMENT ON DATABASE lake IS 'all of it'
SELECT shobj_description(oid, 'pg_database') FROM pg_database
    all of it

-- A role sees and changes only what it may.
COMMENT ON COLUMN named.a IS 'hidden'
COMMENT ON TABLE t IS 'hidden'
SET ROLE ann
SELECT name, columns, rows, properties FROM dowser.tables ORDER BY 1
    bare|1|NULL|NULL
    found|2|1|{"team.name": "data"}
    named|1|NULL|NULL
SELECT key FROM dowser.properties ORDER BY 1
    a
    c
    d
    e
    team.name
SELECT description FROM pg_description ORDER BY 1
    folded
    found here
CREATE SCHEMA mine
    ERROR 42501: permission denied for database lake
ALTER TABLE named DROP a
    ERROR 42501: must be owner of table named
ALTER TABLE named DROP missing
    ERROR 42501: must be owner of table named
COMMENT ON COLUMN named.missing IS 'x'
    ERROR 42501: must be owner of table named
CALL dowser.set_property('table', 'named', 'k', 'v')
    ERROR 42501: must be owner of table named
CALL dowser.set_property('role', 'ann', 'k', 'v')
    ERROR 42501: permission denied to alter role
DROP TABLE named
    ERROR 42501: must be owner of table named
DROP TABLE t
    ERROR 42P01: table "t" does not exist
ALTER TABLE t RENAME TO x
    ERROR 42P01: relation "t" does not exist
RESET ROLE
CREATE SCHEMA AUTHORIZATION ann
SET ROLE ann
CREATE VIEW peek AS SELECT a FROM named
    ERROR 42501: permission denied for table named
CREATE FOREIGN TABLE mine () SERVER lake OPTIONS (location '_raw/a')
    ERROR 42501: permission denied for location "_raw/a"
RESET ROLE
GRANT USAGE ON FOREIGN SERVER lake TO ann
SET ROLE ann
CREATE FOREIGN TABLE mine () SERVER lake OPTIONS (location '_raw/a')
ALTER FOREIGN TABLE mine OPTIONS (SET location '_raw/b')
    ERROR 42501: permission denied for location "_raw/b"
CALL dowser.set_schema_location('ann', '_raw')
    ERROR 42501: permission denied for location "_raw"
RESET ROLE
BEGIN READ ONLY
COMMENT ON TABLE t IS 'x'
    ERROR 25006: cannot execute COMMENT in a read-only transaction
ROLLBACK
