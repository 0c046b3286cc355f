package wire_test

import (
	"bytes"
	"io"
	"net"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/types"
)

func encode(messages ...pgproto3.FrontendMessage) (raw []byte) {
	for _, msg := range messages {
		raw = must(msg.Encode(raw))
	}
	return raw
}

// exchange sends bytes and hangs up. The server must end the connection, and without a panic.
func exchange(t *testing.T, srv *server.Server, raw []byte) {
	socket := must(net.Dial("tcp", srv.Addr())).(*net.TCPConn)
	defer socket.Close()
	// Without this, a long run uses up the machine's ports.
	_ = socket.SetLinger(0)
	go func() {
		_, _ = socket.Write(raw)
		_ = socket.CloseWrite()
	}()
	replies, _ := io.ReadAll(io.LimitReader(socket, 1<<20))
	if _, report, found := bytes.Cut(replies, []byte("VFATAL\x00CXX000\x00")); found {
		t.Errorf("%q", report)
	}
}

// FuzzProtocol sends any bytes: from the start to a server with a password, or to one without after a login.
func FuzzProtocol(f *testing.F) {
	open, _ := startConfigured(f, server.Config{})
	guarded, _ := startConfigured(f, server.Config{Password: "secret"})
	f.Add(false, encode(&pgproto3.GSSEncRequest{}, &pgproto3.SSLRequest{}, &pgproto3.CancelRequest{ProcessID: 1, SecretKey: []byte("abcd")}))
	f.Add(false, encode(startupAs("dowser"),
		&pgproto3.SASLInitialResponse{AuthMechanism: "SCRAM-SHA-256", Data: []byte("n,,n=,r=abc")},
		&pgproto3.SASLResponse{Data: []byte("c=biws,r=abc,p=AAAA")}))
	f.Add(true, encode(message("Query BEGIN; COPY (SELECT 1) TO STDOUT CSV"), &pgproto3.CopyData{}, &pgproto3.FunctionCall{}))
	f.Add(true, encode(message("Parse s|VALUES ($1), (2)|23"), message("Describe S|s"), message("BindBinary p|s|1"), message("Describe P|p"),
		message("Execute p|1"), message("Flush"), message("Close S|s"), message("Execute p|0"), message("Close P|p"), message("Sync")))
	for oid, value := range map[uint32]string{
		types.Of(types.Numeric).OID():             "\x00\x01\x00\x00\x00\x00\x00\x02\x00\x07",
		types.Of(types.Timestamp).OID():           "\x00\x00\x00\x00\x00\x00\x00\x01",
		types.Of(types.JSONB).OID():               "\x01{}",
		types.ArrayOf(types.Of(types.Text)).OID(): "\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x19\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x01a",
	} {
		f.Add(true, encode(&pgproto3.Parse{Query: "SELECT $1", ParameterOIDs: []uint32{oid}},
			&pgproto3.Bind{ParameterFormatCodes: []int16{1}, Parameters: [][]byte{[]byte(value)}, ResultFormatCodes: []int16{1}},
			message("Execute |0"), message("Sync")))
	}
	f.Fuzz(func(t *testing.T, loggedIn bool, raw []byte) {
		if loggedIn {
			exchange(t, open, append(encode(startupAs("tester")), raw...))
		} else {
			exchange(t, guarded, raw)
		}
	})
}
