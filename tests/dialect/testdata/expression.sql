select 7 / 2, -7 / 2, -7 % 2, 7.0 / 2, 7 / 2.0::float8, 1::int2 + 1::int2, 1::int2 * 5000000000, - (-3), @ -2, 2 ^ 10, 5 & 3, 5 | 3, 5 # 3, ~5
select 2147483647 + 1
select -2147483648, 2147483648, 9223372036854775808, 0x1F, 1_000, 1e3, 1.50e-2
select amount * amount * amount, amount + 0.001, amount % 7, -amount, abs(amount) from events where id in (1, 2987) order by id
select sum(amount * (1 - 0.05) * (1 + amount)) from events where id < 100
select id * 1.5, user_id * score, amount * score, amount / 4 * 2 from events where id = 3
select round(2.5), round(-2.5), round(2.5::float8), round(1.255, 2), round(1.5, 3), round(155, -1), trunc(1.259, 2), ceil(1.2), floor(-1.2), sign(-1.5), round(2.01 / 2, 2), floor(7 / 2.0), round(7)
select (2.01 / 2)::numeric(5, 2), (5 / 2.0)::int, 1.005::float8::numeric(5, 2), 0.1::float4::numeric, 1.5::float4 = 1.5, 0.1::float4 = 0.1
select sqrt(16), sqrt(2.0), power(2, 3), exp(0), ln(1), log(100), log(2, 8), mod(7, 2), gcd(12, 18), cbrt(27), pi()
select 1 / 0
select 1.0 / 0
select 1::float8 / 0
select 'a' || 'b', 'a' || 1, 1.50 || 'a', 'a' || null, 'd' || date '2024-01-02', 'x' || true
select length('日本'), octet_length('日本'), upper('é'), substring('hello' from 2 for 2), substr('hello', 0, 3), substr('hello', -1), left('hello', -1), position('l' in 'hello'), trim(both 'x' from 'xax'), lpad('a', 3), split_part('a,b', ',', 2)
select substr('hello', 1, -1)
select 'a_b' like 'a\_b', 'axb' like 'a\_b', 'a%' like 'a#%' escape '#', kind like 'a' || '\_%', 'AB' ilike 'a%', 'abc' ~ '^a', 'abc' !~* 'B' from events where id = 4
select 'abcdef'::varchar(3), 'a'::char(3), 'a'::char(3) || 'b', kind::varchar(2), length('a '::char(3)) from events where id = 9
select id::text, amount::text, score::text, day::text, "at"::text, (amount / 4)::text::numeric, true::text, 0.05::text, array[1, null]::text from events where id = 3
select x::int, x::numeric(5, 2), x::float8, (x || ' days')::interval, ('2024-01-' || x)::date, ('{' || x || '}')::int[] from (select id::text x from events where id = 12) s
select kind::int from events where id = 9
select 'x'::int
select true::date
select 1::nope
select 1 + true
select lower(1)
select nope(1)
select 1 = 'a'::text
select case when false then 1 when true then 2.5 end, case 1 when 1 then 'a' else 'b' end, case when false then 1 end, coalesce(null, 1, 2.0), nullif(1, 1), nullif(1, 2), greatest(1, 2.5, null), least('b', 'a')
select count(*) from events where case floor(random() * 2) when 0 then false when 1 then false else true end
select case when id = 1 then 0 else 1 / (id - 1) end from events where id < 3 order by id
select case when true then 1 else 'a'::text end
select null is null, 1 is distinct from null, null::bool is unknown, true is not false, 1 between 0 and 2, (1, null) is null, (1, 2) is distinct from (1, null), (1, 2, 3) <= (1, 2, 3), (1, null) < (2, 0)
select 1 = any (array[2, null]), 1 < all (array[2, 3]), 1 < all (array[2, null]), 3 < all (array[2, null]), 1 > any (null::int[]), 1 = any ('{}'), 1.5 = any (array[1, 2]), null::int <> all ('{}')
select count(*) from events e where id = any (array(select user_id from users))
select (array[1, 2, 3])[2], (array[1, 2, 3])[-1], (array[1, 2, 3])[2:], (array[1, 2, 3])[0:1], array[1] || 2, array[1] || array[5000000000], array[1, 2] @> array[1], cardinality(array[1]), array_position(array['a', 'b'], 'b'), array[]::text[]
select date '2024-01-31' + 1, date '2024-01-31' + interval '1' month, date '2024-03-01' - date '2024-01-01', timestamp '2024-03-01' - timestamp '2024-01-01 10:00', interval '90' day, interval '1.5' year, time '10:00' - time '09:30', 2 * interval '1 hour', date '2024-01-01' + time '10:00'
select extract(year from day), extract(dow from day), extract(second from "at"), extract(epoch from "at"), date_part('quarter', day), date_trunc('week', "at"), date_trunc('century', "at"), "at"::date, "at"::time from events where id = 2987
select timestamp '2024-01-01 10:00:00.6'::timestamp(0), make_date(2024, 2, 29), to_timestamp(86400.5), now() > timestamptz '2020-01-01', current_date - localtimestamp::date
select date_trunc('nope', "at") from events
select '{"a": {"b": [1, "x"]}}'::jsonb -> 'a' -> 'b' ->> -1, '{"b":1,"a":2}'::jsonb, '[1]'::json -> 'a', to_json('x'::text)
select count(*), max(id), 1::int8, (select name from users where user_id = 1), case when true then 1 end, coalesce(1), array[1], int4(1.5), 'a' collate "C" from events
