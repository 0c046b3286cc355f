package lake

import (
	"github.com/dowser/dowser/lake/text"
	"github.com/dowser/dowser/types"
)

// noteGuesses keeps each guess about the files among the table's problems, and returns one warning for each topic.
func (r *reading) noteGuesses(entries []*entry, files []*textFile, readings []*text.Reading) (warnings []*types.Error) {
	var firsts []text.Guess
	counts := map[string]int{}
	for i, f := range files {
		if readings[i] == nil {
			continue
		}
		for _, g := range readings[i].Guesses(f.Outcome) {
			r.guesses = append(r.guesses, fault{entries[i].path, types.Errorf(types.Warning, "%s", g.Message)})
			if counts[g.Topic]++; counts[g.Topic] == 1 {
				firsts = append(firsts, g)
			}
		}
	}
	for _, g := range firsts {
		warning := types.Errorf(types.Warning, "%s", g.Message)
		if n := counts[g.Topic]; n > 1 {
			warning = types.Errorf(types.Warning, "%s (dowser.problems lists %d more like it)", g.Message, n-1)
		}
		warnings = append(warnings, warning)
	}
	return warnings
}
