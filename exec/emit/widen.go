package emit

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/types"
)

// widen converts a value as a file holds it to the table's type. Depth counts
// the lambdas that enclose it. The engine drops a cast that changes nothing, so
// filters still reach the file's statistics.
func widen(sql string, from, to types.Type, depth int) string {
	if from.Kind == types.Unknown {
		return castTo("NULL", to)
	}
	if castSuffices(from, to) {
		return castTo(sql, to)
	}
	item := "e" + strconv.Itoa(depth)
	switch to.Kind {
	case types.Array:
		sql = fmt.Sprintf("list_transform(%s, lambda %s: %s)", sql, item, widen(item, from.Elem(), to.Elem(), depth+1))
	case types.Map:
		pair := widenFields(item, from, to, depth+1)
		sql = fmt.Sprintf("map_from_entries(list_transform(map_entries(%s), lambda %s: %s))", sql, item, pair)
	case types.Struct:
		sql = fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN %s END", sql, widenFields(sql, from, to, depth))
	default:
		sql = cutToMicros(sql, from)
		if to.Kind == types.TimestampTZ && from.Kind != to.Kind {
			// A cast would depend on the session's time zone.
			sql = "timezone('UTC', CAST(" + sql + " AS TIMESTAMP))"
		}
	}
	return castTo(sql, to)
}

// castSuffices reports whether the engine's cast is the conversion that is
// wanted. That cast rounds nanoseconds, and fails on fields that are new or nameless.
func castSuffices(from, to types.Type) bool {
	switch to.Kind {
	case types.Time, types.Timestamp, types.TimestampTZ:
		return false
	case types.Struct:
		if !slices.EqualFunc(from.Fields, engineFieldNames(to), func(f types.Field, name string) bool { return f.Name == name }) {
			return false
		}
	}
	return slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool {
		return a.Name == b.Name && castSuffices(a.Type, b.Type)
	})
}

// widenFields rebuilds a struct field by field, with NULL for those it lacks.
func widenFields(sql string, from, to types.Type, depth int) string {
	fields := make([]string, len(to.Fields))
	for i, field := range to.Fields {
		fields[i] = castTo("NULL", field.Type)
		if at := slices.IndexFunc(from.Fields, func(f types.Field) bool { return footer.Fold(f.Name) == footer.Fold(field.Name) }); at >= 0 {
			fields[i] = widen(fmt.Sprintf("struct_extract_at(%s, %d)", sql, at+1), from.Fields[at].Type, field.Type, depth)
		}
	}
	return packStruct(fields, to)
}

// cutToMicros rounds a time or timestamp down, if the file holds nanoseconds.
// The engine settles the CASE while it plans.
func cutToMicros(sql string, t types.Type) string {
	micros := fmt.Sprintf("epoch_ns(%[1]s) // 1000 - CAST(epoch_ns(%[1]s) %% 1000 < 0 AS BIGINT)", sql)
	var cut string
	switch t.Kind {
	case types.Time:
		cut = "CAST(make_timestamp(" + micros + ") AS TIME)"
	case types.Timestamp:
		cut = "make_timestamp(" + micros + ")"
	case types.TimestampTZ:
		cut = "make_timestamptz(" + micros + ")"
	default:
		return sql
	}
	// The infinities have no epoch.
	return fmt.Sprintf("CASE WHEN ends_with(typeof(%s), '_NS') THEN coalesce(%s, %s) ELSE %[3]s END", sql, cut, castTo(sql, t))
}
