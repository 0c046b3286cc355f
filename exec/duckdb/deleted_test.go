package duckdb

import (
	"math/rand/v2"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// The first batches search the bitmaps, and the later ones use sieves, folded or not.
func TestMarksEqualTheBitmaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	const span = 1 << 20
	loan := &deletionsLoan{files: []Deletions{{}, {Rows: roaring64.New()}}}
	for _, count := range []int{1, 100, 200_000} {
		for _, first := range []int64{0, 777, 1 << 33} {
			rows := roaring64.New()
			for range count {
				rows.Add(uint64(first + random.Int64N(span)))
			}
			loan.files, loan.deleted = append(loan.files, Deletions{rows, first}), loan.deleted+int64(count)
		}
	}
	files, rows, marks := make([]int64, BatchRows), make([]int64, BatchRows), make([]int32, BatchRows)
	for batch := range 100 {
		want := make([]int32, BatchRows)
		for i := range files {
			files[i], rows[i] = random.Int64N(int64(len(loan.files)+2))-1, random.Int64N(3*span)
			if files[i] < 2 || files[i] >= int64(len(loan.files)) {
				continue
			}
			f := loan.files[files[i]]
			if i%4 == 0 {
				rows[i] = int64(f.Rows.Maximum()) - f.FirstRow
			}
			if f.Rows.Contains(uint64(f.FirstRow + rows[i])) {
				want[i] = 1
			}
		}
		loan.mark(files, rows, marks)
		for i := range marks {
			if marks[i] != want[i] {
				t.Fatalf("batch %d: row %d of file %d is marked %d", batch, rows[i], files[i], marks[i])
			}
		}
		if sieved := loan.sieves != nil; batch == 0 && sieved || batch == 99 && !sieved {
			t.Errorf("batch %d: sieves made: %t", batch, sieved)
		}
	}
}
