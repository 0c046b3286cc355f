package s3

import (
	"context"
	"net"
	"time"
)

// dialLimit bounds the wait for a connection, and silenceLimit that for its next byte.
const dialLimit, silenceLimit = 5 * time.Second, 30 * time.Second

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: dialLimit}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn}, nil
}

// impatientConn fails once nothing has moved in either direction for the silenceLimit.
// The SDK's own limit counts only reads, and so would end a slow upload.
type impatientConn struct{ net.Conn }

func (c impatientConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silenceLimit)) // Only a closed connection refuses it.
	return c.Conn.Read(p)
}

func (c impatientConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(silenceLimit))
	return c.Conn.Write(p)
}
