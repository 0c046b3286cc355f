package types

import (
	"cmp"
	"testing"
)

func TestCompareOrdersAsSQLSorts(t *testing.T) {
	// Each list ascends by groups of equal values, given as type and text in turn.
	for _, groups := range [][][]string{
		{{"bool", "f"}, {"bool", "t"}},
		{
			{"numeric", "-99999999999999999999999999999999999999"}, {"int8", "-1", "numeric", "-1.00"}, {"numeric", "-0.5"},
			{"int2", "0", "numeric", "0.0"}, {"numeric", "0.5"}, {"int8", "9223372036854775807"}, {"numeric", "9223372036854775808"},
		},
		{{"float8", "-inf"}, {"float8", "-0", "float4", "0"}, {"float4", "1.5", "float8", "1.5"}, {"float8", "inf"}, {"float8", "nan", "float4", "nan"}},
		{{"text", ""}, {"text", "Z"}, {"text", "a", "bpchar", "a  "}, {"varchar", "a "}, {"text", "é"}},
		{
			{"date", "-infinity", "timestamp", "-infinity"}, {"date", "1969-12-31", "timestamp", "1969-12-31"}, {"timestamp", "1969-12-31 00:00:01"},
			{"date", "1970-01-01"}, {"date", "5874897-12-31"}, {"date", "infinity", "timestamp", "infinity"},
		},
		{{"interval", "-1 sec"}, {"interval", "1 day", "interval", "24:00"}, {"interval", "1 mon", "interval", "31 days -24:00"}, {"interval", "31 days"}},
		{{"int4[]", "{}"}, {"int4[]", "{1}"}, {"int4[]", "{1,2}"}, {"int4[]", "{1,NULL}"}, {"int4[]", "{2}"}},
	} {
		values, ranks, texts := []Value{Null}, []int{len(groups)}, []string{"NULL"}
		for rank, group := range groups {
			for i := 0; i < len(group); i += 2 {
				values = append(values, must(Parse(group[i+1], typeCalled(group[i]), nil)))
				ranks, texts = append(ranks, rank), append(texts, group[i]+" "+group[i+1])
			}
		}
		for i, a := range values {
			for j, b := range values {
				if got, want := Compare(a, b), cmp.Compare(ranks[i], ranks[j]); got != want {
					t.Errorf("Compare(%s, %s) = %d, want %d", texts[i], texts[j], got, want)
				}
			}
		}
	}
}
