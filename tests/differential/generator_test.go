//go:build integration

package differential

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

// grammar gives each <symbol> its alternatives, divided by bars. Every query orders its rows completely.
var grammar = map[string]string{
	"query": `SELECT <dimension>, <measure>, <measure> FROM <source> WHERE <filter> GROUP BY 1 ORDER BY 1 <direction>
		| SELECT <bucket>, <dimension>, <measure> FROM <source> WHERE <filter> GROUP BY 1, 2 ORDER BY 1, 2
		| SELECT <dimension> AS d, <total> AS m FROM <source> WHERE <filter> GROUP BY 1 HAVING count(*) > <n> ORDER BY m <direction>, d LIMIT 1<n>
		| SELECT <measure>, <measure>, <measure> FROM <source> WHERE <filter>
		| SELECT id, <dimension>, <number>, <moment>, <span> FROM <source> WHERE <filter> ORDER BY <exact> <direction>, id LIMIT <n>0 OFFSET <n>
		| SELECT d, m, <window>, <window> FROM (SELECT <bucket> AS d, <total> AS m FROM <source> WHERE <filter> GROUP BY 1) t ORDER BY d
		| SELECT d, status, sum(m), grouping(d) FROM (SELECT <dimension> AS d, status, <exact> AS m FROM <source>) t GROUP BY ROLLUP (d, status) ORDER BY 1, 2, 3, 4
		| SELECT g, count(id) FROM generate_series(<instant>, timestamptz '2024-04-10', interval '<n> days') g LEFT JOIN orders ON due = g::date GROUP BY 1 ORDER BY 1
		| SELECT id, <mixed> - <mixed>, CAST(<mixed> * <mixed> AS text), to_json(ARRAY[<mixed>, <exact>]), lag(<mixed>, 1, 0) OVER (ORDER BY id) FROM orders WHERE <filter> ORDER BY id
		| SELECT id, <mixed> FROM orders WHERE <filter> UNION SELECT -id, <exact> FROM orders WHERE <filter> ORDER BY 1
		| SELECT DISTINCT <dimension> FROM <source> WHERE <filter> ORDER BY 1 LIMIT 100`,
	"source":    `orders | orders | orders JOIN customers USING (customer_id) | orders LEFT JOIN customers USING (customer_id)`,
	"direction": `ASC | DESC | DESC NULLS LAST`,
	"n":         `1 | 2 | 3 | 5 | 7`,
	"op":        `< | <= | > | >= | >= | <>`,

	"column": `placed | placed | shipped | due`,
	"moment": `<column> | <column> | <column> | <column> + <interval> | <column> - <interval> | (<column> AT TIME ZONE <zone>)
		| CAST(<column> AS <timetype>) | <column> + quantity * <interval> | coalesce(<column>, <column>)`,
	"timetype": `date | timestamp | timestamptz | timestamp(0)`,
	"zone":     `'UTC' | 'America/Los_Angeles' | 'Europe/Berlin' | 'Asia/Kathmandu' | 'EST' | '+02:00'`,
	"interval": `interval '<n> day' | interval '<n> month' | interval '<n> hours' | interval '-<n> week' | interval '1 mon <n> days 30 min'`,
	"span":     `placed - shipped | age(<column>, <column>) | (shipped - due) / <n> | justify_interval(placed - due) | (placed - shipped) * 0.<n>`,
	"unit":     `minute | hour | day | day | week | month | quarter | year`,
	"field":    `year | quarter | month | week | day | dow | isodow | doy | isoyear`,
	"bucket": `date_trunc('<unit>', <moment>) | date_trunc('<unit>', <moment>) | CAST(<moment> AS date) | date_trunc('<unit>', placed, <zone>)
		| CAST(date_trunc('week', <moment> + interval '1 day') AS date) - 1 | to_char(<moment>, <pattern>) | extract(<field> FROM <moment>)
		| date_part('hour', <moment>) | floor(extract(epoch FROM <moment>) / 3600) * 3600 | date_bin('<n> hours', <moment>, '2024-01-01')
		| to_timestamp(floor(date_part('epoch', <moment>) / 900) * 900)`,
	"pattern": `'YYYY-MM' | 'IYYY-"W"IW' | 'YYYY "Q"Q' | 'FMDay' | 'Mon DD, HH12 AM' | 'YYYY-MM-DD HH24 OF'`,
	"dimension": `<bucket> | <bucket> | <bucket> | status | upper(coalesce(status, 'none')) | customer_id % <n> | floor(amount / <n>0.0) * 10
		| width_bucket(amount, 0, 400, <n>) | CASE WHEN <test> THEN 'a' WHEN <test> THEN 'b' END | CAST(<exact> AS int) / 100
		| round(weight) | to_char(amount, 'FM9,990') | <test>`,

	"exact": `amount | amount | quantity | id | amount * quantity | amount * (1 - 0.0<n>) | round(amount / <n>, 1) | coalesce(amount, 0) - id | abs(amount) % <n> | id / <n>
		| <mixed> | <mixed>`,
	// The scale of these varies by row. Equal values have the same one, since which of them stands for a group is open.
	"mixed": `coalesce(nullif(amount, 0), -<n>000) | greatest(amount, <n>0.001) | least(amount + 0.001, quantity) | CAST(weight AS numeric)
		| CASE WHEN <test> THEN amount + 0.00<n> WHEN <test> THEN 0.000<n> ELSE quantity END | CAST(CAST(amount AS text) AS numeric) * <n>.5
		| round(amount + id * 1000, id % 4)`,
	"number": `<exact> | <exact> | weight | weight * amount | amount / nullif(quantity, 0) | CAST(<exact> AS float8) | CAST(weight AS numeric(8,2)) | extract(epoch FROM <span>) / 60 | sqrt(abs(amount)) | due - date '2024-01-01'`,
	"total":  `count(*) | sum(<exact>) | count(DISTINCT customer_id) | max(<exact>) | sum(CASE WHEN <test> THEN <exact> ELSE 0 END) | count(*) FILTER (WHERE <test>)`,
	"measure": `<total> | <total> | avg(<number>) | sum(<number>) | min(<moment>) | max(<span>) | avg(<span>) | stddev(<number>) | var_pop(<exact>)
		| <total> / nullif(<total>, 0) | round(100.0 * <total> / nullif(<total>, 0), 2) | CAST(<total> AS float) / nullif(<total>, 0)
		| round(avg(<exact>), <n>)::text | sum(amount * <n>.5)::text | percentile_cont(0.<n>) WITHIN GROUP (ORDER BY <number>)
		| percentile_disc(0.<n>) WITHIN GROUP (ORDER BY <exact>) | corr(amount, weight) | bool_or(<test>)`,
	"window": `sum(m) OVER (ORDER BY d) | m - lag(m) OVER (ORDER BY d) | rank() OVER (ORDER BY m <direction>) | m / nullif(sum(m) OVER (), 0)
		| avg(m) OVER (ORDER BY d ROWS <n> PRECEDING) | ntile(<n>) OVER (ORDER BY m, d) | percent_rank() OVER (ORDER BY m)`,

	"day": `2024-01-31 | 2024-02-29 | 2024-03-10 | 2024-03-31 | 2024-04-07 | 2024-10-27 | 2024-11-03`,
	"instant": `timestamptz '<day> 0<n>:30+00' | timestamptz '<day>' | to_timestamp('<day> 0<n>:00', 'YYYY-MM-DD HH24:MI')
		| date_trunc('<unit>', timestamptz '<day> 12:00') | timestamptz '<day> 02:30' - <interval>`,
	"constant": `<instant> | <instant> | '<day>' | date '<day>' + <interval> | to_date('<day>', 'YYYY-MM-DD') | timestamp '<day> 01:30'`,
	"test": `(<column> <op> <constant>) | (<column> <op> <constant>) | (<moment> <op> <constant>) | (<exact> <op> <n>0) | (status IN ('new', 'Paid'))
		| (status ILIKE '%p%') | (customer_id = <n><n>) | (<column> BETWEEN '2024-02-01' AND <constant>) | (due IS NOT NULL) | (<span> <op> <interval>)`,
	"filter": `true | <test> | <test> | <test> AND <test> | <test> OR <test> | NOT <test>`,
}

var symbol = regexp.MustCompile(`<[a-z]+>`)

type generator struct{ *rand.Rand }

func (g generator) expand(text string) string {
	return symbol.ReplaceAllStringFunc(text, func(name string) string {
		choices := strings.Split(grammar[strings.Trim(name, "<>")], "|")
		return g.expand(strings.TrimSpace(choices[g.IntN(len(choices))]))
	})
}
