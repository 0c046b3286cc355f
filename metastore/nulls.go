package metastore

import (
	"context"

	"github.com/apache/thrift/lib/go/thrift"
)

// WithNulls returns a protocol that leaves out the empty text which stands for Java's null. Hive's clients fail on an empty path or class name.
func WithNulls(p thrift.TProtocol) thrift.TProtocol { return &nullWriter{TProtocol: p} }

type nullWriter struct {
	thrift.TProtocol
	// waiting is the ID of a field that is begun only if its text is not empty, or zero.
	waiting int16
}

func (w *nullWriter) WriteFieldBegin(ctx context.Context, name string, kind thrift.TType, id int16) error {
	if kind == thrift.STRING {
		switch name {
		case "location", "locationUri", "inputFormat", "outputFormat", "serializationLib", "comment", "description", "viewOriginalText", "viewExpandedText",
			"principal_name", "parent_db_name", "parent_tbl_name":
			w.waiting = id
			return nil
		}
	}
	return w.TProtocol.WriteFieldBegin(ctx, name, kind, id)
}

func (w *nullWriter) WriteString(ctx context.Context, text string) error {
	if id := w.waiting; id != 0 {
		if w.waiting = 0; text == "" {
			return nil
		}
		if err := w.TProtocol.WriteFieldBegin(ctx, "", thrift.STRING, id); err != nil {
			return err
		}
	}
	return w.TProtocol.WriteString(ctx, text)
}
