package metastore

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"time"
	"unicode/utf8"

	"github.com/apache/thrift/lib/go/thrift"
)

// The limits of one request.
const (
	maxRequestBytes = 64 << 20
	// maxRequestItems counts the members of lists and maps, each of which may take far more memory than it took bytes.
	maxRequestItems = 1 << 20
	// transferTimeout bounds the time that a request takes to arrive, and that for which a reply may lie unread.
	transferTimeout = time.Minute
)

// transport is a connection with buffers, from which a request may take only so many bytes.
type transport struct {
	*bufio.Writer
	conn   net.Conn
	reader *bufio.Reader
	// inserted is read before the connection's bytes.
	inserted []byte
	left     int
}

func newTransport(conn net.Conn) *transport {
	return &transport{Writer: bufio.NewWriterSize(patientWriter{conn}, 32<<10), conn: conn, reader: bufio.NewReader(conn)}
}

// patientWriter gives the client time for each piece of a reply, however long the whole is.
type patientWriter struct{ conn net.Conn }

func (w patientWriter) Write(p []byte) (int, error) {
	if err := w.conn.SetWriteDeadline(time.Now().Add(transferTimeout)); err != nil {
		return 0, err
	}
	return w.conn.Write(p)
}

func (t *transport) Read(p []byte) (int, error) {
	if len(t.inserted) > 0 {
		n := copy(p, t.inserted)
		t.inserted = t.inserted[n:]
		return n, nil
	}
	if t.left <= 0 {
		return 0, fmt.Errorf("a request may have %d bytes at most", maxRequestBytes)
	}
	n, err := t.reader.Read(p[:min(len(p), t.left)])
	t.left -= n
	return n, err
}

func (t *transport) Flush(context.Context) error { return t.Writer.Flush() }
func (t *transport) RemainingBytes() uint64      { return uint64(t.left) }
func (t *transport) Close() error                { return t.conn.Close() }
func (*transport) Open() error                   { return nil }
func (*transport) IsOpen() bool                  { return true }

// protocol is thrift's binary protocol, within the limits of a request.
type protocol struct {
	*thrift.TBinaryProtocol
	transport *transport
	items     int
}

func newProtocol(conn net.Conn) *protocol {
	t := newTransport(conn)
	config := &thrift.TConfiguration{MaxMessageSize: maxRequestBytes, TBinaryStrictRead: new(true)}
	return &protocol{TBinaryProtocol: thrift.NewTBinaryProtocolConf(t, config), transport: t}
}

// await waits for the first byte of a request, and sets its limits.
func (p *protocol) await(idle time.Duration) error {
	t := p.transport
	if err := t.conn.SetReadDeadline(time.Now().Add(idle)); err != nil {
		return err
	}
	if _, err := t.reader.Peek(1); err != nil {
		return err
	}
	t.left, p.items = maxRequestBytes, 0
	return t.conn.SetReadDeadline(time.Now().Add(transferTimeout))
}

func (p *protocol) count(items int, err error) error {
	if p.items += items; err == nil && p.items > maxRequestItems {
		return fmt.Errorf("the lists and maps of a request may have %d members at most", maxRequestItems)
	}
	return err
}

func (p *protocol) ReadListBegin(ctx context.Context) (thrift.TType, int, error) {
	kind, size, err := p.TBinaryProtocol.ReadListBegin(ctx)
	return kind, size, p.count(size, err)
}

func (p *protocol) ReadSetBegin(ctx context.Context) (thrift.TType, int, error) {
	kind, size, err := p.TBinaryProtocol.ReadSetBegin(ctx)
	return kind, size, p.count(size, err)
}

func (p *protocol) ReadMapBegin(ctx context.Context) (key, value thrift.TType, size int, err error) {
	key, value, size, err = p.TBinaryProtocol.ReadMapBegin(ctx)
	return key, value, size, p.count(size, err)
}

// ReadString refuses the bytes that the catalog could not keep as they are.
func (p *protocol) ReadString(ctx context.Context) (string, error) {
	text, err := p.TBinaryProtocol.ReadString(ctx)
	if err == nil && !utf8.ValidString(text) {
		return "", fmt.Errorf("%.40q is not valid UTF-8", text)
	}
	return text, err
}

// engineFields has, by call, the number of a field that Hive 4 added to its request, and that the generated code insists on.
var engineFields = map[string]byte{
	"get_table_statistics_req": 6, "get_partitions_statistics_req": 7, "get_aggr_stats_for": 7, "set_aggr_stats_for": 5,
	"update_table_column_statistics_req": 5, "update_partition_column_statistics_req": 5,
}

// supplyEngine starts a call's request with that field, empty. If the client sends it too, the later one counts.
func (p *protocol) supplyEngine(call string) {
	const request = "\x0c\x00\x01" // The first argument is a struct.
	field, needed := engineFields[call]
	if !needed {
		return
	}
	t := p.transport
	if first, err := t.reader.Peek(1); err != nil || first[0] != request[0] {
		return
	}
	if start, err := t.reader.Peek(len(request)); err == nil && string(start) == request {
		_, _ = t.reader.Discard(len(request)) // They are in the buffer.
		t.inserted = append([]byte(request), byte(thrift.STRING), 0, field, 0, 0, 0, 0)
	}
}
