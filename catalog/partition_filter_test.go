package catalog

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dowser/dowser/types"
)

// domain is a column of the property test: its type, its values, and further values that only partitions have.
type domain struct {
	types.Type
	values, odd []string
}

var domains = []domain{
	{types.Of(types.Int4), strings.Fields("-10 -9 0 1 01 9 10 11 100"), []string{"x", NullPartition}},
	{types.Of(types.Text), []string{"", "A", "a", "a\x01", "ab", "abc", "b", "10", "9", "é"}, []string{NullPartition}},
	{types.NumericOf(5, 2), strings.Fields("-1.25 -1.2 0 0.05 1.2 1.20 9.99 10"), []string{"", NullPartition}},
}

// truth is SQL's logic, in which AND is the least and OR the greatest.
type truth int

const no, unknown, yes truth = -1, 0, 1

func truthOf(b bool) truth { return map[bool]truth{false: no, true: yes}[b] }

// judged is a filter, and what it should say of each row by types.Compare.
type judged struct {
	filter *PartitionFilter
	says   func(row []string) truth
}

func randomFilter(dice *rand.Rand, depth int) judged {
	if depth == 0 || dice.IntN(4) == 0 {
		return randomComparison(dice)
	}
	a, b := randomFilter(dice, depth-1), randomFilter(dice, depth-1)
	switch dice.IntN(5) {
	case 0:
		return judged{Not(a.filter), func(row []string) truth { return -a.says(row) }}
	case 1, 2:
		return judged{Or(a.filter, b.filter), func(row []string) truth { return max(a.says(row), b.says(row)) }}
	}
	return judged{And(a.filter, b.filter), func(row []string) truth { return min(a.says(row), b.says(row)) }}
}

func randomComparison(dice *rand.Rand) judged {
	column := dice.IntN(len(domains))
	d := domains[column]
	operators := []Operator{Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual, In, IsNull, Spelled, Matches}
	operator, texts := operators[dice.IntN(len(operators))], []string{d.values[dice.IntN(len(d.values))]}
	switch operator {
	case In:
		texts = append(texts, d.values[dice.IntN(len(d.values))], d.values[dice.IntN(len(d.values))])
	case Matches:
		texts[0] = []string{"", ".*", "^"}[dice.IntN(3)] + regexp.QuoteMeta(texts[0]) + []string{"", ".*", "|b", ".*?"}[dice.IntN(4)]
	default:
	}
	verdicts := map[string]truth{}
	for _, text := range slices.Concat(d.values, d.odd) {
		valid := slices.Contains(d.values, text)
		order := func(constant string) int {
			return types.Compare(PartitionValue(text, d.Type), PartitionValue(constant, d.Type))
		}
		switch {
		case operator == IsNull:
			verdicts[text] = truthOf(!valid)
		case operator == Spelled:
			verdicts[text] = truthOf(text == texts[0])
		case !valid:
			verdicts[text] = unknown
		case operator == Matches:
			verdicts[text] = truthOf(regexp.MustCompile("^(?:" + texts[0] + ")$").MatchString(text))
		case operator == In:
			verdicts[text] = truthOf(slices.ContainsFunc(texts, func(constant string) bool { return order(constant) == 0 }))
		default:
			c := order(texts[0])
			verdicts[text] = truthOf(map[Operator]bool{Equal: c == 0, NotEqual: c != 0, Less: c < 0, LessOrEqual: c <= 0, Greater: c > 0, GreaterOrEqual: c >= 0}[operator])
		}
	}
	return judged{Compare(fmt.Sprint("c", column), operator, texts...), func(row []string) truth { return verdicts[row[column]] }}
}

func TestRandomFiltersChooseWhatSQLWould(t *testing.T) {
	s := newPlace(t).open()
	table := partitioned(t, s, domains[0].String(), domains[1].String(), domains[2].String())
	rows := [][]string{nil}
	for _, d := range domains {
		var longer [][]string
		for _, row := range rows {
			for _, value := range slices.Concat(d.values, d.odd) {
				longer = append(longer, append(slices.Clone(row), value))
			}
		}
		rows = longer
	}
	add(t, s, table, rows...)
	dice := rand.New(rand.NewPCG(8, 8))
	for round := range 300 {
		f := randomFilter(dice, round%4)
		var chosen [][]string
		var want []string
		for _, row := range rows {
			if f.says(row) == yes {
				chosen, want = append(chosen, row), append(want, strings.Join(row, "/"))
			}
		}
		got := listed(t, s, table, f.filter)
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Fatalf("%s chose %d, want %d", f.filter, len(got), len(want))
		}
		if round%25 != 0 {
			continue
		}
		change(t, s, func(tx *Tx) error {
			n, err := tx.DropPartitions(table, f.filter)
			if n != int64(len(want)) || tx.PartitionCount(table) != int64(len(rows))-n {
				t.Errorf("%s dropped %d, want %d", f.filter, n, len(want))
			}
			return err
		})
		add(t, s, table, chosen...)
	}
}

func TestLongListsOnSeveralColumns(t *testing.T) {
	s := newPlace(t).open()
	table := partitioned(t, s, "integer", "integer")
	change(t, s, adding(table, grid(10, 2)...))
	var even []string
	for i := range 100 {
		even = append(even, strconv.Itoa(2*i))
	}
	if n, err := s.CountPartitions(t.Context(), table, And(Compare("c0", In, even...), Compare("c1", In, even...))); n != 25 || err != nil {
		t.Errorf("got %d, %v", n, err)
	}
}

func TestALongChainOfInequalities(t *testing.T) {
	s := newPlace(t).open()
	table := partitioned(t, s, "integer", "integer")
	change(t, s, adding(table, grid(10, 2)...))
	var notEven []*PartitionFilter
	for i := range 6000 {
		notEven = append(notEven, Compare("c0", NotEqual, strconv.Itoa(2*i)))
	}
	rand.New(rand.NewPCG(8, 8)).Shuffle(len(notEven), func(i, j int) { notEven[i], notEven[j] = notEven[j], notEven[i] })
	if n, err := s.CountPartitions(t.Context(), table, And(notEven...)); n != 50 || err != nil {
		t.Errorf("got %d, %v", n, err)
	}
}
