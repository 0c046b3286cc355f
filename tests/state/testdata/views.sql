CREATE VIEW low (n) AS /* the first */ SELECT * FROM numbers WHERE id < 3 -- done
SELECT * FROM low ORDER BY n; SELECT a.n, public.low.name FROM low a JOIN public.low USING (n) ORDER BY 1
SELECT count(*), (SELECT max(n) FROM low) FROM numbers; SELECT id, sum((SELECT min(n) FROM low)) FROM numbers WHERE id = 1 GROUP BY id
WITH numbers AS (SELECT 1) SELECT count(*) FROM low
SET search_path = ''; SELECT count(*) FROM public.low
CREATE VIEW nowhere AS SELECT 1
RESET search_path
CREATE VIEW low AS SELECT 1
CREATE VIEW numbers AS SELECT 1
CREATE OR REPLACE VIEW numbers AS SELECT 1
CREATE INDEX low ON numbers (id)
CREATE INDEX ON low (n)
CREATE VIEW nope.v AS SELECT 1
CREATE VIEW v (a, b) AS SELECT 1
CREATE VIEW v AS SELECT 1 AS a, 2 AS a
CREATE VIEW v AS SELECT $1::int
CREATE VIEW v AS TABLE v
CREATE OR REPLACE VIEW low AS SELECT 1 AS n
CREATE OR REPLACE VIEW low AS TABLE numbers
CREATE OR REPLACE VIEW low AS SELECT name AS n, name FROM numbers
CREATE VIEW above AS SELECT * FROM low; CREATE VIEW public.as AS SELECT count(*) FROM above
CREATE OR REPLACE VIEW low AS SELECT id AS n, name, true AS more FROM numbers WHERE id = 5; TABLE above; TABLE "as"
DROP VIEW low
DROP VIEW numbers
DROP VIEW above, nope CASCADE
DROP VIEW IF EXISTS nope, low CASCADE
TABLE above
CREATE RECURSIVE VIEW r (n) AS SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3; SELECT sum(n) FROM r; DROP VIEW r
