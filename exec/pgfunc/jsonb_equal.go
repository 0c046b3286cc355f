package pgfunc

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

func init() {
	define(
		strict("jsonb_distinct", textsType, jsonbDistinct, textsType),
		typedFunction("dowser_jsonb_spelled_once", anyType, boolType, func(v types.Value, c context) (types.Value, error) {
			if hasPaddedNumber(as(v, c.typ)) {
				return types.Null, types.Errorf(types.FeatureNotSupported, "removing duplicates is not supported here for jsonb with a number such as 1.0").
					WithHint("Use SELECT DISTINCT in a subquery, UNION ALL in a recursive query, or cast the value to text.")
			}
			return types.NewBool(true), nil
		}),
	)
}

// key gives bytes that compare as the jsonb does.
func (d document) key() string {
	if d == emptyArray {
		return "" // At the top, Postgres puts it before everything.
	}
	return string(d.appendKey(nil))
}

// jsonbDistinct sorts an array, NULL last, and keeps the least text among equal values.
func jsonbDistinct(args []types.Value) (types.Value, error) {
	type entry struct {
		key   string
		value types.Value
	}
	entries := make([]entry, len(args[0].Items()))
	for i, item := range args[0].Items() {
		if entries[i] = (entry{"\xff", item}); !item.IsNull() {
			entries[i].key = document(item.Str()).key()
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.key, b.key), cmp.Compare(a.value.Str(), b.value.Str()))
	})
	var items []types.Value
	for _, e := range slices.CompactFunc(entries, func(a, b entry) bool { return a.key == b.key }) {
		items = append(items, e.value)
	}
	return types.NewNested(types.Array, items), nil
}

// hasPaddedNumber reports whether any jsonb in v has a number whose fraction ends in zero.
func hasPaddedNumber(v types.Value) bool {
	if v.Kind() == types.JSONB {
		return document(v.Str()).hasPaddedNumber()
	}
	return slices.ContainsFunc(v.Items(), hasPaddedNumber)
}

func (d document) hasPaddedNumber() bool {
	if d.kind() == "number" {
		return strings.Contains(string(d), ".") && d[len(d)-1] == '0'
	}
	return slices.ContainsFunc(d.members(), func(m member) bool { return m.value.hasPaddedNumber() })
}
