package console

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync/atomic"
)

// handshakeRecord is the first byte that a TLS client sends. No HTTP method begins with it.
const handshakeRecord = 0x16

// offerTLS makes a listener whose clients may each speak TLS or not, as those of the Postgres port may.
func offerTLS(listener net.Listener, certificate *tls.Certificate) net.Listener {
	return eitherListener{listener, &tls.Config{Certificates: []tls.Certificate{*certificate}, MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}}}
}

type eitherListener struct {
	net.Listener
	config *tls.Config
}

func (l eitherListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return &eitherConn{bufferedConn: bufferedConn{socket, bufio.NewReader(socket)}, config: l.config}, nil
}

type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// eitherConn looks at the first byte when it is first read, so that a silent client does not hold up Accept.
type eitherConn struct {
	bufferedConn
	config    *tls.Config
	looked    bool
	encrypted atomic.Pointer[tls.Conn]
}

func (c *eitherConn) stream() net.Conn {
	if encrypted := c.encrypted.Load(); encrypted != nil {
		return encrypted
	}
	return c.bufferedConn
}

func (c *eitherConn) Read(p []byte) (int, error) {
	if !c.looked {
		first, err := c.reader.Peek(1)
		if err != nil {
			return 0, err
		}
		if c.looked = true; first[0] == handshakeRecord {
			c.encrypted.Store(tls.Server(c.bufferedConn, c.config))
		}
	}
	return c.stream().Read(p)
}

func (c *eitherConn) Write(p []byte) (int, error) { return c.stream().Write(p) }

func (c *eitherConn) Close() error { return c.stream().Close() }

type connKey struct{}

func withConn(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, conn)
}

// overTLS stands in for Request.TLS, which is set before the first byte is seen.
func overTLS(r *http.Request) bool {
	conn, offered := r.Context().Value(connKey{}).(*eitherConn)
	return offered && conn.encrypted.Load() != nil
}
