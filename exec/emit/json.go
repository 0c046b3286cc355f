package emit

import (
	"strings"

	"github.com/dowser/dowser/exec/pgfunc"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

const (
	jsonAgg       = "dowser_json_agg(list($distinct$1$order)$over, $spec, $zone)"
	jsonObjectAgg = "dowser_json_object_agg(list($distinctstruct_pack(k := $1, v := $2)$order)$over, $specs, $zone)"
)

// A jsonb function is often its json twin followed by dowser_jsonb, which gives the normal form.
func init() {
	define(map[string]string{
		"->":              "dowser_json_member($1, $2)",
		"->>":             "dowser_json_text(dowser_json_member($1, $2))",
		"->(jsonb,int4)":  "dowser_jsonb_element($1, $2)",
		"->>(jsonb,int4)": "dowser_json_text(dowser_jsonb_element($1, $2))",
		"#>":              "dowser_json_path($1, $2)",
		"#>>":             "dowser_json_text(dowser_json_path($1, $2))",

		"json_extract_path jsonb_extract_path":           "dowser_json_extract_path($*)",
		"json_extract_path_text jsonb_extract_path_text": "dowser_json_text(dowser_json_extract_path($*))",

		"json_typeof jsonb_typeof":                           "dowser_json_typeof($1)",
		"json_array_length jsonb_array_length":               "len(dowser_json_elements($1))",
		"json_array_elements jsonb_array_elements":           "dowser_json_elements($1)",
		"json_array_elements_text jsonb_array_elements_text": "list_transform(dowser_json_elements($1), lambda x: dowser_json_text(x))",
		"json_object_keys jsonb_object_keys":                 "list_transform(dowser_json_each($1), lambda x: x.key)",
		"json_each jsonb_each":                               "dowser_json_each($1)",
		"json_each_text jsonb_each_text": "list_transform(dowser_json_each($1)," +
			" lambda x: struct_pack(key := x.key, value := dowser_json_text(x.value)))",

		"to_json row_to_json array_to_json": "dowser_to_json($1, $spec, $zone)",
		"to_jsonb":                          "dowser_jsonb(dowser_to_json($1, $spec, $zone))",
		"json_agg":                          jsonAgg,
		"jsonb_agg":                         "dowser_jsonb(" + jsonAgg + ")",
		"json_object_agg":                   jsonObjectAgg,
		"jsonb_object_agg":                  "dowser_jsonb(" + jsonObjectAgg + ")",
		"jsonb_strip_nulls":                 "dowser_jsonb(dowser_json_strip_nulls($1))",

		"jsonb_key json_strip_nulls jsonb_set jsonb_insert jsonb_pretty": lent,

		"@>(jsonb,jsonb)": "dowser_jsonb_contains($1, $2)",
		"<@(jsonb,jsonb)": "dowser_jsonb_contains($2, $1)",
		"? jsonb_exists":  "CASE WHEN $2 IS NOT NULL THEN dowser_jsonb_count_keys($1, [$2]) > 0 END",
		"?|":              "dowser_jsonb_count_keys($1, $2) > 0",
		"?&":              "dowser_jsonb_count_keys($1, $2) = list_count($2)",
		"||(jsonb,jsonb)": "dowser_jsonb_concat($1, $2)",
		"-(jsonb,text) -(jsonb,int4) -(jsonb,text[])": "dowser_jsonb_delete($1, $2)",
		"#-": "dowser_jsonb_delete_path($1, $2)",
	})
	for _, name := range []string{"json_build_object", "jsonb_build_object", "json_build_array", "jsonb_build_array"} {
		special[name] = (*printer).buildJSON
	}
	variants["nullif"] = func(_ *printer, c invocation) string {
		if !holdsJSONB(c.result) {
			return ""
		}
		return "CASE WHEN " + keyed("$1", c.result) + " = " + keyed("$2", c.result) + " THEN NULL ELSE $1 END"
	}
}

func (p *printer) buildJSON(e *plan.Call) string {
	sql := "dowser_" + strings.Replace(e.Name, "jsonb", "json", 1) + "(CAST([" + join(e.Args, ", ", func(arg plan.Expr) string {
		return p.typedCall("dowser_to_json", p.expr(arg), arg.Type())
	}) + "] AS VARCHAR[]))"
	if e.T.Kind == types.JSONB {
		return "dowser_jsonb(" + sql + ")"
	}
	return sql
}

// fromJSONB converts a jsonb number or boolean.
func (p *printer) fromJSONB(x string, to types.Type) string {
	return p.fromText(p.typedCall("dowser_jsonb_scalar", x, to), to)
}

// compared prints e so that the engine compares it as Postgres does.
func (p *printer) compared(e plan.Expr) string {
	return keyed(p.expr(e), e.Type())
}

// describeAll spells the types of a call's arguments, as the fields of a struct.
func describeAll(args []plan.Expr) string {
	fields := make([]types.Field, len(args))
	for i, arg := range args {
		fields[i].Type = arg.Type()
	}
	return String(pgfunc.Describe(types.StructOf(fields...)))
}
