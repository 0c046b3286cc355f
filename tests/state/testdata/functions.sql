CREATE FUNCTION add(a int, b int) RETURNS int LANGUAGE sql AS $$ SELECT a + b $$; SELECT add(1, 2), add(b => 5, a => '7'), add(1, b => 2::smallint), public.add(NULL, 1)
SELECT add(id, add(id, 1)) FROM numbers WHERE add(id, 1) < 4 ORDER BY add(id, 0) DESC
SELECT add(id % 2, 1), count(*), add(count(*)::int, 1) FROM numbers GROUP BY add(id % 2, 1) ORDER BY 1
SELECT add(id, 1) FROM numbers GROUP BY name
SELECT * FROM add(1, 2); SELECT x FROM numbers, add(id, id) AS x WHERE id = 4
SELECT add(2147483647, 1)
SELECT add(1)
SELECT add(1.5, 1)
SELECT add(1, a => 2)
SELECT add(a => 1, 2)
SELECT add(a => 1, a => 2)
SELECT add(a => 1, c => 2)
SELECT add(1, 2) OVER ()
SELECT add(DISTINCT 1, 2)
SELECT add('x', 2)
SELECT add(generate_series(1, 2), 1), add(1, row_number() OVER ()::int)
CREATE FUNCTION add(a int, b int) RETURNS int RETURN 0
CREATE FUNCTION add(a text, b text) RETURNS text RETURN a || '+' || b; CREATE FUNCTION add(numeric, numeric) RETURNS numeric RETURN $1 + $2
SELECT add('a', 'b'), add(1, 2), add(1.50, 2), add(1::bigint, 2), add('1', 2), add('a'::varchar(3), 'b')
DROP FUNCTION add
CREATE OR REPLACE FUNCTION add(a int, b int) RETURNS bigint RETURN 0
CREATE OR REPLACE FUNCTION add(x int, b int) RETURNS int RETURN 0
PREPARE p(int) AS SELECT add($1, id) FROM numbers WHERE id = 1; EXECUTE p(5)
CREATE OR REPLACE FUNCTION add(a int, b int) RETURNS int RETURN a * 100 + b; EXECUTE p(5)
CREATE FUNCTION square(n float8) RETURNS float8 IMMUTABLE RETURN n * n; SELECT square(1 + 2), square(id) FROM numbers WHERE id = 2
CREATE FUNCTION same(x float8) RETURNS bool RETURN x = x AND x - x = 0; SELECT bool_and(same(random())) FROM numbers
CREATE FUNCTION noise() RETURNS float8 RETURN random(); SELECT count(DISTINCT noise()), bool_and(same(noise())) FROM numbers
CREATE FUNCTION rounded(x numeric(3, 1)) RETURNS int RETURN x; SELECT rounded(1234.5), rounded(2)
CREATE FUNCTION cut(s varchar(2)) RETURNS varchar(1) RETURN s; SELECT cut('abcdef')
CREATE FUNCTION third(x numeric) RETURNS numeric RETURN x / 3; SELECT third(6), third(1.50)
CREATE FUNCTION spelled(n int) RETURNS text RETURN n; SELECT spelled(7)
CREATE FUNCTION doubled(a int[]) RETURNS bigint[] RETURN a || a; SELECT doubled('{1,2}'), doubled(ARRAY[3::smallint])
CREATE FUNCTION bad(s text) RETURNS int RETURN s
CREATE FUNCTION bad() RETURNS int RETURN true
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT 1, 2'
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT id'
CREATE FUNCTION bad(int) RETURNS int LANGUAGE sql AS 'SELECT $2'
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELEC'
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT id FROM nope'
CREATE FUNCTION bad() RETURNS int AS 'SELECT 1'
CREATE FUNCTION bad() RETURNS int LANGUAGE cobol AS 'SELECT 1'
CREATE FUNCTION bad() RETURNS int LANGUAGE sql
CREATE FUNCTION bad(a int, a int) RETURNS int RETURN 1
CREATE FUNCTION bad(a int DEFAULT 1, b int) RETURNS int RETURN 1
CREATE FUNCTION bad(a int DEFAULT true) RETURNS int RETURN 1
CREATE FUNCTION bad(a int DEFAULT (SELECT 1)) RETURNS int RETURN 1
CREATE FUNCTION bad(a nope) RETURNS int RETURN 1
CREATE FUNCTION bad() RETURNS int STRICT STRICT RETURN 1
CREATE FUNCTION nope.bad() RETURNS int RETURN 1
CREATE FUNCTION lax(a int, b int) RETURNS int RETURN coalesce(a, b, 0); SELECT lax(NULL, 2), lax(nullif(id, 1), NULL) FROM numbers WHERE id < 3 ORDER BY id
ALTER FUNCTION lax STRICT; SELECT lax(NULL, 2), lax(nullif(id, 1), 5) FROM numbers WHERE id < 3 ORDER BY id
CREATE FUNCTION first_of(a int, b int) RETURNS int RETURNS NULL ON NULL INPUT RETURN a + 1; SELECT first_of(1, nullif(id, 1)) FROM numbers WHERE id < 3 ORDER BY id
CREATE FUNCTION greet(who text DEFAULT 'world', mark text = '!') RETURNS text RETURN 'hi ' || who || mark; SELECT greet(), greet('you'), greet(mark => '?')
CREATE FUNCTION greet() RETURNS text RETURN 'hi'
SELECT greet()
CREATE FUNCTION name_of(id int) RETURNS text LANGUAGE sql AS 'SELECT name FROM numbers WHERE id = name_of.id'; SELECT name_of(3), name_of(99), name_of(NULL)
SELECT id, name_of(id + 1), name_of(numbers.id - 1) FROM numbers WHERE id IN (1, 10) ORDER BY id
WITH numbers AS (SELECT 1 AS id, 'captured' AS name) SELECT name_of(id) FROM numbers
SELECT name_of(id % 2), count(*) FROM numbers GROUP BY id % 2 ORDER BY 1; SELECT name_of(id % 2) FROM numbers GROUP BY name_of(id % 2) ORDER BY 1
SELECT max(name_of(id - 5)), max(name_of(id - 7)), name_of(count(*)::int) FROM numbers
SELECT name_of(id) FROM numbers GROUP BY name
CREATE FUNCTION shadowed(id int) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM numbers WHERE id = id'; SELECT shadowed(1)
CREATE FUNCTION top_below(n int) RETURNS int LANGUAGE sql AS 'SELECT id FROM numbers WHERE id < n ORDER BY id DESC LIMIT 3'; SELECT top_below(5), top_below(id) FROM numbers WHERE id < 4 ORDER BY id
CREATE FUNCTION no_row() RETURNS int LANGUAGE sql AS 'SELECT 1 LIMIT 0'; SELECT no_row()
CREATE FUNCTION thrice(n int) RETURNS bigint LANGUAGE sql AS 'SELECT sum(n) FROM generate_series(1, 3)'; SELECT thrice(id) FROM numbers WHERE id < 3 ORDER BY id
CREATE FUNCTION total(n int) RETURNS bigint LANGUAGE sql AS 'SELECT sum(n)'; SELECT total(id) FROM numbers WHERE id < 3 ORDER BY id
CREATE FUNCTION plus_count(n int) RETURNS bigint RETURN n + (SELECT count(*) FROM numbers WHERE id > n); SELECT sum(plus_count(id)), sum(plus_count(id * 2)) FROM numbers
CREATE FUNCTION fact(n int) RETURNS bigint LANGUAGE sql AS 'WITH RECURSIVE r(i, f) AS (SELECT 1, 1::bigint UNION ALL SELECT i + 1, f * (i + 1) FROM r WHERE i < n) SELECT max(f) FROM r'; SELECT fact(5), fact(id) FROM numbers WHERE id = 3
CREATE FUNCTION "return"("atomic" int) RETURNS int BEGIN ATOMIC SELECT max(id) + "atomic" FROM numbers; END; SELECT "return"(1)
CREATE FUNCTION round(x float8, places int) RETURNS numeric RETURN round(x::numeric, places); SELECT round(1.256::float8, 2), round(1.256, 1)
CREATE FUNCTION lower(s text) RETURNS text RETURN 'mine'; SELECT lower('A'), public.lower('A'); DROP FUNCTION public.lower(text); DROP FUNCTION round(float8, int)
CREATE FUNCTION inner_one() RETURNS int RETURN 1; CREATE FUNCTION early() RETURNS int RETURN inner_one(); CREATE FUNCTION late() RETURNS int LANGUAGE sql AS 'SELECT inner_one()'
CREATE VIEW calling AS SELECT early() AS n, name_of(2) AS name; CREATE VIEW above_calling AS TABLE calling
SET search_path = ''; SELECT public.early(), public.plus_count(9)
SELECT public.late()
RESET search_path
ALTER FUNCTION inner_one RENAME TO renamed; CREATE OR REPLACE FUNCTION renamed() RETURNS int RETURN 2; TABLE above_calling
SELECT late()
DROP FUNCTION renamed
DROP FUNCTION name_of(integer)
DROP FUNCTION renamed() CASCADE
TABLE above_calling
SELECT early()
DROP FUNCTION nope
DROP FUNCTION square(int)
DROP FUNCTION IF EXISTS nope, square(int)
ALTER FUNCTION lax RENAME TO first_of
SELECT proname, pronargs, pronargdefaults, proargnames, provolatile, proisstrict, prorettype::regtype, prosrc, lanname, pg_get_function_identity_arguments(p.oid) FROM pg_proc p JOIN pg_language l ON l.oid = prolang WHERE proname IN ('lax', 'square', 'name_of', 'cut') ORDER BY 1
SELECT 'add(int, int)'::regprocedure, 'public.lax'::regproc, pg_get_functiondef('name_of'::regproc)
SELECT routine_name::text, r.data_type::text, parameter_name::text, p.data_type::text, is_null_call::text FROM information_schema.routines r JOIN information_schema.parameters p USING (specific_name) WHERE routine_name IN ('lax', 'doubled') ORDER BY 1, 3
SELECT other.public.lax(1, 2)
SELECT * FROM other.public.numbers
SELECT other.public.numbers.id FROM numbers
DROP FUNCTION add(int, int), add(text, text), add(numeric, numeric), square, same, noise, rounded, cut, third, spelled, doubled, lax, first_of, greet(), greet(text, text), name_of, shadowed, top_below, no_row, thrice, total, plus_count, fact, "return", late
