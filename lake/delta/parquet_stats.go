package delta

import (
	"encoding/json"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dowser/dowser/types"
)

// julianEpoch is the Julian day of 1970-01-01.
const julianEpoch = 2_440_588

// statsSetter returns the setter of a top-level column's statistic in stats_parsed, or nil.
// It spells the value as the JSON statistics would, so that one set of cautions serves both.
func statsSetter(leaf *parquet.Column) setter {
	path := leaf.Path()
	switch {
	case len(path) < 3 || path[0] != "add" || path[1] != "stats_parsed":
		return nil
	case path[2] == "numRecords":
		return func(r *row, v parquet.Value) { made(&r.stats).Rows = new(integer(v)) }
	case len(path) != 4:
		return nil
	}
	return func(r *row, v parquet.Value) {
		stats := made(&r.stats)
		var values *map[string]json.RawMessage
		switch path[2] {
		case "minValues":
			values = &stats.Min
		case "maxValues":
			values = &stats.Max
		case "nullCount":
			values = &stats.Nulls
		default:
			return
		}
		if *values == nil {
			*values = map[string]json.RawMessage{}
		}
		(*values)[path[3]] = spell(v, leaf.Type().LogicalType())
	}
}

// spell returns a value as JSON, or nil, which stands for null.
func spell(v parquet.Value, logical *format.LogicalType) json.RawMessage {
	if logical == nil {
		logical = new(format.LogicalType)
	}
	switch t := logical.Value.(type) {
	case *format.DecimalType:
		return json.RawMessage(unscaled(v).String() + "e" + strconv.Itoa(-int(t.Scale)))
	case *format.DateType:
		return quote(time.Unix(0, 0).UTC().AddDate(0, 0, int(v.Int32())).Format(time.DateOnly))
	case *format.TimestampType:
		perSecond := int64(time.Second / t.Unit.Value.Duration())
		return quoteTime(time.Unix(v.Int64()/perSecond, v.Int64()%perSecond*int64(t.Unit.Value.Duration())))
	}
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(nil, v.Boolean())
	case parquet.Int32, parquet.Int64:
		return strconv.AppendInt(nil, integer(v), 10)
	case parquet.Int96:
		n := v.Int96()
		return quoteTime(time.Unix((int64(n[2])-julianEpoch)*(types.MicrosPerDay/types.MicrosPerSecond), int64(n[1])<<32|int64(n[0])))
	case parquet.Float:
		return finite(float64(v.Float()))
	case parquet.Double:
		return finite(v.Double())
	case parquet.ByteArray:
		if utf8.Valid(v.ByteArray()) {
			return quote(text(v))
		}
	}
	return nil
}

func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(integer(v))
	}
	raw := v.ByteArray()
	n := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return n
}

func finite(f float64) json.RawMessage {
	spelled, _ := json.Marshal(f) // NaN and the infinities fail, and so are left out.
	return spelled
}

func quote(s string) json.RawMessage {
	spelled, _ := json.Marshal(s) // Any string can be spelled.
	return spelled
}

func quoteTime(t time.Time) json.RawMessage { return quote(t.UTC().Format(time.RFC3339Nano)) }
