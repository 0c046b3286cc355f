package tpc_test

import (
	"strconv"

	"github.com/dowser/dowser/tpc"
)

// checkOtherConstants follows one run of the queries, which gave these answers. With other constants
// they must be the same queries to dowser.queries, give rows about as often, and mostly give other ones.
func (s suite) checkOtherConstants(answers []tpc.Answer) {
	var filled, othersFilled, differing int
	for i, answer := range answers {
		other := s.ask(s.others[i])
		filled, othersFilled = filled+min(len(answer.Rows), 1), othersFilled+min(len(other.Rows), 1)
		if other.Differs(answer) != nil {
			differing++
		}
	}
	if othersFilled < filled*9/10 || differing < filled*3/4 {
		s.Errorf("%d queries give rows, %d do with other constants, and %d give other rows", filled, othersFilled, differing)
	}
	if got := s.ask("SELECT count(*) FROM dowser.queries WHERE calls = 2").Rows[0][0]; got != strconv.Itoa(len(answers)) {
		s.Errorf("%s fingerprints have two calls, of %d", got, len(answers))
	}
}
