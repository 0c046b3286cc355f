SET client_min_messages TO 'warning'

SET client_encoding TO 'UTF8'

SET extra_float_digits = 2

SET timezone TO 'UTC'

SHOW transaction_isolation

SELECT oid, typbasetype FROM pg_type WHERE typname = 'lo'

SELECT relname, nspname, relkind FROM pg_catalog.pg_class r, pg_catalog.pg_namespace s
WHERE s.oid = relnamespace AND relkind IN ('r', 'v', 'm', 'f', 'p') AND nspname LIKE E'public' ORDER BY nspname, relname

SELECT r.relname, a.attname, a.atttypid, t.typname, a.attnum, a.attlen, a.atttypmod, a.attnotnull, r.relhasrules, r.relkind, r.oid,
  pg_get_expr(d.adbin, d.adrelid), CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE 0 END, t.typtypmod, attidentity, r.relhassubclass
FROM ((pg_catalog.pg_class r INNER JOIN pg_catalog.pg_attribute a ON a.attrelid = r.oid AND r.relname LIKE E'%orders' AND a.attnum > 0)
  INNER JOIN pg_catalog.pg_type t ON t.oid = a.atttypid)
LEFT OUTER JOIN pg_attrdef d ON a.atthasdef AND d.adrelid = a.attrelid AND d.adnum = a.attnum
ORDER BY r.relname, attnum

SELECT r.relname, i.indisunique, i.indisclustered, i.indkey, i.indkey[0] AS first, i.indoption, r.relnatts
FROM pg_catalog.pg_index i, pg_catalog.pg_class r WHERE r.oid = i.indexrelid AND i.indrelid = '"public"."orders"'::regclass

BEGIN

DECLARE "SQL_CUR1" CURSOR WITH HOLD FOR
SELECT CAST(TRUNC(EXTRACT(MONTH FROM "orders"."day")) AS INTEGER) AS "mn:day:ok", CAST("orders"."customer" AS TEXT) AS "customer",
  SUM("orders"."amount") AS "sum:amount:ok"
FROM "public"."orders" "orders" GROUP BY 1, 2 HAVING (COUNT(1) > 0) ORDER BY 2 ASC NULLS FIRST

fetch 2 in "SQL_CUR1"

COMMIT

fetch 2048 in "SQL_CUR1"

close "SQL_CUR1"
