SET extra_float_digits = 3

SELECT session_user, current_schema()

SHOW search_path

SELECT version() LIKE 'PostgreSQL 1_.%' AS recent

-- varies: datfrozenxid, datminmxid, datcollversion, datctype
SELECT d.* FROM pg_catalog.pg_database d WHERE d.datallowconn AND NOT d.datistemplate AND d.datname = current_database()

-- varies: short_desc, extra_desc, category
SELECT s.* FROM pg_catalog.pg_settings s WHERE s.name = 'standard_conforming_strings'

SELECT string_agg(word, ',' ORDER BY word) FROM pg_catalog.pg_get_keywords() WHERE word <> ALL ('{limit,like}'::text[]) AND word LIKE 'li%'

-- varies: nspowner, nspacl, description
SELECT s.oid, s.*, note.description FROM pg_catalog.pg_namespace s
LEFT OUTER JOIN pg_catalog.pg_description note ON note.classoid = 'pg_namespace'::regclass AND note.objoid = s.oid AND note.objsubid = 0
WHERE s.nspname IN ('public', 'pg_catalog', 'information_schema') ORDER BY nspname

SELECT e.* FROM pg_catalog.pg_enum e WHERE 1 <> 1 LIMIT 1

-- Dowser's types have no support functions but those for input and output.
-- varies: description, typsubscript, typmodin, typmodout, typanalyze
SELECT t.oid, t.*, r.relkind, format_type(nullif(t.typbasetype, 0), t.typtypmod) AS base, note.description
FROM pg_catalog.pg_type t
LEFT OUTER JOIN pg_catalog.pg_class r ON r.oid = t.typrelid
LEFT OUTER JOIN pg_catalog.pg_type element ON element.oid = t.typelem
LEFT OUTER JOIN pg_catalog.pg_description note ON note.objoid = t.oid
WHERE (r.relkind = 'c' OR r.relkind IS NULL) AND (element.typcategory <> 'C' OR element.typcategory IS NULL)
  AND t.typname IN ('bool', 'int8', '_int8', 'text', 'varchar', 'numeric', 'date', 'timestamp')
ORDER BY t.oid

-- Its driver asks this of each type that it does not know.
SELECT t.typname, t.typtype, t.typinput = 'pg_catalog.array_in'::regproc AS is_array, s.nspname = ANY (current_schemas(true)) AS visible
FROM pg_catalog.pg_type t JOIN pg_catalog.pg_namespace s ON s.oid = t.typnamespace
LEFT JOIN (SELECT g.place, (current_schemas(false))[g.place] AS nspname
  FROM generate_series(1, array_upper(current_schemas(false), 1)) AS g(place)) AS path USING (nspname)
WHERE t.oid IN (1034, 1016, 194, 28) ORDER BY path.place, t.oid DESC

-- varies: reltype, relfilenode, relpages, relallvisible, reltoastrelid, relfrozenxid, relminmxid
SELECT r.oid, r.*, pg_catalog.pg_get_partkeydef(r.oid) AS key, pg_catalog.pg_get_expr(r.relpartbound, r.oid) AS bound
FROM pg_catalog.pg_class r WHERE r.relkind NOT IN ('c', 'i', 'I') AND r.relnamespace = 2200 ORDER BY r.relname

-- varies: attndims
SELECT r.relname, a.*, pg_catalog.pg_get_expr(def.adbin, def.adrelid, true) AS def_value, note.description, dep.objid
FROM pg_catalog.pg_class r INNER JOIN pg_catalog.pg_attribute a ON (r.oid = a.attrelid)
LEFT OUTER JOIN pg_catalog.pg_attrdef def ON (def.adrelid = a.attrelid AND def.adnum = a.attnum)
LEFT OUTER JOIN pg_catalog.pg_description note ON (note.objoid = r.oid AND note.objsubid = a.attnum)
LEFT OUTER JOIN pg_depend dep ON dep.deptype = 'i' AND dep.refobjid = a.attrelid AND dep.refobjsubid = a.attnum AND dep.classid = dep.refclassid
WHERE r.oid IN ('orders'::regclass, 'paid_orders'::regclass) AND NOT a.attisdropped AND a.attnum > 0 ORDER BY r.relname, a.attnum

-- varies: indclass, size
SELECT i.*, i.indkey AS keys, r.relname, owner.relname AS tabrelname, pg_catalog.pg_get_expr(i.indexprs, i.indrelid, true) AS expr,
  pg_catalog.pg_relation_size(i.indexrelid) AS size
FROM pg_catalog.pg_index i INNER JOIN pg_catalog.pg_class r ON r.oid = i.indexrelid INNER JOIN pg_catalog.pg_class owner ON owner.oid = i.indrelid
WHERE owner.relnamespace = 2200

SELECT k.oid, k.*, CASE WHEN k.contype = 'c' THEN "substring"(pg_get_constraintdef(k.oid), 7) END AS source
FROM pg_catalog.pg_constraint k WHERE k.conrelid = 'public.orders'::regclass

SELECT h.*, r.relnamespace FROM pg_catalog.pg_inherits h, pg_catalog.pg_class r WHERE r.oid = h.inhparent AND h.inhrelid = 'orders'::regclass

SELECT p.oid AS poid, p.*, pg_catalog.pg_get_expr(p.proargdefaults, 0) AS defaults FROM pg_catalog.pg_proc p WHERE p.pronamespace = 2200

SELECT g.*, pg_catalog.pg_get_triggerdef(g.oid) AS source FROM pg_catalog.pg_trigger g WHERE g.tgrelid = 'orders'::regclass

SELECT r.relname, pg_catalog.pg_total_relation_size(r.oid) > 0 AS stored, pg_catalog.pg_relation_size(r.oid) > 0 AS filled
FROM pg_class r WHERE r.relnamespace = 2200 ORDER BY 1

SELECT pg_get_viewdef('paid_orders'::regclass::oid, true) ILIKE '%distinct%from%orders%' AS shown

-- varies: rolsuper, rolcreaterole, rolcreatedb, rolreplication, rolbypassrls
SELECT u.oid, u.*, pg_catalog.shobj_description(u.oid, 'pg_authid') AS description FROM pg_catalog.pg_roles u WHERE u.rolname = user

-- varies: QUERY PLAN
EXPLAIN (FORMAT XML) SELECT * FROM orders
