select j -> 'a', j -> 'a' -> 1, j -> 'a' ->> -1, j -> 0, j #> '{a,1,b}', j #>> '{a,2}', j #> '{}', j ->> 'n', j -> 'n', j #> '{a,x}', j -> 'a' -> '0' from (select ' {"a": [1, {"b" :2.50}, "x\n\"]"], "n": 1, "n": null} '::json) t(j)
select j, j -> 'a', j -> 'a' -> 1, j #>> '{a,-1}', j['a'][0], jsonb_extract_path(j, 'a', '1'), jsonb_extract_path_text(j, variadic array['a', '0']) from (select '{"bb": 1e2, "a": [1, {"b" :2.50}, "\u00e9"]}'::jsonb) t(j)
select '1'::jsonb -> 0, '"a"'::jsonb ->> 0, '1'::json -> 0, '[]'::jsonb -> 0, '{}'::jsonb -> 'a', '"a"'::jsonb #>> '{}'
select '{"a":{"b":1,"c":[1,2]}}'::jsonb @> '{"a":{"c":[2.0]}}', '[1,[2]]'::jsonb @> '[2]', '["a"]'::jsonb @> '"a"', '"a"'::jsonb @> '["a"]', '{}'::jsonb <@ '{"a":1}', '{"a":[1]}'::jsonb @> '{"a":1}', '[]'::jsonb @> '{}'
select '{"a":1}'::jsonb ? 'a', '["a"]'::jsonb ? 'a', '"a"'::jsonb ? 'a', '{"b":"a"}'::jsonb ? 'a', '{"a":1}'::jsonb ?| array['x','a'], '{"a":1}'::jsonb ?& array['x','a'], '{"a":1}'::jsonb ?& array[null,'a'], '{}'::jsonb ? null
select '{"b":1}'::jsonb || '{"a":2,"b":3}', '[1]'::jsonb || '2', '{}'::jsonb || '[1]', '{"a":1,"b":2}'::jsonb - 'a', '["a",1]'::jsonb - 'a', '[1,2]'::jsonb - -1, '{"a":1,"b":2}'::jsonb - array['a','b'], '{"a":[1,2]}'::jsonb #- '{a,0}', 'x'::text || '1'::jsonb
select '1'::jsonb - 'a'
select jsonb_set('{"a":[1]}', '{a,0}', '5'), jsonb_set('{"a":[1]}', '{a,9}', '5'), jsonb_set('{"a":[1]}', '{a,-9}', '5'), jsonb_set('{"b":1}', '{a}', '5'), jsonb_set('{}', '{a}', '5', false), jsonb_set('{}', '{a,b}', '5'), jsonb_insert('[1,2]', '{1}', '5'), jsonb_insert('[1,2]', '{1}', '5', true)
select jsonb_set('[1]', '{a}', '1')
select '1.0'::jsonb = '1', '{"a":1,"b":2}'::jsonb = '{"b":2,"a":1}', '10'::jsonb > '9', '1.0'::jsonb in ('1', '2'), '1.0'::jsonb = any (array['1'::jsonb]), '1.0'::jsonb in (select '1'::jsonb), '10'::jsonb > all (array['9'::jsonb]), nullif('1.0'::jsonb, '1')
select j from (select unnest('{10,9,-1,-1.5,-20,0,0.5,null,true,false,[],[2],"[1,1]"}'::text[])::jsonb union all values ('"b"'::jsonb), ('null'), ('{}'), ('{"b":1}'), ('{"aa":1}')) t(j) order by j
select distinct j from (values ('10'::jsonb), ('9'), ('9')) t(j) order by j desc limit 1
select rank() over (order by j), j from (values ('10'::jsonb), ('9')) t(j) order by 1
select array_agg(j order by j) from (values ('10'::jsonb), ('9')) t(j)
select '{}'::json = '{}'
select '2.5'::jsonb::int, '2.5'::jsonb::numeric, '2.5'::jsonb::float8, 'true'::jsonb::bool, '7'::jsonb::int8, '{"b":1, "a":2}'::json::jsonb, '{"b":1, "a":2}'::jsonb::json
select '"1"'::jsonb::int
select '{'::jsonb
select json_typeof(' 1'), jsonb_typeof('null'), jsonb_typeof('"a"'), json_typeof('[]'), json_typeof('{}'), json_typeof('false'), json_array_length('[1,[2,3]]'), jsonb_array_length('[ ]')
select jsonb_array_length('{}')
select json_object_keys('{"b":1,"a":2}'), jsonb_object_keys('{"b":1,"a":2}'), json_array_elements('[1, {"a":  1}]'), jsonb_array_elements_text('["a", null]')
select * from jsonb_array_elements('[1,"a"]')
select e, e.value, value ->> 'a' from json_array_elements('[{"a":1}]') e
select * from json_array_elements_text('[1,"a"]') with ordinality e
select * from json_each('{"b":"x","a":[1]}')
select key, value from jsonb_each_text('{"b":"x","a":null}') e
select (jsonb_each('{"a":1}')).*
select json_build_object('a', 1, 2, null, 'c', array[1,2], 'd', json_build_array('x', true, 1.50)), jsonb_build_object('b', 1, 'a', date '2024-01-01'), json_build_object(), jsonb_build_array(), json_build_array(null)
select json_build_object('a')
select json_build_object(null, 1)
select to_json('a"b'::text), to_json(1e20::float8), to_jsonb(1e20::float8), to_json('NaN'::float8), to_json(timestamptz '2024-01-01 10:00+00'), to_json(interval '1 day'), to_json(null::int), array_to_json(array['a',null]), to_json('{"a":  1}'::json), row_to_json(row(1, 'a')), to_json('a'::char(2))
select row_to_json(e), to_jsonb(e) from events e where id = 1
select json_agg(id order by id), json_agg(e order by id), jsonb_agg(kind order by id desc), json_agg(id) filter (where false), json_agg(array[id] order by id), json_agg(distinct note), json_agg(json_build_object('a', id) order by id) from (select id, kind, null::text note from events where id < 3) e
select json_object_agg(id, kind order by id), jsonb_object_agg(kind, amount), json_object_agg(id, id) filter (where false) from events where id < 3
select json_strip_nulls('{"a": null, "b": [null, {"c": null, "d": 1}]}'), jsonb_strip_nulls('{"a": null, "b": [1, 2]}'), jsonb_pretty('{"a": [1, {"b": 2}, []], "c": {}}'), jsonb_pretty('1')
