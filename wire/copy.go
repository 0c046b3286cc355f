package wire

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/types"
)

const (
	// binaryCopyHeader is a signature, no flags and no extension.
	binaryCopyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	binaryCopyTrailer = math.MaxUint16

	// The text format writes each of escapedBytes as a backslash and one of escapeLetters.
	escapedBytes  = "\b\f\n\r\t\v\\"
	escapeLetters = `bfnrtv\`
)

// copyWriter is the session.CopyDestination that sends each row as one CopyData message.
type copyWriter struct {
	out     *output
	zone    *time.Location
	format  *session.CopyFormat
	columns []plan.Output
	// special marks the bytes that a value cannot hold without escapes or quotes.
	special [256]bool
	// prefix opens the next message: clients expect the binary header in the same one as the first row.
	prefix string
	text   []byte
}

func (c *conn) copyOut(format *session.CopyFormat) session.CopyDestination {
	w := &copyWriter{out: &c.out, zone: c.session.Zone(), format: format}
	special := []byte(escapedBytes)
	if format.CSV {
		special = []byte{'\n', '\r', format.Quote}
	}
	for _, b := range append(special, format.Delimiter, 0) {
		w.special[b] = true
	}
	return w
}

func (w *copyWriter) Begin(columns []plan.Output) {
	w.columns = columns
	code := uint16(pgproto3.TextFormat)
	if w.format.Binary {
		code, w.prefix = pgproto3.BinaryFormat, binaryCopyHeader
	}
	w.out.send(&pgproto3.CopyOutResponse{OverallFormat: byte(code), ColumnFormatCodes: slices.Repeat([]uint16{code}, len(columns))})
	if w.format.Header {
		var line []byte
		for i, column := range columns {
			line = w.appendText(w.appendDelimiter(line, i), []byte(column.Name), false)
		}
		w.out.send(&pgproto3.CopyData{Data: append(line, '\n')})
	}
}

func (w *copyWriter) Row(batch types.Batch, row int) error {
	buf := w.out.open('d')
	if w.format.Binary {
		buf = be.AppendUint16(append(buf, w.prefix...), uint16(len(w.columns)))
		w.prefix = ""
		for i := range w.columns {
			buf = appendField(buf, batch.Value(row, i), &w.columns[i].Type, true, w.zone)
		}
		return w.out.close(buf)
	}
	for i := range w.columns {
		if buf = w.appendDelimiter(buf, i); !w.print(batch, row, i) {
			buf = append(buf, w.format.Null...)
			continue
		}
		start := len(buf)
		// NUL is special, so a value that has one has grown.
		if buf = w.appendText(buf, w.text, w.format.ForceQuote[i]); len(buf)-start > len(w.text) && bytes.IndexByte(w.text, 0) >= 0 {
			return holdsNUL(&w.columns[i])
		}
	}
	return w.out.close(append(buf, '\n'))
}

// print puts a value into w.text, and reports false for NULL.
func (w *copyWriter) print(batch types.Batch, row, column int) bool {
	if texts, ok := batch.(types.TextBatch); ok {
		if w.text, ok = texts.AppendPlain(w.text[:0], row, column); ok {
			return true
		}
	}
	v := batch.Value(row, column)
	if !v.IsNull() {
		w.text = types.AppendText(w.text[:0], v, w.columns[column].Type, w.zone)
	}
	return !v.IsNull()
}

func (w *copyWriter) End() {
	if w.format.Binary {
		w.out.send(&pgproto3.CopyData{Data: be.AppendUint16([]byte(w.prefix), binaryCopyTrailer)})
	}
	w.out.send(&pgproto3.CopyDone{})
}

func (w *copyWriter) appendDelimiter(buf []byte, column int) []byte {
	if column == 0 {
		return buf
	}
	return append(buf, w.format.Delimiter)
}

func (w *copyWriter) appendText(buf, text []byte, forceQuote bool) []byte {
	special := slices.ContainsFunc(text, func(b byte) bool { return w.special[b] })
	switch {
	case w.format.CSV && (special || forceQuote || w.looksLikeMarker(text)):
		return appendQuoted(buf, text, w.format.Quote, w.format.Escape)
	case special:
		return w.appendEscaped(buf, text)
	}
	return append(buf, text...)
}

// looksLikeMarker reports whether a bare CSV value would be read back as NULL, or as the end of the data.
func (w *copyWriter) looksLikeMarker(text []byte) bool {
	return string(text) == w.format.Null || len(w.columns) == 1 && bytes.Equal(text, []byte(`\.`))
}

func (w *copyWriter) appendEscaped(buf, text []byte) []byte {
	for _, b := range text {
		if w.special[b] {
			buf = append(buf, '\\')
			if i := strings.IndexByte(escapedBytes, b); i >= 0 {
				b = escapeLetters[i]
			}
		}
		buf = append(buf, b)
	}
	return buf
}

func appendQuoted(buf, text []byte, quote, escape byte) []byte {
	buf = append(buf, quote)
	for _, b := range text {
		if b == quote || b == escape {
			buf = append(buf, escape)
		}
		buf = append(buf, b)
	}
	return append(buf, quote)
}
