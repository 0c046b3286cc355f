package wire

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"runtime/debug"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/xdg-go/scram"

	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/types"
)

// farewellTimeout is how long a client has to take its last messages once its session must end.
const farewellTimeout = time.Second

// conn is one client's connection.
type conn struct {
	server *Server
	// socket is beneath tls, which is nil on a connection in the clear.
	socket  net.Conn
	tls     *tls.Conn
	binding scram.ChannelBinding
	reader  *bufio.Reader
	in      *pgproto3.Backend
	out     output
	lookout lookout

	// roleID is that of the role that logged in.
	roleID  int64
	session *session.Session
	// end cancels the session's work, for good.
	end context.CancelCauseFunc
	// source is the SQL that the positions of errors count in.
	source string
	// idle is set from ReadyForQuery until the next message.
	idle bool
	// skipping is set from an error in the extended protocol until the next Sync.
	skipping bool
}

func newConn(server *Server, socket net.Conn) *conn {
	c := &conn{
		server: server, socket: socket, reader: bufio.NewReaderSize(socket, readAheadBytes),
		out: output{to: socket, timeout: server.options.SendTimeout},
	}
	c.lookout.conn = c
	return c
}

// serve runs the connection to its end. A panic ends this connection alone.
func (c *conn) serve() {
	defer func() { _ = c.out.to.Close() }()
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("connection ended by a panic", "panic", cause, "stack", string(debug.Stack()))
			c.fatal(types.Errorf(types.InternalError, "internal error: %v", cause))
		}
	}()
	if told, ok := errors.AsType[*types.Error](c.converse()); ok {
		c.fatal(told)
	}
}

// converse returns a *types.Error when the client should hear why the connection ends.
func (c *conn) converse() error {
	startup, err := c.logIn()
	if startup == nil {
		return err
	}
	ctx, end := context.WithCancelCause(c.server.stopped)
	defer end(nil)
	c.end = end
	if err := c.openSession(ctx, startup); err != nil {
		return err
	}
	defer c.session.Close()
	key, err := c.server.backends.add(c.session, secretLength(startup))
	if err != nil {
		return err
	}
	defer c.server.backends.remove(key.ProcessID)
	defer context.AfterFunc(c.server.draining, c.wake)()
	defer context.AfterFunc(c.session.Context(), func() {
		c.wake()
		time.AfterFunc(farewellTimeout, func() { _ = c.socket.Close() })
	})()
	c.out.send(key)
	c.ready()

	for {
		msg, err := c.receive()
		if _, terminate := msg.(*pgproto3.Terminate); err != nil || terminate {
			return err
		}
		if err := c.handle(msg); err != nil {
			return err
		}
	}
}

// handle answers one message. An error ends the connection.
func (c *conn) handle(msg pgproto3.FrontendMessage) error {
	if _, sync := msg.(*pgproto3.Sync); c.skipping && !sync {
		return nil
	}
	c.source, c.idle = "", false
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
	if ctx := c.session.Context(); err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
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
	c.idle = true
}
