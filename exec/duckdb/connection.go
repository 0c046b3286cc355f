package duckdb

import (
	"context"
	"errors"
	"strings"
	"time"

	capi "github.com/duckdb/duckdb-go-bindings"

	"github.com/dowser/dowser/types"
)

// interruptEvery is how often a cancelled call is interrupted. Once is not
// enough: DuckDB forgets an interrupt whenever it begins a statement.
const interruptEvery = 2 * time.Millisecond

// connection serves one statement, under that statement's context.
type connection struct {
	ctx    context.Context
	handle capi.Connection
}

func (e *Engine) connect(ctx context.Context) (*connection, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.db.Ptr == nil {
		return nil, types.Errorf(types.AdminShutdown, "the engine has been shut down")
	}
	var handle capi.Connection
	if capi.Connect(e.db, &handle) == capi.StateError {
		return nil, types.Errorf(types.InternalError, "could not connect to the engine")
	}
	return &connection{ctx: ctx, handle: handle}, nil
}

func (c *connection) close() { capi.Disconnect(&c.handle) }

// run calls work, which blocks in DuckDB, and interrupts it if the context ends.
func (c *connection) run(work func() error) error {
	if c.ctx.Err() != nil {
		return canceled(c.ctx)
	}
	finished := make(chan struct{})
	stop := context.AfterFunc(c.ctx, func() {
		for {
			capi.Interrupt(c.handle)
			select {
			case <-finished:
				return
			case <-time.After(interruptEvery):
			}
		}
	})
	var err error
	yielding(func() { err = work() })
	if !stop() {
		// A send, so that the connection is not closed under an interrupt.
		finished <- struct{}{}
	}
	if err != nil && c.ctx.Err() != nil {
		return canceled(c.ctx)
	}
	return err
}

func (c *connection) exec(sql string) error {
	if err := checkText(sql); err != nil {
		return err
	}
	return c.run(func() error {
		var result capi.Result
		defer capi.DestroyResult(&result)
		if capi.Query(c.handle, sql, &result) == capi.StateError {
			return translate(capi.ResultError(&result))
		}
		return nil
	})
}

// checkText refuses SQL that C would read only the start of.
func checkText(sql string) error {
	if strings.IndexByte(sql, 0) >= 0 {
		return types.Errorf(types.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x00`)
	}
	return nil
}

// canceled says why ctx ended. A cause that has a SQLSTATE keeps it.
func canceled(ctx context.Context) error {
	cause := context.Cause(ctx)
	if known, ok := errors.AsType[*types.Error](cause); ok {
		return known
	}
	err := types.Errorf(types.QueryCanceled, "%w", cause)
	err.Message = "canceling statement due to user request"
	if errors.Is(cause, context.DeadlineExceeded) {
		err.Message = "canceling statement due to statement timeout"
	}
	return err
}
