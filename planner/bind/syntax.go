package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// walkSyntax visits m and every message below it.
func walkSyntax(m protoreflect.Message, visit func(protoreflect.Message)) {
	visit(m)
	m.Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case f.Message() == nil:
		case f.IsList():
			for i := range v.List().Len() {
				walkSyntax(v.List().Get(i).Message(), visit)
			}
		default:
			walkSyntax(v.Message(), visit)
		}
		return true
	})
}

// replaceSyntax returns a copy of a tree, with each node for which replace gives another replaced.
func replaceSyntax(root *pg.Node, replace func(*pg.Node) *pg.Node) *pg.Node {
	root = proto.CloneOf(root)
	walkSyntax(root.ProtoReflect(), func(m protoreflect.Message) {
		if n, ok := m.Interface().(*pg.Node); ok {
			if other := replace(n); other != nil {
				n.Node = other.Node
			}
		}
	})
	return root
}

// mentions reports whether a query has an unqualified relation of the name anywhere in it.
func mentions(stmt *pg.SelectStmt, name string) (found bool) {
	walkSyntax(stmt.ProtoReflect(), func(m protoreflect.Message) {
		if r, ok := m.Interface().(*pg.RangeVar); ok && r.Schemaname == "" && r.Relname == name {
			found = true
		}
	})
	return found
}

// sameSyntax reports whether two nodes differ only in their place in the text.
func sameSyntax(a, b *pg.Node) bool {
	placeless := func(n *pg.Node) proto.Message {
		clone := proto.Clone(n)
		walkSyntax(clone.ProtoReflect(), func(m protoreflect.Message) {
			if f := m.Descriptor().Fields().ByName("location"); f != nil {
				m.Clear(f)
			}
		})
		return clone
	}
	return a == b || proto.Equal(placeless(a), placeless(b))
}

// syntaxName names a kind of node for a message, as in "json table".
func syntaxName(n *pg.Node) string {
	m := n.ProtoReflect()
	f := m.WhichOneof(m.Descriptor().Oneofs().Get(0))
	if f == nil {
		return "an empty expression"
	}
	return strings.ReplaceAll(string(f.Name()), "_", " ")
}
