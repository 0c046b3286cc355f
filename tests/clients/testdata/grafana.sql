-- varies: version
SELECT current_setting('server_version_num')::int / 100 AS version

SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'

-- Tables, with a schema only where the search path does not find them.
SELECT CASE WHEN quote_ident(table_schema) IN (
    SELECT CASE WHEN trim(path[n]) = '"$user"' THEN user ELSE trim(path[n]) END
    FROM generate_series(array_lower(string_to_array(current_setting('search_path'), ','), 1),
                         array_upper(string_to_array(current_setting('search_path'), ','), 1)) AS n,
         string_to_array(current_setting('search_path'), ',') path)
  THEN quote_ident(table_name) ELSE quote_ident(table_schema) || '.' || quote_ident(table_name) END AS "table"
FROM information_schema.tables
WHERE quote_ident(table_schema) NOT IN ('pg_catalog', 'information_schema', 'dowser') ORDER BY 1

-- Columns of a table whose name may have one part or two.
SELECT quote_ident(column_name) AS "column", data_type AS "type" FROM information_schema.columns
WHERE CASE array_length(parse_ident('public.orders'), 1)
  WHEN 2 THEN quote_ident(table_schema) = (parse_ident('public.orders'))[1] AND quote_ident(table_name) = (parse_ident('public.orders'))[2]
  ELSE quote_ident(table_name) = 'public.orders' END
ORDER BY ordinal_position

-- Its time macros.
SELECT floor(extract(epoch FROM placed_at) / 3600) * 3600 AS "time", count(*) FROM orders
WHERE placed_at BETWEEN '2024-01-01T00:00:00Z' AND '2024-01-01T02:30:00.123Z' GROUP BY 1 ORDER BY 1
