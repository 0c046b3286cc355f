SET work_mem = '65536'; SHOW work_mem; SET lock_timeout = '1.5min'; SHOW lock_timeout; SET jit = 0; SHOW jit
SET work_mem = 'lots'
SET work_mem = 1, 2
SET statement_timeout = -1
SET nope = 1
SET server_version = '1'
SET client_encoding = '''utf-8'''; SHOW client_encoding; SET DateStyle = ISO; SHOW DateStyle; SET extra_float_digits = 3
SHOW max_identifier_length; SHOW max_index_keys
SHOW app.tenant
SET app.Tenant = 'Acme'; SHOW app.tenant; RESET ALL; SHOW app.tenant; SHOW work_mem
SET LOCAL application_name = 'a'
SET LOCAL application_name = 'b'; SHOW application_name
SHOW application_name
SET application_name = 'c'; SELECT 1/0
SHOW application_name
SET TIME ZONE -7; SHOW TIME ZONE; SELECT timestamptz '2024-01-01 00:00Z' AS t
SELECT extract(hour FROM timestamptz '2024-01-01 00:00Z' + id * interval '1h')::int AS h FROM numbers WHERE id = 1
SET TIME ZONE 5.5; SHOW timezone; SELECT (timestamptz '2024-01-01 00:00Z' + id * interval '1h')::timestamp AS t FROM numbers WHERE id = 1
SET TIME ZONE INTERVAL '-03:30' HOUR TO MINUTE; SHOW timezone
SET TIME ZONE 'GMT+3'; SHOW timezone; SELECT (timestamptz '2024-01-01 00:00Z' + id * interval '1h')::timestamp AS t FROM numbers WHERE id = 1
SET timezone = '+02:00'; SHOW timezone; SELECT timestamptz '2024-01-01 00:00Z' AS t
SET SESSION TIMEZONE TO 'europe/paris'; SHOW timezone; SET TIME ZONE 0; SHOW timezone; SET TIME ZONE LOCAL
SET TIME ZONE 'Mars/Base'
SET TIME ZONE 1000
SET ROLE postgres; SHOW role; RESET ROLE; SHOW role; SET ROLE NONE
SET ROLE nobody_at_all
SET SESSION AUTHORIZATION postgres; SET SESSION AUTHORIZATION DEFAULT; SHOW SESSION AUTHORIZATION
SET search_path = "A b", public; SHOW search_path; SET SCHEMA 'x'; SHOW search_path
TABLE numbers
DISCARD ALL
SHOW search_path
SELECT 1; DISCARD ALL
DISCARD PLANS; DISCARD TEMP; DISCARD SEQUENCES; CLOSE ALL; UNLISTEN *; RESET ALL
