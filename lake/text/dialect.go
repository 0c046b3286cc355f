package text

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

const (
	// A dialect is judged by the first headLines lines, or as many as make headBytes.
	headLines = 200
	headBytes = 1 << 20
)

// dialect is how one CSV file is written.
type dialect struct {
	syntax
	// QuotesAll is set if every cell is quoted, so that "" is the only way to write NULL.
	QuotesAll bool
	// Names has an entry for each column, which is empty unless the file is Named by a header.
	Names []string
	Named bool
	// FirstLine is where the data begins.
	FirstLine int64
	// Fenced is set if the file opens with a codeFence.
	Fenced bool
	// TitleLine is that of a header which may be a title, and DataLine that of one which may be data. Else they are zero.
	TitleLine, DataLine int64
}

// width is the number of cells that a row must have.
func (d *dialect) width() int {
	n := len(d.Names)
	for d.Named && n > 0 && d.Names[n-1] == "" {
		n--
	}
	return n
}

// head is the first lines of a file, split by one syntax.
type head struct {
	syntax
	file    string
	records []*record
	// next is the line that follows the records.
	next int64
	// err is what ended them early, if anything did.
	err error
	// cells is the commonest number of cells above one, which so many records agree on.
	cells, agree int
	// run is the most adjacent records that agree on such a number.
	run int
}

// sniffDialect reads the start of the input. It returns nil if there are no rows in it.
func sniffDialect(in *input, o *Options) (*dialect, error) {
	delimiters := []string{",", ";", "\t", "|"}
	if strings.Contains(strings.ToLower(in.file), ".tsv") {
		delimiters = []string{"\t", ",", ";", "|"}
	}
	var lines []byte
	start := in.place
	for in.line < start.line+headLines && len(lines) < headBytes {
		number := in.line
		line, err := in.nextLine()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if named, ok := namedDelimiter(line); ok && number == 1 {
			delimiters, start = []string{named}, in.place
		} else if number <= int64(o.Skip) {
			start = in.place
		} else {
			lines = append(lines, line...)
		}
	}
	if o.Delimiter != "" {
		delimiters = []string{o.Delimiter}
	}
	more, err := in.peek(1)
	if err != nil {
		return nil, err
	}
	progress := in.progress
	if more {
		progress = Growing
	}
	var best *head
	for _, delimiter := range delimiters {
		if h := splitHead(lines, start, delimiter, progress, o); best == nil || h.beats(best) {
			best = h
		}
	}
	d, err := best.dialect(o)
	if d == nil && err == nil && more {
		err = start.errorf(types.BadCopyFileFormat, "no row ends within the first %d lines", headLines).
			WithHint("Set the table option skip, or quote '' if the file quotes nothing.")
	}
	return d, err
}

// namedDelimiter reads the line with which a file tells Excel its delimiter.
func namedDelimiter(line string) (string, bool) {
	line = strings.TrimPrefix(line, `"`)
	if len(line) < 5 || !strings.EqualFold(line[:4], "sep=") {
		return "", false
	}
	return line[4:5], line[4] != '\r' && line[4] != '\n' && strings.Trim(line[5:], "\"\r\n,;\t") == ""
}

// splitHead splits lines with doubled quotes or, failing that, as Spark or a plain TSV writer would have written them.
func splitHead(lines []byte, start place, delimiter string, progress Progress, o *Options) *head {
	usual := syntax{Delimiter: delimiter}
	if quote := o.quote(); quote != "" {
		usual.Quote, usual.Escape = quote[0], cmp.Or(o.Escape, quote)[0]
	}
	syntaxes := []syntax{usual}
	if o.Quote == nil && o.Escape == "" {
		syntaxes = append(syntaxes, syntax{delimiter, '"', '\\'})
		if delimiter == "\t" && slices.Contains(lines, '\t') {
			syntaxes = append(syntaxes, syntax{Delimiter: delimiter})
		}
	}
	var first *head
	for _, s := range syntaxes {
		in := &input{place: start, progress: progress, window: lines, ended: true, charset: inUTF8}
		h := readHead(&splitter{syntax: s, in: in, trim: true})
		if h.err == nil {
			return h
		}
		first = cmp.Or(first, h)
	}
	return first
}

func readHead(s *splitter) *head {
	h := &head{syntax: s.syntax, file: s.in.file}
	counts, run, last := map[int]int{}, 0, 0
	for {
		r := &record{}
		h.next = s.in.line
		if err := s.read(r); err != nil {
			if !errors.Is(err, io.EOF) {
				h.err = err
			}
			return h
		}
		h.records = append(h.records, r)
		if n := len(r.cells); !r.isEmpty() {
			if n != last {
				run, last = 0, n
			}
			if run++; n > 1 {
				h.run = max(h.run, run)
				if counts[n]++; cmp.Or(counts[n]-h.agree, n-h.cells) > 0 {
					h.cells, h.agree = n, counts[n]
				}
			}
		}
		if r.open {
			h.next = s.in.line + 1
			return h
		}
	}
}

// beats reports whether h's delimiter is likelier than o's: more adjacent rows agree on
// their width, or else more of the cells are numbers and dates, or there are more cells.
func (h *head) beats(o *head) bool {
	rows := slices.DeleteFunc(slices.Clone(h.records), (*record).isEmpty)
	if h.agree == 0 || len(rows[0].cells) == 1 && len(rows[len(rows)-1].cells) == 1 && 2*h.agree < len(rows) {
		return false
	}
	return cmp.Or(cmp.Compare(h.run, o.run), cmp.Compare(h.typedShare(), o.typedShare()), cmp.Compare(h.cells, o.cells)) > 0
}

func (h *head) typedShare() float64 {
	typed, all := 0, 1
	for _, r := range h.records {
		for _, cell := range filled(r) {
			if all++; classify(cell)&typedClasses != 0 {
				typed++
			}
		}
	}
	return float64(typed) / float64(all)
}
