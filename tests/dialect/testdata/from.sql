select 1
select
select from countries where country = 'C1'
select count(*) from events, countries
select count(*) from events cross join countries c1 cross join countries c2 where c1.country = c2.country
select count(*), count(u.user_id), count(c.country) from users u full join countries c on u.country = c.country
select count(*), count(u.user_id), count(c.country) from users u right join countries c on u.country = c.country and u.user_id < 10
select count(*) from users u left join (countries c join countries d on c.region = d.region) on u.country = c.country
select count(*), count(d.region) from users u left join (countries c left join countries d on c.region = d.country) on u.country = c.country
select count(*) from (users u join countries c using (country)) left join events e on e.user_id = u.user_id, countries z
select count(*) from (users u cross join countries c) full join events e on e.user_id = u.user_id
select * from countries a natural full join countries b order by 1, 2
select j.country, a.region from countries a join countries b using (country) as j order by 1, 2 limit 3
select x, count(*) from (select user_id x from events) a full join (select big_id x from users) b using (x) group by 1 order by 1 limit 5
select count(c), count(*) from users u left join countries c on c.country = u.country
select count(*) from users u left join countries c on exists (select 1 from events e where e.id = u.user_id and c.region = 'R1')
select u.user_id, n from users u, lateral (select count(*) n from events e where e.user_id = u.user_id) l order by 1, 2 limit 5
select u.user_id, l.id from users u join lateral (select id from events e where e.user_id = u.user_id order by id desc limit 1) l on true order by 1, 2 limit 5
select u.user_id, g from users u left join lateral generate_series(1, u.user_id) g on g > 1 where u.user_id between 0 and 3 order by 1, 2
select u.user_id, g from users u, generate_series(1, u.user_id) g where u.user_id between 0 and 3 order by 1, 2
select * from generate_series(1, 10, 4) with ordinality
select * from generate_series(5, 1, -2) g(x), generate_series(1, 2) h order by 1, 2
select * from generate_series(date '2024-01-30', date '2024-02-01', interval '1 day')
select * from unnest(array[1, 2], array['a', 'b', 'c']) with ordinality t(a, b, n)
select * from rows from (generate_series(1, 2), unnest(array['x'])) t
select * from lower('ABC')
select * from (values (1, 'a'), (2.5, null)) v order by 1
values (1), (3), (2) order by 1 desc limit 2
select * from (select 1, 2)
table countries order by 1, 2 limit 2
select public.countries.region from public.countries order by 1 limit 1
select generate_series(1, 3), generate_series(1, 2) * 10
select unnest(array[3, 1, 2]), country from countries where country in ('C3', 'C4') order by country desc
select unnest(array[user_id % 2, 5]) k, count(*) from users where user_id between 0 and 9 group by 1 order by 1
select count(*) from (select generate_series(1, 3) from countries) s
select * from nope
select * from public.nope
select nope from users
select u.nope from users u
select x.name from users u
select users.name from users u
select note from users, events
select * from users, users
select * from users u, (select u.name) s
select * from users join countries using (nope)
select * from users u(a, b, c, d, e, f)
select *
select * from users where user_id
select * from users where generate_series(1, 2) = 1
select count(*) from events tablesample bernoulli (50) repeatable (null)
select count(*) from events tablesample system (null)
select count(*) between 1 and 2999 from events tablesample bernoulli ((select count(*) from countries))
select p, (select count(*) from events tablesample bernoulli (p)) from (values (0), (100)) t(p) order by 1
