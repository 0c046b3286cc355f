package console

import (
	"encoding/json"
	"math"
	"strconv"
	"time"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

const (
	defaultPageRows = 100
	maxPageRows     = 1000
	// maxPageBytes ends a page of wide rows early.
	maxPageBytes = 4 << 20
)

// window chooses the rows of a page. It always has room for one.
type window struct{ offset, rows, bytes int }

var (
	fullPage = window{rows: maxPageRows, bytes: maxPageBytes}
	// allRows is for what the door reads for itself.
	allRows = window{rows: math.MaxInt, bytes: math.MaxInt}
)

// paged adds the query parameters that window reads.
func paged(others ...string) []string { return append(others, "limit", "offset") }

func (r *request) window() (w window, err error) {
	w.bytes = maxPageBytes
	if w.rows, err = r.number("limit", defaultPageRows, 1, maxPageRows); err == nil {
		w.offset, err = r.number("offset", 0, 0, math.MaxInt32)
	}
	return w, err
}

func (r *request) number(name string, fallback, least, most int) (int, error) {
	if !r.query.Has(name) {
		return fallback, nil
	}
	n, err := strconv.Atoi(r.query.Get(name))
	if err != nil || n < least || n > most {
		return 0, types.Errorf(types.InvalidParameterValue, `"%s" must be a whole number from %d to %d`, name, least, most)
	}
	return n, nil
}

// page is some rows of a result, each as a JSON object.
type page struct {
	Items      []json.RawMessage `json:"items"`
	Total      int               `json:"total"`
	NextOffset *int              `json:"next_offset"`
	Notices    []*message        `json:"notices"`
}

// itemsAs reads a page's rows into structs.
func itemsAs[T any](p page, err error) ([]T, error) {
	items := make([]T, len(p.Items))
	for i := 0; err == nil && i < len(items); i++ {
		err = json.Unmarshal(p.Items[i], &items[i])
	}
	return items, err
}

// pager is a session.Destination that counts all rows, and keeps those in its window.
type pager struct {
	window
	page
	columns []plan.Output
}

func newPager(w window) *pager { return &pager{window: w, page: page{Items: []json.RawMessage{}}} }

// admits counts a row, and reports whether to keep it.
func (p *pager) admits() bool {
	p.Total++
	return p.Total > p.offset && len(p.Items) < p.rows && p.bytes > 0
}

func (p *pager) keep(item json.RawMessage) {
	p.Items, p.bytes = append(p.Items, item), p.bytes-len(item)
}

func (p *pager) finish(notices []*message) page {
	if next := p.offset + len(p.Items); next < p.Total {
		p.NextOffset = &next
	}
	p.Notices = notices
	return p.page
}

func (p *pager) Begin(columns []plan.Output) { p.columns = columns }

func (p *pager) Row(batch types.Batch, row int) error {
	if !p.admits() {
		return nil
	}
	item := []byte{'{'}
	for i, column := range p.columns {
		if i > 0 {
			item = append(item, ',')
		}
		item = appendValue(append(appendString(item, column.Name), ':'), batch.Value(row, i), column.Type)
	}
	p.keep(append(item, '}'))
	return nil
}

func appendValue(out []byte, v types.Value, t types.Type) []byte {
	switch {
	case v.IsNull():
		return append(out, "null"...)
	case t.Kind == types.Bool:
		return strconv.AppendBool(out, v.Bool())
	case t.Kind == types.TimestampTZ:
		return appendString(out, time.UnixMicro(v.Int()).UTC().Format(time.RFC3339Nano))
	case t.Kind == types.Array:
		out = append(out, '[')
		for i, item := range v.Items() {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendValue(out, item, t.Elem())
		}
		return append(out, ']')
	}
	text := types.AppendText(nil, v, t, time.UTC)
	switch {
	case !t.Kind.IsNumber() && t.Kind != types.JSON && t.Kind != types.JSONB:
		return appendString(out, string(text))
	case !json.Valid(text): // JSON has no NaN or infinity.
		return append(out, "null"...)
	}
	return append(out, text...)
}

func appendString(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // Any string has a spelling.
	return append(out, quoted...)
}
