package pgfunc

import (
	"encoding/json"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/dowser/dowser/types"
)

func init() {
	pair := types.StructOf(types.Field{Name: "key", Type: text}, types.Field{Name: "value", Type: text})
	define(
		strict("json_member", text, reading(func(d document, args []types.Value) (types.Value, error) {
			if args[1].Kind().IsInteger() != d.isArray() {
				return types.Null, nil
			}
			return d.follow(args[1:]), nil
		}), text, anyType),
		strict("json_path", text, reading(func(d document, args []types.Value) (types.Value, error) {
			return d.follow(args[1].Items()), nil
		}), text, textsType),
		strict("json_extract_path", text, reading(func(d document, args []types.Value) (types.Value, error) {
			return d.follow(args[1:]), nil
		}), text),
		strict("json_typeof", text, reading(func(d document, _ []types.Value) (types.Value, error) {
			return types.NewText(d.kind()), nil
		}), text),
		strict("json_strip_nulls", text, reading(func(d document, _ []types.Value) (types.Value, error) {
			return d.withoutNulls().value(), nil
		}), text),
		strict("json_text", text, jsonText, text),
		strict("json_elements", textsType, reading(jsonElements), text),
		strict("json_each", types.ArrayOf(pair), reading(jsonEach), text),
		strict("json_build_array", text, jsonBuildArray, textsType),
		strict("json_build_object", text, jsonBuildObject, textsType),
		typedFunction("dowser_to_json", anyType, text, func(v types.Value, c context) (types.Value, error) {
			return toJSON(v, c.typ, c).value(), nil
		}),
		typedFunction("dowser_json_agg", anyType, text, jsonAgg),
		typedFunction("dowser_json_object_agg", anyType, text, jsonObjectAgg),
		typedFunction("dowser_jsonb_scalar", text, text, jsonbScalar),
	)
}

// reading checks that a function's first argument is JSON, which a file's column need not be.
func reading(call func(d document, args []types.Value) (types.Value, error)) body {
	return func(args []types.Value) (types.Value, error) {
		if !json.Valid([]byte(args[0].Str())) {
			return types.Null, types.Errorf(types.InvalidTextRepresentation, "invalid input syntax for type json")
		}
		return call(document(strings.TrimSpace(args[0].Str())), args)
	}
}

// follow returns what a path of keys and positions leads to, or NULL.
func (d document) follow(path []types.Value) types.Value {
	for _, step := range path {
		members := d.members()
		i, ok := d.place(members, step)
		if !ok || i < 0 || i >= len(members) {
			return types.Null
		}
		d = members[i].value
	}
	return d.value()
}

// place returns where a step leads among d's members, perhaps out of range, and whether it is of the right sort.
func (d document) place(members []member, step types.Value) (int, bool) {
	if step.IsNull() {
		return 0, false
	}
	if d.isObject() {
		return lastWithKey(members, step.Str()), true
	}
	i := int(step.Int())
	if !step.Kind().IsInteger() {
		var err error
		if i, err = strconv.Atoi(strings.TrimLeft(step.Str(), " ")); err != nil {
			return 0, false
		}
	}
	if i < 0 {
		i += len(members)
	}
	return i, true
}

// jsonText gives a string without its quotes, null as NULL, and anything else as it is.
func jsonText(args []types.Value) (types.Value, error) {
	switch d := document(args[0].Str()); {
	case d == "null":
		return types.Null, nil
	case d.isString() && strings.Contains(d.unquoted(), "\x00"):
		return types.Null, types.Errorf(types.UntranslatableCharacter, "unsupported Unicode escape sequence")
	case d.isString():
		return types.NewText(d.unquoted()), nil
	}
	return args[0], nil
}

func jsonElements(d document, _ []types.Value) (types.Value, error) {
	if !d.isArray() {
		return types.Null, badArgument("expected a JSON array, but found %s", d.kind())
	}
	var items []types.Value
	for _, m := range d.members() {
		items = append(items, m.value.value())
	}
	return types.NewNested(types.Array, items), nil
}

func jsonEach(d document, _ []types.Value) (types.Value, error) {
	if !d.isObject() {
		return types.Null, badArgument("expected a JSON object, but found %s", d.kind())
	}
	var items []types.Value
	for _, m := range d.members() {
		items = append(items, types.NewNested(types.Struct, []types.Value{types.NewText(m.key.unquoted()), m.value.value()}))
	}
	return types.NewNested(types.Array, items), nil
}

func (d document) withoutNulls() document {
	if d.isScalar() {
		return d
	}
	members := slices.DeleteFunc(d.members(), func(m member) bool { return d.isObject() && m.value == "null" })
	for i, m := range members {
		members[i].value = m.value.withoutNulls()
	}
	return d.holding(members, ",", ":")
}

func toJSON(v types.Value, t types.Type, c context) document {
	return document(types.AppendCompactJSON(nil, as(v, t), t, c.zone))
}

// orNull returns an argument that to_json has been applied to.
func orNull(v types.Value) document {
	if v.IsNull() {
		return "null"
	}
	return document(v.Str())
}

func jsonBuildArray(args []types.Value) (types.Value, error) {
	var members []member
	for _, item := range args[0].Items() {
		members = append(members, member{value: orNull(item)})
	}
	return emptyArray.holding(members, ", ", "").value(), nil
}

func jsonBuildObject(args []types.Value) (types.Value, error) {
	if len(args[0].Items())%2 != 0 {
		return types.Null, badArgument("argument list must have even number of elements")
	}
	var members []member
	for pair := range slices.Chunk(args[0].Items(), 2) {
		key, err := asKey(orNull(pair[0]))
		if err != nil {
			return types.Null, err
		}
		members = append(members, member{key, orNull(pair[1])})
	}
	return emptyObject.holding(members, ", ", " : ").value(), nil
}

func asKey(d document) (document, error) {
	switch {
	case d == "null":
		return d, types.Errorf(types.NullValueNotAllowed, "null value not allowed for object key")
	case !d.isScalar():
		return d, badArgument("key value must be scalar, not array, composite, or json")
	case d.isString():
		return d, nil
	}
	return `"` + d + `"`, nil
}

func jsonAgg(list types.Value, c context) (types.Value, error) {
	var members []member
	for i, item := range list.Items() {
		m := member{value: toJSON(item, c.typ, c)}
		if i > 0 && item.Kind().IsNested() {
			m.value = "\n " + m.value
		}
		members = append(members, m)
	}
	return emptyArray.holding(members, ", ", "").value(), nil
}

func jsonObjectAgg(list types.Value, c context) (types.Value, error) {
	var parts []string
	for _, row := range list.Items() {
		key, err := asKey(toJSON(row.Items()[0], c.typ.Fields[0].Type, c))
		if err != nil {
			return types.Null, err
		}
		parts = append(parts, string(key+" : "+toJSON(row.Items()[1], c.typ.Fields[1].Type, c)))
	}
	return types.NewText("{ " + strings.Join(parts, ", ") + " }"), nil
}

// jsonbScalar returns the text from which a cast of jsonb to a number or a boolean reads.
func jsonbScalar(v types.Value, c context) (types.Value, error) {
	d, wanted := document(v.Str()), "number"
	if c.typ.Kind == types.Bool {
		wanted = "boolean"
	}
	if d == "null" {
		return types.Null, nil
	} else if d.kind() != wanted {
		return types.Null, badArgument("cannot cast jsonb %s to type %s", d.kind(), c.typ.Kind)
	}
	if c.typ.Kind.IsInteger() && strings.Contains(v.Str(), ".") {
		if n, ok := new(big.Rat).SetString(v.Str()); ok {
			return types.NewText(n.FloatString(0)), nil
		}
	}
	return v, nil
}
