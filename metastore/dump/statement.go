package dump

import (
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/xwb1989/sqlparser"
	"golang.org/x/text/encoding/charmap"
)

// head is what a statement says before its rows.
type head struct {
	// verb is the first token.
	verb int
	// name is a table's, or a database's after USE, and columns are those in parentheses after it. All are in upper case.
	name    string
	columns []string
}

// keyWords start the items of a CREATE TABLE that are no columns.
var keyWords = []int{sqlparser.PRIMARY, sqlparser.KEY, sqlparser.UNIQUE, sqlparser.CONSTRAINT, sqlparser.INDEX, sqlparser.FULLTEXT, sqlparser.SPATIAL, sqlparser.FOREIGN}

// readHead reads tokens, because sqlparser's grammar lacks LOCK TABLES and drops the columns of a table with a foreign key.
func readHead(text []byte) head {
	tokens := sqlparser.NewStringTokenizer(string(text))
	var h head
	h.verb, _ = tokens.Scan()
	depth, previous := 0, h.verb
	for {
		token, word := tokens.Scan()
		switch {
		case token == 0, token == sqlparser.LEX_ERROR, token == ')' && depth == 1:
			return h
		case depth == 0 && (token == sqlparser.VALUES || token == sqlparser.WRITE || token == sqlparser.SELECT || token == sqlparser.SET):
			return h
		case token == '(':
			depth++
		case token == ')':
			depth--
		case depth == 0:
			h.name = strings.ToUpper(string(word))
		case depth == 1 && (previous == '(' || previous == ',') && !slices.Contains(keyWords, token):
			h.columns = append(h.columns, strings.ToUpper(string(word)))
		}
		previous = token
	}
}

// parseRows parses what follows VALUES.
func parseRows(text []byte) (sqlparser.Values, error) {
	statement, err := sqlparser.Parse("insert into t values " + string(text))
	if err != nil {
		return nil, fmt.Errorf("its rows cannot be read: %.200s", err.Error())
	}
	if insert, ok := statement.(*sqlparser.Insert); ok && insert.OnDup == nil {
		if rows, ok := insert.Rows.(sqlparser.Values); ok {
			return rows, nil
		}
	}
	return nil, errors.New("it is not a plain list of rows")
}

// literal is a constant. Its bytes are in the dump's character set unless it is binary.
type literal struct {
	bytes  []byte
	binary bool
}

func readLiteral(expr sqlparser.Expr) (l literal, err error) {
	var sign []byte
	if unary, ok := expr.(*sqlparser.UnaryExpr); ok && unary.Operator == sqlparser.UBinaryStr {
		expr, l.binary = unary.Expr, true
	} else if ok && unary.Operator == sqlparser.UMinusStr {
		expr, sign = unary.Expr, []byte("-")
	}
	value, ok := expr.(*sqlparser.SQLVal)
	if !ok || value.Type == sqlparser.ValArg {
		return l, errors.New("the value is not a constant")
	}
	l.bytes = value.Val
	switch {
	case sign != nil:
		l.bytes = append(sign, value.Val...)
	case value.Type == sqlparser.HexNum:
		l.bytes = l.bytes[len("0x"):]
		fallthrough
	case value.Type == sqlparser.HexVal:
		l.binary = true
		l.bytes, err = hex.AppendDecode(nil, l.bytes)
	}
	return l, err
}

// decode returns a constant as a column of a kind keeps it.
func decode(expr sqlparser.Expr, k kind, latin1 bool) (string, error) {
	l, err := readLiteral(expr)
	if err != nil {
		return "", err
	}
	text := string(l.bytes)
	switch k {
	case integerKind:
		_, err = strconv.ParseInt(text, 10, 64)
	case numberKind:
		_, err = strconv.ParseFloat(text, 64)
	case bitKind:
		switch text {
		case "\x00", "0":
			return "0", nil
		case "\x01", "1":
			return "1", nil
		}
		err = strconv.ErrSyntax
	case textKind:
		if latin1 && !l.binary {
			return fromLatin1(l.bytes), nil
		}
		if !utf8.ValidString(text) {
			return "", fmt.Errorf("%.60q is not UTF-8: dump again with --default-character-set=utf8mb4, and do not convert the file", text)
		}
	case bytesKind:
	}
	if err != nil {
		return "", fmt.Errorf("%.60q is no %s", text, k)
	}
	return text, nil
}

// fromLatin1 decodes what MySQL calls latin1: Windows-1252, whose five gaps stand for themselves.
func fromLatin1(encoded []byte) string {
	text := make([]byte, 0, len(encoded))
	for _, c := range encoded {
		r := charmap.Windows1252.DecodeByte(c)
		if r == utf8.RuneError {
			r = rune(c)
		}
		text = utf8.AppendRune(text, r)
	}
	return string(text)
}
