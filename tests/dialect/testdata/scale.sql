SELECT sum(x)::text, sum(x * y)::text, sum(x * (1 - y))::text, (sum(x) * 100)::text, coalesce(sum(x), 0)::text FROM (VALUES (1.50, 0.125), (20.25, 1.000)) t(x, y)
SELECT round(x)::text, round(x, 1)::text, round(x, 4)::text, round(x, -1)::text, round(x, n)::text, (x % 2)::text FROM (VALUES (1.55, 1), (20.25, 2)) t(x, n) ORDER BY x
SELECT avg(x)::text, (sum(x) / 2)::text, round(avg(x), 2)::text, (avg(x) + 1)::text, coalesce(avg(x), 0)::text FROM (VALUES (1.50), (20.25)) t(x)
SELECT f::numeric::text, (f::numeric + 1)::text, abs(f::numeric)::text, coalesce(f::numeric, 0)::text, (f::numeric / 2)::text FROM (VALUES (1.5::float8), (-3), (120000.25)) t(f) ORDER BY f
SELECT sum(s::numeric)::text, max(s::numeric)::text, avg(s::numeric)::text, to_json(min(s::numeric)), array_agg(s::numeric ORDER BY s)::text FROM (VALUES ('1.5'), ('20.25')) t(s)
SELECT 1.5::float8::numeric::text, 0::float8::numeric::text, 'x' || 2.5::float4::numeric
