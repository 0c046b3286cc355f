select to_char(n, '999'), to_char(n, '9999.99'), to_char(n, 'FM9999.99'), to_char(n, '0999.90'), to_char(n, 'FM0999.90') from (values (0), (1), (-1), (0.5), (-0.004), (12.345), (-485.8), (1234.5), (98765.4321), (null)) v(n)
select to_char(n, '9,999.99'), to_char(n, 'FM9,999,990.00'), to_char(n, '9G999D9'), to_char(n, 'L999'), to_char(n, '$999.99') from (values (0), (1), (-1), (0.5), (-0.004), (12.345), (-485.8), (1234.5), (98765.4321), (null)) v(n)
select to_char(n, 'S999'), to_char(n, '999S'), to_char(n, '999MI'), to_char(n, 'MI999'), to_char(n, 'SG999') from (values (0), (1), (-1), (0.5), (-0.004), (12.345), (-485.8), (1234.5), (98765.4321), (null)) v(n)
select to_char(n, '999PR'), to_char(n, 'FM999PR'), to_char(n, '999th'), to_char(n, 'FM999MI'), to_char(n, '999V99') from (values (0), (1), (-1), (0.5), (-0.004), (12.345), (-485.8), (1234.5), (98765.4321), (null)) v(n)
select to_char(n, 'RN'), to_char(n, 'FMrn'), to_char(n, '9.99EEEE'), to_char(n, '.99'), to_char(n, 'FM90.0%') from (values (0), (1), (-1), (0.5), (-0.004), (12.345), (-485.8), (1234.5), (98765.4321), (null)) v(n)
select to_char(n, 'PL999'), to_char(n, 'FM999'), to_char(n, '990.9'), to_char(n, 'FM.99'), to_char(n, '99"x"9') from (values (0), (1), (-1), (0.5), (-0.004), (12.345), (-485.8), (1234.5), (98765.4321), (null)) v(n)
select to_char(125, '999D99'), to_char(2.5::float8, '9'), to_char(0.1::float4, '0.999999999'), to_char(2.01 / 2, '9.99'), to_char(12345678901234567, 'FM99999999999999999')
select to_number('12,454.8-', '99G999D9S')::text, to_number('$1,234.56', 'L9,999.99'), to_number('<5>', '9PR'), to_number('-12.345', '99.99'), to_number(' 42', '999'), to_number('1234', '9,999')
select to_number('x', '9')
select 7 / 2, -7 / 2, -7 % 3, 7.5 % -2, mod(7.5, 0.07), div(7.9, 2), div(-7, 2), (1001 / 2.0)::text, (1 / 4.0)::text, (100000 / 8.0)::text
select (sum(amount) % 0.07)::text, (sum(id) % 7)::text from events
select div(1, 0)
select 1.5 % 0
select (-2147483648)::int / -1
select abs((-2147483648)::int)
select 32767::int2 + 1::int2
select 1e308::float8 * 10
select 1e38::float4 * 10::float4
select exp(1000::float8)
select power(10::float8, 400)
select power(0, -1)
select power(-8, 0.5)
select power(-8.0, 0.5)
select ln(0)
select log(-1)
select log(1, 10)
select sqrt(-1)
select asin(2)
select acosh(0)
select 'inf'::float8 + 1, 'inf'::float8 - 'inf', 'nan'::float8 * 2, power(2, 10), power(2.0, 3)::text, 2 ^ 0.5, cot(0), atanh(1), exp(1), log(2, 8), sign(-0.0::float8)
select 1 << 31, 1 << 33, -8 >> 1, 1::int2 << 15, 1::int8 << 63, 5 & 3, ~5
select factorial(0), factorial(25), scale(1.230), min_scale(1.230), gcd(12, -18), lcm(4, 6)
select factorial(-1)
select width_bucket(5.35, 0.024, 10.06, 5), width_bucket(0.3, 0, 1, 10), width_bucket(-1, 0, 10, 5), width_bucket(10, 0, 10, 5), width_bucket(2, 10, 0, 5), width_bucket(0.7::float8, 0, 1, 10), width_bucket(5, array[1, 5, 9])
select width_bucket(1, 0, 0, 5)
select width_bucket(1, 0, 10, 0)
select sind(30)::text, cosd(60)::text, cosd(90)::text, tand(45)::text, tand(90), cotd(45)::text, sind(180)::text, asind(0.5)::text, acosd(0.5)::text, atand(1)::text, atan2d(1, -1)::text, sind(10), erf(1)
select asind(2)
select round(2.5), round(-2.5), round(2.5::float8), round(1234.567, -2)::text, round(1.5, 3)::text, trunc(-1.99, 1)::text, ceil(-0.5)::text, floor(0.3 / 0.1)::text, ceil(2.1 / 0.7)::text, round(2.01 / 2, 2)::text, round(5 / 2.0)::text, trunc(-0.3 / 0.1)::text
select 2.5::int, 2.5::float8::int, 3.5::float4::int2, (5 / 2.0)::int, 0.1::float4::numeric, 1.005::float8::numeric(5, 2)::text, 1e-3::float8::numeric, 9007199254740993::float8, '1.50'::text::numeric, ' 12 '::text::int, '1.005'::text::numeric(4, 2)::text
select 1e10::int
select 'nan'::float8::int
select 1e300::float8::float4
select 1000::numeric(3, 1)
select 999.95::numeric(4, 1)
select generate_series(0.00, 1, 0.25)
select g from generate_series(3.5, 1, -1) g
select g from generate_series(1, 3, 0) g
select stddev(x), stddev_pop(x), variance(x), var_pop(x), corr(x, x), covar_samp(x, x), regr_slope(x, x), regr_intercept(x, x), regr_r2(x, x), regr_count(x, x) from (values (1::float8)) v(x)
select stddev(x), avg(x), sum(x), max(x), corr(x, y), regr_slope(x, y), regr_intercept(x, y), regr_r2(x, y) from (values (1::float8, 1::float8), ('nan', 2)) v(x, y)
select stddev(x), var_pop(x), avg(x), sum(x) from (values (1::float8), ('inf')) v(x)
select corr(amount, id), regr_slope(amount, id), regr_intercept(amount, id), regr_r2(amount, id), regr_sxy(amount, id), corr(1, id) from events where id < 500
select sum(1::int2), sum(1::int8), sum(1::float4), avg(1::int2)::text, avg(1::float4), stddev(1.0), regr_sxx(1, 1), regr_count(1, 1) from events where id < 0
select percentile_cont(2) within group (order by id) from events
select percentile_cont(array[0.25, 0.5]) within group (order by id desc), mode() within group (order by user_id) from events
select percentile_disc(array[0, 0.25, 0.5, 0.7, 1]) within group (order by x), percentile_disc(0.5) within group (order by x desc), mode() within group (order by x) from (values (4), (3), (2), (1)) v(x)
select max(true)
select min(gen_random_uuid())
select sum(id) over (order by id rows -1 preceding) from events
select sum(id) over (order by id range -1 preceding) from events
select sum(id) over (order by id rows null preceding) from events
select ntile(0) over () from events
select nth_value(id, 0) over () from events
select id, nth_value(id, 2) over w, count(*) over (order by day range '7 days' preceding), sum(amount) over (order by amount range between 79.19 preceding and 0.5 following), sum(id) over (order by id % 3 groups 1 preceding exclude ties) from events where id < 9 window w as (order by id) order by id
select count(*) from events tablesample system (100)
select count(*) from events e tablesample bernoulli (0) repeatable (1) where e.id > 0
select count(*) between 1200 and 1800 from events tablesample bernoulli (50) repeatable (7)
select count(*) % 3000 from countries tablesample bernoulli (50), events
select count(*) from events tablesample system (101)
select count(*) from events tablesample nope (1)
