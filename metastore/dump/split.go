package dump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
)

const (
	// pieceSize is the length after which an INSERT is cut at the next row, since its parse tree is many times larger.
	pieceSize = 256 << 10
	// maxText bounds one row, other statement or comment. Hive's longest values have 16 MB.
	maxText = 128 << 20
)

var errTruncated = errors.New("the dump is cut short")

var valuesWord = regexp.MustCompile(`(?i)\bVALUES\s*$`)

// warningLine is how mysqldump's warnings start. A terminal, or 2>&1, mixes them into a dump.
var warningLine = regexp.MustCompile(`^(\S*(mysqldump|mariadb-dump): (\[Warning\]|Deprecated)|Warning: )`)

// piece is a comment, a statement without its comments, or an INSERT with only some of its rows.
type piece struct {
	text    []byte
	comment bool
	// rows is where the rows start after VALUES, or 0.
	rows int
	// line is where the piece starts.
	line int
}

// splitter cuts a dump into pieces. sqlparser cannot: it stops at LOCK TABLES and DELIMITER, and panics at some comments.
type splitter struct {
	input     *bufio.Reader
	visit     func(piece) error
	line      int
	delimiter []byte
	current   piece
	depth     int
}

// split calls visit with each piece, which lasts only for the call. An error names its line.
func split(input io.Reader, visit func(piece) error) error {
	s := &splitter{input: bufio.NewReaderSize(input, 64<<10), visit: visit, line: 1, delimiter: []byte(";")}
	for {
		c, err := s.input.ReadByte()
		if err == nil {
			err = s.step(c)
		} else if errors.Is(err, io.EOF) && len(s.current.text) == 0 {
			return nil
		}
		switch {
		case errors.Is(err, io.EOF):
			return fmt.Errorf("line %d: %w, or is no mysqldump: it ends within a statement or a comment", s.line, errTruncated)
		case errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("line %d: %w: its gzip stream ends early", s.line, errTruncated)
		case err != nil:
			return fmt.Errorf("line %d: %w", s.current.line, err)
		}
	}
}

// step takes in c, and the string or comment that it starts.
func (s *splitter) step(c byte) error {
	p := &s.current
	if len(p.text) == 0 {
		p.line = s.line
	}
	switch {
	case c == s.delimiter[0] && s.follows(string(s.delimiter[1:])):
		_, _ = s.input.Discard(len(s.delimiter) - 1)
		err := s.visit(*p)
		*p, s.depth = piece{text: p.text[:0], line: p.line}, 0
		return err
	case c == '#', c == '-' && s.follows("-"):
		return s.comment(c, "\n")
	case c == '/' && s.follows("*"):
		return s.comment(c, "*/")
	case c == '\'', c == '"', c == '`':
		return s.quoted(c)
	case c == '\n':
		return s.endLine()
	case c == 0:
		return errors.New("this is not SQL text: only plain and gzipped dumps are read")
	case len(p.text) == 0 && (c == ' ' || c == '\t' || c == '\r'):
		return nil
	case len(p.text) == 0 && (c == 'D' || c == 'd') && s.follows("ELIMITER "):
		return s.setDelimiter()
	case c == '(':
		if s.depth == 0 && p.rows == 0 && valuesWord.Match(p.text[max(0, len(p.text)-64):]) {
			p.rows = len(p.text)
		}
		s.depth++
	case c == ')':
		s.depth--
	case c == ',' && s.depth == 0 && p.rows > 0 && len(p.text) > pieceSize:
		if err := s.visit(*p); err != nil {
			return err
		}
		p.text, p.line = p.text[:p.rows], s.line
		return nil
	}
	return s.add(c)
}

func (s *splitter) follows(text string) bool {
	next, _ := s.input.Peek(len(text))
	return bytes.EqualFold(next, []byte(text))
}

func (s *splitter) add(c byte) error {
	if len(s.current.text) >= maxText {
		return fmt.Errorf("a row or a statement is longer than %d MB", maxText>>20)
	}
	s.current.text = append(s.current.text, c)
	return nil
}

func (s *splitter) endLine() error {
	s.line++
	switch text := s.current.text; {
	case len(text) == 0:
		return nil
	case warningLine.Match(text[:min(len(text), 64)]):
		s.current.text = text[:0]
		return nil
	}
	return s.add('\n')
}

func (s *splitter) quoted(quote byte) error {
	c, escaped := quote, true
	for {
		if err := s.add(c); err != nil || c == quote && !escaped {
			return err
		}
		escaped = c == '\\' && !escaped && quote != '`'
		var err error
		if c, err = s.input.ReadByte(); err != nil {
			return err
		}
		if c == '\n' {
			s.line++
		}
	}
}

// until returns text with all that follows, up to and with end. A line may also end with a CR, or with the input.
func (s *splitter) until(text []byte, end string) ([]byte, error) {
	for !bytes.HasSuffix(text, []byte(end)) {
		c, err := s.input.ReadByte()
		switch {
		case end == "\n" && (errors.Is(err, io.EOF) || c == '\r'):
			return text, nil
		case err != nil:
			return nil, err
		case len(text) >= maxText:
			return nil, fmt.Errorf("a comment is longer than %d MB", maxText>>20)
		case c == '\n':
			s.line++
		}
		text = append(text, c)
	}
	return text, nil
}

func (s *splitter) comment(first byte, end string) error {
	text, err := s.until([]byte{first}, end)
	if err != nil {
		return err
	}
	if len(s.current.text) > 0 {
		return s.add(' ')
	}
	return s.visit(piece{text: text, comment: true})
}

// setDelimiter obeys the client's command, which surrounds triggers and routines.
func (s *splitter) setDelimiter() error {
	line, err := s.until(nil, "\n")
	if err != nil {
		return err
	}
	words := bytes.Fields(line)
	if len(words) != 2 {
		return errors.New("DELIMITER needs one word")
	}
	s.delimiter = words[1]
	return nil
}
