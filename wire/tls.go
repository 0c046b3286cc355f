package wire

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"net"

	"github.com/xdg-go/scram"

	"github.com/dowser/dowser/types"
)

const (
	// tlsHandshake is the first byte from a client that starts TLS without asking. No start-up packet begins so.
	tlsHandshake = 0x16
	alpnProtocol = "postgresql"
)

// bufferedConn reads through a buffer that may already hold the start of a handshake.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (b bufferedConn) Read(p []byte) (int, error) { return b.reader.Read(p) }

// acceptDirectTLS starts TLS if the client opens with a handshake.
func (c *conn) acceptDirectTLS() error {
	first, err := c.reader.Peek(1)
	if err != nil || first[0] != tlsHandshake || c.server.options.Certificate == nil {
		return err
	}
	if err := c.startTLS(); err != nil {
		return err
	}
	if c.tls.ConnectionState().NegotiatedProtocol != alpnProtocol {
		return types.Errorf(types.ProtocolViolation, "received direct SSL connection request without ALPN protocol negotiation extension")
	}
	return nil
}

// answerEncryptionRequest starts TLS if the client wants it and there is a certificate, and otherwise declines.
func (c *conn) answerEncryptionRequest(wantsTLS bool) error {
	if !wantsTLS || c.server.options.Certificate == nil || c.tls != nil {
		_, err := c.out.to.Write([]byte{'N'})
		return err
	}
	// Anyone on the path could have put these bytes there.
	if c.reader.Buffered() > 0 {
		return types.Errorf(types.ProtocolViolation, "received unencrypted data after SSL request")
	}
	if _, err := c.out.to.Write([]byte{'S'}); err != nil {
		return err
	}
	return c.startTLS()
}

func (c *conn) startTLS() error {
	certificate := c.server.options.Certificate
	c.tls = tls.Server(bufferedConn{c.socket, c.reader}, &tls.Config{
		Certificates: []tls.Certificate{*certificate}, MinVersion: tls.VersionTLS12,
		NextProtos: []string{alpnProtocol}, SessionTicketsDisabled: true,
	})
	c.reader, c.out.to = bufio.NewReaderSize(c.tls, readAheadBytes), c.tls
	// The library hashes the peer's certificate, as a client needs. It knows no
	// hash for some kinds, such as Ed25519, and then no binding is offered.
	if certificate.Leaf != nil {
		c.binding, _ = scram.NewTLSServerEndpointBinding(&tls.ConnectionState{PeerCertificates: []*x509.Certificate{certificate.Leaf}})
	}
	return c.tls.Handshake()
}

// checkEncrypted keeps a server that has a certificate from sending data over a network in the clear.
func (c *conn) checkEncrypted() error {
	peer, _ := c.socket.RemoteAddr().(*net.TCPAddr)
	if c.server.options.Certificate == nil || c.tls != nil || peer != nil && peer.IP.IsLoopback() {
		return nil
	}
	return types.Errorf(types.InvalidAuthorization, "this server requires TLS").WithHint("Connect with sslmode=require or stricter.")
}
