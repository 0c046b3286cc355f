CREATE USER @ann $PW
CREATE ROLE @bob LOGIN $PW CREATEROLE VALID UNTIL '2999-01-01 12:00+02' CONNECTION LIMIT 7
CREATE GROUP @staff NOREPLICATION NOBYPASSRLS
CREATE ROLE @ann
CREATE ROLE pg_mine
CREATE ROLE public
CREATE ROLE "none"
CREATE ROLE @x LOGIN NOLOGIN
CREATE ROLE @x CONNECTION LIMIT -2
CREATE ROLE @x VALID UNTIL 'soonish'
CREATE ROLE @x IN ROLE @nobody
CREATE ROLE @x PASSWORD '' SYSID 3
CREATE ROLE @root SUPERUSER CREATEDB NOINHERIT LOGIN $PW
SELECT rolname, rolsuper, rolinherit, rolcreaterole, rolcreatedb, rolcanlogin, rolconnlimit, rolpassword, rolvaliduntil FROM pg_roles WHERE starts_with(rolname, '@') ORDER BY 1
SELECT usename, usecreatedb, usesuper, valuntil FROM pg_user WHERE starts_with(usename, '@') ORDER BY 1
SELECT '@ann'::regrole, pg_get_userbyid('@bob'::regrole), to_regrole('@nobody')
ann> SELECT current_user, session_user, current_setting('is_superuser')
root> SELECT current_user, current_setting('is_superuser')
ann> CREATE ROLE @y
ann> DROP ROLE @x
ann> ALTER ROLE @ann CREATEDB
ann> ALTER ROLE @ann VALID UNTIL 'infinity'
ann> ALTER ROLE @bob $PW
ann> ALTER ROLE CURRENT_USER $PW
ann> ALTER ROLE @ann RENAME TO @anna
bob> CREATE ROLE @y SUPERUSER
bob> CREATE ROLE @y CREATEDB
bob> CREATE ROLE @y IN ROLE @staff
bob> CREATE USER @cat CREATEROLE $PW
bob> ALTER ROLE @cat CONNECTION LIMIT 1
bob> ALTER ROLE @cat SUPERUSER
bob> ALTER ROLE @cat CREATEDB
bob> ALTER ROLE @ann NOLOGIN
bob> ALTER ROLE @root NOLOGIN
bob> DROP ROLE @ann
bob> DROP ROLE @root
bob> DROP ROLE @bob
bob> SET ROLE @cat
bob> ALTER ROLE @x RENAME TO @z
cat> SELECT 1
cat>> SELECT 2
ALTER ROLE @cat CONNECTION LIMIT -1
cat>> SELECT 3
ALTER ROLE @cat NOLOGIN
cat>> SELECT 4
ALTER ROLE @nobody LOGIN
ALTER ROLE @x RENAME TO @ann
ALTER ROLE @nobody RENAME TO @z
DROP ROLE @nobody
DROP ROLE IF EXISTS @nobody, @x
DROP ROLE CURRENT_USER
CREATE ROLE @team IN ROLE @staff ROLE @ann ADMIN @bob
GRANT @team TO @staff
GRANT @team TO @team
GRANT @team TO @ann
GRANT @team TO PUBLIC
GRANT @nobody TO @ann
GRANT @team (a) TO @ann
GRANT @team TO @ann WITH COLOUR TRUE
REVOKE @staff FROM @ann
SELECT roleid::regrole::text, member::regrole::text, grantor::regrole, admin_option, inherit_option, set_option FROM pg_auth_members WHERE starts_with(member::regrole::text, '@') ORDER BY 1, 2
SELECT groname, cardinality(grolist) FROM pg_group WHERE starts_with(groname, '@') ORDER BY 1
SELECT pg_has_role('@ann', '@staff', 'member'), pg_has_role('@ann', '@team', 'member with admin option'), pg_has_role('@bob', '@team', 'usage with admin option'), pg_has_role('@bob', '@cat', 'usage'), pg_has_role('@bob', '@cat', 'set'), pg_has_role('@bob', '@cat', 'member'), pg_has_role('@ann', '@bob', 'member')
SELECT pg_has_role('@ann', '@nobody', 'member')
ann> SELECT role_name FROM information_schema.enabled_roles ORDER BY 1
bob> SELECT * FROM information_schema.applicable_roles ORDER BY 1, 2
bob> SELECT * FROM information_schema.administrable_role_authorizations ORDER BY 1, 2
ann> SET ROLE @staff; SELECT current_user, session_user, current_setting('role')
ann> RESET ALL; SELECT current_user
ann> SET ROLE @team; SELECT current_user
ann> SET ROLE @bob
ann> SET ROLE @nobody
ann> RESET ROLE; SELECT current_user, current_setting('role')
ann> BEGIN; SET LOCAL ROLE @staff; SELECT current_user; COMMIT; SELECT current_user
ann> BEGIN; SET ROLE @staff; ROLLBACK; SELECT current_user
ann> SELECT set_config('role', '@staff', false)
ann> SELECT current_user
ann> DISCARD ALL
ann> SELECT current_user
ann> SELECT set_config('role', '@root', false)
root> SET ROLE @ann; SHOW is_superuser
root> CREATE ROLE @y
root> SET ROLE @bob; SET SESSION AUTHORIZATION DEFAULT; SELECT current_user; SHOW is_superuser
ann> GRANT @team TO @cat
bob> GRANT @root TO @cat
bob> GRANT @team TO @ann WITH ADMIN OPTION
ann> GRANT @team TO @cat
ann> GRANT @team TO @bob WITH ADMIN OPTION
DROP ROLE @ann
bob> REVOKE @team FROM @cat
bob> REVOKE ADMIN OPTION FOR @team FROM @ann
bob> REVOKE ADMIN OPTION FOR @team FROM @ann CASCADE
SELECT member::regrole::text, grantor::regrole::text, admin_option FROM pg_auth_members WHERE roleid = '@team'::regrole ORDER BY 1, grantor = 10
GRANT @team TO @cat GRANTED BY @ann
GRANT @team TO @cat GRANTED BY @bob
REVOKE @team FROM @bob
REVOKE @team FROM @bob CASCADE
GRANT SELECT ON t TO @staff
ann> SELECT a FROM t
GRANT @team TO @ann WITH INHERIT FALSE
SELECT has_table_privilege('@ann', 't', 'select')
ann> SET ROLE @staff; SELECT a FROM t; RESET ROLE
REVOKE SET OPTION FOR @team FROM @ann
ann> SET ROLE @staff
ALTER GROUP @staff ADD USER @ann, @cat
ALTER GROUP @staff DROP USER @cat
ALTER ROLE @staff RENAME TO @crew
ALTER ROLE @ann RENAME TO @anna
ann> SELECT current_user, session_user, a FROM t
anna> SELECT relacl FROM pg_class WHERE relname = 't'
DROP ROLE @crew
REVOKE ALL ON t FROM @crew
DROP ROLE @crew, @team
SELECT count(*) FROM pg_auth_members WHERE member = '@anna'::regrole
