package pgfunc

import (
	"encoding/json"
	"strings"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/types"
)

func init() {
	define(
		duckdb.Function{Name: "dowser_json_member", Args: []types.Type{text, anyType}, Result: text, Call: jsonMember},
		duckdb.Function{Name: "dowser_json_text", Args: []types.Type{text}, Result: text, Call: jsonText},
		typedFunction("dowser_to_json", anyType, text, func(v types.Value, c context) (types.Value, error) {
			return types.NewText(string(types.AppendJSON(nil, as(v, c.typ), c.typ, c.zone))), nil
		}),
	)
}

// jsonMember is the -> operator. A document of the wrong shape gives NULL.
func jsonMember(args []types.Value) (types.Value, error) {
	document, key := []byte(args[0].Str()), args[1]
	var member json.RawMessage
	if key.Kind().IsInteger() {
		var elements []json.RawMessage
		if json.Unmarshal(document, &elements) == nil {
			i := key.Int()
			if i < 0 {
				i += int64(len(elements))
			}
			if i >= 0 && i < int64(len(elements)) {
				member = elements[i]
			}
		}
	} else if members := (map[string]json.RawMessage{}); json.Unmarshal(document, &members) == nil {
		member = members[key.Str()]
	}
	if member == nil {
		return types.Null, nil
	}
	return types.NewText(string(member)), nil
}

// jsonText gives a string without its quotes, null as NULL, and anything else as it is.
func jsonText(args []types.Value) (types.Value, error) {
	document := args[0].Str()
	if document == "null" {
		return types.Null, nil
	}
	if !strings.HasPrefix(document, `"`) {
		return args[0], nil
	}
	var s string
	err := json.Unmarshal([]byte(document), &s)
	return types.NewText(s), err
}
