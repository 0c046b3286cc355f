package types

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"math"
	"os"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

var postgres = flag.String("postgres", "", "record testdata/postgres.jsonl again from the PostgreSQL server at this URL")

// recordedCase is what PostgreSQL made of one input, in New York's time zone.
// The tests of the wire package check Binary.
type recordedCase struct {
	Type     string `json:"type"`
	Input    string `json:"input"`
	Output   string `json:"output,omitempty"`
	Binary   []byte `json:"binary,omitempty"`
	OID      uint32 `json:"oid,omitempty"`
	Modifier int32  `json:"modifier,omitempty"`
	Error    Code   `json:"error,omitempty"`
}

const recordedPath = "testdata/postgres.jsonl"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func recordedCases(t *testing.T) []recordedCase {
	var cases []recordedCase
	for line := range bytes.Lines(must(os.ReadFile(recordedPath))) {
		var c recordedCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	if *postgres != "" {
		record(t, cases)
	}
	return cases
}

func record(t *testing.T, cases []recordedCase) {
	conn := must(pgconn.Connect(t.Context(), *postgres+"?timezone=America/New_York"))
	defer func() { _ = conn.Close(t.Context()) }()
	var lines []byte
	for i, c := range cases {
		c = recordedCase{Type: c.Type, Input: c.Input}
		// A cast would cut a string that is too long, so the input function is asked first.
		check := conn.ExecParams(t.Context(), "SELECT sql_error_code FROM pg_input_error_info($1, $2)",
			[][]byte{[]byte(c.Input), []byte(c.Type)}, nil, nil, nil).Read()
		if refusal, ok := errors.AsType[*pgconn.PgError](check.Err); ok {
			c.Error = Code(refusal.Code)
		} else if c.Error = Code(check.Rows[0][0]); c.Error == "" {
			r := conn.ExecParams(t.Context(), "SELECT v, v FROM CAST($1 AS "+c.Type+") v", [][]byte{[]byte(c.Input)}, nil, nil, []int16{0, 1}).Read()
			c.Output, c.Binary = string(r.Rows[0][0]), r.Rows[0][1]
			c.OID, c.Modifier = r.FieldDescriptions[0].DataTypeOID, r.FieldDescriptions[0].TypeModifier
		}
		cases[i], lines = c, append(append(lines, must(json.Marshal(c))...), '\n')
	}
	if err := os.WriteFile(recordedPath, lines, 0o644); err != nil {
		t.Fatal(err)
	}
}

func typeCalled(name string) Type {
	bounded := map[string]Type{"numeric(5,2)": NumericOf(5, 2), "varchar(3)": {Kind: Varchar, Length: 3}, "bpchar(3)": {Kind: Char, Length: 3}}
	if t, ok := bounded[name]; ok {
		return t
	}
	if name[len(name)-1] == ']' {
		name = "_" + name[:len(name)-2]
	}
	t, _ := Named(name)
	return t
}

func TestTextMatchesPostgres(t *testing.T) {
	zone := must(time.LoadLocation("America/New_York"))
	for _, c := range recordedCases(t) {
		typ := typeCalled(c.Type)
		v, err := Parse(c.Input, typ, zone)
		if err != nil || c.Error != "" {
			if CodeOf(err) != c.Error {
				t.Errorf("%s %q: got %s (%v), want %q %s", c.Type, c.Input, CodeOf(err), err, c.Output, c.Error)
			}
			continue
		}
		if got := string(AppendText(nil, v, typ, zone)); got != c.Output {
			t.Errorf("%s %q: got %q, want %q", c.Type, c.Input, got, c.Output)
		}
		if again, err := Parse(c.Output, typ, zone); err != nil || Compare(v, again) != 0 {
			t.Errorf("%s %q does not read back: %v", c.Type, c.Output, err)
		}
		if typ.OID() != c.OID || typ.Modifier() != c.Modifier {
			t.Errorf("%s: OID %d and modifier %d, want %d and %d", c.Type, typ.OID(), typ.Modifier(), c.OID, c.Modifier)
		}
	}
}

func TestTextOfTypesThatPostgresLacks(t *testing.T) {
	one, ints := NewInt(Int4, 1), ArrayOf(Of(Int4))
	point := StructOf(Field{"name", Of(Text)}, Field{"at", Of(Timestamp)}, Field{"x", Of(Float8)})
	pointValue := NewNested(Struct, []Value{Null, NewInt(Timestamp, 0), NewFloat(Float8, math.NaN())})
	for _, c := range []struct {
		value Value
		typ   Type
		want  string
	}{
		{NewFloat(Quotient, 1.5), Of(Quotient), "1.5000000000000000"},
		{NewFloat(Quotient, 0.25), Of(Quotient), "0.25000000000000000000"},
		{NewFloat(Quotient, -50000), Of(Quotient), "-50000.000000000000"},
		{NewFloat(Quotient, 1e21), Of(Quotient), "1000000000000000000000"},
		{pointValue, point, `{"x": "NaN", "at": "1970-01-01T00:00:00", "name": null}`},
		{NewNested(Map, []Value{NewInt(Int4, 10), NewText("a"), one, Null}), MapOf(Of(Int4), Of(Text)), `{"1": null, "10": "a"}`},
		{NewNested(Array, []Value{NewNested(Array, []Value{one, one}), NewNested(Array, nil), Null}), ArrayOf(ints), "[[1, 1], [], null]"},
		{NewNested(Array, []Value{NewNested(Struct, []Value{one})}), ArrayOf(StructOf(Field{"a", Of(Int4)})), `{"{\"a\": 1}"}`},
	} {
		if got := string(AppendText(nil, c.value, c.typ, nil)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.typ, got, c.want)
		}
	}
}

func TestScalarsPrintWithoutAllocating(t *testing.T) {
	zone, buf := must(time.LoadLocation("America/New_York")), make([]byte, 0, 1024)
	for _, c := range recordedCases(t) {
		typ := typeCalled(c.Type)
		if v, err := Parse(c.Input, typ, zone); err == nil && !typ.Kind.IsNested() {
			if n := testing.AllocsPerRun(3, func() { AppendText(buf, v, typ, zone) }); n > 0 {
				t.Errorf("%s %q: %v allocations", c.Type, c.Input, n)
			}
		}
	}
}
