package iceberg

import (
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/lake/format/formattest"
	"github.com/dowser/dowser/types"
)

type publicTable struct {
	Metadata  string
	Current   string `json:"current_snapshot"`
	Latest    publicAnswer
	Snapshots []publicAnswer
}

type publicAnswer struct {
	ID, Unreadable string
	Rows           int64
	Aggregates     map[string]string
}

// TestPublicTables reads tables that other engines wrote, all copied from where they lay.
func TestPublicTables(t *testing.T) {
	raw, err := os.ReadFile(formattest.Shared(t, "expected.json"))
	check(t, err)
	var expected struct{ Tables map[string]json.RawMessage }
	check(t, json.Unmarshal(raw, &expected))
	root := formattest.Unpack(t, "iceberg")
	folders, err := os.ReadDir(root)
	check(t, err)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			var table publicTable
			check(t, json.Unmarshal(expected.Tables["iceberg/"+folder.Name()], &table))
			files := formattest.Folder(filepath.Join(root, folder.Name()))
			r := New(files, Options{}).(*reader)
			for _, r := range []*reader{r, New(files, Options{MetadataFile: table.Metadata}).(*reader)} {
				if version := checkAnswer(t, r, table.Latest); version.Name != table.Current {
					t.Errorf("the present is %s, want %s", version.Name, table.Current)
				}
			}
			for _, snapshot := range table.Snapshots {
				if snapshot.Unreadable == "" {
					checkAnswer(t, r, snapshot)
					continue
				}
				_, err := r.Read(t.Context(), format.At{Version: snapshot.ID})
				wantError(t, err, types.UndefinedFile, `manifest list "metadata/snap-`+snapshot.ID)
			}
		})
	}
}

func checkAnswer(t *testing.T, r *reader, want publicAnswer) *format.Version {
	at := format.At{Version: want.ID}
	version, err := r.Read(t.Context(), at)
	check(t, err)
	meta, err := r.source.current(t.Context())
	check(t, err)
	chosen, err := meta.choose(at)
	check(t, err)
	maker, err := newFieldMaker(meta)
	check(t, err)
	columns, err := maker.columns(chosen.schema)
	check(t, err)
	got := map[string]string{}
	for i, column := range columns {
		if column.Type.Kind.IsNested() {
			continue
		}
		var values []types.Value
		for _, file := range version.Files {
			values = append(values, liveValues(t, &builder{folder: r.folder, maker: maker}, file, i, column)...)
		}
		if int64(len(values)) != want.Rows {
			t.Fatalf("snapshot %s has %d rows, want %d", version.Name, len(values), want.Rows)
		}
		aggregate(got, column, values)
	}
	for name, value := range want.Aggregates {
		if got[name] != value && (got[name] != "" || !strings.HasPrefix(name, "count") || !nested(version, name)) {
			t.Errorf("snapshot %s: %s is %s, want %s", version.Name, name, got[name], value)
		}
	}
	return version
}

// nested reports whether an aggregate is of a nested column, which only the engine reads.
func nested(version *format.Version, aggregate string) bool {
	for _, column := range version.Columns {
		if strings.Contains(aggregate, `"`+column.Name+`"`) {
			return column.Type.Kind.IsNested()
		}
	}
	return false
}

// liveValues reads a column of a file as the version describes it, and holds each value to the file's bounds.
func liveValues(t *testing.T, b *builder, file *format.File, place int, column *field) (values []types.Value) {
	bounds := file.Bounds[place]
	check(t, b.withParquet(t.Context(), &entry{fileID: fileID{path: file.Path}, rows: file.Rows}, func(opened *parquetFile) error {
		part, err := findPart(opened, &entry{}, keyField{column})
		check(t, err)
		var stored []*parquet.Column
		if part.column != nil {
			stored = append(stored, part.column)
		}
		var n uint64
		return opened.scan(t.Context(), stored, func(row []parquet.Value) error {
			v, constant := file.Constants[place]
			if len(row) > 0 && !constant {
				v, _ = part.read(row[0])
			}
			if n++; file.Deleted == nil || !file.Deleted.Contains(n-1) {
				values = append(values, v)
			}
			if v.IsNull() && bounds.NoNulls || !v.IsNull() && (bounds.OnlyNulls || !bounds.Min.IsNull() && types.Compare(v, bounds.Min) < 0 || types.Compare(v, bounds.Max) > 0) {
				return fmt.Errorf("%s of column %s is outside %+v", spell(v, column.Type), column.Name, bounds)
			}
			return nil
		})
	}))
	return values
}

func aggregate(into map[string]string, column *field, values []types.Value) {
	count, sum, greatest := 0, new(big.Int), ""
	for _, v := range values {
		if v.IsNull() {
			continue
		}
		count, greatest = count+1, max(greatest, v.Str())
		if v.Kind().IsExact() {
			unscaled, _ := v.Numeric()
			sum.Add(sum, unscaled.Big())
		}
	}
	of := `("` + column.Name + `")`
	into["count"+of], into["max"+of] = fmt.Sprint(count), greatest
	into["sum"+of] = new(big.Rat).SetFrac(sum, types.Pow10(column.Type.Scale)).FloatString(column.Type.Scale)
}
