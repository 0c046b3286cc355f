package lake

import (
	"cmp"
	"context"
)

// Outline is Snapshot for a listing of tables. Where a declaration states the columns, or the
// files cannot be read for their format, it is Outlined: it looks at no partition, and has no files.
func (l *Lake) Outline(ctx context.Context, name TableName) (*Snapshot, error) {
	if d := l.declarations.named(name); d != nil && d.isOutlined() {
		return d.outline(ctx)
	}
	return l.Snapshot(ctx, name)
}

func (d *declared) isOutlined() bool {
	return d.Registry != nil || d.format == orcFormat || d.Fault != nil && len(d.Columns) > 0
}

func (d *declared) outline(ctx context.Context) (*Snapshot, error) {
	if d.err != nil && len(d.Columns) == 0 {
		return nil, d.err
	}
	s := &Snapshot{Table: d.Name, Location: d.lake.locationOf(d.address), Format: d.Format, Root: d.address, Outlined: true, lake: d.lake}
	if d.format != nil {
		s.Format = d.format.name
	} else if d.err == nil {
		s.Format = cmp.Or(d.registered.lastFormat(), parquetFormat).name
	}
	if s.Columns = d.statedColumns(); len(s.Columns) > 0 {
		return s, nil
	}
	sampled, err := d.sample(ctx)
	if err != nil {
		return nil, err
	}
	s.Columns = declaredColumns(sampled.Columns).finish()
	return s, nil
}

// sample describes a declared ORC table from its files.
func (d *declared) sample(ctx context.Context) (*Arrangement, error) {
	top, err := d.top(ctx)
	if err != nil {
		return nil, err
	} else if top == nil {
		return nil, vacant(d.Location, d.Name, "does not exist")
	}
	if top = withORC(ctx, top); top.kind != folder && top.kind != unreadable {
		top = asORC(top)
	}
	return d.lake.sampleTable(ctx, top, orcFormat)
}

// lastFormat returns the format that the files had when they were last read, or nil.
func (r *registered) lastFormat() *tableFormat {
	if g := r.gathered.Load(); g != nil {
		return g.table.format
	}
	return nil
}
