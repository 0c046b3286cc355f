package text

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/types"
)

func TestParquetHasTheTypesAndBounds(t *testing.T) {
	var file strings.Builder
	file.WriteString("n,wide,word,day\n")
	const rows = groupRows + 10
	for i := range rows {
		fmt.Fprintf(&file, "%d,%d000000000000000000.5,w%d,\n", i, i-5|1, i)
	}
	c := table{file: file.String()}
	columns, readings, err := c.plan(t, CSV)
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	outcome := must(Convert(t.Context(), c.files(CSV)[0], readings[0], &out))
	f := must(footer.Read(bytes.NewReader(out.Bytes()), int64(out.Len())))
	if kept := must(outcome.Footer()); kept.Checksum != f.Checksum {
		t.Error("the footer that was kept is not the file's")
	}
	if !types.StructOf(f.Fields...).Equal(types.StructOf(columns...)) || f.Rows != rows || f.RowGroups != 2 {
		t.Errorf("%d rows of %v in %d groups", f.Rows, f.Fields, f.RowGroups)
	}
	for i, want := range []string{"0 122889", "-5000000000000000000.5 122885000000000000000000.5", "w0 w99999"} {
		s, kind := f.Stats[i], f.Fields[i].Type
		if got := fmt.Sprintf("%s %s", types.AppendText(nil, s.Min, kind, nil), types.AppendText(nil, s.Max, kind, nil)); got != want || !s.NoNulls {
			t.Errorf("bounds of %s are %s, want %s", f.Fields[i].Name, got, want)
		}
	}
	if !f.Stats[3].OnlyNulls {
		t.Error("the empty column has values")
	}
}

func TestKeyFollowsMeaning(t *testing.T) {
	const file = "d;n\n01/02/2024;1.234\n"
	key := func(c table) string {
		c.file = file
		_, readings, err := c.plan(t, CSV)
		if err != nil {
			t.Fatal(err)
		}
		return readings[0].Key()
	}
	base := table{more: []string{"d;n\n13/02/2024;0,5\n"}}
	for name, c := range map[string]table{
		"order":    {more: []string{"d;n\n02/13/2024;0,5\n"}},
		"mark":     {more: []string{"d;n\n13/02/2024;0.5\n"}},
		"scale":    {more: []string{"d;n\n13/02/2024;0,55\n"}},
		"option":   {more: base.more, options: given{"null": "1.234"}},
		"declared": {more: base.more, columns: []types.Field{column("d", types.Date)}},
	} {
		if key(c) == key(base) {
			t.Errorf("another %s keeps the key", name)
		}
	}
	if key(table{more: append(base.more, "n;extra\n7,5;x\n")}) != key(base) {
		t.Error("a file that changes no meaning changes the key")
	}
}

// FuzzConvert requires that any bytes give Parquet or an error that names the file.
func FuzzConvert(f *testing.F) {
	for _, seed := range []string{orders, events, "T\n\na;b\n\"1,5\";01.13.2024 1:00 PM\nTotal;3", `[{"a":[[{"b":null}],[]]}]`} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, file string, progress uint8) {
		for _, format := range []string{CSV, JSON} {
			c := table{file: file, progress: Progress(progress % 3)}
			_, readings, err := c.plan(t, format)
			if err == nil && readings[0] != nil {
				_, err = Convert(t.Context(), c.files(format)[0], readings[0], io.Discard)
			}
			if err != nil && (types.CodeOf(err) == types.InternalError || !strings.Contains(err.Error(), "a."+format)) {
				t.Errorf("%s: %v", format, err)
			}
		}
	})
}
