select count(*) from (values ('1'::jsonb), ('1.0'), ('{"a": [2.50]}'), ('{"a": [2.5]}'), ('"1"'), ('10'), (null)) t(j) group by j order by j
select j = '1', count(*), count(j), grouping(j) from (values ('1'::jsonb), ('1.0'), ('{"a": [2.50]}'), ('{"a": [2.5]}'), ('"1"'), ('10'), (null)) t(j) group by rollup (j) order by grouping(j), j
select j, count(*) from (values ('1.50'::jsonb), ('1.50')) t(j) group by j having j > '1'
select count(*) from (select distinct j from (values ('1'::jsonb), ('1.0'), ('{"a": [2.50]}'), ('{"a": [2.5]}'), ('"1"'), ('10'), (null)) t(j)) d
select distinct j from (values ('1.50'::jsonb), ('1.50'), ('0')) t(j) order by j desc limit 5
select count(*) from (select distinct on (j) j from (values ('1'::jsonb), ('1.0'), ('{"a": [2.50]}'), ('{"a": [2.5]}'), ('"1"'), ('10'), (null)) t(j)) d
select count(*) from (select distinct array[j] from (values ('1'::jsonb), ('1.0'), ('{"a": [2.50]}'), ('{"a": [2.5]}'), ('"1"'), ('10'), (null)) t(j)) d
select count(*) from (select distinct row(j, 1) from (values ('1'::jsonb), ('1.0'), ('{"a": [2.50]}'), ('{"a": [2.5]}'), ('"1"'), ('10'), (null)) t(j)) d
select count(*), grouping(a) from (select array[j] a from (values ('1'::jsonb), ('1.0'), ('{"a": [2.50]}'), ('{"a": [2.5]}'), ('"1"'), ('10'), (null)) t(j)) d group by rollup (a) order by 1, 2
select count(distinct j), count(distinct array[j]), cardinality(array_agg(distinct j)), jsonb_agg(distinct j) = '["1", 1, 10, {"a": [2.5]}, null]' from (values ('1'::jsonb), ('1.0'), ('{"a": [2.50]}'), ('{"a": [2.5]}'), ('"1"'), ('10'), (null)) t(j)
select json_agg(distinct j) filter (where j <> '10'), array_agg(distinct j) from (values ('2.50'::jsonb), ('10'), ('2.50'), ('[]')) t(j)
select jsonb_object_agg(distinct 'k'::text, j) from (values ('2.5'::jsonb), ('2.5')) t(j)
select count(*) over (partition by j) from (values ('1'::jsonb), ('1.0'), ('{"a": [2.50]}'), ('{"a": [2.5]}'), ('"1"'), ('10'), (null)) t(j) order by j
select j::float8 from (select unnest(array['1', '1.0', '1.00', '2', '3.0', null, null]::jsonb[]) j union select unnest(array['1.000', '1', '3', '4', null]::jsonb[])) s order by 1
select j::float8 from (select unnest(array['1', '1.0', '1.00', '2', '3.0', null, null]::jsonb[]) j union select unnest(array['1.000', '1', '3', '4', null]::jsonb[]) union select '4.0') s order by 1
select j::float8 from (select unnest(array['1', '1.0', '1.00', '2', '3.0', null, null]::jsonb[]) j intersect select unnest(array['1.000', '1', '3', '4', null]::jsonb[])) s order by 1
select j::float8 from (select unnest(array['1', '1.0', '1.00', '2', '3.0', null, null]::jsonb[]) j intersect all select unnest(array['1.000', '1', '3', '4', null]::jsonb[])) s order by 1
select j::float8 from (select unnest(array['1', '1.0', '1.00', '2', '3.0', null, null]::jsonb[]) j except select unnest(array['1.000', '1', '3', '4', null]::jsonb[])) s order by 1
select j::float8 from (select unnest(array['1', '1.0', '1.00', '2', '3.0', null, null]::jsonb[]) j except all select unnest(array['1.000', '1', '3', '4', null]::jsonb[])) s order by 1
with recursive r(j) as (select '[[[1.5]]]'::jsonb union select j -> 0 from r where jsonb_typeof(j) = 'array') select j from r order by j::text
select a @> array['1']::jsonb[], a <@ array['1', '2']::jsonb[], a && array['2.0']::jsonb[], array_position(a, '2.0'), array_position(a, '1', 2), array_positions(a, '1') from (select array['1.0', '2', '1.00']::jsonb[]) t(a)
select array_remove(a, '1'), array_replace(a, '1', '7.0'), array_remove(a, null), nullif(a[1], '1'), '1' = any (a) from (select array['1.0', '2', null]::jsonb[]) t(a)
