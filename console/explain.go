package console

import (
	"encoding/json"
	"net/http"
	"unicode/utf8"

	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/types"
)

type question struct {
	SQL     string
	Analyze bool
	Params  []*string
}

type explanation struct {
	With         json.RawMessage `json:"with_indexes"`
	Without      json.RawMessage `json:"without_indexes"`
	WithoutError *message        `json:"without_indexes_error"`
	Notices      []*message      `json:"notices"`
}

func explain(r *request) (http.Handler, error) {
	var q question
	if err := r.decode(&q); err != nil {
		return nil, err
	}
	if err := q.check(); err != nil {
		return nil, err
	}
	c, err := r.conn()
	if err != nil {
		return nil, err
	}
	var e explanation
	if e.With, err = q.ask(c); err != nil {
		return nil, err
	}
	if _, err := c.run(allRows, "SET dowser.indexes = off"); err != nil {
		return nil, err
	}
	// This one alone may need archived files, or more time than is left.
	if e.Without, err = q.ask(c); err != nil {
		e.WithoutError = messageOf(err)
	}
	e.Notices = c.heard()
	return ok(e), nil
}

// check requires text that is one query by itself, and so cannot add to the EXPLAIN in front of it.
func (q question) check() error {
	if err := checkText(q.SQL); err != nil {
		return err
	}
	statements, err := parser.Parse(q.SQL)
	switch {
	case err != nil:
		return q.placed(err, 0)
	case len(statements) != 1:
		return types.Errorf(types.SyntaxError, "one query can be explained, but there are %d statements", len(statements))
	case statements[0].Tree.GetSelectStmt() == nil:
		return types.Errorf(types.FeatureNotSupported, "only a query can be explained")
	}
	return nil
}

func (q question) ask(c *conn) (json.RawMessage, error) {
	prefix := "EXPLAIN (VERBOSE, FORMAT json) "
	if q.Analyze {
		prefix = "EXPLAIN (ANALYZE, VERBOSE, FORMAT json) "
	}
	rows, err := itemsAs[struct {
		Reports [1]json.RawMessage `json:"QUERY PLAN"`
	}](c.run(allRows, prefix+q.SQL, q.Params...))
	if err != nil {
		return nil, q.placed(err, len(prefix))
	}
	return rows[0].Reports[0], nil
}

// placed gives an error its position in the caller's text, which followed so many bytes.
func (q question) placed(err error, before int) error {
	told := withStatus(statusOf(err), err)
	if at := types.AsError(err).Position - before; at > 0 && at <= len(q.SQL)+1 {
		told.message.Position = utf8.RuneCountInString(q.SQL[:at-1]) + 1
	}
	return told
}
