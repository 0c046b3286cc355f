package lake

import "context"

// Apart returns a lake with the same folder and allowed roots, in which no table is found: it has only those that are declared in it.
func (l *Lake) Apart() *Lake {
	apart := &Lake{top: l.top, options: l.options, now: l.now, roots: l.roots, assembler: l.assembler, home: l}
	apart.tracker = unchanging{&survey{root: &entry{kind: folder, path: ".", abs: l.top}, tables: map[TableName]*table{}}}
	return apart
}

// unchanging is a tracker that has one survey for ever.
type unchanging struct{ only *survey }

func (unchanging) mark() uint64                                             { return 0 }
func (u unchanging) survey(context.Context, uint64, scope) (*survey, error) { return u.only, nil }
func (unchanging) doubt(string)                                             {}
func (unchanging) close() error                                             { return nil }
