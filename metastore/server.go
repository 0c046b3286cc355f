package metastore

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/types"
)

// The default Limits.
const (
	DefaultConnections = 1000
	DefaultIdleTimeout = time.Hour
)

// acceptPause is the wait after a failure to accept, such as a lack of file descriptors.
const acceptPause = 100 * time.Millisecond

// Limits bounds what clients may take. Each zero value is the default.
type Limits struct {
	Connections int
	// IdleTimeout ends a connection that sends no request. Hive's clients then open another.
	IdleTimeout time.Duration
}

// Server serves a Handler by thrift's binary protocol, without frames.
type Server struct {
	listener net.Listener
	limits   Limits
	calls    map[string]thrift.TProcessorFunction
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Serve takes over a listener. Long replies wait in spill, which is a folder.
func Serve(listener net.Listener, handler *Handler, limits Limits, spill string) *Server {
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{listener: listener, calls: callsOf(handler, spill), stop: stop}
	s.limits = Limits{Connections: cmp.Or(limits.Connections, DefaultConnections), IdleTimeout: cmp.Or(limits.IdleTimeout, DefaultIdleTimeout)}
	s.running.Go(func() { s.accept(ctx) })
	return s
}

// Close ends every connection, and waits for the calls that are under way.
func (s *Server) Close() error {
	s.stop()
	err := s.listener.Close()
	s.running.Wait()
	return err
}

// partial gives a Handler the whole of the generated interface. The methods that it lacks are never called.
type partial struct {
	*Handler
	absent
}

type absent struct{ hms.ThriftHiveMetastore }

// callsOf returns the calls that a Handler has a method for, and the listings.
func callsOf(h *Handler, spill string) map[string]thrift.TProcessorFunction {
	methods := map[string]bool{}
	for method := range reflect.TypeOf(h).Methods() {
		methods[strings.ToLower(method.Name)] = true
	}
	calls := listings(h, spill)
	for name, call := range hms.NewThriftHiveMetastoreProcessor(partial{Handler: h}).ProcessorMap() {
		if calls[name] == nil && methods[strings.ToLower(strings.ReplaceAll(name, "_", ""))] {
			calls[name] = call
		}
	}
	return calls
}

func (s *Server) accept(ctx context.Context) {
	slots := make(chan struct{}, s.limits.Connections)
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			slog.Warn("the metastore cannot accept a connection", "error", err)
			time.Sleep(acceptPause)
			continue
		}
		select {
		case slots <- struct{}{}:
			s.running.Go(func() {
				defer func() { <-slots }()
				s.converse(ctx, conn)
			})
		default:
			slog.Warn("the metastore has too many connections", "limit", s.limits.Connections)
			_ = conn.Close()
		}
	}
}

func (s *Server) converse(ctx context.Context, conn net.Conn) {
	hangUp := func() { _ = conn.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	for p := newProtocol(conn); p.await(s.limits.IdleTimeout) == nil; {
		if err := s.answer(ctx, p); err != nil {
			slog.Debug("the metastore ends a connection", "client", conn.RemoteAddr(), "error", err)
			return
		}
	}
}

// answer serves one call. After an error the connection is out of step.
func (s *Server) answer(ctx context.Context, p *protocol) error {
	name, kind, sequence, err := p.ReadMessageBegin(ctx)
	if err != nil {
		return err
	}
	call := s.calls[name]
	if call == nil {
		// A client that closes sends shutdown, and waits for no reply.
		if err := p.Skip(ctx, thrift.STRUCT); err != nil || kind == thrift.ONEWAY || name == "shutdown" {
			return err
		}
		// These words make a client try an older call.
		return refuse(ctx, p, name, sequence, thrift.NewTApplicationException(thrift.UNKNOWN_METHOD, "Invalid method name: '"+name+"'"))
	}
	p.supplyEngine(name)
	var inStep bool
	var failure error
	if err := types.Guard(func() error { inStep, failure = call.Process(ctx, sequence, p, WithNulls(p)); return nil }); err != nil {
		return errors.Join(err, refuse(ctx, p, name, sequence, thrift.NewTApplicationException(thrift.INTERNAL_ERROR, err.Error())))
	}
	if inStep {
		return nil
	}
	return cmp.Or(failure, net.ErrClosed)
}

// refuse replies with an exception that the call does not declare.
func refuse(ctx context.Context, p thrift.TProtocol, name string, sequence int32, exception thrift.TApplicationException) error {
	return errors.Join(p.WriteMessageBegin(ctx, name, thrift.EXCEPTION, sequence), exception.Write(ctx, p), p.Flush(ctx))
}
