package rules_test

import (
	"slices"
	"strconv"

	"github.com/cockroachdb/datadriven"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
)

// addZOrder makes a covering index with a bucket for each cell of the square, and gives each file its cell's bounds.
func (w *world) addZOrder(d *datadriven.TestData) {
	const groupRows = 16 << 10
	side := number(d, "side")
	d.CmdArgs = append(d.CmdArgs, datadriven.CmdArg{Key: "buckets", Vals: []string{strconv.FormatInt(side*side, 10)}})
	w.addIndex(d)
	ix, table := w.indexes[len(w.indexes)-1], w.tables[word(d, "on")]
	ix.Kind, ix.Buckets = index.ZOrder, 1
	for i, f := range ix.Files {
		f.Bucket, f.RowGroups, f.Stats = 0, int(f.Rows/groupRows), slices.Clone(f.Stats)
		for key, cell := range []int64{int64(i) / side, int64(i) % side} {
			largest := table.Files[0].Stats[ix.Keys[key].Ordinal(table)].Max
			f.Stats[key].NoNulls = true
			f.Stats[key].Min = types.NewInt(largest.Kind(), cell*largest.Int()/side+1)
			f.Stats[key].Max = types.NewInt(largest.Kind(), (cell+1)*largest.Int()/side)
		}
	}
}
