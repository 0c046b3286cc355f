select from users where user_id = 7
select count(*) from (select from users union select from events) s
select count(*) from (select distinct 1 from users) s
select 1 from users having true
select count(*) from (select count(*) from users where false) s
select count(*) from (select 1 from users where false group by ()) s
select 1 from users where false group by grouping sets ((), ())
select count(*) from (select unnest(array[1,2]) from countries) s
select (select max(u.user_id)) from users u
select (select count(*) from countries c where c.country = max(u.country)) from users u
select (select count(*) filter (where u.user_id > 5)) from users u
select country, (select count(*) from countries c where c.country = u.country) from users u group by 1 order by 1 limit 3
select user_id + 1 from users group by user_id + 1 having user_id + 1 = 8
select user_id as name from users where user_id between 1 and 3 order by name || 'x' desc
select * from (select 1 a, 2 a) s
select a from (select 1 a, 2 a) s
select * from users u full join countries c using (country) where user_id = 1000 or region = 'R5' order by 1
select count(*) from users natural join events
select j.country from (users join countries using (country)) j where user_id = 1
select x.country from users join countries using (country) as x where user_id = 1
select count(*), count(l.x) from countries c left join lateral (select 1 x from users u where u.country = c.country order by user_id limit 2) l on true
select count(*), count(l.x) from countries c left join lateral (select user_id x from users u where u.country = c.country) l on l.x > length(c.region) * 50
select count(*), count(g) from countries c left join lateral generate_series(1, length(region)) g on g > 1
select count(*) from countries c left join users u on u.country = c.country and exists (select 1 from events e where e.user_id = u.user_id and e.note > c.region)
select count(*) from countries c full join users u on u.country = c.country and u.user_id in (select 7)
select count(*) from countries c left join users u on u.user_id = (select min(user_id) from users x where x.country = c.country)
select id from events order by id limit (select 2) offset null
select id from events where id < 3 order by id limit null
select id from events order by id limit 1.5
with recursive r(n) as (select 1 union all select n + 1 from r) select * from r limit 3
with recursive r(n) as (select 1 union select (n + 1) % 3 from r) select * from r order by 1
with recursive r(n, p) as (select 1, array[1] union all select n + 1, p || n from r where n < 3) select p from r order by n
with recursive r(n) as (select 1::numeric union all select n * 10 from r where n < 1000) select * from r
with recursive r(n) as (select 1 union all select r.n from r, r x) select * from r
with recursive a as (select * from b), b as (select 1 x) select * from a
with users as (select 1 x), b as (with users as (select x + 1 x from users) select * from users) select * from b, users
select (with c as (select u.user_id + 1 x) select sum(a.x + b.x) from c a, c b) from users u where user_id = 1
with c as (select random() r) select a.r = b.r from c a, c b
select r = r from (select random() r) s
select null union select null union select 1
select 1 union select '2' order by 1
(select 1 order by 1 limit 1) union all (values (2), (3) order by 1 desc limit 1) order by 1
select kind from events intersect all select kind from events where id < 15 except all select 'click' order by 1
select (select u.user_id union select 1 order by 1 desc limit 1) from users u where user_id = 5
values (1, null), (2.5, 'a') order by 1 desc
table countries order by 1, 2 limit 2
select distinct on (country) country, user_id from users order by country, user_id desc limit 2
select distinct on (user_id % 2) user_id from users where user_id between 1 and 9 order by user_id % 2, 1 desc
select region, country, grouping(region, country), count(*) from countries where country < 'C11' group by rollup (1, 2) order by 3, 1, 2
select region, count(region), max(region || 'x') from countries where region = 'R1' group by rollup (region) order by 1
select 1 x, count(*) from countries group by rollup (x) order by 1
select region from countries group by cube (region) having region is null
select a, b from (select region a, region b from countries where region = 'R1') s group by grouping sets (a, b) order by 1, 2
select sum(sum(user_id)) over (order by country) from users group by country order by country limit 2
select sum(user_id) over w from users where user_id between 1 and 3 window w as (order by user_id desc) order by rank() over w
select (select sum(u.user_id) over ()) from users u where user_id = 1
select array_agg(distinct kind order by id) from events
select count(distinct user_id) over () from users
select sum(row_number() over ()) from users
select generate_series(1, 2), count(*) from users
select generate_series(1, count(*)::int) from countries where country = 'C1'
select unnest(array[1,2]) x from countries order by x desc limit 1
select distinct unnest(array[1,1,2]) order by 1
select coalesce(generate_series(1, 2), 1)
select case when user_id = 0 then 0 else 1 / user_id end from users where user_id = 0
select coalesce(1, 1 / user_id) from users where user_id = 0
select case when false then (select user_id from users) end
select (1, 2) = (1, null), (1, 2) < (2, null), (1, null) is null, (1, 2) in ((1, 2), (3, 4)), (1, null) not in (select 1, 2), (1, 2) between (0, 0) and (1, 3)
select 1 in (select null::int), 1 not in (select 1 where false), null = all (select 1 where false), 1 > any (values (0), (null))
select exists (select 1 / 0), (select 1 where false), exists (select max(1) where false)
select count(*) from users u where user_id not in (select user_id from events e where e.note = u.note)
select count(*) from users u where exists (select 1 from countries c where exists (select 1 from events e where e.user_id = u.user_id and c.country = u.country) having count(*) > 1)
select (select count(*) + 1 from events e where e.user_id = u.user_id) from users u where user_id = 260
select u.name, count(*) from users u group by u order by 2 desc, 1 limit 1
select count(*) from users u, (select u.user_id) s
select * from (select 1) s (a, b)
select * from (select 1), (select 2)
select * from lower('A'), coalesce(1, 2), cast(1 as text)
select * from rows from (generate_series(1, 2), unnest(array['a'])) with ordinality t (a)
select id from events where id < 4 order by kind is null fetch first 1 row with ties offset 5
select user_id from users order by 1 + 1, null::int, user_id limit 1
select count(*) from users group by 'a'::text, true
select count(*) from users where false group by 1 + 1
select sum(1), max('a'), count(null), bool_and(null) from countries
select x from (select null x) s union all select 1
select lag(user_id, -1, 0) over (order by user_id), lag(1, null) over () from users where user_id between 1 and 2 order by 1
select sum(user_id) over (order by user_id rows -1 preceding) from users
select sum(user_id) over (order by user_id rows user_id preceding) from users
select sum(user_id) over (order by user_id rows null preceding) from users
select ntile(0) over () from users
select nth_value(1, 0) over () from users
select count(*) over (order by name range 1 preceding) from users
select count(*) over (order by day range interval '1 day' preceding), count(*) over (order by amount range 0.5 preceding) from events where id < 3 order by id
select region, count(*) from countries where region = 'R1' group by grouping sets (region, region, (), ()) order by 1
select count(*), count(s.one), count(s.c), count(s.n) from countries c left join (select country, 1 one, coalesce(name, 'x') c, name is null n from users) s using (country)
select count(s), count(*) from countries c left join (select country from users) s using (country)
select count(*) from countries c left join (select 1) s on false
select count(*) from (select) a full join (select) b on true
select count(*) from countries c join lateral (select max(user_id) m from users u where u.country = c.country) l on l.m > 250
select sum(l.n) from countries c, lateral (select count(*) n from users u where u.country = c.country group by u.note having count(*) > length(c.region) - 2) l
select sum(l.r) from countries c, lateral (select rank() over (order by user_id) r from users u where u.country = c.country) l
select sum(l.user_id) from countries c, lateral (select distinct on (note) user_id from users u where u.country = c.country order by note, user_id) l
select count(*) from countries c, lateral (values (c.country), (c.region)) v(x) where x like 'R%'
select count(*) from countries c, lateral (select c.country except select country from users) l
select count(*) from countries c, lateral (select * from users u left join events e on e.user_id = u.user_id and e.note > c.region where u.country = c.country) l
select count(*) from countries c where exists (select 1 from users u full join events e on e.user_id = u.user_id where u.country = c.country)
select (with recursive r(n) as (select 1 union all select n + 1 from r where n < u.user_id) select sum(n) from r) from users u where user_id between 2 and 4 order by 1
select (select count(*) from users u where u.country = c.country group by rollup (note) order by 1 desc limit 1) from countries c where country = 'C5'
select (select sum(u.user_id + length(c.region)) from users u where u.user_id < 3) from countries c where country = 'C5'
select (select array_agg(x order by x desc) from unnest(string_to_array(c.country, null)) x) from countries c where country = 'C15'
select x, n from countries c, unnest(string_to_array(c.country, null)) with ordinality t(x, n) where country = 'C15'
select array(select x from unnest(array[3, 1, 2]) x), array(select x || c.region from unnest(string_to_array(c.country, null)) x) from countries c where country = 'C15'
select string_agg(name, ',') from (select name from users where user_id between 1 and 5 order by user_id desc) s
select name from (select name from users where user_id between 1 and 5 order by user_id desc) s where name <> 'u23'
select row_number() over (), name from (select name from users where user_id between 1 and 3 order by user_id desc) s
with s as (select name from users where user_id between 1 and 3 order by user_id desc) select upper(name) from s limit 2
select (select 1) + user_id from users where user_id = 1 group by (select 1) + user_id
select user_id in (select 1) x, count(*) from users group by 1 order by 1
select sum((select count(*) from countries c where c.country = u.country)) from users u
select count(*) from users u group by country having exists (select 1 from countries c where c.country = u.country and count(u.name) > 8) order by 1
select array[(select 1), 2]::text[], (select 1) = any (array(select 1)), (select array[1]) @> array[1], array_to_string(array[(select true)], (select ','))
select user_id = any ((select array[1, 2])::int[]), user_id = any (select unnest(array[1, 2])) from users where user_id = 1
select case (select random() < 2) when true then (select 1) end
select case random() < 2 when true then count(*) end from users
select distinct count(*) over (partition by region) from countries order by 1 limit 2
select max(name) keep from users order by min(name)
select 1 from users order by count(*)
select 1 from users where count(*) > 1
select u.* from users u group by user_id
select public.users.user_id from public.users x
select * from (users u join countries c on true) j (a) where u.user_id = 1
select 1 from users u join countries c using (country, country)
select 1 from (select 1 a) x join (select 'a'::text a) y using (a)
select a from (select 1 a) x full join (select 2::int8 a) y using (a) order by 1
select count(*) from users u join countries c on u.country is not distinct from c.country or u.note = c.region
select score, count(*) from events where score = 0 or score = 'NaN' group by 1 having score <> 0
select 1 where null is unknown and not (null::bool is true) and 'yes'
select count(*) from (select '{}'::json union all select '[]') s
select distinct '{}'::json
select count(distinct '{}'::json)
select max('{}'::jsonb)
select * from unnest(null::int[]), generate_series(1, null)
select * from generate_series(1, 3, 0)
select (u).name, (u.*).user_id from users u where user_id = 1
select (select row(1, 2)) = row(1, 2), row(1, null::int) = any (array[row(1, null::int)])
select count(*) from users where (user_id, name) > (250, 'u2') and (country, note) is not null
select count(*) from events where kind like '%' || 'k' or kind not ilike all (array['%a%', '%i%'])
select count(*) from users where name like 'u1\'
select 1 as "a""b", 2 as "é", 3 as c1, 4 "C1" order by "C1"
