SET application_name = 'Metabase'

SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL READ UNCOMMITTED

SHOW timezone

SET SESSION TIMEZONE TO 'Europe/Oslo'

SHOW timezone

-- The schemas to sync, less the temporary ones of other sessions.
SELECT nspname AS "TABLE_SCHEM", NULL AS "TABLE_CATALOG" FROM pg_catalog.pg_namespace
WHERE nspname NOT IN ('pg_toast', 'dowser')
  AND (nspname !~ '^pg_temp_' OR nspname = (pg_catalog.current_schemas(true))[1])
  AND (nspname !~ '^pg_toast_temp_' OR nspname = replace((pg_catalog.current_schemas(true))[1], 'pg_temp_', 'pg_toast_temp_'))
ORDER BY 1

-- Tables, with comments and sizes.
SELECT "s"."nspname" AS "schema", "r"."relname" AS "name", "note"."description", NULLIF("use"."n_live_tup", 0) AS "estimate",
  CASE "r"."relkind" WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE NULL END AS "type"
FROM "pg_catalog"."pg_namespace" AS "s"
INNER JOIN "pg_catalog"."pg_class" AS "r" ON "s"."oid" = "r"."relnamespace"
LEFT JOIN "pg_stat_user_tables" AS "use" ON ("use"."schemaname" = "s"."nspname") AND ("use"."relname" = "r"."relname")
LEFT JOIN "pg_catalog"."pg_description" AS "note"
  ON ("note"."classoid" = 'pg_class'::regclass) AND ("note"."objoid" = "r"."oid") AND ("note"."objsubid" = 0)
WHERE "r"."relkind" IN ('f', 'm', 'p', 'r', 'v') AND ("s"."nspname" !~ '^pg_') AND ("s"."nspname" IN ('public'))
ORDER BY "type" ASC, "name" ASC

-- What the user may read.
WITH readable AS (
  SELECT NULL AS role, o.schemaname AS schema, o.name AS table,
    pg_catalog.has_any_column_privilege(current_user, '"' || replace(o.schemaname, '"', '""') || '"."' || o.name || '"', 'SELECT') AS columns,
    pg_catalog.has_table_privilege(current_user, quote_ident(o.schemaname) || '.' || quote_ident(o.name), 'select') AS select
  FROM (SELECT schemaname, viewname AS name FROM pg_catalog.pg_views
    UNION SELECT schemaname, matviewname FROM pg_catalog.pg_matviews
    UNION SELECT schemaname, tablename FROM pg_catalog.pg_tables) o
  WHERE o.schemaname !~ '^(pg_|information_schema|dowser)' AND pg_catalog.has_schema_privilege(current_user, o.schemaname, 'usage'))
SELECT r.* FROM readable r ORDER BY 3

SELECT s.nspname, t.typname FROM pg_namespace s JOIN pg_type t ON t.typnamespace = s.oid WHERE t.oid IN (SELECT DISTINCT enumtypid FROM pg_enum)

-- Fields of tables and views, then of materialized views.
SELECT f.table_name AS "table-name", f.ordinal_position - 1 AS "position", f.column_name AS "name",
  CASE WHEN f.udt_schema IN ('pg_catalog', 'public') THEN FORMAT('%s', f.udt_name) ELSE FORMAT('"%s"."%s"', f.udt_schema, f.udt_name) END AS "type",
  k.column_name IS NOT NULL AS "pk?",
  COL_DESCRIPTION(CAST(CAST(FORMAT('%I.%I', CAST(f.table_schema AS TEXT), CAST(f.table_name AS TEXT)) AS REGCLASS) AS OID), f.ordinal_position) AS "comment",
  f.is_nullable = 'NO' AND (f.column_default IS NULL OR LOWER(f.column_default) = 'null') AS "required",
  f.is_identity <> 'NO' OR f.column_default LIKE '%nextval(%' AS "serial", f.is_generated = 'ALWAYS' AS "generated"
FROM information_schema.columns f
LEFT JOIN (SELECT u.table_schema, u.table_name, u.column_name
  FROM information_schema.key_column_usage u JOIN information_schema.table_constraints c USING (constraint_name, table_schema, table_name)
  WHERE c.constraint_type = 'PRIMARY KEY') k ON k.table_schema = f.table_schema AND k.table_name = f.table_name AND k.column_name = f.column_name
WHERE f.table_schema !~ '^information_schema|pg_' AND f.table_schema IN ('public')
UNION ALL
SELECT r.relname, a.attnum - 1, a.attname, FORMAT('%s', t.typname), FALSE, COL_DESCRIPTION(r.oid, a.attnum), FALSE, FALSE, NULL
FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_class r ON r.oid = a.attrelid JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
WHERE r.relkind = 'm' AND a.attnum >= 1
ORDER BY 1, 2

-- Foreign keys.
SELECT child.relname AS "fk-table", ca.attname AS "fk-column", parent.relname AS "pk-table", pa.attname AS "pk-column"
FROM pg_constraint k JOIN pg_class child ON child.oid = k.conrelid JOIN pg_class parent ON parent.oid = k.confrelid
JOIN pg_attribute ca ON ca.attrelid = k.conrelid JOIN pg_attribute pa ON pa.attrelid = k.confrelid
WHERE k.contype = 'f'::char AND ca.attnum = ANY(k.conkey) AND pa.attnum = ANY(k.confkey)

-- The first column of each index.
SELECT x.relname AS "table", TRIM(BOTH '"' FROM pg_catalog.pg_get_indexdef(x.indexrelid, x.pos, false)) AS "field"
FROM (SELECT r.relname, i.indexrelid, (information_schema._pg_expandarray(i.indkey)).n AS pos
  FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class r ON r.oid = i.indrelid
  WHERE pg_catalog.pg_get_expr(i.indpred, i.indrelid) IS NULL AND r.relname = 'orders') x
WHERE x.pos = 1

SELECT TRUE AS "_" FROM "public"."orders" WHERE 1 <> 1 LIMIT 0

-- Metabase:: userID: 1 queryType: MBQL
SELECT CAST(DATE_TRUNC('week', "public"."orders"."day" + INTERVAL '1 day') AS date) + INTERVAL '-1 day' AS "day", SUM("public"."orders"."amount") AS "sum"
FROM "public"."orders"
GROUP BY CAST(DATE_TRUNC('week', "public"."orders"."day" + INTERVAL '1 day') AS date) + INTERVAL '-1 day' ORDER BY 1 ASC

SELECT SUBSTRING("customer", 1, 1234) AS "sample" FROM "public"."orders" TABLESAMPLE SYSTEM (100) ORDER BY "id" LIMIT 3
