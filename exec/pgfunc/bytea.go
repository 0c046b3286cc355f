package pgfunc

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dowser/dowser/types"
)

func init() {
	define(
		strict("encode", text, encodeBytes, byteaType, text),
		strict("decode", byteaType, decodeBytes, text, text),
		strict("convert_from", text, converting(types.Text), byteaType, text),
		strict("convert_to", byteaType, converting(types.Bytea), text, text),
		strict("get_byte", intType, getByte, byteaType, intType),
		strict("bytea_substr", byteaType, byteaSubstr, byteaType, intType),
		strict("bytea_btrim", byteaType, trimming(true, true), byteaType, byteaType),
		strict("bytea_ltrim", byteaType, trimming(true, false), byteaType, byteaType),
		strict("bytea_rtrim", byteaType, trimming(false, true), byteaType, byteaType),
		strict("bytea_position", intType, func(args []types.Value) (types.Value, error) {
			return intValue(strings.Index(args[0].Str(), args[1].Str()) + 1), nil
		}, byteaType, byteaType),
		strict("bytea_overlay", byteaType, func(args []types.Value) (types.Value, error) {
			bytes, err := overlay([]byte(args[0].Str()), []byte(args[1].Str()), args)
			return byteaValue(string(bytes)), err
		}, byteaType, byteaType, intType),
		// With a character for each byte, LIKE on text serves bytea.
		strict("bytes_as_characters", text, func(args []types.Value) (types.Value, error) {
			var characters []byte
			for _, b := range []byte(args[0].Str()) {
				characters = utf8.AppendRune(characters, rune(b))
			}
			return types.NewText(string(characters)), nil
		}, byteaType),
	)
	hashes := map[string]func() hash.Hash{"sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New}
	for name, start := range hashes {
		define(strict(name, byteaType, func(args []types.Value) (types.Value, error) {
			h := start()
			h.Write([]byte(args[0].Str()))
			return byteaValue(string(h.Sum(nil))), nil
		}, byteaType))
	}
}

// base64Line is how many bytes make one line of base64.
const base64Line = 57

func encodeBytes(args []types.Value) (types.Value, error) {
	var out []byte
	switch raw := []byte(args[0].Str()); strings.ToLower(args[1].Str()) {
	case "hex":
		out = hex.AppendEncode(out, raw)
	case "base64":
		for line := range slices.Chunk(raw, base64Line) {
			if out = base64.StdEncoding.AppendEncode(out, line); len(line) == base64Line {
				out = append(out, '\n')
			}
		}
	case "escape":
		for _, b := range raw {
			switch {
			case b == 0 || b >= utf8.RuneSelf:
				out = fmt.Appendf(out, `\%03o`, b)
			case b == '\\':
				out = append(out, b, b)
			default:
				out = append(out, b)
			}
		}
	default:
		return types.Null, badArgument(`unrecognized encoding: "%s"`, args[1].Str())
	}
	return types.NewText(string(out)), nil
}

func decodeBytes(args []types.Value) (types.Value, error) {
	switch s := args[0].Str(); strings.ToLower(args[1].Str()) {
	case "hex":
		return types.Parse(`\x`+s, byteaType, nil)
	case "base64":
		raw, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(s), ""))
		if err != nil {
			return types.Null, badArgument("invalid base64 sequence")
		}
		return byteaValue(string(raw)), nil
	case "escape":
		if strings.HasPrefix(s, `\x`) {
			return types.Null, types.Errorf(types.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
		return types.Parse(s, byteaType, nil)
	}
	return types.Null, badArgument(`unrecognized encoding: "%s"`, args[1].Str())
}

func converting(to types.Kind) body {
	return func(args []types.Value) (types.Value, error) {
		if !slices.Contains([]string{"utf8", "utf-8", "unicode"}, strings.ToLower(args[1].Str())) {
			return types.Null, types.Errorf(types.FeatureNotSupported, `encoding "%s" is not supported`, args[1].Str())
		}
		if to == types.Text && strings.Contains(args[0].Str(), "\x00") {
			return types.Null, types.Errorf(types.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x00`)
		}
		return types.NewString(to, args[0].Str()), nil
	}
}

func getByte(args []types.Value) (types.Value, error) {
	s, i := args[0].Str(), int(args[1].Int())
	if i < 0 || i >= len(s) {
		return types.Null, types.Errorf(types.ArraySubscriptError, "index %d out of valid range, 0..%d", i, len(s)-1)
	}
	return intValue(int(s[i])), nil
}

func byteaSubstr(args []types.Value) (types.Value, error) {
	s, start := args[0].Str(), int(args[1].Int())-1
	length := intOr(args, 2, max(len(s)-start, 0))
	if length < 0 {
		return types.Null, negativeLength()
	}
	within := func(i int) int { return min(max(i, 0), len(s)) }
	return byteaValue(s[within(start):within(start+length)]), nil
}

func trimming(left, right bool) body {
	return func(args []types.Value) (types.Value, error) {
		s, set := args[0].Str(), args[1].Str()
		for left && s != "" && strings.IndexByte(set, s[0]) >= 0 {
			s = s[1:]
		}
		for right && s != "" && strings.IndexByte(set, s[len(s)-1]) >= 0 {
			s = s[:len(s)-1]
		}
		return byteaValue(s), nil
	}
}
