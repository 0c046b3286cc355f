package session

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// Destination takes the rows of a result.
type Destination interface {
	// Begin is called first, unless the statement is of a kind that returns no rows.
	Begin(columns []plan.Output)
	Row(batch types.Batch, row int) error
}

// Outcome is how a call of Execute ended.
type Outcome struct {
	// Suspended is set when the limit was reached. Otherwise Tag says what was done.
	Suspended bool
	Tag       string
}

// result is what a statement yields. It has both columns and rows, or neither.
type result struct {
	tag     string
	columns []plan.Output
	rows    types.Rows
}

// Portal is a statement with its parameter values, and its place in the
// result. It lasts until its transaction ends.
type Portal struct {
	Statement *Statement
	// Binary says which columns the client wants in binary; nil is none.
	Binary []bool

	session *Session
	params  []types.Value
	// ctx spans every call of Execute, as the stream of rows does.
	ctx    context.Context
	cancel context.CancelCauseFunc
	result *result
	batch  types.Batch
	next   int // in batch
	ended  bool

	created time.Time
	// holdable and binaryCursor are the options of DECLARE.
	holdable, binaryCursor bool
}

// Bind makes a portal. The empty name may be used again and again.
func (s *Session) Bind(name string, st *Statement, params []types.Value, binary []bool) (*Portal, error) {
	if err := s.admit(st); err != nil {
		return nil, err
	}
	if name == "" {
		s.ClosePortal(name)
	} else if s.portals[name] != nil {
		return nil, types.Errorf(types.DuplicateCursor, `cursor "%s" already exists`, name)
	}
	p := &Portal{Statement: st, Binary: binary, session: s, params: params, created: time.Now()}
	p.ctx, p.cancel = context.WithCancelCause(s.lifetime)
	s.portals[name] = p
	return p, nil
}

// Portal finds a portal.
func (s *Session) Portal(name string) (*Portal, error) {
	if p := s.portals[name]; p != nil {
		return p, nil
	}
	return nil, types.Errorf(types.InvalidCursorName, `portal "%s" does not exist`, name)
}

// ClosePortal releases a portal, if there is one of that name.
func (s *Session) ClosePortal(name string) {
	if p := s.portals[name]; p != nil {
		delete(s.portals, name)
		p.cancel(nil)
		p.end()
	}
}

func (s *Session) closePortals() {
	for name := range s.portals {
		s.ClosePortal(name)
	}
}

// Execute runs the statement, or goes on from where it was suspended. It sends
// at most limit rows, or all when limit is not positive.
func (p *Portal) Execute(limit int64, to Destination) (Outcome, error) {
	if err := p.session.admit(p.Statement); err != nil {
		return Outcome{}, err
	}
	var outcome Outcome
	err := p.session.interruptibly(p.ctx, p.cancel, func() (err error) {
		if err = p.start(); err != nil {
			return err
		}
		if outcome.Tag = p.result.tag; p.result.rows != nil {
			outcome, err = p.send(limit, to)
		}
		return err
	})
	if err != nil {
		p.end()
	}
	return outcome, err
}

func (p *Portal) start() error {
	st := p.Statement
	if p.result != nil {
		if p.result.rows == nil && !st.Empty() {
			return types.Errorf(types.ObjectNotInPrerequisiteState, "portal cannot be run again")
		}
		return nil
	}
	res, err := p.session.run(p.ctx, st, p.params)
	if err != nil {
		return err
	}
	p.result = res
	sameOID := func(a, b plan.Output) bool { return a.Type.OID() == b.Type.OID() }
	if st.prepared && !slices.EqualFunc(st.Columns, res.columns, sameOID) {
		// Drivers know these words, and prepare the statement again.
		return types.Errorf(types.FeatureNotSupported, "cached plan must not change result type")
	}
	return nil
}

func (p *Portal) send(limit int64, to Destination) (Outcome, error) {
	to.Begin(p.result.columns)
	var sent int64
	for !p.ended {
		if limit > 0 && sent == limit {
			return Outcome{Suspended: true}, nil
		}
		if p.batch == nil {
			if err := p.advance(); err != nil {
				return Outcome{}, err
			}
			continue
		}
		if err := to.Row(p.batch, p.next); err != nil {
			return Outcome{}, err
		}
		sent++
		if p.next++; p.next == p.batch.Len() {
			p.batch = nil
		}
	}
	if p.result.tag == selectTag {
		return Outcome{Tag: selectTag + " " + strconv.FormatInt(sent, 10)}, nil
	}
	return Outcome{Tag: p.result.tag}, nil
}

func (p *Portal) advance() (err error) {
	if err := p.ctx.Err(); err != nil {
		return err
	}
	p.next = 0
	if p.batch, err = p.result.rows.Next(); p.batch == nil {
		p.end()
	}
	return err
}

func (p *Portal) end() {
	p.ended, p.batch = true, nil
	if p.result != nil && p.result.rows != nil {
		p.result.rows.Close()
	}
}
