package build

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
)

// Rows come back whole, in their buckets and in order, at every width of the packed sort key.
func TestSortAtEveryWidth(t *testing.T) {
	f := newFixture(t)
	random := rand.New(rand.NewPCG(1, 2))
	keys := []index.Column{{Name: "a", Type: of(types.Int4)}, {Name: "b", Type: of(types.Text)}, {Name: "c", Type: types.NumericOf(15, 2)}}
	for _, in := range []input{
		{lastSource: 0, sourceRows: 1}, {lastSource: 7, sourceRows: 15}, {lastSource: 7, sourceRows: 16}, {lastSource: 127, sourceRows: 1<<24 - 1},
		{lastSource: 255, sourceRows: 1 << 24}, {lastSource: math.MaxInt32, sourceRows: 1<<32 - 1}, {lastSource: math.MaxInt32, sourceRows: math.MaxInt64},
	} {
		for _, buckets := range []int{1, 3, 256, 257, MaxBuckets} {
			var values []string
			var want, got [][2]int64
			for i := range 60 {
				file, row := random.Int64N(int64(in.lastSource)+1), random.Int64N(in.sourceRows)
				if i == 0 {
					file, row = int64(in.lastSource), in.sourceRows-1
				}
				want = append(want, [2]int64{file, row})
				values = append(values, fmt.Sprintf("(%d, '%d', %d.5::DECIMAL(15, 2), %d::INTEGER, %d::BIGINT)", i%3-1, i%2, i%4-2, file, row))
			}
			in.sql = "FROM (VALUES " + strings.Join(values, ", ") + ") v(c0, c1, c2, _dowser_file, _dowser_row)"
			rows, err := f.sortedRows(t.Context(), index.Contents{Buckets: buckets, Definition: index.Definition{Kind: index.Covering, Keys: keys}}, in)
			f.must(err)
			table, err := types.Collect(rows, 6)
			f.must(err)
			for _, row := range table {
				got = append(got, [2]int64{row[3].Int(), row[4].Int()})
				if bucket := types.Bucket(row[:3], typesOf(keys), buckets); row[5].Int() != int64(bucket) {
					t.Fatalf("%v belongs in bucket %d of %d", row, bucket, buckets)
				}
			}
			if !slices.IsSortedFunc(table, func(a, b []types.Value) int {
				return slices.CompareFunc(slices.Concat(a[5:], a[:5]), slices.Concat(b[5:], b[:5]), types.Compare)
			}) {
				t.Errorf("out of order: %v", table)
			}
			byLineage := func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) }
			slices.SortFunc(got, byLineage)
			if slices.SortFunc(want, byLineage); !slices.Equal(got, want) {
				t.Errorf("got lineage %v, want %v", got, want)
			}
		}
	}
}
