select array_to_string(array[1,null,3], ','), array_to_string(array[true,null], ',', '*'), array_to_string('{}'::text[], ','), array_to_string(null::int[], ','), array_to_string(array[1.50,2.25], null), array_to_string(array(select id from events where id < 4 order by id desc), '-')
select generate_subscripts(array['a','b'], 1), generate_subscripts(array[1,2], 1, true), generate_subscripts(array[1], 2)
select array_remove(array[1,null,2,1], 1), array_remove(array[1,null], null), array_remove(null::int[], 1), array_replace(array[1,null], null, 5), array_positions(array[1,2,1], 1), array_positions(null::int[], 1), array_remove(array[1,2], (select min(id)::int from events))
select array_position(array[1,null], null), array_position(array[1,2,1], 1, 2), array_position(array[1], 2), array_dims(array[1,2]), array_ndims(array[1]), array_dims('{}'::int[]), trim_array(array[1,2,3], 1), trim_array(array[1], 1), array_fill(7, array[2]), array_fill(null::text, array[1])
select trim_array(array[1], 2)
select array[1,null] = array[1,null], array[1,null] > array[1,2], array[1] < array[1,null], array[1,null] <> array[1,2], array[1,2] = null, array[1,null] in (array[1,null], array[2]), array[1,null] in (array[1,3], array[2])
select a from (values (array[1,null]), (array[1,2]), (array[1]), (null), ('{}'), (array[null::int])) v(a) order by a
select a from (values (array[1,null]), (array[1,2]), (array[1]), (null), ('{}'), (array[null::int])) v(a) order by a desc
select a from (values (array[1,null]), (array[1,2]), (array[1]), (null), ('{}'), (array[null::int])) v(a) order by a nulls first
select min(a), max(a), count(distinct a) from (values (array[1,null]), (array[1,2]), (array[1,null])) v(a)
select array[1,null] @> array[null::int], array[1] @> '{}', null::int[] @> array[null::int], array[1] <@ array[1,2], array[1,null] && array[null,2], array[1] && null
select null::int[] || 1, array[1] || null::int[], null::int[] || null::int[], array_append(null, 1), 0 || array[1], array[1] || '{2}', array[1] || 2::int8, array['a'] || 'b'::text, array_cat(null::int[], array[1])
select (array[1,2,3])[0:2], (array[1,2,3])[3:1], (array[1,2,3])[2:], (array[1,2,3])[null:1], (array[1,2,3])[-1], (array[1,2,3])[5:9], (array[1,2,3])[1:0]
select array_agg(kind order by id desc), array_agg(distinct user_id order by user_id), array_agg(id) filter (where false), array(select 1 where false) from events where id between 51 and 54
select u.user_id, array(select id from events e where e.user_id = u.user_id order by amount desc, id limit 3) from users u where user_id between 1 and 3 order by 1
select array(select name from users where user_id between 1 and 12 order by note desc, user_id), array(select distinct kind from events order by 1), array(select 2 union select 1 order by 1)
select array(select name from users u where u.country = c.country order by user_id desc) from countries c where country = 'C5'
select * from unnest(array[1,2], array['a']) with ordinality
select array['a b', '', 'null', null, 'x"y'], array[date '2024-01-01'], '{1.5,2.5}'::numeric[]::int[], array[1,2]::text[], 'a' like any (array['b%', 'a%']), 1 <> all ('{}'::int[]), null = any ('{}'::int[])
select row(1, 'a b', null, '', 'x"\', true, array[1,2], row(1, 2))::text, concat(row(1, 2)), array[row(1, 'a')]::text
select c::text, format('%s', c), c is null from countries c where country = 'C1' order by region
select count(distinct (user_id, kind)), count(distinct e) from events e
