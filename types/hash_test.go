package types

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"testing"
	"time"
)

func TestHashMatchesSpark(t *testing.T) {
	data, err := os.ReadFile("../../shared/tables/spark_hash_vectors.json")
	if err != nil {
		t.Skipf("Spark's hash vectors are absent: %v", err)
	}
	var file struct {
		Vectors []struct {
			Types   []string
			Values  []*string
			Hash    int32
			Buckets map[int]int
		}
	}
	if err := json.Unmarshal(data, &file); err != nil || len(file.Vectors) == 0 {
		t.Fatalf("no vectors: %v", err)
	}
	for _, vector := range file.Vectors {
		keys, keyTypes := make([]Value, len(vector.Types)), make([]Type, len(vector.Types))
		for i, name := range vector.Types {
			keys[i], keyTypes[i] = sparkValue(t, name, vector.Values[i])
		}
		if got := Hash(keys, keyTypes); got != vector.Hash {
			t.Errorf("Hash(%v %v) = %d, want %d", vector.Types, keys, got, vector.Hash)
		}
		for buckets, want := range vector.Buckets {
			if got := Bucket(keys, keyTypes, buckets); got != want {
				t.Errorf("Bucket(%v %v, %d) = %d, want %d", vector.Types, keys, buckets, got, want)
			}
		}
	}
}

func sparkValue(t *testing.T, typeName string, text *string) (Value, Type) {
	t.Helper()
	typ := Of(map[string]Kind{
		"tinyint": Int2, "smallint": Int2, "int": Int4, "bigint": Int8, "string": Text, "binary": Bytea, "boolean": Bool,
		"date": Date, "timestamp": TimestampTZ, "timestamp_ntz": Timestamp, "float": Float4, "double": Float8,
	}[typeName])
	if _, err := fmt.Sscanf(typeName, "decimal(%d,%d)", &typ.Precision, &typ.Scale); err == nil {
		typ.Kind = Numeric
	}
	if text == nil {
		return Null, typ
	}
	if typ.Kind == Bytea {
		text = new(`\x` + *text)
	}
	v, err := Parse(*text, typ, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	return v, typ
}

func TestHashOfEqualValues(t *testing.T) {
	for _, c := range []struct {
		typ  Type
		a, b Value
	}{
		{Of(Int4), NewInt(Int4, -42), NewNumeric(Int128Of(-4200), 2)},
		{Of(Int4), NewInt(Int4, -42), NewInt(Int8, -42)},
		{NumericOf(12, 2), NewNumeric(Int128Of(-700), 2), NewInt(Int2, -7)},
		{NumericOf(38, 10), NewNumeric(Int128Of(15e9), 10), NewNumeric(Int128Of(15), 1)},
		{Of(Float8), NewFloat(Float8, math.NaN()), NewFloat(Float8, math.Float64frombits(0xfff8000000000123))},
		{Of(Float4), NewFloat(Float4, 0), NewFloat(Float8, math.Copysign(0, -1))},
		{Of(Date), NewInt(Date, -3), NewInt(Timestamp, -3*MicrosPerDay)},
		{Of(Date), NewInt(Date, DateInfinity), NewInt(Timestamp, TimestampInfinity)},
		{Of(Timestamp), NewInt(Timestamp, -TimestampInfinity), NewInt(Date, -DateInfinity)},
		{Of(Interval), NewInterval(Span{Months: 1, Micros: -1}), NewInterval(Span{Days: 29, Micros: MicrosPerDay - 1})},
	} {
		if keyTypes := []Type{c.typ}; Compare(c.a, c.b) != 0 || Hash([]Value{c.a}, keyTypes) != Hash([]Value{c.b}, keyTypes) {
			t.Errorf("%v and %v differ as %s", c.a, c.b, c.typ)
		}
	}
}

func TestHashOfKindsThatSparkLacks(t *testing.T) {
	hash := func(values ...Value) int32 {
		var keyTypes []Type
		for _, v := range values {
			keyTypes = append(keyTypes, Of(v.Kind()))
		}
		return Hash(values, keyTypes)
	}
	for name, pair := range map[string][2]int32{
		"time":     {hash(NewInt(Time, 5)), hash(NewInt(Int8, 5))},
		"uuid":     {hash(NewString(UUID, "0123456789abcdef")), hash(NewString(Bytea, "0123456789abcdef"))},
		"interval": {hash(NewInterval(Span{Months: 1, Days: 2, Micros: 3})), hash(NewInt(Int8, 32), NewInt(Int8, 3))},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s hashes to %d, want %d", name, pair[0], pair[1])
		}
	}
}
