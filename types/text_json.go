package types

import (
	"cmp"
	"encoding/json"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
)

func parseJSON(text string, k Kind) (Value, error) {
	if !json.Valid([]byte(text)) {
		return Null, Errorf(InvalidTextRepresentation, "invalid input syntax for type json")
	}
	if k == JSON {
		return NewString(JSON, text), nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	normal, err := appendNormalJSON(nil, decoder)
	if err != nil {
		return Null, err
	}
	return NewString(JSONB, string(normal)), nil
}

// appendNormalJSON appends the decoder's next value in jsonb's normal form.
func appendNormalJSON(buf []byte, decoder *json.Decoder) ([]byte, error) {
	token, err := decoder.Token()
	switch token := token.(type) {
	case json.Delim:
		return appendNormalContainer(buf, decoder, token == '{')
	case string:
		if strings.Contains(token, "\x00") {
			return nil, Errorf(UntranslatableCharacter, "unsupported Unicode escape sequence")
		}
		return appendJSONString(buf, token), nil
	case json.Number:
		return appendJSONNumber(buf, token.String())
	case bool:
		return strconv.AppendBool(buf, token), nil
	}
	return append(buf, "null"...), err
}

func appendNormalContainer(buf []byte, decoder *json.Decoder, isObject bool) ([]byte, error) {
	var members []jsonMember
	for decoder.More() {
		var member jsonMember
		var err error
		if isObject {
			var key json.Token
			if key, err = decoder.Token(); err != nil {
				return nil, err
			}
			member.key, _ = key.(string)
		}
		if member.value, err = appendNormalJSON(nil, decoder); err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	_, err := decoder.Token()
	return appendContainer(buf, members, isObject), err
}

func appendJSONNumber(buf []byte, number string) ([]byte, error) {
	unscaled, scale, err := parseDecimal(number)
	if err != nil {
		return nil, err
	}
	return appendDecimal(buf, unscaled.Sign() < 0, new(big.Int).Abs(unscaled).Append(nil, 10), scale), nil
}

// jsonMember is an object's member or an array's element, with its value printed.
type jsonMember struct {
	key   string
	value []byte
}

// appendContainer prints an array, or an object as jsonb keeps it: shorter keys
// first, and only the last of equal ones.
func appendContainer(buf []byte, members []jsonMember, isObject bool) []byte {
	brackets := "[]"
	if isObject {
		brackets = "{}"
		slices.Reverse(members)
		slices.SortStableFunc(members, func(a, b jsonMember) int {
			return cmp.Or(cmp.Compare(len(a.key), len(b.key)), strings.Compare(a.key, b.key))
		})
		members = slices.CompactFunc(members, func(a, b jsonMember) bool { return a.key == b.key })
	}
	buf = append(buf, brackets[0])
	for i, member := range members {
		if i > 0 {
			buf = append(buf, ", "...)
		}
		if isObject {
			buf = append(appendJSONString(buf, member.key), ": "...)
		}
		buf = append(buf, member.value...)
	}
	return append(buf, brackets[1])
}

func appendJSONString(buf []byte, s string) []byte {
	const escaped, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	buf = append(buf, '"')
	for i := range len(s) {
		if at := strings.IndexByte(escaped, s[i]); at >= 0 {
			buf = append(buf, '\\', letters[at])
		} else if s[i] < ' ' {
			buf = appendHex(append(buf, `\u00`...), s[i:i+1])
		} else {
			buf = append(buf, s[i])
		}
	}
	return append(buf, '"')
}

// AppendJSON appends any value, NULL too, as to_jsonb would give it.
func AppendJSON(buf []byte, v Value, t Type, zone *time.Location) []byte {
	switch k := v.kind; {
	case v.IsNull():
		return append(buf, "null"...)
	case k == Bool:
		return strconv.AppendBool(buf, v.Bool())
	case k.IsFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0)):
		return append(AppendText(append(buf, '"'), v, t, zone), '"')
	case k == Float4, k == Float8:
		return strconv.AppendFloat(buf, v.Float(), 'f', -1, 8*int(pgTypes[k].size))
	case k.IsNumber(), k == JSON, k == JSONB:
		return AppendText(buf, v, t, zone)
	case k == Timestamp, k == TimestampTZ:
		return append(appendDateTime(append(buf, '"'), v, zone, true), '"')
	case k.IsNested():
		return appendContainer(buf, jsonMembers(v, t, zone, AppendJSON), k != Array)
	}
	return appendJSONString(buf, string(AppendText(nil, v, t, zone)))
}

// AppendCompactJSON appends any value, NULL too, as to_json would give it: with fields in their order and no spaces.
func AppendCompactJSON(buf []byte, v Value, t Type, zone *time.Location) []byte {
	switch k := v.kind; {
	case k.IsFloat() && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
		return AppendText(buf, v, t, zone)
	case !k.IsNested():
		return AppendJSON(buf, v, t, zone)
	}
	brackets := "{}"
	if v.kind == Array {
		brackets = "[]"
	}
	buf = append(buf, brackets[0])
	for i, member := range jsonMembers(v, t, zone, AppendCompactJSON) {
		if i > 0 {
			buf = append(buf, ',')
		}
		if v.kind != Array {
			buf = append(appendJSONString(buf, member.key), ':')
		}
		buf = append(buf, member.value...)
	}
	return append(buf, brackets[1])
}

func jsonMembers(v Value, t Type, zone *time.Location, spell func([]byte, Value, Type, *time.Location) []byte) []jsonMember {
	items := v.Items()
	members := make([]jsonMember, 0, len(items))
	for i := 0; i < len(items); i++ {
		field := t.Fields[i%len(t.Fields)]
		if v.kind == Map {
			field = Field{Name: string(AppendText(nil, items[i], field.Type, zone)), Type: t.Fields[1].Type}
			i++
		}
		members = append(members, jsonMember{field.Name, spell(nil, items[i], field.Type, zone)})
	}
	return members
}
