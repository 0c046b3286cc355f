package iceberg

import (
	"fmt"
	"math"
	"slices"
	"testing"

	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

func TestTypesAndDefaults(t *testing.T) {
	const point = `{"type": "struct", "fields": [{"id": 2, "name": "x", "type": "int", "initial-default": 4}, {"id": 3, "name": "y", "type": "int"}]}`
	for column, want := range map[string]string{
		`boolean = true`:          `boolean true`,
		`int = null`:              `integer null`,
		`long = 9007199254740993`: `bigint 9007199254740993`,
		`float = 0.1`:             `real 0.1`,
		`double = -1e3`:           `double precision -1000`,
		`decimal(9, 2) = "14.20"`: `numeric(9,2) 14.20`,
		`date = "2017-11-16"`:     `date "2017-11-16"`,
		`string = " é\""`:         `text " é\""`,
		`fixed[2] = "00FF"`:       `bytea "\\x00ff"`,
		`unknown`:                 `text null`,

		`time = "22:31:08.123456"`:                               `time without time zone "22:31:08.123456"`,
		`timestamp = "2017-11-16"`:                               `timestamp without time zone "2017-11-16T00:00:00"`,
		`timestamptz = "2017-11-16T22:31:08.123456+00:00"`:       `timestamp with time zone "2017-11-16T22:31:08.123456+00:00"`,
		`timestamp_ns = "2017-11-16T22:31:08.123456389"`:         `timestamp without time zone "2017-11-16T22:31:08.123456"`,
		`timestamptz_ns = "2017-11-16T22:31:08.123456389+00:00"`: `timestamp with time zone "2017-11-16T22:31:08.123456+00:00"`,
		`uuid = "f79c3e09-677c-4bbd-a479-3f349cb785e7"`:          `uuid "f79c3e09-677c-4bbd-a479-3f349cb785e7"`,

		`{"type": "list", "element-id": 2, "element": "int"} = [1, null]`:                                               `integer[] [1,null]`,
		`{"type": "map", "key-id": 2, "key": "string", "value-id": 3, "value": "int"} = {"keys": ["a"], "values": [1]}`: `jsonb {"a":1}`,
		point + ` = {}`:       `jsonb {"x":4,"y":null}`,
		point + ` = {"3": 1}`: `jsonb {"x":4,"y":1}`,
	} {
		f := newFixture(t, "1 c "+column)
		f.save()
		version := f.present()
		c := version.Columns[0]
		if got := c.Type.Shown().String() + " " + spell(c.Default, c.Type); got != want || len(c.Children) != len(c.Type.Fields) {
			t.Errorf("%s is %s with %d children, want %s", column, got, len(c.Children), want)
		}
		if version.Name != "" || version.Files != nil {
			t.Errorf("a table without snapshots is %+v", version)
		}
	}
}

func TestOtherTypesAreRefusedByName(t *testing.T) {
	for column, phrase := range map[string]string{
		"variant": "variant", "geometry(srid:4326)": "geometry(srid:4326)", "decimal(39,0)": "decimal(39,0)", "quaternion": "quaternion",
		`{"type": "list", "element-id": 3, "element": "geography"}`: `"c.element" has an Iceberg type that is not supported: geography`,
	} {
		f := newFixture(t, "1 k int", "2 c "+column)
		f.save()
		f.wantError(format.At{}, types.FeatureNotSupported, phrase)
		f.evolve("1 k int")
		f.save()
		f.present()
	}
	f := newFixture(t, `1 k int = "many"`)
	f.save()
	f.wantError(format.At{}, types.DataCorrupted, `the default of column "k"`)
}

func TestIdentityFollowsValues(t *testing.T) {
	f := newFixture(t, "1 a int", "2 b int")
	identities := func(mapping string, columns ...string) (all []string) {
		f.evolve(columns...)
		if mapping != "" {
			f.meta["properties"] = object{nameMappingProperty: mapping}
		}
		f.save()
		for _, column := range f.present().Columns {
			all = append(all, column.Identity+column.Revision)
		}
		return all
	}
	f.commit(data(f, 1, key{1}).with(between(1, 1)))
	first := identities("", "1 a int", "2 b int")
	if got := identities("", "1 c long", "2 b int"); !slices.Equal(got, first) {
		t.Errorf("a rename made %q of %q", got, first)
	}
	if got := identities(`[{"field-id": 1, "names": ["a", "c"]}, {"field-id": 2, "names": ["b"]}]`, "1 c long", "2 b int"); got[0] == first[0] || got[1] != first[1] {
		t.Errorf("a name mapping that follows the rename made %q of %q", got, first)
	}
	if stored := f.present().Columns[0].Stored; !slices.Equal(stored, []string{"a", "c"}) {
		t.Errorf("the stored names are %q", stored)
	}
	if got := identities(`[{"field-id": 1, "names": ["c"]}, {"field-id": 3, "names": ["a"]}]`, "1 c long", "3 a int"); slices.Contains(first, got[0]) || slices.Contains(first, got[1]) {
		t.Errorf("a column that lost its stored name, and a new one, are %q after %q", got, first)
	}
	if bounds := f.present().Files[0].Bounds[0]; !bounds.Min.IsNull() || bounds.NoNulls {
		t.Errorf("it keeps the bounds %+v", bounds)
	}
}

// A file without field IDs gives a field other values when the mapping takes a name from it, or gives it another.
func TestRevisionFollowsTheNameMapping(t *testing.T) {
	for _, c := range []struct {
		why, names string
		renames    []string
		revised    bool
	}{
		{"as it always was", `["a"]`, nil, false},
		{"renamed, perhaps to the name of a file's unmapped column", `["a", "c"]`, []string{"c"}, true},
		{"renamed and back", `["a", "c", "a"]`, []string{"c", "a"}, true},
		{"renamed to a dropped column's name", `["a", "b"]`, []string{"b"}, true},
		{"lost a later name", `["a", "d"]`, []string{"c", "d"}, true},
		{"lost every name", `[]`, nil, true},
		{"given a name that it never had", `["a", "x"]`, nil, true},
		{"left out", "", nil, true},
	} {
		f := newFixture(t, "1 a int", "2 b int")
		f.commit(data(f, 1, key{1}))
		for _, name := range c.renames {
			f.evolve("1 " + name + " int")
		}
		f.meta["properties"] = object{nameMappingProperty: "[]"}
		if c.names != "" {
			f.meta["properties"] = object{nameMappingProperty: `[{"field-id": 1, "names": ` + c.names + `}]`}
		}
		f.save()
		if column := f.present().Columns[0]; column.Identity != "1" || (column.Revision != "") != c.revised {
			t.Errorf("%s: the identity is %q, and the revision %q", c.why, column.Identity, column.Revision)
		}
	}
}

func TestIdentityPartitionsAreConstants(t *testing.T) {
	id := uuid.MustParse("f79c3e09-677c-4bbd-a479-3f349cb785e7")
	price, err := ice.StringLiteral("-14.20").To(ice.DecimalTypeOf(9, 2))
	check(t, err)
	for _, c := range []struct {
		written, read string
		value         any
		want          string
	}{
		{"boolean", "boolean", true, "true"},
		{"int", "long", int32(-7), "-7"},
		{"float", "double", float32(0.5), "0.5"},
		{"double", "double", math.NaN(), `"NaN"`},
		{"decimal(9,2)", "decimal(20,2)", price, "-14.20"},
		{"date", "date", ice.Date(-1), `"1969-12-31"`},
		{"time", "time", ice.Time(1_000_001), `"00:00:01.000001"`},
		{"timestamptz", "timestamptz", ice.Timestamp(-1), `"1969-12-31T23:59:59.999999+00:00"`},
		{"timestamp_ns", "timestamp_ns", ice.TimestampNano(1400), `"1970-01-01T00:00:00.000001"`},
		{"string", "string", "a b/é", `"a b/é"`},
		{"string", "string", nil, "null"},
		{"uuid", "uuid", id, `"` + id.String() + `"`},
		{"binary", "binary", []byte{0, 255}, `"\\x00ff"`},
		{"fixed[2]", "fixed[2]", []byte{0, 255}, `"\\x00ff"`},
	} {
		t.Run(c.written, func(t *testing.T) {
			f := newFixture(t, "1 k int", "2 p "+c.written)
			f.commit(data(f, 1, key{1}).in(f.partition("1 bucket[4]", "2 identity"), int32(0), c.value), data(f, 1, key{2}))
			f.evolve("2 p "+c.read, "1 k int")
			f.save()
			version := f.present()
			constants, column := version.Files[0].Constants, version.Columns[0].Type
			v, constant := constants[0]
			if got := spell(v, column); got != c.want || !constant || len(constants) != 1 || !v.IsNull() && v.Kind() != column.Kind {
				t.Errorf("the constants are %v, or %s; want %s", constants, got, c.want)
			}
			if version.Files[1].Constants != nil {
				t.Error("a file of the unpartitioned spec has constants")
			}
		})
	}
}

func TestBoundsAreConservative(t *testing.T) {
	nan := littleEndian(math.NaN())
	one, two := littleEndian(1.0), littleEndian(2.0)
	for _, c := range []struct {
		column       string
		lower, upper []byte
		nans         int64
		want         string
	}{
		{"int", littleEndian[int32](-1), littleEndian[int32](2), uncounted, "-1 2"},
		{"int", littleEndian[int32](2), littleEndian[int32](1), uncounted, "null null"},
		{"int", littleEndian[int64](1), []byte{1}, uncounted, "null null"},
		{"long", littleEndian[int32](-1), littleEndian[int64](5e9), uncounted, "-1 5000000000"},
		{"boolean", []byte{0}, []byte{1}, uncounted, "false true"},
		{"double", one, two, 0, "1 2"},
		{"double", one, two, 1, "1 null"},
		{"double", one, two, uncounted, "1 null"},
		{"double", one, nan, 0, "null null"},
		{"double", nan, two, 0, "null null"},
		{"double", littleEndian[float32](0.1), littleEndian[float32](2), 0, "0.10000000149011612 2"},
		{"decimal(20,2)", []byte{0xff, 0}, []byte{0, 0xff}, uncounted, "-2.56 2.55"},
		{"string", []byte("abc"), nil, uncounted, `"abc" null`},
		{"string", []byte("a"), []byte("é")[:1], uncounted, `"a" null`},
		{"binary", []byte{}, []byte{}, uncounted, "null null"},
		{"uuid", make([]byte, 16), make([]byte, 16), uncounted, "null null"},
		{"timestamp", littleEndian[int32](-1), littleEndian[int32](math.MaxInt32), uncounted, `"1969-12-31T00:00:00" null`},
		{"timestamp_ns", littleEndian[int64](-1), littleEndian[int64](1), uncounted, `"1969-12-31T23:59:59.999999" "1970-01-01T00:00:00.000001"`},
		{"timestamp_ns", littleEndian[int32](0), littleEndian[int32](1), uncounted, `"1970-01-01T00:00:00" "1970-01-02T00:00:00"`},
	} {
		f := newFixture(t, "1 c "+c.column)
		f.commit(data(f, 1, key{}).with(func(b *ice.DataFileBuilder) {
			b.LowerBoundValues(map[int][]byte{1: c.lower}).UpperBoundValues(map[int][]byte{1: c.upper})
			if c.nans != uncounted {
				b.NaNValueCounts(map[int]int64{1: c.nans})
			}
		}))
		version := f.present()
		b, column := version.Files[0].Bounds[0], version.Columns[0].Type
		if got := spell(b.Min, column) + " " + spell(b.Max, column); got != c.want || b.NoNulls || b.OnlyNulls {
			t.Errorf("%s from %x to %x: got %s, %+v; want %s", c.column, c.lower, c.upper, got, b, c.want)
		}
	}
}

func TestCountsOfNullsAndBytes(t *testing.T) {
	f := newFixture(t, "1 none int", "2 some int", "3 all int", "4 uncounted int", `5 list {"type": "list", "element-id": 6, "element": "int", "element-required": false}`)
	f.commit(data(f, 1, keys(1, 2)...).with(func(b *ice.DataFileBuilder) {
		b.NullValueCounts(map[int]int64{1: 0, 2: 1, 3: 2, 5: 2, 6: 0}).ColumnSizes(map[int]int64{4: 40, 6: 60})
	}))
	want := []format.Bounds{{NoNulls: true}, {}, {OnlyNulls: true}, {Bytes: 40}, {Bytes: 60}}
	if got := f.present().Files[0].Bounds; fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestInlineManifestsKeepTheirOwnSpec(t *testing.T) {
	f := newFixture(t, "1 k int", "2 p string")
	manifest := f.manifest(data(f, 0, key{1}).in(f.partition("2 identity"), "x"), 1)
	f.snapshots = []object{{"snapshot-id": 1, "timestamp-ms": 1, "manifests": []string{manifest.FilePath()}}}
	f.meta["format-version"] = 1
	f.makeCurrent(1, 1)
	if got := f.present().Files[0].Constants[1].Str(); got != "x" {
		t.Errorf("the partition is %q", got)
	}
}
