package types

import (
	"encoding/hex"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// whitespace is what Postgres's input functions skip.
const whitespace = " \t\n\r\v\f"

// Parse reads a value as Postgres's input function for the type does. The zone
// applies to a timestamp with time zone that names none; nil is UTC.
//
// A Char is held without its trailing spaces, so that it compares by bytes as
// Postgres compares it. AppendText puts them back.
func Parse(text string, t Type, zone *time.Location) (Value, error) {
	switch t.Kind {
	case Bool:
		return parseBool(text)
	case Int2, Int4, Int8:
		return parseInteger(text, t.Kind)
	case Numeric:
		return parseNumeric(text, t)
	case Quotient, Float4, Float8:
		return parseFloat(text, t.Kind)
	case Unknown, Text:
		return NewText(text), nil
	case Varchar, Char:
		return parseBoundedString(text, t)
	case Bytea:
		return parseBytea(text)
	case Date, Time, Timestamp, TimestampTZ:
		return parseDateTime(text, t.Kind, zone)
	case Interval:
		return parseInterval(text)
	case UUID:
		return parseUUID(text)
	case JSON, JSONB:
		return parseJSON(text, t.Kind)
	case Name, Letter, NodeTree, ACLItem, Void, OID, XID, Regclass, Regtype, Regproc, Regprocedure, Regoperator, Regnamespace, Regrole:
		return parseCatalogValue(text, t.Kind)
	case Array:
		if t.Vector {
			return parseVector(text, t.Elem())
		}
		return parseArray(text, t.Elem(), zone)
	default:
		return Null, Errorf(FeatureNotSupported, "input of type %s is not supported", t)
	}
}

// AppendText appends v, which is not NULL, as Postgres's output function for
// t.Shown() prints it. A nil zone is UTC.
func AppendText(buf []byte, v Value, t Type, zone *time.Location) []byte {
	switch v.kind {
	case Bool:
		return append(buf, "ft"[v.lo])
	case Int2, Int4, Int8, OID, XID:
		return strconv.AppendInt(buf, v.lo, 10)
	case Regclass, Regtype, Regproc, Regprocedure, Regoperator, Regnamespace, Regrole:
		return append(buf, v.bytes[oidDigits:]...)
	case Numeric:
		return appendNumeric(buf, v)
	case Quotient:
		return appendQuotient(buf, v.Float(), t.Unpadded)
	case Float4, Float8:
		return appendFloat(buf, v.Float(), v.kind)
	case Bytea:
		return appendHex(append(buf, `\x`...), v.bytes)
	case Date:
		if longer, plain := AppendPlainDate(buf, v.lo); plain {
			return longer
		}
		return appendDateTime(buf, v, zone, false)
	case Timestamp, TimestampTZ:
		return appendDateTime(buf, v, zone, false)
	case Time:
		return appendClock(buf, uint64(v.lo))
	case Interval:
		return appendInterval(buf, v.Interval())
	case UUID:
		return appendUUID(buf, v.bytes)
	case Array, Struct, Map:
		if t.Record {
			return appendRecord(buf, v.Items(), t, zone)
		}
		if t.Shown().Kind == JSONB {
			return AppendJSON(buf, v, t, zone)
		}
		if t.Vector {
			return appendVector(buf, v.Items(), t.Elem(), zone)
		}
		return appendArray(buf, v.Items(), t.Elem(), zone)
	default:
		buf = append(buf, v.bytes...)
		if t.Kind == Char {
			for n := utf8.RuneCountInString(v.bytes); n < t.Length; n++ {
				buf = append(buf, ' ')
			}
		}
		return buf
	}
}

func invalidInput(k Kind, text string) *Error {
	return Errorf(InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, k, text)
}

func parseBool(text string) (Value, error) {
	word := strings.ToLower(strings.Trim(text, whitespace))
	abbreviates := func(full string, least int) bool { return len(word) >= least && strings.HasPrefix(full, word) }
	switch {
	case abbreviates("true", 1), abbreviates("yes", 1), word == "on", word == "1":
		return NewBool(true), nil
	case abbreviates("false", 1), abbreviates("no", 1), abbreviates("off", 2), word == "0":
		return NewBool(false), nil
	}
	return Null, invalidInput(Bool, text)
}

func parseBoundedString(text string, t Type) (Value, error) {
	trimmed := strings.TrimRight(text, " ")
	if t.Length > 0 {
		room := t.Length - utf8.RuneCountInString(trimmed)
		if room < 0 {
			return Null, Errorf(StringDataRightTruncation, "value too long for type %s", t)
		}
		text = text[:min(len(text), len(trimmed)+room)]
	}
	if t.Kind == Char {
		text = trimmed
	}
	return NewString(t.Kind, text), nil
}

func appendHex(buf []byte, s string) []byte {
	const digits = "0123456789abcdef"
	for i := range len(s) {
		buf = append(buf, digits[s[i]>>4], digits[s[i]&15])
	}
	return buf
}

func parseBytea(text string) (Value, error) {
	if digits, ok := strings.CutPrefix(text, `\x`); ok {
		return parseHexBytea(digits)
	}
	var out []byte
	for text != "" {
		switch {
		case text[0] != '\\':
			out, text = append(out, text[0]), text[1:]
		case strings.HasPrefix(text, `\\`):
			out, text = append(out, '\\'), text[2:]
		default:
			octet, err := strconv.ParseUint(text[1:min(4, len(text))], 8, 8)
			if err != nil || len(text) < 4 {
				return Null, Errorf(InvalidTextRepresentation, "invalid input syntax for type bytea")
			}
			out, text = append(out, byte(octet)), text[4:]
		}
	}
	return NewString(Bytea, string(out)), nil
}

func parseHexBytea(digits string) (Value, error) {
	var out []byte
	for run := range strings.FieldsSeq(digits) {
		for _, r := range run {
			if !strings.ContainsRune("0123456789abcdefABCDEF", r) {
				return Null, Errorf(InvalidParameterValue, `invalid hexadecimal digit: "%c"`, r)
			}
		}
		var err error
		if out, err = hex.AppendDecode(out, []byte(run)); err != nil {
			return Null, Errorf(InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
		}
	}
	return NewString(Bytea, string(out)), nil
}

func appendUUID(buf []byte, raw string) []byte {
	start := 0
	for _, end := range [...]int{4, 6, 8, 10} {
		buf, start = append(appendHex(buf, raw[start:end]), '-'), end
	}
	return appendHex(buf, raw[start:])
}

// parseUUID allows braces, and a hyphen after any group of four digits.
func parseUUID(text string) (Value, error) {
	body := text
	if strings.HasPrefix(body, "{") && strings.HasSuffix(body, "}") {
		body = body[1 : len(body)-1]
	}
	var raw []byte
	for run := range strings.SplitSeq(body, "-") {
		var err error
		if raw, err = hex.AppendDecode(raw, []byte(run)); err != nil || run == "" || len(run)%4 != 0 {
			return Null, invalidInput(UUID, text)
		}
	}
	if len(raw) != 16 {
		return Null, invalidInput(UUID, text)
	}
	return NewString(UUID, string(raw)), nil
}
