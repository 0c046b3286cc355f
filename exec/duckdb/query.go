package duckdb

import (
	"context"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/dowser/dowser/types"
)

// Query is one statement that returns rows.
type Query struct {
	SQL string
	// Types gives each column's type, and so the Kind of its values. With
	// none, or for an Unknown, the engine's own type decides.
	Types []types.Type
	// The engine plans a stream over files twice: when it is prepared, and again when it is run. Either of these spares the first.
	// Select promises that SQL is a SELECT. Whole is for rows so few that they need not be streamed.
	Select, Whole bool
	// Profile, if not nil, is filled in when the last row has been read.
	Profile *Profile
}

// Query starts q and streams its rows. The context governs the stream's whole
// life, during which it may be left idle for any length of time.
func (e *Engine) Query(ctx context.Context, q Query) (types.Rows, error) {
	if err := checkText(q.SQL); err != nil {
		return nil, err
	}
	conn, err := e.connect(ctx)
	if err != nil {
		return nil, err
	}
	s := &stream{conn: conn, profile: q.Profile}
	if err := s.open(q); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// stream is a running query, and also its current batch.
type stream struct {
	conn    *connection // nil once closed
	result  *capi.Result
	chunk   capi.DataChunk
	columns []vector
	length  int
	err     error
	profile *Profile
}

func (s *stream) open(q Query) error {
	if s.profile != nil {
		if err := s.conn.exec(enableProfiling); err != nil {
			return err
		}
	}
	err := s.conn.run(func() error {
		switch {
		case q.Whole:
			return s.runWhole(q.SQL)
		case q.Select: // There is nothing to plan until the parameter is known.
			return s.start("FROM query($1)", q.SQL)
		}
		return s.start(q.SQL)
	})
	if err != nil {
		return err
	}
	return s.describe(q.Types)
}

func (s *stream) runWhole(sql string) error {
	s.result = new(capi.Result)
	if capi.Query(s.conn.handle, sql, s.result) == capi.StateError {
		return translate(capi.ResultError(s.result))
	}
	return nil
}

func (s *stream) start(sql string, params ...string) error {
	var statement capi.PreparedStatement
	defer capi.DestroyPrepare(&statement)
	if capi.Prepare(s.conn.handle, sql, &statement) == capi.StateError {
		return translate(capi.PrepareError(statement))
	}
	for i, param := range params {
		if capi.BindVarchar(statement, capi.IdxT(i+1), param) == capi.StateError {
			return types.Errorf(types.InternalError, "the engine did not take parameter %d", i+1)
		}
	}
	var pending capi.PendingResult
	defer capi.DestroyPending(&pending)
	if capi.PendingPreparedStreaming(statement, &pending) == capi.StateError {
		return translate(capi.PendingError(pending))
	}
	s.result = new(capi.Result)
	if capi.ExecutePending(pending, s.result) == capi.StateError {
		return translate(capi.ResultError(s.result))
	}
	return nil
}

// describe settles how each column of the result is read.
func (s *stream) describe(want []types.Type) error {
	s.columns = make([]vector, capi.ColumnCount(s.result))
	if want == nil {
		want = make([]types.Type, len(s.columns))
	}
	if len(want) != len(s.columns) {
		return types.Errorf(types.InternalError, "the engine returned %d columns in place of %d", len(s.columns), len(want))
	}
	for i := range s.columns {
		var err error
		if s.columns[i], err = newVector(capi.ColumnLogicalType(s.result, capi.IdxT(i)), want[i]); err != nil {
			return types.Errorf(types.InternalError, "column %d: %w", i+1, err)
		}
	}
	return nil
}

// Next implements types.Rows.
func (s *stream) Next() (types.Batch, error) {
	for s.conn != nil {
		if s.err = s.conn.run(s.fetch); s.err != nil || s.chunk.Ptr == nil {
			s.Close()
		} else if s.length > 0 {
			return s, nil
		}
	}
	return nil, s.err
}

// fetch replaces the chunk with the next one, which is nil at the end.
func (s *stream) fetch() error {
	capi.DestroyDataChunk(&s.chunk)
	if s.chunk = capi.FetchChunk(*s.result); s.chunk.Ptr == nil {
		if message := capi.ResultError(s.result); message != "" {
			return translate(message)
		}
		if s.profile != nil {
			s.profile.fill(s.conn.handle)
		}
		return nil
	}
	s.length = int(capi.DataChunkGetSize(s.chunk))
	return attachAll(s.columns, s.chunk, s.length)
}

// Close implements types.Rows.
func (s *stream) Close() {
	if s.conn == nil {
		return
	}
	capi.DestroyDataChunk(&s.chunk)
	if s.result != nil {
		// Destroying a result waits for the tasks that are still filling it.
		capi.Interrupt(s.conn.handle)
		capi.DestroyResult(s.result)
	}
	s.conn.close()
	s.conn, s.columns, s.length = nil, nil, 0
}

// Len implements types.Batch.
func (s *stream) Len() int { return s.length }

// Value implements types.Batch.
func (s *stream) Value(row, column int) types.Value {
	if uint(row) >= uint(s.length) {
		panic("duckdb: row is outside the batch")
	}
	return s.columns[column].value(row)
}

// Width returns the number of columns in a batch from Query, for callers that gave no Types.
func Width(batch types.Batch) int { return len(batch.(*stream).columns) }
