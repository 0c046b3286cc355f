select kind, count(*), sum(amount), avg(amount), min(day), max("at") from events group by kind order by 1
select user_id % 3, sum(id), avg(id), sum(user_id) from events group by user_id % 3 order by 1
select user_id % 3 + 1 as k, count(*) from events group by user_id % 3 order by k desc
select lower(kind) k, count(*) from events group by k order by count(*) desc, 1 limit 3
select 'x', count(*) from events group by 1
select 1 from events having count(*) > 1
select 1 from events having false
select count(*) from (select count(*) from events) s
select count(*) from (select 1 from events group by ()) s
select count(*) from (select kind from events group by kind) s
select count(*), sum(id), max(kind), array_agg(id) from events where false
select region, country, grouping(region, country), count(*) from countries where country < 'C12' group by rollup (region, country) order by 3, 1, 2
select a, b, count(*) from (select id % 2 a, id % 3 b from events) s group by cube (a, b) order by 1, 2, 3
select id % 2, grouping(id % 2), sum(id % 2) from events group by grouping sets ((id % 2), (), ()) order by 1, 2, 3
select id % 2, id % 3, id % 5, count(*) from events where id < 5 group by id % 2, rollup ((id % 3, id % 5)) order by 1, 2, 3
select count(*) from (select 1 from events group by distinct rollup (kind), rollup (kind)) s
select count(distinct kind), count(*) filter (where id < 10), sum(distinct user_id % 4), string_agg(kind, ',' order by id desc) filter (where id < 9) from events
select array_agg(distinct id % 3 order by id % 3), bool_and(id > 0), bool_or(id > 5000), every(true), bit_or(user_id), bit_and(id) from events
select stddev(amount), var_pop(id), variance(id::float8), corr(id, user_id), regr_count(id, user_id) from events where id < 100
select percentile_cont(0.25) within group (order by id), percentile_disc(array[0.1, 0.9]) within group (order by id desc), mode() within group (order by kind) from events where id is not null
select sum(interval '1 month 2 days 03:00'), avg(id * interval '1 second') from events where id < 4
select kind, (select count(*) from users u where u.name = e.kind) from events e group by kind order by 1
select (select max(e.id)) from events e
select kind, (select count(*) from users where user_id < min(e.id)) from events e group by 1 order by 1
select case when user_id in (select user_id from users) then 1 else 0 end, count(*) from events group by case when user_id in (select user_id from users) then 1 else 0 end order by 1
select (select count(*) from countries group by u.user_id) from users u where user_id = 1
select kind from events group by kind having sum(id) between 340000 and 344000 order by sum(id), 1
select distinct kind from events order by 1 desc limit 3
select distinct on (kind) kind, id from events order by kind, id desc
select distinct on (id % 3) id from events order by id % 3, amount, id
select count(*) from (select distinct kind, day from events) s
select count(*) from (select distinct on (kind) id from events) s
select id from events order by amount desc nulls last, id limit 3 offset 2
select id from events order by id using > limit 2
select id % 7 from events where id < 30 order by 1 fetch first 5 rows with ties
select id % 7 from events where id < 30 order by 1 offset 4 fetch first 1 row with ties
select id from events order by id limit null offset 2998
select id from events order by id limit (select 2)
select id + 1 from (select id, kind from events order by amount, id limit 3) s
select id, kind from events group by id
select kind, (select e.id) from events e group by kind
select count(*) from events where count(*) > 1
select sum(count(*)) from events
select count(*) from events group by 1
select id from events order by 2
select distinct kind from events order by id
select distinct on (kind) id from events order by id
select id x, kind x from events order by x
select grouping(id) from events group by kind
select id from events limit -1
select country, string_agg(distinct note, ','), array_agg(distinct user_id), json_agg(distinct note), jsonb_agg(distinct big_id), array_agg(distinct 1) from users group by 1 order by 1 limit 4
