// Package console is the HTTP door: a JSON API, metrics, a health check and the browser's pages.
//
//	request ─▶ guard (host, origin, TLS) ─▶ route ─▶ login ─▶ a session of the caller's role ─▶ JSON
//
// It has no rules of its own. Each route is a fixed statement with parameters, so grants apply as they do in SQL.
// openapi.json describes the routes, and tests/console holds it to them.
package console

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/net/netutil"
	"golang.org/x/sync/singleflight"

	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/session/login"
	"github.com/dowser/dowser/types"
)

// DefaultTimeout is that of Limits.
const DefaultTimeout = time.Minute

const (
	defaultRequests = 16
	defaultPatience = 2 * time.Second

	maxConnections = 512
	maxHeaderBytes = 64 << 10
	// transferTimeout is how long a request may take to arrive, or a reply to leave.
	transferTimeout = 30 * time.Second
	idleTimeout     = time.Minute
	// closingTime is how long requests may go on once the server stops.
	closingTime = time.Second
)

// Limits bound the work of requests. Zero is the default.
type Limits struct {
	// Timeout is how long a request may work.
	Timeout time.Duration
	// Requests is how many work at once, and also how many tasks do.
	Requests int
	// Patience is how long a request waits for its turn, or for the task that it began.
	Patience time.Duration
}

// Options say who may come in, and how.
type Options struct {
	Gate *login.Gate
	// Certificate, if not nil, offers TLS, which clients on other machines must then use.
	Certificate *tls.Certificate
	// Hosts are names by which the server may be called, besides localhost, addresses and the names in Certificate.
	Hosts []string
	Limits
}

// Server serves HTTP until it is closed.
type Server struct {
	services *session.Services
	options  Options
	http     *http.Server

	// lifetime ends all work. Each request holds serving for reading.
	lifetime context.Context
	stop     context.CancelCauseFunc
	serving  sync.RWMutex
	// turns has an element for each request at work.
	turns chan struct{}

	logins   logins
	tasks    tasks
	checking singleflight.Group
	metrics  *prometheus.Registry
	requests *prometheus.CounterVec
}

// Serve answers the listener's clients. services are those of the default database.
func Serve(listener net.Listener, services *session.Services, options Options) *Server {
	options.Limits = Limits{
		Timeout: cmp.Or(options.Timeout, DefaultTimeout), Requests: cmp.Or(options.Requests, defaultRequests), Patience: cmp.Or(options.Patience, defaultPatience),
	}
	s := &Server{services: services, options: options, turns: make(chan struct{}, options.Requests)}
	s.lifetime, s.stop = context.WithCancelCause(context.Background())
	s.registerMetrics()
	s.http = &http.Server{
		Handler: s.guarded(s.router()), MaxHeaderBytes: maxHeaderBytes,
		ReadTimeout: transferTimeout, WriteTimeout: options.Timeout + transferTimeout, IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context { return s.lifetime }, ConnContext: withConn,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	listener = netutil.LimitListener(listener, maxConnections)
	if options.Certificate != nil {
		listener = offerTLS(listener, options.Certificate)
	}
	go func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("no longer serving HTTP", "error", err)
		}
	}()
	return s
}

// Close gives requests a moment to end, then cancels them and all tasks, and waits for both.
func (s *Server) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closingTime)
	defer cancel()
	_ = s.http.Shutdown(ctx) // Those that are late are canceled next.
	s.stop(types.Errorf(types.AdminShutdown, "the server is stopping"))
	err := s.http.Close()
	s.serving.Lock()
	defer s.serving.Unlock()
	s.tasks.running.Wait()
	return err
}
