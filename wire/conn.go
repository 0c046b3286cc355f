package wire

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"runtime/debug"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/types"
)

const (
	// maxMessageBytes bounds what one message can make the server allocate.
	maxMessageBytes = 64 << 20
	// farewellTimeout is how long a client has to take its last messages when the server stops.
	farewellTimeout = time.Second
)

// conn is one client's connection.
type conn struct {
	server  *Server
	socket  net.Conn
	in      *pgproto3.Backend
	out     output
	session *session.Session
	// source is the SQL that the positions of errors count in.
	source string
	// skipping is set from an error in the extended protocol until the next Sync.
	skipping bool
}

func newConn(server *Server, socket net.Conn) *conn {
	in := pgproto3.NewBackend(socket, nil)
	in.SetMaxBodyLen(maxMessageBytes)
	return &conn{server: server, socket: socket, in: in, out: output{to: socket}}
}

// serve runs the connection to its end. A panic ends this connection alone.
func (c *conn) serve(ctx context.Context) {
	defer func() { _ = c.socket.Close() }()
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("connection ended by a panic", "panic", cause, "stack", string(debug.Stack()))
			c.fatal(types.Errorf(types.InternalError, "internal error: %v", cause))
		}
	}()
	_ = c.socket.SetReadDeadline(time.Now().Add(startupTimeout))
	defer context.AfterFunc(ctx, func() {
		_ = c.socket.SetReadDeadline(time.Now())
		_ = c.socket.SetWriteDeadline(time.Now().Add(farewellTimeout))
	})()

	err := c.converse(ctx)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if told, ok := errors.AsType[*types.Error](err); ok {
		c.fatal(told)
	}
}

// converse returns a *types.Error when the client should hear why the connection ends.
func (c *conn) converse(ctx context.Context) error {
	startup, err := c.receiveStartup()
	if startup == nil {
		return err
	}
	if err := c.openSession(ctx, startup); err != nil {
		return err
	}
	defer c.session.Close()
	key := c.server.register(c.session, secretLength(startup))
	defer c.server.unregister(key.ProcessID)
	c.out.send(key)
	c.ready()

	_ = c.socket.SetReadDeadline(time.Time{})
	for c.out.err == nil && ctx.Err() == nil {
		msg, err := c.in.Receive()
		if err != nil {
			return receiveError(err)
		}
		if _, ok := msg.(*pgproto3.Terminate); ok {
			return nil
		}
		if err := c.handle(msg); err != nil {
			return err
		}
	}
	return c.out.err
}

func receiveError(err error) error {
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return types.Errorf(types.ProgramLimitExceeded, "message is longer than the limit of %d MB", maxMessageBytes>>20)
	}
	if _, ok := errors.AsType[net.Error](err); ok || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return types.Errorf(types.ProtocolViolation, "invalid frontend message: %w", err)
}

// handle answers one message. An error ends the connection.
func (c *conn) handle(msg pgproto3.FrontendMessage) error {
	if _, sync := msg.(*pgproto3.Sync); c.skipping && !sync {
		return nil
	}
	c.source = ""
	var err error
	endsCycle := false
	switch msg := msg.(type) {
	case *pgproto3.Query:
		err, endsCycle = c.simpleQuery(msg.String), true
	case *pgproto3.Parse:
		err = c.parse(msg)
	case *pgproto3.Bind:
		err = c.bind(msg)
	case *pgproto3.Describe:
		err = c.describe(msg)
	case *pgproto3.Execute:
		err = c.execute(msg)
	case *pgproto3.Close:
		err = c.closeObject(msg)
	case *pgproto3.Flush:
		c.out.flush()
	case *pgproto3.Sync:
		endsCycle = true
	case *pgproto3.FunctionCall:
		err, endsCycle = types.Errorf(types.FeatureNotSupported, "fast-path function calls are not supported"), true
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail:
		// The protocol has these ignored: a client may still be sending after its COPY was refused.
	default:
		return types.Errorf(types.ProtocolViolation, "unexpected password message")
	}
	if types.CodeOf(err) == types.AdminShutdown {
		return err
	}
	if err != nil {
		c.session.Fail()
		c.out.send(c.errorResponse("ERROR", types.AsError(err)))
		c.out.flush()
	}
	c.skipping = err != nil && !endsCycle
	if endsCycle {
		c.session.Sync()
		c.ready()
	}
	return nil
}

var transactionStatus = map[session.Status]byte{session.Idle: 'I', session.InBlock: 'T', session.Failed: 'E'}

// ready ends a cycle of messages.
func (c *conn) ready() {
	for _, setting := range c.session.ChangedSettings() {
		c.out.send(&pgproto3.ParameterStatus{Name: setting.Name, Value: setting.Value})
	}
	c.out.send(&pgproto3.ReadyForQuery{TxStatus: transactionStatus[c.session.Status()]})
	c.out.flush()
}
