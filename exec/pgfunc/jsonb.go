package pgfunc

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

func init() {
	define(
		strict("jsonb", text, func(args []types.Value) (types.Value, error) { return normalJSON(document(args[0].Str())) }, text),
		strict("jsonb_key", byteaType, reading(func(d document, _ []types.Value) (types.Value, error) {
			return byteaValue(d.key()), nil
		}), text),
		strict("jsonb_contains", boolType, reading(func(d document, args []types.Value) (types.Value, error) {
			part := document(args[1].Str())
			if d.isArray() && part.isScalar() {
				part = "[" + part + "]"
			}
			return types.NewBool(d.contains(part)), nil
		}), text, text),
		strict("jsonb_pretty", text, reading(func(d document, _ []types.Value) (types.Value, error) {
			return d.indented("\n").value(), nil
		}), text),
		strict("jsonb_element", text, reading(func(d document, args []types.Value) (types.Value, error) {
			if d.isObject() {
				return types.Null, nil
			} else if d.isScalar() {
				d = "[" + d + "]"
			}
			return d.follow(args[1:]), nil
		}), text, intType),
		strict("jsonb_count_keys", intType, reading(jsonbCountKeys), text, textsType),
		strict("jsonb_concat", text, reading(jsonbConcat), text, text),
		strict("jsonb_delete", text, reading(jsonbDelete), text, anyType),
		strict("jsonb_delete_path", text, editing(deleteMember), text, textsType),
		strict("jsonb_set", text, editing(setMember), text, textsType, text),
		strict("jsonb_insert", text, editing(insertMember), text, textsType, text),
	)
}

func normalJSON(d document) (types.Value, error) {
	return types.Parse(string(d), types.Of(types.JSONB), nil)
}

var jsonbOrder = []string{"null", "string", "number", "boolean", "array", "object"}

// appendKey appends bytes that compare as the jsonb does.
func (d document) appendKey(key []byte) []byte {
	key = append(key, byte(slices.Index(jsonbOrder, d.kind())))
	switch d.kind() {
	case "string":
		return append(append(key, d.unquoted()...), 0)
	case "number":
		return appendNumberKey(key, string(d))
	case "null", "boolean":
		return append(key, d[0])
	}
	members := d.members()
	key = binary.BigEndian.AppendUint32(key, uint32(len(members)))
	for _, m := range members {
		if d.isObject() {
			key = m.key.appendKey(key)
		}
		key = m.value.appendKey(key)
	}
	return key
}

// appendNumberKey takes a number in normal form, which has no exponent.
func appendNumberKey(key []byte, number string) []byte {
	number, negative := strings.CutPrefix(number, "-")
	whole, fraction, _ := strings.Cut(number, ".")
	start := len(key)
	key = binary.BigEndian.AppendUint32(append(key, 0xFF), uint32(len(whole)))
	key = append(append(key, whole+strings.TrimRight(fraction, "0")...), 0)
	for i := start; negative && i < len(key); i++ {
		key[i] = ^key[i]
	}
	return key
}

func (d document) contains(part document) bool {
	if d.isScalar() || d[0] != part[0] {
		return d == part || d.kind() == "number" && slices.Equal(d.appendKey(nil), part.appendKey(nil))
	}
	members := d.members()
	for _, wanted := range part.members() {
		if !slices.ContainsFunc(members, func(m member) bool { return m.key == wanted.key && m.value.contains(wanted.value) }) {
			return false
		}
	}
	return true
}

func (d document) indented(newline document) document {
	if d.isScalar() {
		return d
	}
	inner, members := newline+"    ", d.members()
	if len(members) == 0 {
		return d[:1] + newline + d[1:]
	}
	for i, m := range members {
		members[i].value = m.value.indented(inner)
	}
	d = d.holding(members, ","+string(inner), ": ")
	return d[:1] + inner + d[1:len(d)-1] + newline + d[len(d)-1:]
}

// isNamed reports whether m has the key, or is that string in an array.
func (m member) isNamed(key types.Value) bool {
	if m.key == "" {
		m.key = m.value
	}
	return !key.IsNull() && m.key.isString() && m.key.unquoted() == key.Str()
}

// asElements returns the elements of an array, or anything else as the only one.
func (d document) asElements() []member {
	if d.isArray() {
		return d.members()
	}
	return []member{{value: d}}
}

func jsonbCountKeys(d document, args []types.Value) (types.Value, error) {
	members, count := d.members(), 0
	if d.isScalar() {
		members = d.asElements()
	}
	for _, key := range args[1].Items() {
		if slices.ContainsFunc(members, func(m member) bool { return m.isNamed(key) }) {
			count++
		}
	}
	return intValue(count), nil
}

func jsonbConcat(d document, args []types.Value) (types.Value, error) {
	other := document(args[1].Str())
	if d.isObject() && other.isObject() {
		return normalJSON(d.holding(append(d.members(), other.members()...), ",", ":"))
	}
	return normalJSON(emptyArray.holding(append(d.asElements(), other.asElements()...), ",", ""))
}

func jsonbDelete(d document, args []types.Value) (types.Value, error) {
	members, keys := d.members(), args[1:]
	switch k := args[1].Kind(); {
	case d.isScalar():
		return types.Null, badArgument("cannot delete from scalar")
	case k.IsInteger() && d.isObject():
		return types.Null, badArgument("cannot delete from object using integer index")
	case k.IsInteger():
		if i, _ := d.place(members, args[1]); i >= 0 && i < len(members) {
			members = slices.Delete(members, i, i+1)
		}
		keys = nil
	case k == types.Array:
		keys = args[1].Items()
	}
	members = slices.DeleteFunc(members, func(m member) bool { return slices.ContainsFunc(keys, m.isNamed) })
	return d.holding(members, ", ", ": ").value(), nil
}

// spot is where a path ends. The place is out of range when nothing is there.
type spot struct {
	members []member
	place   int
	// key is set in an object.
	key document
}

func (s spot) isTaken() bool { return s.place >= 0 && s.place < len(s.members) }

func (s spot) inserting(place int, value types.Value) []member {
	return slices.Insert(s.members, min(max(place, 0), len(s.members)), member{s.key, document(value.Str())})
}

// edit returns the new members of the container at the end of a path.
type edit func(s spot, args []types.Value) ([]member, error)

func deleteMember(s spot, _ []types.Value) ([]member, error) {
	if s.isTaken() {
		return slices.Delete(s.members, s.place, s.place+1), nil
	}
	return s.members, nil
}

func setMember(s spot, args []types.Value) ([]member, error) {
	if s.isTaken() {
		s.members[s.place].value = document(args[2].Str())
	} else if creates := intOr(args, 3, 1); creates != 0 {
		return s.inserting(s.place, args[2]), nil
	}
	return s.members, nil
}

func insertMember(s spot, args []types.Value) ([]member, error) {
	if s.key != "" && s.isTaken() {
		return nil, badArgument("cannot replace existing key")
	}
	after := intOr(args, 3, 0)
	return s.inserting(s.place+after, args[2]), nil
}

func editing(change edit) body {
	return reading(func(d document, args []types.Value) (types.Value, error) {
		if d.isScalar() {
			return types.Null, badArgument("cannot change a path in a scalar")
		}
		d, err := d.edited(0, change, args)
		if err != nil {
			return types.Null, err
		}
		return normalJSON(d)
	})
}

// edited follows the path in args[1] from the given depth on.
func (d document) edited(depth int, change edit, args []types.Value) (document, error) {
	path := args[1].Items()
	if depth == len(path) || d.isScalar() {
		return d, nil
	}
	step, s := path[depth], spot{members: d.members()}
	if d.isObject() {
		s.key = document(types.AppendJSON(nil, step, text, nil))
	}
	var ok bool
	var err error
	switch s.place, ok = d.place(s.members, step); {
	case step.IsNull():
		err = types.Errorf(types.NullValueNotAllowed, "path element at position %d is null", depth+1)
	case !ok:
		err = types.Errorf(types.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, depth+1, step.Str())
	case depth == len(path)-1:
		s.members, err = change(s, args)
	case s.isTaken():
		s.members[s.place].value, err = s.members[s.place].value.edited(depth+1, change, args)
	}
	return d.holding(s.members, ",", ":"), err
}
