select id, row_number() over w, rank() over (order by id % 3), dense_rank() over (order by id % 3), ntile(2) over w from events where id < 8 window w as (order by id) order by 1
select id, sum(id) over (partition by id % 2 order by id), avg(amount) over (), count(*) over (order by id rows 1 preceding) from events where id < 8 order by 1
select id, lag(id) over w, lead(kind, 2, 'none') over w, first_value(id) over w, nth_value(id, 2) over w from events where id < 8 window w as (order by id desc) order by 1
select id, sum(user_id) over (w rows between 1 preceding and 1 following exclude current row) from events where id < 8 window w as (order by id) order by 1
select id, count(*) over (order by id / 2 groups between 1 preceding and current row exclude ties) from events where id < 8 order by 1
select id, count(*) over (order by day range between interval '10 days' preceding and '7 days' following), sum(id) over (order by amount range 80.5 preceding) from events where id < 8 order by 1
select kind, sum(count(*)) over (order by kind), percent_rank() over (order by count(*)), cume_dist() over (order by count(*)) from events group by kind order by 1
select id, count(*) filter (where id % 2 = 0) over (order by id) from events where id < 6 order by rank() over (order by id desc)
select count(*) from (select rank() over (order by id) from events) s
select rank() from events
select id from events where rank() over () = 1
select lower(kind) over () from events
select sum(id) over nope from events
select sum(rank() over ()) from events
