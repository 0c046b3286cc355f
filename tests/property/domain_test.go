package property

import (
	"encoding/hex"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
)

// domain is a column type with a few telling values, so that filters and
// joins often match. PostgreSQL and DuckDB read each value's text alike.
type domain struct {
	sqlType string
	// family is shared by the domains that can be compared with each other.
	family string
	values []string
	// stored are the ways in which a file may hold the column.
	stored []storage
	// foreign are constants of other types to compare the column with.
	foreign []string
}

// storage is a Parquet type. Its encode reports false for a value that it cannot hold.
type storage struct {
	node   parquet.Node
	encode func(text string) (parquet.Value, bool)
}

var (
	numbers = []string{"2.5", "2.0", "-0.5", "1", "-7", "5000000000", "-40000", "CAST(3 AS smallint)", "CAST(2 AS bigint)",
		"CAST(1.5 AS double precision)", "CAST(3 AS double precision)"}
	floats   = []string{"1", "0", "-2", "CAST(0.1 AS double precision)", "CAST(0.1 AS real)", "CAST('NaN' AS real)"}
	moments  = []string{"DATE '2024-02-29'", "DATE '1970-01-01'", "TIMESTAMP '2024-02-29 00:00:00'", "TIMESTAMP '1969-12-31 12:00:00'"}
	instants = []string{"0001-01-01 00:00:00", "1969-12-31 23:59:59.999999", "1970-01-01 00:00:00", "2024-02-29 00:00:00",
		"2024-02-29 12:30:00.5", "9999-12-31 23:59:59.999999"}

	integerDomain = &domain{"integer", "exact", strings.Fields("-2147483648 -7 -1 0 1 2 3 4 5 300 2147483647"),
		[]storage{signed(32), signed(16)}, numbers}
	textDomain = &domain{"text", "text", []string{"", " ", "%", "A", "a", "a b", "a/b", "ab", "it's", "pear", "plum", "z", "é", "😀"},
		[]storage{{parquet.String(), bytesOf}}, []string{"'p'", "CAST('ab' AS varchar)"}}
	dateDomain = &domain{"date", "moment", strings.Fields("0001-01-01 1969-12-31 1970-01-01 2024-02-29 2024-03-01 9999-12-31"),
		[]storage{{parquet.Date(), daysOf}}, moments}

	partitionDomains = []*domain{
		{"bigint", "exact", strings.Fields("-1 0 1 2 5000000000"), []storage{signed(64)}, numbers},
		{"text", "text", []string{"%", "A", "a b", "a/b", "it's", "pear", "é"}, textDomain.stored, textDomain.foreign},
		dateDomain,
	}

	domains = []*domain{
		integerDomain, textDomain, dateDomain,
		{"smallint", "exact", strings.Fields("-32768 -128 -1 0 1 2 3 200 32767"), []storage{signed(16), signed(8), unsigned(8)}, numbers},
		{"bigint", "exact", strings.Fields("-9223372036854775808 -7 -1 0 1 2 3 4294967295 5000000000 9223372036854775807"),
			[]storage{signed(64), signed(32), unsigned(32)}, numbers},
		{"numeric(20,0)", "exact", strings.Fields("0 1 2 3 9223372036854775808 18446744073709551615"), []storage{unsigned(64)}, numbers},
		{"numeric(9,2)", "exact", strings.Fields("-9999999.99 -0.50 0.00 1.00 2.00 2.50 2.51 9999999.99"), []storage{decimal(9, 4)}, numbers},
		{"numeric(30,2)", "exact", strings.Fields("-99999999999999999999999.99 -1.00 0.00 1.00 2.50 3.00 99999999999999999999999.99"),
			[]storage{decimal(30, 13)}, numbers},
		// NaN lies among small values, so that it shares files with them.
		{"real", "float", strings.Fields("-Infinity -2 -0 0 NaN 0.1 1 3.4e38 Infinity"), []storage{float(32)}, floats},
		{"double precision", "float", strings.Fields("-Infinity -2 -0 0 NaN 5e-324 0.1 1 1e308 Infinity"), []storage{float(64)}, floats},
		{"boolean", "boolean", []string{"false", "true"}, []storage{{parquet.Leaf(parquet.BooleanType), truthOf}}, nil},
		{"timestamp", "moment", instants, timestamps(false), moments},
		{"timestamptz", "instant", instants, timestamps(true), []string{"TIMESTAMPTZ '1970-01-01 02:00:00+02'"}},
		{"bytea", "bytea", []string{"", `\x00`, "a", "ab", `\x80`, `\xff`}, []storage{{parquet.Leaf(parquet.ByteArrayType), bytesOf}}, nil},
		{"uuid", "uuid", []string{"00000000-0000-0000-0000-000000000000", "7fffffff-0000-0000-0000-000000000001",
			"80000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"}, []storage{{parquet.UUID(), uuidOf}}, nil},
	}
)

func (d *domain) literal(text string) string {
	return "CAST('" + strings.ReplaceAll(text, "'", "''") + "' AS " + d.sqlType + ")"
}

// hasExtremes reports whether PostgreSQL has min and max of the type.
func (d *domain) hasExtremes() bool {
	return !slices.Contains([]string{"boolean", "bytea", "uuid"}, d.family)
}

func (d *domain) literalOrNull(text *string) string {
	if text == nil {
		return "NULL"
	}
	return d.literal(*text)
}

func signed(bits int) storage {
	return storage{parquet.Int(bits), func(text string) (parquet.Value, bool) {
		n, err := strconv.ParseInt(text, 10, bits)
		return integerOf(n, bits), err == nil
	}}
}

func unsigned(bits int) storage {
	return storage{parquet.Uint(bits), func(text string) (parquet.Value, bool) {
		n, err := strconv.ParseUint(text, 10, bits)
		return integerOf(int64(n), bits), err == nil
	}}
}

func integerOf(n int64, bits int) parquet.Value {
	if bits == 64 {
		return parquet.Int64Value(n)
	}
	return parquet.Int32Value(int32(n))
}

// decimal has two digits after the point, in two's complement of the given size.
func decimal(precision, size int) storage {
	return storage{parquet.Decimal(2, precision, parquet.FixedLenByteArrayType(size)), func(text string) (parquet.Value, bool) {
		n, ok := new(big.Int).SetString(strings.Replace(text, ".", "", 1), 10)
		n.Mod(n, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
		return parquet.FixedLenByteArrayValue(n.FillBytes(make([]byte, size))), ok
	}}
}

func float(bits int) storage {
	physical := map[int]parquet.Type{32: parquet.FloatType, 64: parquet.DoubleType}[bits]
	return storage{parquet.Leaf(physical), func(text string) (parquet.Value, bool) {
		f, err := strconv.ParseFloat(text, bits)
		if bits == 32 {
			return parquet.FloatValue(float32(f)), err == nil
		}
		return parquet.DoubleValue(f), err == nil
	}}
}

func timestamps(utc bool) []storage {
	in := func(unit parquet.TimeUnit, convert func(micros int64) (int64, bool)) storage {
		return storage{parquet.TimestampAdjusted(unit, utc), func(text string) (parquet.Value, bool) {
			t, err := time.Parse(time.DateTime, text)
			n, exact := convert(t.UnixMicro())
			return parquet.Int64Value(n), exact && err == nil
		}}
	}
	return []storage{
		in(parquet.Microsecond, func(n int64) (int64, bool) { return n, true }),
		in(parquet.Millisecond, func(n int64) (int64, bool) { return n / 1000, n%1000 == 0 }),
		in(parquet.Nanosecond, func(n int64) (int64, bool) { return n * 1000, max(n, -n) < math.MaxInt64/1000 }),
	}
}

func daysOf(text string) (parquet.Value, bool) {
	t, err := time.Parse(time.DateOnly, text)
	return parquet.Int32Value(int32(t.Unix() / 86400)), err == nil
}

func truthOf(text string) (parquet.Value, bool) { return parquet.BooleanValue(text == "true"), true }

func bytesOf(text string) (parquet.Value, bool) {
	if digits, ok := strings.CutPrefix(text, `\x`); ok {
		raw, err := hex.DecodeString(digits)
		return parquet.ByteArrayValue(raw), err == nil
	}
	return parquet.ByteArrayValue([]byte(text)), true
}

func uuidOf(text string) (parquet.Value, bool) {
	raw, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
	return parquet.FixedLenByteArrayValue(raw), err == nil
}

// dice is the one source of chance.
type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }
