package format

// Tally places a version among the commits of its table. The zero value is that of a format which does not say.
type Tally struct {
	// Table tells the table from any other that has lain in its place.
	Table string
	// Counted is set if commits can be counted. Mark then grows with each: by one, unless there are Marks.
	Counted bool
	Mark    int64
	// Marks has the Mark of each commit that the table remembers.
	Marks []int64
}

// Since counts the commits after the one that had a mark.
func (t Tally) Since(mark int64) (commits int64) {
	if t.Marks == nil {
		return max(t.Mark-mark, 0)
	}
	for _, m := range t.Marks {
		if m > mark && m <= t.Mark {
			commits++
		}
	}
	return commits
}
