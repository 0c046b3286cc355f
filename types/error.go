package types

import (
	"context"
	"errors"
	"fmt"
)

// Error is a failure, warning or notice as a client is told of it.
type Error struct {
	Code    Code
	Message string
	Detail  string
	Hint    string
	// Position is the place in the statement's text, in bytes from 1; zero
	// is none. Postgres counts characters, so it is converted before it is sent.
	Position int
	cause    error
}

// Errorf returns an Error. The format may wrap a cause with %w.
func Errorf(code Code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: errors.Unwrap(err)}
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.cause }

// WithHint sets what the user might do, and returns e.
func (e *Error) WithHint(hint string) *Error {
	e.Hint = hint
	return e
}

// WithDetail sets the secondary message, and returns e.
func (e *Error) WithDetail(detail string) *Error {
	e.Detail = detail
	return e
}

// AsError returns err as a client should see it. The result is a copy.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		told := *known
		told.Message = err.Error()
		return &told
	}
	if errors.Is(err, context.Canceled) {
		return Errorf(QueryCanceled, "canceling statement due to user request")
	}
	return Errorf(InternalError, "%w", err)
}

// CodeOf returns the SQLSTATE of err, or Success for nil.
func CodeOf(err error) Code {
	if err == nil {
		return Success
	}
	return AsError(err).Code
}
