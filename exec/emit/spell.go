package emit

import (
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// These are the calls by which the binder prints each numeric with its own scale.
func init() {
	define(map[string]string{
		"firsts":  "list_transform($1, lambda x: struct_extract_at(x, 1))",
		"seconds": "list_transform($1, lambda x: struct_extract_at(x, 2))",

		"remove_spelling": "list_where($3, " + withArguments("list_transform(a.list, lambda x: x IS DISTINCT FROM a.item)", "") + ")",
		"replace_spelling": withArguments("list_transform(a.list, lambda x, i: CASE WHEN x IS DISTINCT FROM a.item THEN a.texts[i] ELSE a.other END)",
			", texts := $3, other := $4"),
	})
	inGo("spell written_scale parsed_scale extracted_scale input_spelling series_spelling spellings_among")
	special["constant_spelling"] = (*printer).constantSpelling
}

// constantSpelling prints the texts of a constant array's elements, each of which still has the scale that it was written with.
func (p *printer) constantSpelling(e *plan.Call) string {
	array, _ := p.constant(e.Args[0])
	if array.IsNull() {
		return Literal(array, e.T)
	}
	texts := make([]types.Value, len(array.Items()))
	for i, item := range array.Items() {
		if !item.IsNull() {
			texts[i] = types.NewText(engineText(item))
		}
	}
	return Literal(types.NewNested(types.Array, texts), e.T)
}
