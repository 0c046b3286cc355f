-- Npgsql loads the types, and knows an array by the function that receives it.
SELECT s.nspname, t.typname, t.oid, t.typrelid, t.typbasetype, t.typnotnull,
  CASE WHEN recv.proname = 'array_recv' THEN 'a' ELSE t.typtype END AS kind,
  CASE WHEN recv.proname = 'array_recv' THEN t.typelem WHEN t.typtype = 'r' THEN rngsubtype
    WHEN t.typtype = 'm' THEN (SELECT rngtypid FROM pg_range WHERE rngmultitypid = t.oid) ELSE 0 END AS element,
  CASE WHEN recv.proname IN ('oidvectorrecv', 'array_recv') THEN 1 /* after their elements */ ELSE 0 END AS turn
FROM pg_proc AS recv JOIN pg_type AS t ON t.typreceive = recv.oid JOIN pg_namespace AS s ON (s.oid = t.typnamespace)
LEFT OUTER JOIN pg_range ON (rngtypid = t.oid)
LEFT OUTER JOIN pg_class AS r ON (r.oid = t.typrelid)
WHERE (t.typtype IN ('b', 'd', 'e', 'r') OR r.relkind = 'c')
  AND (t.typname = 'oidvector' OR
    t.typname ~ '^_?(bool|bytea|char|name|int[248]|text|oid|jsonb?|float[48]|bpchar|varchar|date|time|timestamp(tz)?|interval|numeric|uuid)$')
ORDER BY turn, t.oid

SELECT t.oid, a.attname, a.atttypid
FROM pg_attribute AS a JOIN pg_type AS t ON (t.typrelid = a.attrelid) JOIN pg_class AS r ON (r.oid = t.typrelid)
WHERE r.relkind = 'c' AND t.typtype = 'c' AND NOT attisdropped AND attnum > 0 ORDER BY t.oid, a.attnum

SELECT pg_type.oid, enumlabel FROM pg_type JOIN pg_enum ON enumtypid = pg_type.oid ORDER BY oid, enumsortorder

DISCARD ALL

select character_set_name from INFORMATION_SCHEMA.character_sets

select TABLE_SCHEMA, TABLE_NAME, TABLE_TYPE from INFORMATION_SCHEMA.tables
where TABLE_SCHEMA not in ('pg_catalog', 'information_schema', 'dowser') order by 1, 2

select COLUMN_NAME, ORDINAL_POSITION, IS_NULLABLE, case when DATA_TYPE like '%unsigned%' then DATA_TYPE || ' unsigned' else DATA_TYPE end as DATA_TYPE
from INFORMATION_SCHEMA.columns where TABLE_NAME = 'orders' and TABLE_SCHEMA = 'public' order by ORDINAL_POSITION

select parent.TABLE_NAME, parent.COLUMN_NAME, child.ORDINAL_POSITION, link.CONSTRAINT_SCHEMA || '_' || link.CONSTRAINT_NAME as LINK_NAME
from (select distinct constraint_schema, constraint_name, unique_constraint_name from INFORMATION_SCHEMA.REFERENTIAL_CONSTRAINTS) link
inner join INFORMATION_SCHEMA.KEY_COLUMN_USAGE parent on parent.CONSTRAINT_NAME = link.UNIQUE_CONSTRAINT_NAME
inner join INFORMATION_SCHEMA.KEY_COLUMN_USAGE child on child.CONSTRAINT_NAME = link.CONSTRAINT_NAME
where child.TABLE_NAME = 'orders' and child.ORDINAL_POSITION = parent.ORDINAL_POSITION order by LINK_NAME

select c.CONSTRAINT_SCHEMA || '_' || c.CONSTRAINT_NAME as INDEX_NAME, u.COLUMN_NAME, case c.CONSTRAINT_TYPE when 'PRIMARY KEY' then 'Y' else 'N' end as IS_KEY
from INFORMATION_SCHEMA.table_constraints c inner join INFORMATION_SCHEMA.key_column_usage u on u.CONSTRAINT_NAME = c.CONSTRAINT_NAME
where c.TABLE_NAME = 'orders' and c.CONSTRAINT_TYPE in ('UNIQUE', 'PRIMARY KEY')

select "$Table"."id", "$Table"."amount" from "public"."orders" "$Table" order by "$Table"."id" limit 3
