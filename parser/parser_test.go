package parser

import (
	"slices"
	"strings"
	"testing"

	"github.com/dowser/dowser/types"
)

func TestStatementsKeepTheirOwnText(t *testing.T) {
	for sql, want := range map[string][]string{
		"":                                 nil,
		" ; -- nothing":                    nil,
		"SELECT 'é;'; \n SHOW a;;SELECT 2": {"SELECT 'é;'", "SHOW a", "SELECT 2"},
	} {
		statements, err := Parse(sql)
		var got []string
		for _, s := range statements {
			got = append(got, s.Text)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", sql, got, err)
		}
	}
}

func TestErrors(t *testing.T) {
	padding := strings.Repeat(" ", maxEstimate)
	for _, c := range []struct {
		sql      string
		code     types.Code
		position int
	}{
		{"SELEC 1", types.SyntaxError, 1},
		{"SELECT 'éé' FROM FROM", types.SyntaxError, 20},
		{"SELECT 'é' +", types.SyntaxError, 14},
		{"SELECT 'é', 'open" + padding, types.SyntaxError, 14},
		{"SELECT 1\x00; SELECT 2", types.CharacterNotInRepertoire, 0},
		{"SELECT '\xff'", types.CharacterNotInRepertoire, 0},
		{`SELECT E'\xff'`, types.CharacterNotInRepertoire, 0},
		{"SELECT 1" + strings.Repeat(" ", MaxLength), types.ProgramLimitExceeded, 0},
	} {
		_, err := Parse(c.sql)
		if types.CodeOf(err) != c.code || types.AsError(err).Position != c.position {
			t.Errorf("%.30q: got %#v, want %s at %d", c.sql, err, c.code, c.position)
		}
	}
}

// nesting is a statement that grows a level deeper with each repeat of open and shut.
type nesting struct{ start, open, middle, shut string }

func (n nesting) sql(levels int) string {
	return n.start + strings.Repeat(n.open, levels) + n.middle + strings.Repeat(n.shut, levels)
}

var nestings = []nesting{
	{"SELECT ", "1+", "1", ""},
	{"SELECT ", "NOT ", "a", ""},
	{"SELECT ", "f(", "1", ")"},
	{"SELECT ", "(SELECT ", "1", ")"},
	{"SELECT ", "ARRAY[", "1", "]"},
	{"SELECT ", "CASE WHEN a THEN ", "1", " END"},
	{"SELECT a", "::b", "", ""},
	{"SELECT a", " ISNULL", "", ""},
	{"SELECT a", " IN (1,2)", "", ""},
	{"SELECT a", "+t.or", "", ""},
	{"SELECT a", "+t.end", "", ""},
	{"SELECT a", "+(t.case)+t.when", "", ""},
	{"SELECT a", " BETWEEN 1 AND 2 ISNULL", "", ""},
	{"SELECT a", "+CASE WHEN a OR b THEN 1 END", "", ""},
	{"SELECT 1,2", " UNION SELECT 1,2", "", ""},
	{"SELECT 1", " UNION SELECT 1 case", "", ""},
	{"SELECT 1", " UNION SELECT 1 end", "", ""},
	{"SELECT FROM a", " JOIN b ON c OR d", "", ""},
}

func TestDeepStatementsAreRefused(t *testing.T) {
	for _, n := range nestings {
		if _, err := Parse(n.sql(50)); err != nil {
			t.Errorf("%q, 50 levels: %v", n.open, err)
		}
		width := len(n.open + n.shut)
		for _, levels := range []int{3 * MaxDepth, maxEstimate/width + 3*MaxDepth, min(40_000, MaxLength/width-20)} {
			if _, err := Parse(n.sql(levels)); types.CodeOf(err) != types.StatementTooComplex {
				t.Errorf("%q, %d levels: got %v", n.open, levels, err)
			}
		}
	}
}

func TestLongFlatStatementsAreParsed(t *testing.T) {
	for _, sql := range []string{
		"SELECT a IN (" + strings.Repeat("-12345,", 100_000) + "0)",
		"SELECT " + strings.Repeat("t.a = 1 AND b BETWEEN 1 AND 2 OR ", 6_000) + "true",
		"VALUES " + strings.Repeat("(1+1,'a'),", 12_000) + "(0,'b')",
		"SELECT CASE " + strings.Repeat("WHEN a = 1 THEN 2 ", 12_000) + "END",
		strings.Repeat("SELECT 1 UNION SELECT 2;", 12_000),
	} {
		if _, err := Parse(sql); err != nil {
			t.Errorf("%.40s: %v", sql, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, n := range nestings {
		f.Add(n.start, n.open, n.middle, n.shut, uint16(3))
	}
	f.Add("SELECT 'é'; ", "'\xff", "\x00", `U&"\d800"`, uint16(1))
	f.Fuzz(func(t *testing.T, start, open, middle, shut string, levels uint16) {
		sql := nesting{start, open, middle, shut}.sql(min(int(levels), MaxLength/(len(open+shut)+1)))
		statements, err := Parse(sql)
		if err != nil {
			if told := types.AsError(err); told.Code == types.InternalError || told.Position > len(sql)+1 {
				t.Fatalf("got %#v", told)
			}
		}
		for _, s := range statements {
			if s.Tree == nil || s.Text == "" {
				t.Fatalf("got %v", s)
			}
		}
	})
}
