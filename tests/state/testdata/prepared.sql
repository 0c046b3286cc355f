PREPARE p (int, text) AS SELECT id, $2 AS t FROM numbers WHERE id = $1
EXECUTE p(1 + 1, 'x'); EXECUTE p('3', NULL); EXECUTE p(3.6, 5)
EXECUTE p(1)
EXECUTE p('x', 'x')
PREPARE p AS SELECT 1
PREPARE q AS SELECT name FROM numbers WHERE id = ANY($1) AND name <> $2 ORDER BY id; EXECUTE q('{1,2,3}', 'n2'); EXECUTE q(ARRAY[4], '')
PREPARE n (numeric(3,1), date, varchar(1), char) AS SELECT $1 * 2 AS x, $2 + 1 AS d, $3 AS v, $4 AS c; EXECUTE n(1.255, '2024-02-28', 'abc', 'abc')
PREPARE bad AS SELECT nope
PREPARE bad (nope) AS SELECT 1
BEGIN; PREPARE r AS SELECT 1; ROLLBACK; EXECUTE r
DEALLOCATE r; EXECUTE r
DEALLOCATE ALL; DEALLOCATE p
