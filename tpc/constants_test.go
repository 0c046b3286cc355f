package tpc

import (
	"slices"
	"testing"
)

func TestOtherQueriesDiffer(t *testing.T) {
	for suite, want := range map[Suite][]int{H: nil, DS: {9, 76}} {
		queries, err := suite.Queries(t.Context())
		others, otherErr := suite.OtherQueries(t.Context())
		if err != nil || otherErr != nil {
			t.Fatal(err, otherErr)
		}
		var same []int
		for i := range queries {
			if queries[i] == others[i] {
				same = append(same, i+1)
			}
		}
		if !slices.Equal(same, want) {
			t.Errorf("%s: the unchanged queries are %v, want %v", suite, same, want)
		}
	}
}

func TestSubstitutionKeepsAQuerysSense(t *testing.T) {
	for sql, want := range map[string]string{
		"d_year IN (1999, 1999+1) AND d_moy = 12 AND x = 2000":               "d_year IN (2000, 2000+1) AND d_moy = 11 AND x = 2000",
		"d_month_seq BETWEEN 1212 + 12 AND 1212 + 23 OR d_year = 2002-1":     "d_month_seq BETWEEN 1200 + 12 AND 1200 + 23 OR d_year = 2001-1",
		"d_moy = 1 OR d_moy = 12 OR d_date = '2000-01-27' OR q = '1999Q1'":   "d_moy = 1 OR d_moy = 12 OR d_date = '1999-01-27' OR q = '2000Q1'",
		"i_category IN ('Women', 'Books') AND ca_state = 'GA'":               "i_category IN ('Books', 'Children') AND ca_state = 'IA'",
		"i_category = 'Women' AND i_class = 'maternity' AND cd_gender = 'M'": "i_category = 'Women' AND i_class = 'maternity' AND cd_gender = 'F'",
	} {
		if got := otherDS(sql); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}
