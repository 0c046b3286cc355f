select c, count(*) filter (where chr(i) ~ ('[[:' || c || ':]]')), sum(i) filter (where chr(i) ~ ('[[:' || c || ':]]')) from unnest('{alpha,upper,lower,space,blank,punct,cntrl,graph,print,word}'::text[]) c, (select generate_series(1, 767) union all select generate_series(2304, 2431) union all select generate_series(8192, 9215, 7) union all select generate_series(9390, 9460)) t(i) where i not between 9254 and 9279 group by c order by c
select s ~ '^\w+$', s ~ '^[[:alpha:]]+$', s ~ '\W', s ~ '^[[:upper:]]', s ~ '^[[:lower:]]', s ~ '[[:punct:]]', s ~ '[[:blank:]]', regexp_replace(s, '\w', 'x', 'g') from unnest(array['किताब', 'น้ำ', 'Ⓐ', 'ª', 'Ⅳ', U&'e\0301', U&'\00A0', '€']) s
select s ~* 's', s ~* '[a-z]', s ~* '[^k]', s ~* '[[:upper:]]', s ~* 'Σ', s ~* '[à-ÿ]', s ~* '\x4b', regexp_like(s, 'k', 'qi') from unnest(array['ſ', 'S', U&'\212A', 'K', 'ς', 'σ', 'É', '中', '1']) s
select '-' ~ '[a-]', '-' ~ '[-a]', ',' ~ '[+--]', '.' ~ '[--/]', ']' ~ '[]a]', '-' ~ '[\w-]', 'b' ~ '[\x61-\x63]'
select 'a' ~ '[z-a]'
select 'a' ~ '[\w-z]'
