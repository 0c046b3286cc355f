select concat(true, 1, null, 'a'::char(3), 1.50, 1.0::float8, date '2024-01-02', array[1,2], '\x01'::bytea), concat(null)
select concat_ws(', ', 'a', null, 2, false), concat_ws(null, 'a'), concat_ws(kind, id, note), concat_ws('-', null) from events where id < 5 order by id
select format('%s-%I-%L-%%', 'a', 'B', 'it''s'), format('%2$s %1$s %s', 1, true), format('|%5s|%-5s|%*s|%*2$s|', 'é', -3, 4, 'c', 'd'), format('%L %s', null, null), format(null), format('x')
select format('%I', null)
select format('%s')
select format('%d', 1)
select format('%', 1)
select concat(variadic array[1,2]), concat_ws(',', variadic string_to_array('a b', ' ')), format('%s%s', variadic array['a','b']), num_nulls(variadic '{1,null}'::int[])
select quote_ident('a'), quote_ident('A'), quote_ident('select'), quote_ident('name'), quote_ident('a"b'), quote_ident(''), quote_ident('1a'), quote_ident('int'), quote_ident('é')
select quote_literal('a''b'), quote_literal('a\b'), quote_literal(1.5), quote_literal(true), quote_literal(null::text), quote_nullable(null::int), quote_nullable('x')
select parse_ident('A.b'), parse_ident(' "A ""x" . É$1 '), parse_ident('f(int)', false)
select parse_ident('a.')
select parse_ident('a b')
select string_to_array('a,b,,c', ','), string_to_array('aé', null), string_to_array('ab', ''), string_to_array('', ','), string_to_array('a,x', ',', 'x'), string_to_array(null, ',')
select string_to_table('a,b,x', ',', 'x')
select initcap('hello wORLD o''neil 1st a_b élan'), upper('straße é ǆ ı'), lower('ÀİΣΑΣ ẞ')
select lpad('abc', 2), lpad('é', 4, 'xé'), rpad('a', 3, ''), rpad('a', -1), rpad('a', 3) || '|', lpad('a', null)
select chr(233), chr(128512), ascii('é'), ascii(''), reverse(E'ae\u0301b'), reverse(E'a\r\nb'), reverse('abc'), length(E'e\u0301')
select chr(0)
select chr(-1)
select left(E'e\u0301x', 1), right(E'xe\u0301', 1), left('abc', -1), right('abc', -1), left('abc', -5), substr(E'e\u0301x', 2, 1), btrim(E'e\u0301', E'\u0301')
select split_part('a,b', ',', 2), split_part('a,b', ',', -2), split_part('a,b', ',', 3), split_part('ab', '', 1), split_part('ab', '', 2), split_part(null, ',', 1), split_part('aaa', 'aa', -1), split_part('', ',', 1), split_part('a', ',', -3)
select split_part('a', ',', 0)
select split_part(kind, substr(kind, 2, 1), id::int % 2 + 1) from events where id < 14 order by id
select translate('abcé', 'aaéb', 'xyz'), replace('abc', '', 'x'), repeat('ab', -1), repeat('é', 2), strpos('aéb', 'b'), strpos('a', ''), md5('é'), md5('\x00'::bytea), btrim('abc', ''), ltrim(E'\ta'), starts_with('a', '')
select overlay('abcdef' placing 'é' from 2 for 3), overlay('abc' placing 'xy' from 3), overlay('abc' placing 'x' from 9), overlay('abc' placing 'x' from 2 for -1)
select overlay('abc' placing 'x' from 0)
select encode('\x00ff5c41', 'hex'), encode('\x00ff5c41', 'escape'), encode(repeat('ab', 40)::bytea, 'base64'), encode(repeat('a', 57)::bytea, 'base64'), decode('AP8=', 'base64'), decode('00 ff', 'hex'), decode('a\000', 'escape')
select decode('0', 'hex')
select decode('*', 'base64')
select convert_to('é', 'UTF8'), convert_from('\xc3a9', 'utf8'), sha224('a'), sha256('a'), sha384('a'), sha512('a')
select convert_from('\xff', 'UTF8')
select convert_from('\x00', 'UTF8')
select to_hex(255), to_hex(-1), to_hex(-1::int8), to_oct(8), to_bin(5), bit_length('é'), bit_length('\x0102'::bytea), octet_length('é'), num_nulls(1, null, 'a'), num_nonnulls(1, null, 'a')
select substr('\x010203'::bytea, 2), substring('\x010203'::bytea from 0 for 2), position('\x03'::bytea in '\x010203'), btrim('\x000100'::bytea, '\x00'), get_byte('\xff', 0), overlay('\x0102'::bytea placing '\xff' from 2), '\x01'::bytea || '\x02', length('\x0102'::bytea)
select '\x61ff62'::bytea like 'a_b', 'é'::bytea like '_', 'abc'::bytea not like 'a%'
select 'ab' like 'a\'
select 'a%' like 'a!%' escape '!', 'É' ilike 'é', 'é' like '_', E'a\nb' like 'a_b', 'a\b' like 'a\b' escape '', 'ß' ilike 'SS', 'É' ilike '_', 'a' like '\a'
select normalize(E'e\u0301') = 'é', length(normalize('é', nfd)), E'e\u0301' is normalized, 'é' is nfc normalized
select 'a'::char(3), 'a'::char(3) || '|', length('a'::char(3)), octet_length('a'::char(3)), 'a'::char(3) like 'a', 'a'::char(3) like 'a__', 'a'::char(3) ~ 'a$', 'a'::char(3) = 'a '::text, 'a'::char(3) = 'a '::varchar, 'abcd'::char(2), upper('a'::char(3))
select string_agg(kind, note order by id), string_agg(kind, null order by id), string_agg(distinct kind, ',' order by kind), string_agg(kind::bytea, '\x00' order by id), string_agg(kind, note) filter (where false) from events where id < 6
select string_agg(kind, note) over (order by id) from events where id < 4 order by id
select 'abc' similar to 'a%', 'abc' similar to '(a|b)_c', 'a.c' similar to 'a.c', 'abc' similar to 'a.c', 'a%' similar to 'a#%' escape '#', 'ab' not similar to '[%a]+', 'a1' similar to '[[:alpha:]_]\d', 'aaa' similar to 'a{3}'
select E'a\nb' ~ 'a.b', E'a\nb' ~ '^b', E'a\nb' ~ '(?n)^b', 'é' ~ '^\w$', 'é' ~ '[[:alpha:]]', 'É' ~* 'é', 'a b' ~ '\bb', 'a b' ~ '\yb', 'ab c' ~ '\mab\M', 'a.b' ~ '***=a.', 'a{' ~ 'a{', ']' ~ '[]]', '-' ~ '[\w-]', 'a' !~ '[^a]', 'A' ~ '\x41', 'a' ~ null, E'a\n' ~ 'a$'
select count(*) filter (where kind ~ '^c.*k$'), count(*) filter (where kind !~* 'CLICK'), count(*) filter (where 'n1 n22' ~ note) from events
select 'a' ~ '('
select 'a' ~ '[a'
select 'a' ~ '\q'
select 'a' ~ '*a'
select substring('hello' from 'l+'), substring('foobar' from 'o(.)b'), substring('a' from 'b'), substring('abcd' from 'a|ab|abc'), substring('<a><b>' from '<.*?>'), substring('a' from '(b)?a'), substring('hello', '2')
select regexp_replace('abc', '(b)', '[\1\&\\\x$1]'), regexp_replace('abc', 'b*', 'X', 'g'), regexp_replace('aAa', 'a', '', 'gi'), regexp_replace('aaa', '^a', 'x', 'g'), regexp_replace('a b  c', '\s+', '_', 'g'), regexp_replace('éé', '', '-', 'g'), regexp_replace('ab ab', '\yab', 'x', 'g')
select regexp_replace('aaaa', 'a', 'x', 2), regexp_replace('aaaa', 'a', 'x', 2, 0), regexp_replace('aaaa', 'a', 'x', 1, 3), regexp_replace('aAaa', 'a', 'x', 1, 2, 'i'), regexp_replace('a', 'a', 'x', 9), regexp_replace('https://www.a.b/c/d', '^https?://(?:www\.)?([^/]+)/.*$', '\1'), regexp_replace('a1b22', '^(.*?)(\d+)$', '\2')
select regexp_match('abc', '(a)(x)?'), regexp_match('abc', 'B', 'i'), regexp_match('a', 'b'), regexp_like('a', 'A', 'i'), regexp_like('ab', 'a b # c', 'x')
select regexp_match('a', 'a', 'g')
select regexp_like('a', 'a', 'z')
select regexp_matches('a1b22', '([a-z])(\d+)', 'g')
select m, m[1] from regexp_matches('a1b22', '\d+') m
select regexp_count('ababa', 'aba'), regexp_count('aéaé', 'é', 3), regexp_count('ab', ''), regexp_instr('éabab', 'ab', 1, 2), regexp_instr('éabab', 'a(b)', 1, 1, 1, '', 1), regexp_instr('a', 'b'), regexp_substr('a1b22', '\d+', 1, 2), regexp_substr('a1', '(a)(1)', 1, 1, '', 2)
select regexp_count('a', 'a', 0)
select regexp_split_to_array(' a b ', '\s+'), regexp_split_to_array('abc', ''), regexp_split_to_array('a b', '\s*'), regexp_split_to_array('', ',')
select regexp_split_to_table('a, b,c', ',\s*')
select lpad(kind, user_id % 7, note), rpad(kind, 3, 'é'), translate(kind, 'aé日', 'X'), upper(kind), reverse(kind), initcap(kind) from events where id < 14 order by id
select lpad(E'e\u0301', 3, '*'), rpad(E'e\u0301', 1), translate(E'e\u0301', 'e', 'a'), strpos(E'e\u0301x', 'x'), rtrim(E'a\u00a0 '), ltrim('éa', 'é')
select repeat('a', 200) ~ '^\w{200}$', 'a' ~ '[[:upper:]]', 'a' ~* '[[:upper:]]', 'A' ~* '[^a]', E'\u00a0' ~ '\s', '$' ~ '[[:punct:]]', 'a' ~ '', 'a' ~ '()', 'a' ~ 'a|', 'a{,2}' ~ 'a{,2}'
select 'a' ~ 'a**'
select 'a' ~ '[b-a]'
select 'a' ~ ')'
select repeat('ab', 2000000000)
select substr('abc', 2147483647, 2147483647), substr('abc', -2147483648, 2), left('abc', -2147483648), right('abc', 2147483647)
select concat(1.0 / 4 = 0.25, interval '1 day', timestamptz '2024-01-01 00:00+00', '{"a":1}'::jsonb, 'a'::name, 1::oid), 1 || 'a', 'a' || true, 'a' || null, date '2024-01-01' || 'x'
select regexp_match('k=v; x', '^(.*?)=(.*)$'), regexp_match('1.2.3', '(\d+)(?:\.\d+)*'), regexp_replace('a,b,c', '(\w*,)+', '-'), regexp_match('a.png', '\.(jpe?g|png)$'), regexp_match('ab', '(\w)+')
SELECT lower(x) COLLATE "C", upper(x COLLATE pg_c_utf8), upper(CASE WHEN x COLLATE "C" > 'a' THEN x END), x COLLATE "C" ~ 't$', x ILIKE 'éa%' FROM (VALUES ('Éast'), ('été')) v(x) ORDER BY x COLLATE "C"
