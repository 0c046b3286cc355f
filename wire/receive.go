package wire

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/types"
)

const (
	// maxLoginBytes and maxMessageBytes bound one message, before the client has logged in and after.
	maxLoginBytes   = 10_000
	maxMessageBytes = 64 << 20
	// readAheadBytes is how much a client may have sent ahead for its leaving still to be noticed.
	readAheadBytes = 32 << 10
)

// wake ends a read that is under way. Its caller first records the reason, which receive then finds.
func (c *conn) wake() { _ = c.socket.SetReadDeadline(time.Now()) }

// receive waits for the next message of a client that has logged in, unless the connection must end.
func (c *conn) receive() (pgproto3.FrontendMessage, error) {
	var deadline time.Time
	if timeout := c.session.IdleTimeout(); c.idle && timeout > 0 {
		deadline = time.Now().Add(timeout)
		defer func() { _ = c.socket.SetReadDeadline(time.Time{}) }()
	}
	for {
		// The deadline is set before the reasons are checked, so that no call of wake is lost.
		_ = c.socket.SetReadDeadline(deadline)
		if err := c.reasonToEnd(deadline); err != nil {
			return nil, err
		}
		msg, err := c.in.Receive()
		if err == nil {
			return msg, nil
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, receiveError(err)
		}
	}
}

func (c *conn) reasonToEnd(deadline time.Time) error {
	switch {
	case c.out.err != nil:
		return c.out.err
	case c.session.Context().Err() != nil:
		return context.Cause(c.session.Context())
	case c.idle && c.server.draining.Err() != nil:
		return context.Cause(c.server.draining)
	case deadline.IsZero() || time.Now().Before(deadline):
		return nil
	case c.session.Status() == session.Idle:
		return types.Errorf(types.IdleSessionTimeout, "terminating connection due to idle-session timeout")
	}
	return types.Errorf(types.IdleInTransactionSessionTimeout, "terminating connection due to idle-in-transaction timeout")
}

// receiveError returns a *types.Error when the fault is in a message, and the client can still be told.
func receiveError(err error) error {
	if long, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return types.Errorf(types.ProgramLimitExceeded, "message is longer than the limit of %d bytes", long.MaxExpectedBodyLen)
	}
	if _, ok := errors.AsType[net.Error](err); ok || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return types.Errorf(types.ProtocolViolation, "invalid frontend message: %w", err)
}
