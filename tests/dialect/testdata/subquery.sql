select 1 union select 2.5 order by 1
select null union all select 1 order by 1
select 'a' union select 'b' order by 1
select '1' union select 2 order by 1
select day from events where id = 1 union all select "at" from events where id = 2 order by 1
select user_id from events intersect all select user_id from users order by 1 desc limit 3
select user_id from events except select user_id from users order by 1 limit 3
select 1 union all select 1 union select 2 union all select 2 except all select 2 order by 1
(select id from events order by id limit 2) union all (select id from events order by id desc limit 2) order by id
select count(*) from (select id, kind from events union all select user_id, name from users) s
select count(*) from (select id, kind from events union select user_id, name from users union all values (1, 'x')) s
with a as (select * from events), b as (select kind, id from a where id < 10) select count(*), max(x.kind) from b x join b y using (id), a where a.id = 1
with a as materialized (select id, kind from events) select count(*) from a, a b where a.id = 1
with a(x, y) as (select 1, 2, 3), unused as (select * from a) select * from a
with r as (select random() x) select count(distinct x) from (select x from r union all select x from r) s
with recursive n(i) as (values (1) union all select i + 1 from n where i < 5) select sum(i) from n
with recursive n as (select 1 i, 'a' path union select i + 1, path || 'b' from n where i < 3) select * from n order by 1
with recursive b as (select x + 1 y from a), a as (select 1 x) select * from b
with recursive n(i, total) as (select 1, 0.50 union all select i + 1, total + 99.25 from n where i < 4) select * from n order by 1
with recursive a as (select 1 x union all select 2) select * from a order by 1
select (with c as (select u.user_id + 1 x) select a.x + b.x from c a, c b) from users u where user_id = 1
with a as (select 1 x) select * from a union all select * from a
select exists (select from events), not exists (select 1 from events where false), (select 1 where false)
select array(select id from events where id < 5 order by amount desc), array(select 1 where false)
select user_id, array(select id from events e where e.user_id = u.user_id order by note, id limit 3) from users u where user_id in (1, 2) order by 1
select 1 < all (select id from events where id > 1), 1 > any (select id from events), 1 = all (select 1 where false), 1 <> all (select null::int)
select count(*) from events where score in (select user_id from users)
select count(*) from events where (user_id, note) in (select user_id, note from users)
select count(*) from events where (user_id, note) not in (select user_id, note from users where user_id is not null and note is not null)
select (1, 2) in (select 1, null::int), (1, 2) in (select 2, null::int), (1, 2) < any (select 1, 3), (1, 2) = (select 1, 2)
select 'abc' like any (array['x%', 'a%']), 'abc' like all (array['x%', 'a%']), 'abc' not like all (array['x%', null]), 'abc' ~ any (select 'b')
select count(*) from events where kind ilike any (array['CL%', 'b_y'])
select (select id from events)
select (select 1, 2)
select 1 union select 1, 2
select 1 union select true
with a as (select 1), a as (select 2) select 1
with recursive a as (select * from a) select * from a
with recursive n(i) as (select 1 union all select i + 1::bigint from n where i < 5) select * from n
SELECT 1 AS a UNION SELECT 2 ORDER BY a + 1
SELECT 1 AS a EXCEPT SELECT 2 ORDER BY abs(a)
SELECT 1 AS a UNION SELECT 2 ORDER BY (a) DESC
VALUES (1), (2) ORDER BY -column1
