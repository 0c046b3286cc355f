package transfer

import (
	"context"
	"errors"

	"github.com/apache/thrift/lib/go/thrift"
	hive "github.com/beltran/gohive/hive_metastore"
)

// streamedList is the result of a call that returns a list, which is never held whole.
type streamedList struct {
	read      func(thrift.TProtocol) error
	exception error
}

func (*streamedList) Write(context.Context, thrift.TProtocol) error { return errors.ErrUnsupported }

// Read leaves out the marks of ends, which in the binary protocol are nothing.
func (l *streamedList) Read(ctx context.Context, p thrift.TProtocol) error {
	for {
		_, kind, id, err := p.ReadFieldBegin(ctx)
		switch {
		case err != nil || kind == thrift.STOP:
			return err
		case id == 0 && kind == thrift.LIST:
			var size int
			for _, size, err = p.ReadListBegin(ctx); err == nil && size > 0; size-- {
				err = l.read(p)
			}
		case kind == thrift.STRUCT:
			// All of Hive's exceptions have this shape.
			exception := &hive.MetaException{}
			l.exception, err = exception, exception.Read(ctx, p)
		default:
			err = p.Skip(ctx, kind)
		}
		if err != nil {
			return err
		}
	}
}
