package text

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/dowser/dowser/types"
)

// jsonRows yields the members of each object in a file. The objects may follow
// one another, however they are indented, or be the elements of an array.
type jsonRows struct {
	in      *input
	parser  parser
	inArray bool
}

func (j *jsonRows) next() ([]value, int64, error) {
	in := j.in
	if err := j.seekObject(); err != nil {
		return nil, 0, err
	}
	at := in.place
	n, ascii, err := j.measure()
	if err != nil {
		return nil, 0, err
	}
	text, err := in.take(n, lineEnds(in.window[:n]), ascii)
	if err != nil {
		return nil, 0, err
	}
	object, ok := j.parser.parse(text)
	if !ok {
		at.line += lineEnds([]byte(text[:j.parser.at]))
		return nil, 0, invalidJSON(at, text[j.parser.at:])
	}
	return object.items, at.line, nil
}

func invalidJSON(at place, rest string) *types.Error {
	rest, _, _ = strings.Cut(rest, "\n")
	return at.errorf(types.InvalidTextRepresentation, "invalid JSON at %s", excerpt(strings.ToValidUTF8(rest, "?")))
}

// seekObject moves to the next opening brace.
func (j *jsonRows) seekObject() error {
	in := j.in
	for {
		if _, err := in.peek(len(byteOrderMark)); err != nil {
			return err
		}
		if len(in.window) == 0 {
			if j.inArray {
				return j.unfinished("the array is never closed")
			}
			return io.EOF
		}
		starts := func(prefix string) bool { return bytes.HasPrefix(in.window, []byte(prefix)) }
		skip := 1
		switch c := in.window[0]; {
		case c == '{':
			return nil
		case c == '\n', c == '\r' && !starts("\r\n"):
			in.line++
		case c == ' ', c == '\t', c == '\r', c == ',', c == '\x1E': // The last starts each record of RFC 7464.
		case c == '[' && !j.inArray, c == ']' && j.inArray:
			j.inArray = !j.inArray
		case starts(byteOrderMark):
			skip = len(byteOrderMark)
		case c == '#', starts("//"), starts(codeFence):
			if _, err := in.nextLine(); err != nil {
				return err
			}
			skip = 0
		default:
			return invalidJSON(in.place, string(in.window[:min(len(in.window), 256)])).WithHint("Each row must be a JSON object.")
		}
		in.window = in.window[skip:]
	}
}

// measure returns the length of the object that starts the window.
func (j *jsonRows) measure() (n int, ascii bool, err error) {
	in := j.in
	var bits byte
	depth, inString, escaped := 0, false, false
	for {
		for _, c := range in.window[n:] {
			n++
			bits |= c
			switch {
			case inString && (c == '\n' || c == '\r'):
				return n, bits < utf8.RuneSelf, nil // The parser says what is wrong.
			case escaped:
				escaped = false
			case c == '"':
				inString = !inString
			case inString:
				escaped = c == '\\'
			case c == '{' || c == '[':
				if depth++; depth > maxDepth {
					return 0, false, in.errorf(types.ProgramLimitExceeded, "the row nests more than %d deep", maxDepth).
						WithHint("A closing brace may be missing.")
				}
			case c == '}' || c == ']':
				if depth--; depth == 0 {
					return n, bits < utf8.RuneSelf, nil
				}
			case c == '\n' && n < len(in.window) && in.window[n] == '{' && depth == 1 && !bytes.HasSuffix(bytes.TrimSpace(in.window[:n]), []byte(":")):
				return 0, false, in.errorf(types.InvalidTextRepresentation, "invalid JSON: the object is never closed")
			}
		}
		if more, err := in.peek(n + 1); err != nil {
			return 0, false, err
		} else if !more {
			return 0, false, j.unfinished("the object is never closed")
		}
	}
}

// unfinished ends a file that stops inside an object or array.
func (j *jsonRows) unfinished(fault string) error {
	in := j.in
	if in.progress == Growing || in.progress == Paused && (j.inArray || !bytes.HasSuffix(in.window, []byte("\n"))) {
		j.inArray = false
		return in.leaveOut(in.line)
	}
	return in.errorf(types.InvalidTextRepresentation, "invalid JSON: %s", fault)
}
