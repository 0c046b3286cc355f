package pgfunc

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/types"
)

func init() {
	define(
		mapping("upper", strings.ToUpper),
		mapping("initcap", initcap),
		mapping("reverse", func(s string) string {
			runes := []rune(s)
			slices.Reverse(runes)
			return string(runes)
		}),
		strict("like_escape", text, func(args []types.Value) (types.Value, error) {
			pattern, err := builtin.LikeEscape(args[0].Str(), args[1].Str())
			return types.NewText(pattern), err
		}, text, text),
		strict("lpad", text, padding(func(s, fill string) string { return fill + s }), text, intType),
		strict("rpad", text, padding(func(s, fill string) string { return s + fill }), text, intType),
		strict("split_part", text, splitPart, text, text, intType),
		strict("chr", text, chr, intType),
		strict("overlay", text, func(args []types.Value) (types.Value, error) {
			runes, err := overlay([]rune(args[0].Str()), []rune(args[1].Str()), args)
			return types.NewText(string(runes)), err
		}, text, text, intType),
		strict("normalize", text, normalize, text),
		strict("is_normalized", boolType, func(args []types.Value) (types.Value, error) {
			normal, err := normalize(args)
			return types.NewBool(normal.Str() == args[0].Str()), err
		}, text),
		lenient("string_to_array", textsType, stringToArray, text, text),
		lenient("array_to_string", text, arrayToString, textsType, text),
		lenient("array_size", intType, arraySize, types.ArrayOf(intType)),
		strict("join_text", text, joining(types.Text), anyType),
		strict("join_bytea", byteaType, joining(types.Bytea), anyType),
	)
	for name, base := range map[string]int{"to_bin": 2, "to_oct": 8, "to_hex": 16} {
		define(strict(name, text, func(args []types.Value) (types.Value, error) {
			return types.NewText(strconv.FormatUint(uint64(args[0].Int()), base)), nil
		}, types.Of(types.Int8)))
	}
}

func isAlphanumeric(r rune) bool {
	return '0' <= r && r <= '9' || unicode.In(r, unicode.L, unicode.Nl, unicode.Other_Alphabetic)
}

func initcap(s string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		convert := unicode.ToUpper
		if inWord {
			convert = unicode.ToLower
		}
		inWord = isAlphanumeric(r)
		return convert(r)
	}, s)
}

// byteOffset returns where the character after the first n starts.
func byteOffset(s string, n int) int {
	for i := range s {
		if n--; n < 0 {
			return i
		}
	}
	return len(s)
}

func padding(attach func(s, fill string) string) body {
	return func(args []types.Value) (types.Value, error) {
		s, length, fill := args[0].Str(), int(args[1].Int()), textOr(args, 2, " ")
		missing := length - utf8.RuneCountInString(s)
		if missing <= 0 || fill == "" {
			return types.NewText(s[:byteOffset(s, length)]), nil
		}
		if length > MaxTextBytes/utf8.UTFMax {
			return types.Null, types.Errorf(types.ProgramLimitExceeded, "requested length too large")
		}
		n := utf8.RuneCountInString(fill)
		return types.NewText(attach(s, strings.Repeat(fill, missing/n)+fill[:byteOffset(fill, missing%n)])), nil
	}
}

func splitPart(args []types.Value) (types.Value, error) {
	parts, n := []string{args[0].Str()}, int(args[2].Int())
	if args[1].Str() != "" {
		parts = strings.Split(args[0].Str(), args[1].Str())
	}
	if n == 0 {
		return types.Null, badArgument("field position must not be zero")
	} else if n < 0 {
		n += len(parts) + 1
	}
	if n < 1 || n > len(parts) {
		return types.NewText(""), nil
	}
	return types.NewText(parts[n-1]), nil
}

func chr(args []types.Value) (types.Value, error) {
	switch r := rune(args[0].Int()); {
	case r < 0:
		return types.Null, badArgument("character number must be positive")
	case r == 0:
		return types.Null, types.Errorf(types.ProgramLimitExceeded, "null character not permitted")
	case !utf8.ValidRune(r):
		return types.Null, types.Errorf(types.ProgramLimitExceeded, "requested character not valid for encoding: %d", r)
	default:
		return types.NewText(string(r)), nil
	}
}

func negativeLength() error {
	return types.Errorf(types.SubstringError, "negative substring length not allowed")
}

// overlay replaces the part of s that the call's third and fourth arguments give.
func overlay[T rune | byte](s, replacement []T, args []types.Value) ([]T, error) {
	start := int(args[2].Int()) - 1
	if start < 0 {
		return nil, negativeLength()
	}
	end := max(start+intOr(args, 3, len(replacement)), 0)
	return slices.Concat(s[:min(start, len(s))], replacement, s[min(end, len(s)):]), nil
}

var normalForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func normalize(args []types.Value) (types.Value, error) {
	form, ok := normalForms[strings.ToUpper(textOr(args, 1, "NFC"))]
	if !ok {
		return types.Null, badArgument("invalid normalization form: %s", args[1].Str())
	}
	return types.NewText(form.String(args[0].Str())), nil
}

func stringToArray(args []types.Value) (types.Value, error) {
	if args[0].IsNull() {
		return types.Null, nil
	}
	var parts []string
	if s := args[0].Str(); s != "" && !args[1].IsNull() && args[1].Str() == "" {
		parts = []string{s}
	} else if s != "" {
		parts = strings.Split(s, args[1].Str())
	}
	array := textsValue(parts)
	for i, part := range parts {
		if len(args) > 2 && !args[2].IsNull() && part == args[2].Str() {
			array.Items()[i] = types.Null
		}
	}
	return array, nil
}

func arrayToString(args []types.Value) (types.Value, error) {
	if args[0].IsNull() || args[1].IsNull() {
		return types.Null, nil
	}
	var parts []string
	for _, item := range args[0].Items() {
		if item.IsNull() && len(args) > 2 {
			item = args[2]
		}
		if !item.IsNull() {
			parts = append(parts, item.Str())
		}
	}
	return types.NewText(strings.Join(parts, args[1].Str())), nil
}

// arraySize checks the dimensions that array_fill is given.
func arraySize(args []types.Value) (types.Value, error) {
	const maxElements = MaxTextBytes / 16
	switch dimensions := args[0].Items(); {
	case args[0].IsNull() || slices.ContainsFunc(dimensions, types.Value.IsNull):
		return types.Null, types.Errorf(types.NullValueNotAllowed, "dimension values cannot be null")
	case len(dimensions) == 0:
		return intValue(0), nil
	case len(dimensions) > 1:
		return types.Null, types.Errorf(types.FeatureNotSupported, "a multidimensional array is not supported")
	case dimensions[0].Int() < 0 || dimensions[0].Int() > maxElements:
		return types.Null, types.Errorf(types.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", maxElements)
	default:
		return dimensions[0], nil
	}
}

// joining finishes string_agg, given each row's value and delimiter.
func joining(kind types.Kind) body {
	return func(args []types.Value) (types.Value, error) {
		var parts []string
		for _, row := range args[0].Items() {
			if pair := row.Items(); !pair[0].IsNull() {
				parts = append(parts, pair[1].Str(), pair[0].Str())
			}
		}
		if parts == nil {
			return types.Null, nil
		}
		return types.NewString(kind, strings.Join(parts[1:], "")), nil
	}
}
