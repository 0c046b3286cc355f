select 1::oid, (-1)::oid, '4294967295'::oid::int4, '7'::xid, 'abc'::"char", 'x'::name, 1259::oid::text, 5::oid = 5, '1 2'::int2vector, '23 25'::oidvector
select 'x'::oid
select '4294967296'::oid
select x::oid from (values (4294967296)) v(x)
select 'pg_class'::regclass, 'pg_catalog."pg_type"'::regclass::oid, 1259::regclass, 0::regclass, 7::regclass, '1249'::regclass, 'PG_CLASS'::regclass::text, 'events'::regclass
select 'no_such_table'::regclass
select 'no_such_schema.t'::regclass
select 'a..b'::regclass
select to_regclass('no_such_table'), to_regclass('no_such_schema.t'), to_regclass('public.events'), to_regtype('hstore'), to_regtype('int'), to_regnamespace('public'), to_regrole('nobody_at_all')
select 'int4'::regtype, 'varchar(3)'::regtype, 'double precision[]'::regtype, 'timestamptz'::regtype::oid, 1042::regtype, '"char"'::regtype, '{int4,text}'::regtype[], array[20,25]::oid[]::regtype[]::text
select 'no_such_type'::regtype
select 'public'::regnamespace, 11::regnamespace, 'pg_catalog'::regnamespace::oid, 'array_recv'::regproc, 'int4in(cstring)'::regprocedure
select 'no_such_function'::regproc
select oid::regclass, oid::regclass::text, relkind from pg_class where oid in ('pg_type'::regclass, 'pg_class'::regclass) order by 1
select (x || '_class')::regclass, pg_typeof(x), pg_typeof(1.5), pg_typeof(array[1]), pg_typeof('a'), pg_typeof(now())::text from (values ('pg')) v(x)
select v[0], v[1], v[2], array_lower(v, 1), array_upper(v, 1), array_length(v, 1), 6 = any(v), v::text, (v::int2[])[0], array_to_string(v, ',') from (values ('5 6'::int2vector)) t(v)
select unnest(v), generate_subscripts(v, 1) from (values ('5 6'::int2vector)) t(v)
select (information_schema._pg_expandarray(array['a','b'])).n, (information_schema._pg_expandarray(array['a','b'])).x
select * from information_schema._pg_expandarray('5 6'::int2vector)
select * from pg_get_keywords() where word in ('select', 'abort', 'between', 'left', 'year') order by word
select o.* from (values (array['a=1','b=x=y'])) v(list), pg_options_to_table(list) o
select format_type(1700, 786438), format_type(1043, 14), format_type(1015, 14), format_type(1042, -1), format_type(1042, null), format_type(1184, 3), format_type(1, -1), format_type(0, 0), format_type(null, 1)
select pg_size_pretty(x) from unnest(array[0, 10239, 10240, -10240, 10485247, 10485248, 123456789012, 9223372036854775807]) x
select oid, typname, typlen, typbyval, typtype, typcategory, typispreferred, typarray, typalign, typstorage, typcollation, typinput, typreceive, typsend from pg_type where typname in ('bool', 'name', 'int8', 'text', 'oid', 'numeric', 'uuid', 'jsonb', 'timestamptz', 'interval', '_int8', '_text', 'regclass', 'bytea', 'void') order by oid
select t.typname, e.typname from pg_type t join pg_proc p on p.oid = t.typreceive join pg_type e on e.oid = t.typelem where p.proname = 'array_recv' and e.oid < 21 order by 1
select attname, attnum, format_type(atttypid, atttypmod), attnotnull from pg_attribute where attrelid = 'events'::regclass and attnum > 0 order by attnum
select relname, relkind, relnatts, nspname, pg_table_is_visible(c.oid), obj_description(c.oid, 'pg_class') from pg_class c join pg_namespace n on n.oid = relnamespace where relname in ('events', 'users') order by 1
select pg_table_is_visible(1), pg_get_indexdef(1), pg_get_viewdef(1), pg_get_userbyid(1), pg_table_size(1), has_table_privilege(1, 'select'), pg_encoding_to_char(6)
select has_table_privilege('events', 'select'), has_table_privilege(current_user, '"public"."events"', 'INSERT, SELECT'), has_schema_privilege('public', 'usage'), has_any_column_privilege('events'::regclass, 'select')
select has_table_privilege('no_such_table', 'select')
select has_table_privilege('events', 'fly')
select current_schema, current_schema(), current_schemas(true), (current_schemas(false))[1], current_user = session_user, user = current_role, current_catalog = current_database()
select current_setting('standard_conforming_strings'), current_setting('no.such', true), pg_is_in_recovery(), pg_advisory_unlock_all(), pg_sleep(0)
select current_setting('no_such_setting')
select case when x then current_setting('no_such_setting') end from (values (false)) v(x)
select state, backend_type from pg_stat_activity where pid = pg_backend_pid()
SELECT array_lower(v, 1), array_upper(v, 1), array_length(v, 1), array_dims(v), array_ndims(v), array_lower(v, 2), array_upper(v, 2) FROM (VALUES (1, ''::int2vector), (2, '4 5'), (3, NULL)) t(i, v) ORDER BY i
SELECT array_lower(''::int2vector, 1), array_upper(''::oidvector, 1), array_length(''::oidvector, 1), array_dims('1 2'::int2vector), array_ndims(''::oidvector)
SELECT array_lower(proargtypes, 1), array_upper(proargtypes, 1) FROM pg_proc WHERE proname = 'pg_backend_pid'
SELECT generate_subscripts(''::int2vector, 1)
SELECT generate_subscripts('7 8'::int2vector, 1)
select c.tableoid::regclass, n.tableoid, c.xmax, c.xmin::text::bigint > 0 from pg_class c join pg_namespace n on n.oid = c.relnamespace where relname = 'events'
select tableoid, * from pg_am where amname = 'none'
select tableoid::regclass, count(*) > 0 from pg_type group by tableoid
select d.tableoid from pg_class c left join pg_am d on false where relname = 'events'
select tableoid from pg_class, pg_type
select collname, collprovider, collencoding, collcollate, collctype, colllocale from pg_collation where collname in ('default', 'C', 'POSIX', 'ucs_basic', 'pg_c_utf8') order by 1
select datlocprovider, datlocale, datcollate from pg_database where datname = current_database()
select 'trigger'::regtype::oid, 'regoperator'::regtype::oid, 1::oid::regoperator, count(*) from pg_parameter_acl
