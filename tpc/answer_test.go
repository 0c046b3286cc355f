package tpc

import (
	"strings"
	"testing"
)

func TestDiffers(t *testing.T) {
	answer := func(text string) (a Answer) {
		for row := range strings.SplitSeq(text, ";") {
			a.Rows = append(a.Rows, strings.Split(row, ","))
		}
		return a
	}
	for _, c := range []struct {
		got, want string
		same      bool
	}{
		{"1,a;1,b", "1,b;1,a", true},
		{"1.50", "1.5", true},
		{"2", "2.00", true},
		{"0.3333333333333", "0.33333333333334", true},
		{"0.333333", "0.333334", false},
		{"9007199254740993", "9007199254740992", false},
		{"1,a;2,b", "2,b;1,a", false},
		{"1,a;1,a", "1,a;1,b", false},
		{"1", "1;1", false},
		{"", Null, false},
	} {
		if err := answer(c.got).Differs(answer(c.want), 0); (err == nil) != c.same {
			t.Errorf("%q against %q: got %v", c.got, c.want, err)
		}
	}
}
