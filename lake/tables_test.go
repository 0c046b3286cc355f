package lake

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/types"
)

func TestDiscovery(t *testing.T) {
	for _, c := range []struct {
		content files
		want    string
	}{
		{files{"a.parquet": orders, "b/x.parquet": orders, "c.parquet/x.parquet": orders}, "public.a public.b public.c"},
		{files{"t/2024/01/x.parquet": orders, "t/2025/x.parquet": cities}, "public.t"},
		{files{"t/jan.parquet": orders, "t/feb.parquet": orders, "t/odd.parquet": cities}, "public.t"},
		{files{"t/part-0.parquet": orders, "t/odd.parquet": cities}, "public.t"},
		{files{"t/eu/x.parquet": orders, "t/us/x.parquet": orders}, "public.t"},
		{files{"s/part.parquet": orders, "s/cities/x.parquet": cities}, "s.cities s.part"},
		{files{"s/orders/x.parquet": orders}, "s.orders"},
		{files{"s/orders/x.parquet": orders, "s/cities.parquet": cities[:9]}, "s.cities s.orders"},
		{files{"t/000000_0": orders, "u/export": orders, "v/LICENSE": []byte("text")}, "public.t public.u"},
		{files{"_t/x.parquet": orders, ".t.parquet": orders, "u/_tmp/x.parquet": orders, "e.parquet": nil}, ""},
		{files{"k=1/x.parquet": orders, "k=2/x.parquet": orders}, "public.sea"},
		{files{"part-0.parquet": orders, "part-1.parquet": orders}, "public.sea"},
		{files{"2024_sales.parquet": orders}, "public.2024_sales"},
	} {
		f := newFixture(t, c.content)
		tables, err := f.Tables(t.Context())
		f.must(err)
		var names []string
		for _, name := range tables {
			names = append(names, name.Schema+"."+name.Name)
		}
		f.equal(strings.Join(names, " "), c.want)
	}
}

func TestLakeOfOneFile(t *testing.T) {
	f := newFixture(t, files{"a.parquet": orders, "b.parquet": orders})
	single, err := Open(f.at("a.parquet"), Options{})
	f.must(err)
	defer single.Close()
	g := &fixture{T: t, Lake: single}
	s := g.table("a")
	f.equal(s.Path(s.Files[0]), f.at("a.parquet"))
	g.wantError("b", types.UndefinedTable)
}

func TestProblems(t *testing.T) {
	type textID struct {
		ID string `parquet:"id"`
	}
	f := newFixture(t, files{
		"conflict/1.parquet": orders, "conflict/2.parquet": encode(textID{"x"}),
		"damaged/1.parquet": orders, "damaged/2.parquet": []byte("PAR1\xff\xff\x02\x00\x00\x00PAR1"),
		"deep/a=1/t/_delta_log/0.json": []byte("{}"), "deep/a=1/t/1.parquet": orders,
		"good/1.parquet": orders, "good/2.csv": []byte("1,a"), "good/3.tmp": orders, "good/README.md": []byte("hello"),
		"odd/0.parquet": cities, "odd/1.parquet": orders, "odd/2.parquet": orders,
		"twice/1.parquet": orders, "twice.parquet": orders,
	})
	f.wantError("conflict", types.DatatypeMismatch, `"id"`, "conflict/1.parquet", "conflict/2.parquet")
	f.wantError("damaged", types.DataCorrupted, "damaged/2.parquet")
	f.wantError("deep", types.FeatureNotSupported, "delta", "deep/a=1/t")
	f.wantFiles("good", "1.parquet")
	if _, err := f.Snapshot(t.Context(), TableName{DefaultSchema, "none"}); !errors.Is(err, ErrNoTable) {
		t.Errorf("an unknown table: %v", err)
	}
	f.wantProblems("conflict:conflict/2.parquet:42804 damaged:damaged/2.parquet:XX001 deep:deep/a=1/t:0A000 " +
		"good:good/2.csv:0A000 good:good/3.tmp:0A000 odd:odd/0.parquet:42804 twice:twice.parquet:42P07")
}

func textOf(v types.Value, t types.Type) string {
	if v.IsNull() {
		return "NULL"
	}
	return string(types.AppendText(nil, v, t, time.UTC))
}

func TestPartitions(t *testing.T) {
	for want, folders := range map[string][]string{
		"k bigint -1 5 NULL":          {"k=-1", "k=5", "k=" + hiveNull},
		"k text 007 8":                {"k=007", "k=8"},
		"k text 99999999999999999999": {"k=99999999999999999999"},
		"k date 2024-02-29":           {"k=2024-02-29"},
		"k text 2023-02-29":           {"k=2023-02-29"},
		"k text 100% a/b=c+d":         {"k=100%", "k=a%2Fb%3Dc+d"},
		"a bigint 1 2, b text x NULL": {"a=1/b=x", "a=2"},
		"K bigint 1 2":                {"K=1", "k=2"},
		"":                            {"id=7"},
		"k timestamp without time zone 2024-01-01 10:00:00": {"k=2024-01-01 10%3A00%3A00"},
	} {
		content := files{}
		for _, folder := range folders {
			content["t/"+folder+"/x.parquet"] = orders
		}
		f := newFixture(t, content)
		s := f.table("t")
		var got []string
		for i, column := range s.Columns {
			if column.Partition {
				text := column.Name + " " + column.Type.String()
				for _, file := range s.Files {
					text += " " + textOf(file.Partition[i], column.Type)
				}
				got = append(got, text)
			}
		}
		f.equal(strings.Join(got, ", "), want)
	}
}

func TestKeyHeldBySomeFiles(t *testing.T) {
	type note struct {
		Note string `parquet:"note"`
	}
	f := newFixture(t, files{"t/id=1/x.parquet": encode(order{1, "a"}), "t/id=2/x.parquet": encode(note{"b"})})
	s := f.table("t")
	f.equal(fmt.Sprint(s.Columns[0].Type, s.Columns[0].Partition, s.Files[1].Partition[0].Int()), "integer true 2")
	f.write("t/id=1/y.parquet", orders)
	f.wantError("t", types.DatatypeMismatch, "t/id=1/y.parquet")
}

func TestColumnsMerge(t *testing.T) {
	type (
		narrowPart struct{ A int32 }
		widePart   struct{ B, A int64 }
		before     struct {
			ID    int32        `parquet:"id"`
			Parts []narrowPart `parquet:"parts,list"`
		}
		after struct {
			Added bool       `parquet:"added"`
			Parts []widePart `parquet:"parts,list"`
			ID    int64      `parquet:"ID,decimal(2:10)"`
		}
	)
	f := newFixture(t, files{"t/1.parquet": encode(before{ID: 3}), "t/2.parquet": encode(after{ID: 150}), "t/3.parquet": encode(before{ID: 4})})
	s := f.table("t")
	var got []string
	for _, column := range s.Columns {
		got = append(got, column.Name+" "+column.Type.String())
	}
	f.equal(strings.Join(got, ", "), "id numeric(12,2), parts struct(A bigint, B bigint)[], added boolean")
	f.equal(fmt.Sprint(s.Files[0].Layout.Position, s.Files[1].Layout.Position), "[0 1 -1] [2 1 0]")
	f.equal(textOf(s.Files[0].Stats[0].Max, s.Columns[0].Type), "3.00")
	if s.Files[0].Layout != s.Files[2].Layout || !s.Files[0].Stats[2].OnlyNulls {
		t.Error("like files must share a layout, and a missing column is NULL")
	}
}

func TestStoredTypesSplitLayouts(t *testing.T) {
	type (
		tiny  struct{ N int8 }
		small struct{ N int16 }
	)
	s := newFixture(t, files{"t/1.parquet": encode(tiny{1}), "t/2.parquet": encode(small{300})}).table("t")
	if s.Files[0].Layout == s.Files[1].Layout {
		t.Error("files of 8 and 16 bits share a layout")
	}
}

func TestLossyTypesConflict(t *testing.T) {
	for _, pair := range [][2]types.Type{
		{types.Of(types.Int8), types.Of(types.Float8)},
		{types.NumericOf(38, 0), types.NumericOf(5, 2)},
		{types.Of(types.Timestamp), types.Of(types.TimestampTZ)},
		{types.ArrayOf(types.Of(types.Text)), types.ArrayOf(types.Of(types.Bytea))},
	} {
		if wide, ok := widen(pair[0], pair[1]); ok {
			t.Errorf("%s and %s widen to %s", pair[0], pair[1], wide)
		}
	}
}

func TestPublicFiles(t *testing.T) {
	archive, err := os.Open("../../shared/tables/parquet.tar.gz")
	if err != nil {
		t.Skipf("the public test tables are absent: %v", err)
	}
	defer archive.Close()
	f := newFixture(t, nil)
	var expected struct {
		Tables map[string]struct{ Latest struct{ Rows int64 } }
	}
	answers, err := os.ReadFile("../../shared/tables/expected.json")
	f.must(err)
	f.must(json.Unmarshal(answers, &expected))
	unzipped, err := gzip.NewReader(archive)
	f.must(err)
	for items := tar.NewReader(unzipped); ; {
		item, err := items.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		f.must(err)
		if item.Typeflag != tar.TypeReg {
			continue
		}
		data, err := io.ReadAll(items)
		f.must(err)
		f.write(path.Base(item.Name), data)
		got := f.table(tableNameOf(path.Base(item.Name))).Files[0].Rows
		f.equal(fmt.Sprint(item.Name, got), fmt.Sprint(item.Name, expected.Tables[item.Name].Latest.Rows))
	}
}
