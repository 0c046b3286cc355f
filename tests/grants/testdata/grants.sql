CREATE USER @ann $PW; CREATE USER @bob $PW; CREATE USER @cat $PW; CREATE ROLE "@Odd ""one"
SELECT relacl FROM pg_class WHERE relname = 't'
GRANT SELECT, INSERT ON t, u TO @ann WITH GRANT OPTION
GRANT ALL ON TABLE u TO "@Odd ""one"
GRANT SELECT ON u TO PUBLIC
GRANT SELECT (a, b), REFERENCES (a) ON t TO @bob
SELECT relname, relacl FROM pg_class WHERE relname IN ('t', 'u') ORDER BY 1
SELECT attname, attacl FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum
SELECT grantor::regrole, grantee::regrole::text, privilege_type, is_grantable FROM aclexplode((SELECT relacl FROM pg_class WHERE relname = 'u')) WHERE grantee <> 10
SELECT acldefault('r', 10), acldefault('n', '@ann'::regrole), acldefault('f', 10)
GRANT SELECT ON t TO @nobody
GRANT SELECT ON nothing TO @ann
GRANT SELECT (nothing) ON t TO @ann
GRANT FLY ON t TO @ann
GRANT EXECUTE ON t TO @ann
GRANT DELETE (a) ON t TO @ann
GRANT SELECT ON SCHEMA public TO @ann
GRANT USAGE (a) ON SCHEMA public TO @ann
GRANT USAGE ON SCHEMA nothing TO @ann
GRANT CONNECT ON DATABASE nothing TO @ann
GRANT USAGE ON FOREIGN SERVER nothing TO @ann
GRANT SELECT ON t TO PUBLIC WITH GRANT OPTION
GRANT SELECT ON t TO @bob GRANTED BY @ann
GRANT SELECT ON t TO CURRENT_USER GRANTED BY CURRENT_USER
GRANT SELECT ON ALL TABLES IN SCHEMA nothing TO @ann
GRANT USAGE ON ALL SEQUENCES IN SCHEMA public TO @ann
SET client_min_messages = warning; CREATE INDEX ix ON t (a); RESET client_min_messages
GRANT SELECT ON ix TO @ann
SELECT has_table_privilege('@ann', 't', 'select with grant option'), has_table_privilege('@ann', 't', 'insert'), has_table_privilege('@ann', 't', 'delete'), has_table_privilege('@bob', 't', 'select'), has_any_column_privilege('@bob', 't', 'select'), has_table_privilege('public', 'u', 'select'), has_table_privilege('@cat'::regrole, 'u'::regclass, 'maintain')
SELECT has_column_privilege('@bob', 't', 'a', 'select'), has_column_privilege('@bob', 't', 'c', 'select'), has_column_privilege('@bob', 't', 2::int2, 'references'), has_column_privilege('@bob', 't', 9::int2, 'select'), has_column_privilege('@ann', 't', 'c', 'select')
SELECT has_column_privilege('@bob', 't', 'nothing', 'select')
SELECT has_table_privilege('@nobody', 't', 'select')
bob> SELECT grantor, grantee, column_name, privilege_type, is_grantable FROM information_schema.column_privileges WHERE table_name = 't' ORDER BY 3, 4
ann> SELECT grantor, grantee, table_name, privilege_type, is_grantable, with_hierarchy FROM information_schema.table_privileges WHERE table_schema = 'public' ORDER BY 3, 4, 2
ann> SELECT grantee, table_name, privilege_type FROM information_schema.role_table_grants WHERE table_schema = 'public' ORDER BY 2, 3
bob> SELECT a, b FROM t
cat> GRANT SELECT ON u TO @bob
cat> REVOKE SELECT ON u FROM @ann
ann> GRANT SELECT, DELETE ON t TO @cat WITH GRANT OPTION
ann> GRANT ALL ON u TO @cat
cat> GRANT SELECT (c) ON t TO @bob
cat> GRANT SELECT ON t TO @ann WITH GRANT OPTION
bob> SELECT * FROM t
SELECT relacl, (SELECT attacl FROM pg_attribute WHERE attrelid = 't'::regclass AND attname = 'c') FROM pg_class WHERE relname = 't'
cat> REVOKE SELECT ON t FROM @bob
SELECT attname, attacl FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0 ORDER BY attnum
REVOKE SELECT ON t FROM @cat
REVOKE SELECT ON t FROM @ann
REVOKE GRANT OPTION FOR SELECT ON t FROM @ann RESTRICT
REVOKE GRANT OPTION FOR SELECT ON t FROM @ann CASCADE
SELECT relacl FROM pg_class WHERE relname = 't'
REVOKE SELECT (b) ON t FROM @bob, @ann
SELECT has_column_privilege('@bob', 't', 'b', 'select'), has_column_privilege('@ann', 't', 'b', 'select')
REVOKE ALL ON ALL TABLES IN SCHEMA public FROM @ann, @bob, PUBLIC CASCADE
SELECT has_any_column_privilege('@bob', 't', 'select, references'), relacl FROM pg_class WHERE relname = 'u'
GRANT ALL (a) ON t TO @bob
SELECT attacl FROM pg_attribute WHERE attrelid = 't'::regclass AND attname = 'a'
GRANT USAGE ON FOREIGN SERVER lake TO @ann
SELECT srvname, srvacl, has_server_privilege('@ann', 'lake', 'usage'), has_server_privilege('@bob', oid, 'usage') FROM pg_foreign_server
ann> SELECT * FROM information_schema.usage_privileges WHERE object_type = 'FOREIGN SERVER'
bob> GRANT USAGE ON FOREIGN SERVER lake TO @bob
REVOKE CONNECT ON DATABASE $DB FROM PUBLIC; GRANT CONNECT, CREATE ON DATABASE $DB TO @ann; GRANT CONNECT ON DATABASE $DB TO @bob
cat>> SELECT 1
SELECT has_database_privilege('@cat', '$DB', 'connect'), has_database_privilege('@ann', oid, 'create'), has_database_privilege('@bob', '$DB', 'create') FROM pg_database WHERE datname = '$DB'
SELECT has_database_privilege('nothing', 'connect')
GRANT SELECT ON t TO @ann
ann> CREATE SCHEMA s
ann> ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO @bob
ann> ALTER DEFAULT PRIVILEGES IN SCHEMA s GRANT SELECT, MAINTAIN ON TABLES TO @cat WITH GRANT OPTION
ann> ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC
ann> ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO @bob
ann> ALTER DEFAULT PRIVILEGES IN SCHEMA s GRANT USAGE ON SCHEMAS TO @bob
ann> ALTER DEFAULT PRIVILEGES IN SCHEMA nothing GRANT SELECT ON TABLES TO @bob
ann> ALTER DEFAULT PRIVILEGES FOR ROLE @bob GRANT SELECT ON TABLES TO @ann
ann> ALTER DEFAULT PRIVILEGES GRANT SELECT (a) ON TABLES TO @bob
ann> ALTER DEFAULT PRIVILEGES GRANT EXECUTE ON TABLES TO @bob
SELECT defaclrole::regrole, defaclnamespace::regnamespace::text, defaclobjtype, defaclacl FROM pg_default_acl ORDER BY defaclnamespace, 3
ann> CREATE SCHEMA s2; CREATE VIEW s.v AS SELECT a FROM t
ann> CREATE FUNCTION s.f(x int) RETURNS int LANGUAGE sql RETURN x + 1; CREATE FUNCTION s.f(x varchar(3)) RETURNS int LANGUAGE sql RETURN 0
SELECT relowner::regrole, relacl, nspowner::regrole, nspacl FROM pg_class, pg_namespace n WHERE relname = 'v' AND nspname IN ('s', 's2') ORDER BY nspname
ann> GRANT USAGE ON SCHEMA s TO @bob
bob> SELECT * FROM s.v
ann> GRANT EXECUTE ON FUNCTION s.f TO @bob
ann> GRANT EXECUTE ON FUNCTION s.f(text) TO @bob
ann> GRANT EXECUTE ON FUNCTION s.f(int4) TO @bob
bob> SELECT s.f(1)
bob> SELECT grantor, grantee, routine_schema, routine_name, privilege_type, is_grantable FROM information_schema.routine_privileges WHERE routine_schema = 's'
SELECT has_function_privilege('@bob', 's.f(int)', 'execute'), has_function_privilege('@bob', 's.f(varchar)', 'execute'), has_schema_privilege('@bob', 's', 'usage'), has_schema_privilege('@bob', 's', 'create')
ann> GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA s TO @cat; REVOKE ALL ON ROUTINE s.f(varchar) FROM @cat
SELECT proowner::regrole, proacl FROM pg_proc WHERE proname = 'f' ORDER BY pg_get_function_arguments(oid)
DROP ROLE @ann
DROP ROLE @cat
bob> REASSIGN OWNED BY @ann TO @bob
bob> DROP OWNED BY @ann
REASSIGN OWNED BY @ann TO @nobody
REASSIGN OWNED BY CURRENT_USER TO @ann
REASSIGN OWNED BY @ann TO @bob
SELECT viewowner, relacl, schema_owner FROM pg_views, pg_class, information_schema.schemata WHERE viewname = 'v' AND relname = 'v' AND schema_name = 's'
DROP ROLE @ann
DROP OWNED BY @ann; DROP OWNED BY @cat
DROP ROLE @ann, @cat
SELECT count(*) FROM pg_default_acl
CREATE VIEW above AS SELECT * FROM s.v
DROP OWNED BY @bob
DROP OWNED BY @bob CASCADE
SELECT to_regclass('above'), to_regnamespace('s'), to_regnamespace('s2'), to_regclass('t')
DROP ROLE @bob
