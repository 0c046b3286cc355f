package tpc

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// OtherQueries returns the suite's Queries with other constants, as the same reports would have on another day.
func (s Suite) OtherQueries(ctx context.Context) ([]string, error) {
	queries, err := s.Queries(ctx)
	for i, sql := range queries {
		if s == H {
			queries[i] = strings.NewReplacer(otherH[i+1]...).Replace(sql)
		} else {
			queries[i] = otherDS(sql)
		}
	}
	return queries, err
}

// otherH has pairs of a query's text and what replaces it. Each substitution parameter gets another
// value from its range in the specification, but for the fraction of query 11, which the scale decides.
var otherH = map[int][]string{
	1:  {"1998-09-02", "1998-09-17"},
	2:  {"p_size = 15", "p_size = 28", "BRASS", "COPPER", "EUROPE", "ASIA"},
	3:  {"BUILDING", "MACHINERY", "1995-03-15", "1995-03-22"},
	4:  {"1993-07-01", "1996-02-01", "1993-10-01", "1996-05-01"},
	5:  {"ASIA", "AMERICA", "1994-01-01", "1996-01-01", "1995-01-01", "1997-01-01"},
	6:  {"1994-01-01", "1996-01-01", "1995-01-01", "1997-01-01", "0.05", "0.02", "0.07", "0.04", "< 24", "< 25"},
	7:  {"FRANCE", "JAPAN", "GERMANY", "PERU"},
	8:  {"BRAZIL", "INDIA", "AMERICA", "ASIA", "ECONOMY ANODIZED STEEL", "STANDARD POLISHED TIN"},
	9:  {"green", "navy"},
	10: {"1993-10-01", "1994-06-01", "1994-01-01", "1994-09-01"},
	11: {"GERMANY", "BRAZIL"},
	12: {"'MAIL', 'SHIP'", "'RAIL', 'TRUCK'", "1994-01-01", "1996-01-01", "1995-01-01", "1997-01-01"},
	13: {"special", "pending", "requests", "accounts"},
	14: {"1995-09-01", "1997-03-01", "1995-10-01", "1997-04-01"},
	15: {"1996-01-01", "1994-07-01", "1996-04-01", "1994-10-01"},
	16: {"Brand#45", "Brand#21", "MEDIUM POLISHED", "LARGE BRUSHED", "49, 14, 23, 45, 19, 3, 36, 9", "7, 31, 12, 48, 26, 40, 2, 17"},
	17: {"Brand#23", "Brand#41", "MED BOX", "LG JAR"},
	18: {"> 300", "> 313"},
	19: {
		"Brand#12", "Brand#53", "Brand#23", "Brand#14", "Brand#34", "Brand#42",
		">= 10", ">= 17", "<= 10 +", "<= 17 +", ">= 20", ">= 24", "<= 20 +", "<= 24 +", ">= 1", ">= 6", "<= 1 +", "<= 6 +",
	},
	20: {"forest", "ivory", "1994-01-01", "1996-01-01", "1995-01-01", "1997-01-01", "CANADA", "KENYA"},
	21: {"SAUDI ARABIA", "VIETNAM"},
	22: {"'13', '31', '23', '29', '30', '18', '17'", "'10', '34', '21', '15', '27', '12', '25'"},
}

// substitution changes the constants that some columns of TPC-DS are compared with.
type substitution struct {
	comparison *regexp.Regexp
	change     func(constant string) string
	// alone leaves a query as it is if it has several different constants: those are its structure.
	alone bool
	// unless, if not empty, is a column whose values depend on these.
	unless string
}

const constantPattern = `(?:'[^']*'|\d+)`

var (
	// term is a constant, with the sign before it if it is an offset from another, as in 1999 + 2.
	term = regexp.MustCompile(`(?:[+-]\s*)?` + constantPattern)
	// dated is a date or the name of a quarter.
	dated = regexp.MustCompile(`'\d{4}(?:-\d\d-\d\d|Q\d)'`)
)

func compared(columns string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b(?:` + columns + `)\s*(?:=|\sin\s*\(|\sbetween\s)\s*` + constantPattern + `(?:\s*(?:[,+-]|and)\s*` + constantPattern + `)*`)
}

// Sales run from 1998 to 2002, and some queries look a year back or two ahead. So time moves a year towards the middle.
var (
	otherYear  = towardsMiddle(2000, 1)
	otherMonth = towardsMiddle(1200, 12) // counted from 1900
)

var substitutionsDS = []substitution{
	{comparison: compared("d_year|dyear|syear|year_|ss_sold_year"), change: otherYear},
	{comparison: compared("d_month_seq"), change: otherMonth},
	{comparison: compared("d_moy"), change: towardsMiddle(12, 1), alone: true},
	{comparison: compared("i_manager_id|i_manufact_id|hd_dep_count|ss_list_price|ss_coupon_amt|ss_wholesale_cost"), change: plus(1)},
	{comparison: compared("ss_store_sk"), change: plus(-2)},
	{comparison: compared("i_category"), unless: "i_class", change: next("Books,Children,Electronics,Home,Jewelry,Men,Music,Shoes,Sports,Women")},
	{comparison: compared("ca_state"), change: next("AR,CA,CO,CT,GA,IA,IL,IN,KY,LA,MN,MS,ND,NJ,NM,OH,OK,OR,TX,VA,WA,WI")},
	{comparison: compared("ca_city"), change: next("Edgewood,Oakland")},
	{comparison: compared("cd_gender"), change: next("F,M")},
	{comparison: compared("cd_marital_status"), change: next("D,M,S,U,W")},
	{comparison: compared("cd_education_status"), change: next("Primary,Secondary,College,2 yr Degree,4 yr Degree,Advanced Degree,Unknown")},
	{comparison: compared("i_color"), change: next("peach,navy,slate,blanched,burnished,orchid")},
	{comparison: compared("r_reason_desc"), change: next("reason 28,reason 29")},
}

// otherDS moves each constant of the kinds above to a neighbour.
func otherDS(sql string) string {
	sql = dated.ReplaceAllStringFunc(sql, func(date string) string { return "'" + otherYear(date[1:5]) + date[5:] })
	for _, s := range substitutionsDS {
		constants := map[string]bool{}
		changed := s.comparison.ReplaceAllStringFunc(sql, func(comparison string) string {
			return term.ReplaceAllStringFunc(comparison, func(constant string) string {
				if constant[0] == '+' || constant[0] == '-' {
					return constant
				}
				constants[constant] = true
				return s.change(constant)
			})
		})
		if (!s.alone || len(constants) == 1) && (s.unless == "" || !compared(s.unless).MatchString(sql)) {
			sql = changed
		}
	}
	return sql
}

func towardsMiddle(middle, step int) func(string) string {
	return func(constant string) string {
		if n, _ := strconv.Atoi(constant); n >= middle {
			return plus(-step)(constant)
		}
		return plus(step)(constant)
	}
}

func plus(step int) func(string) string {
	return func(constant string) string {
		n, _ := strconv.Atoi(constant)
		return strconv.Itoa(n + step)
	}
}

// next gives each string of a list the one after it, and the last the first.
func next(list string) func(string) string {
	values := strings.Split(list, ",")
	return func(constant string) string {
		if i := slices.Index(values, strings.Trim(constant, "'")); i >= 0 {
			return "'" + values[(i+1)%len(values)] + "'"
		}
		return constant
	}
}
