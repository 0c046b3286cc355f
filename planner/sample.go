package planner

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// A SYSTEM sample is a few runs of adjacent rows, if most row groups can then be left unread.
const (
	minRuns, maxRuns = 32, 128
	// There is a run for every groupsPerRun row groups.
	groupsPerRun = 4
	// maxRunShare is the largest sample that is taken in runs.
	maxRunShare = 0.25
)

// sampled returns the way to read a scan with TABLESAMPLE, and scales Rows to it.
func (d *Demand) sampled(params []types.Value) *Candidate {
	sample, table := d.Scan.Sample, d.Scan.Table
	percent, _ := eval.Value(sample.Percent, params)
	seed, _ := eval.Value(sample.Seed, params)
	share := percent.Float() / 100
	if percent.IsNull() || !(share > 0 && share <= 1) {
		return d.candidate(nil, &plan.Access{Files: d.files})
	}
	d.Rows *= share
	groups := 0
	for _, f := range table.Files {
		groups += max(f.RowGroups, 1)
	}
	if !sample.System || seed.IsNull() || share > maxRunShare || groups < minRuns*groupsPerRun {
		return d.candidate(nil, &plan.Access{Files: d.files})
	}
	needed := map[*lake.File]bool{}
	for _, f := range d.files {
		needed[f] = true
	}
	random := rand.New(rand.NewPCG(math.Float64bits(seed.Float()), 0))
	stretches := sampleRuns(table.Files, min(groups/groupsPerRun, maxRuns), share, random)
	c := d.candidate(nil, &plan.Access{Files: d.files})
	c.Access = &plan.Access{Found: &plan.Found{Stretches: slices.DeleteFunc(stretches, func(s plan.Stretch) bool { return !needed[s.File] })}}
	read := min(share+float64(len(stretches))/float64(groups), 1)
	c.Cost.Source, c.Cost.Bytes = c.Cost.Source*read, c.Cost.Bytes*read
	return c
}

// sampleRuns cuts the files' rows into equal parts, and takes a share of each from a random place in
// it. A run that passes the end of its part goes on at the start, so every row has the same chance.
func sampleRuns(files []*lake.File, parts int, share float64, random *rand.Rand) (stretches []plan.Stretch) {
	var total, passed int64
	for _, f := range files {
		total += f.Rows
	}
	take := func(from, to int64) {
		for from < to {
			f := files[0]
			if end := min(to, passed+f.Rows); from < end {
				stretches, from = append(stretches, plan.Stretch{File: f, First: from - passed, Last: end - passed - 1}), end
			} else {
				files, passed = files[1:], passed+f.Rows
			}
		}
	}
	for part := range int64(parts) {
		start, end := total*part/int64(parts), total*(part+1)/int64(parts)
		length := int64(float64(end-start)*share + random.Float64())
		from := start + random.Int64N(max(end-start, 1))
		take(start, start+from+length-end)
		take(from, min(from+length, end))
	}
	return stretches
}
