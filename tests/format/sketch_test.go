package format

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/bloom/xxhash"

	"github.com/dowser/dowser/tests/harness"
)

const sketchSample = "testdata/sketches"

func TestRecordSketchSample(t *testing.T) {
	if *record == "" {
		t.Skip("only a new format needs a new sample")
	}
	l := harness.NewLake(t)
	for file, row := range map[string]string{"a": "5, 'Rex', 4.5, 0.5, INTERVAL 1 MONTH", "b": "6, 'Tom', 4.25, 'NaN'::DOUBLE, INTERVAL 2 DAY"} {
		l.Write("pets/"+file+".parquet", `SELECT id::INTEGER AS id, name, weight::DECIMAL(5,2) AS weight, share::DOUBLE AS share, age
			FROM (VALUES (1, 'A', 0, 0, NULL), (9, 'Z', 9, 1, NULL), (`+row+`)) AS v(id, name, weight, share, age)`)
	}
	setTimes(l)
	l.Exec(`CREATE INDEX sketches ON pets USING skipping (id bloom, name valuelist, share, weight bloom, age bloom, lower(name) bloom)`)
	l.Check(os.CopyFS(*record, os.DirFS(l.Root)))
}

// A change to a hash or to a filter's layout would lose these rows.
func TestStoredSketchesStillFindTheirRows(t *testing.T) {
	l := serveCopy(t, sketchSample)
	for where, name := range map[string]string{
		"id = 5": "Rex", "name = 'Tom'": "Tom", "share > 2": "Tom", "weight = 4.5": "Rex", "age = '30 days'": "Rex", "lower(name) = 'tom'": "Tom",
	} {
		l.Expect("SELECT name FROM pets WHERE "+where, []string{name}, "Files: 1 of 2", "using sketches")
	}
	l.Exec(`CALL dowser.verify_index('sketches')`)
}

func TestThePageIsEnoughToProbeAFilter(t *testing.T) {
	type row struct {
		ID struct {
			Filter [][]byte `parquet:"filter,list"`
		} `parquet:"id"`
		Source int32 `parquet:"_dowser_file"`
	}
	admits := func(filter []byte, id uint64) bool {
		hash := xxhash.Sum64(binary.LittleEndian.AppendUint64(nil, id))
		block := filter[32*((hash>>32)*uint64(len(filter)/32)>>32):]
		for i, salt := range []uint32{0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31} {
			if binary.LittleEndian.Uint32(block[4*i:])>>(uint32(hash)*salt>>27)&1 == 0 {
				return false
			}
		}
		return true
	}
	folder, m := openManifest(t, sketchSample)
	var files []string
	for _, r := range must(parquet.ReadFile[row](filepath.Join(folder, m.Files[0].Path))) {
		if admits(bytes.Join(r.ID.Filter, nil), 6) {
			files = append(files, m.Sources[slices.IndexFunc(m.Sources, func(s source) bool { return s.ID == r.Source })].Path)
		}
	}
	if !slices.Equal(files, []string{"b.parquet"}) {
		t.Errorf("6 may be in %q", files)
	}
}
