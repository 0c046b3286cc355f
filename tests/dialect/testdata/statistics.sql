SELECT stddev(x), variance(x), stddev_pop(x), var_pop(-x) FROM (VALUES (1e12 + .01), (1e12 + .02), (1e12 + .03)) v(x)
SELECT country, stddev(1000000000000000000 + id), var_pop(2000000000 + id::int % 3), stddev(1e12 + amount) FROM events GROUP BY ROLLUP (1) ORDER BY 1, 2
SELECT id, stddev(1e15 + amount) OVER w, var_pop(1e15 + amount) FILTER (WHERE id % 2 = 0) OVER w, variance(1e15 + id) OVER () FROM events WHERE id BETWEEN 36 AND 44 WINDOW w AS (ORDER BY id ROWS 2 PRECEDING) ORDER BY 1
SELECT variance(DISTINCT id % 7 - 3), var_pop(DISTINCT (id % 7 - 3) * 10000000000)/1e20, stddev(DISTINCT 1e15 + amount) FILTER (WHERE amount BETWEEN 0 AND 9) FROM events
SELECT stddev(x), variance(-x), var_pop(DISTINCT x) FROM (VALUES (9999999999999999999999999999999999991), (9999999999999999999999999999999999993), (9999999999999999999999999999999999998)) v(x)
SELECT stddev(x), var_pop(x) FROM (VALUES (-9223372036854775807), (9223372036854775807), (0)) v(x)
SELECT stddev(x::numeric) FROM (VALUES ('1000000000000.01'), ('1000000000000.02'), ('1000000000000.03')) v(x)
SELECT stddev(amount), var_pop(amount), var_pop(DISTINCT id) FROM events WHERE id < 0
SELECT stddev(amount), var_pop(amount), stddev_pop(DISTINCT id), variance(NULL::int) FROM events WHERE id = 2
SELECT count(*) FROM events WHERE amount / 100 = amount * 0.01 AND amount / 0.8 = amount * 1.25
SELECT 781.93 / 100, (475.53 / 1000.0)::text, 0.3 / 0.1 = 3
SELECT md5(string_agg((x * m)::numeric::text, ',' ORDER BY x, m)) FROM (SELECT (i - 500)::float8 / 7 AS x FROM generate_series(1, 1000) i) v, unnest('{1e-12,1e-9,1e-5,0.7,1,1e6,1e13,1e15,1e18}'::float8[]) m
SELECT x::numeric FROM unnest('{0,NULL,0.1,100000000000000.5,100000000000001.5,999999999999999.9,0.9999999999999999,1.000000000000005,-2.500000000000005,1e15,1e-8}'::float8[]) x
