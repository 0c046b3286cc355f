-- varies: schema_owner
SELECT v.* FROM information_schema.schemata v WHERE schema_name IN ('public', 'pg_catalog', 'information_schema') ORDER BY schema_name

-- PostgreSQL's tables can be written to, and Dowser's cannot.
-- varies: is_insertable_into
SELECT v.* FROM information_schema.tables v WHERE table_schema = 'public' OR table_name IN ('pg_class', 'schemata') ORDER BY table_name

-- varies: is_updatable
SELECT v.* FROM information_schema.columns v WHERE table_schema = 'public' ORDER BY table_name, ordinal_position

-- varies: view_definition
SELECT v.* FROM information_schema.views v WHERE table_schema = 'public'

SELECT v.* FROM information_schema.character_sets v

SELECT v.* FROM information_schema.information_schema_catalog_name v

-- varies: is_grantable
SELECT v.* FROM information_schema.table_privileges v WHERE table_schema = 'public' AND privilege_type = 'SELECT' ORDER BY table_name

-- varies: is_grantable
SELECT v.* FROM information_schema.role_table_grants v WHERE table_schema = 'public' AND privilege_type = 'SELECT' ORDER BY table_name

-- varies: is_grantable
SELECT v.* FROM information_schema.column_privileges v WHERE table_name = 'orders' AND privilege_type = 'SELECT' ORDER BY column_name

SELECT v.* FROM information_schema.table_constraints v WHERE table_schema = 'public'

SELECT v.* FROM information_schema.key_column_usage v WHERE table_schema = 'public'

SELECT v.* FROM information_schema.referential_constraints v

SELECT v.* FROM information_schema.constraint_column_usage v WHERE table_schema = 'public'

SELECT v.* FROM information_schema.constraint_table_usage v WHERE table_schema = 'public'

SELECT v.* FROM information_schema.check_constraints v WHERE constraint_schema = 'public'

SELECT v.* FROM information_schema.routines v WHERE routine_schema = 'public'

SELECT v.* FROM information_schema.parameters v WHERE specific_schema = 'public'

SELECT v.* FROM information_schema.sequences v

SELECT v.* FROM information_schema.triggers v

SELECT v.* FROM information_schema.domains v WHERE domain_schema = 'public'

SELECT v.* FROM pg_tables v WHERE schemaname = 'public'

-- varies: definition
SELECT v.* FROM pg_views v WHERE schemaname = 'public'

SELECT v.* FROM pg_matviews v

SELECT v.* FROM pg_indexes v WHERE schemaname = 'public'

SELECT v.* FROM pg_stat_user_tables v WHERE false

SELECT relid::regclass, schemaname, relname FROM pg_stat_user_tables

-- varies: usecreatedb, usesuper, userepl, usebypassrls
SELECT v.* FROM pg_user v WHERE usename = user

SELECT v.* FROM pg_timezone_names v WHERE name IN ('UTC', 'Asia/Kolkata', 'Pacific/Honolulu') ORDER BY name

SELECT pg_char_to_encoding(getdatabaseencoding()), pg_char_to_encoding('nope')
