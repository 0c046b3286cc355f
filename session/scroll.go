package session

import (
	"context"
	"math"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/types"
)

// scrollChunk is the most rows that a SCROLL cursor spools before it sends them.
const scrollChunk = 1024

// scroll is the place of a SCROLL cursor. The rows that its query has yielded so far are in a spool.
type scroll struct {
	rows *spool
	// guard lets a purge end the cursor.
	guard *guardedRows
	// at is the current row, from 1. It is 0 before the first, and one more than their number after the last.
	at int64
}

// makeScrollable must be called before any row has left.
func (p *Portal) makeScrollable() error {
	services, source := p.session.services, p.result.rows.(*guardedRows)
	rows, err := newSpool(services.Spill, &services.server().spooled, len(p.result.columns))
	if err != nil {
		return err
	}
	p.scroll = &scroll{rows: rows, guard: services.results.guard(rows, source.tables, nil)}
	p.scroll.guard.rest()
	source.rest()
	return nil
}

// scrolling does work on the spool, which a purge may close at any other time.
func (p *Portal) scrolling(work func() error) error {
	if err := p.scroll.guard.resume(); err != nil {
		return err
	}
	defer p.scroll.guard.rest()
	return work()
}

// spoolUpTo runs the query until the spool has so many rows, or all.
func (p *Portal) spoolUpTo(count int64) (err error) {
	if rows := p.scroll.rows; count > rows.count && !p.ended {
		_, err = p.transfer(count-rows.count, rows)
	}
	return err
}

// scrollBy sends up to limit rows, going forward if step is 1 and back if it is -1.
func (p *Portal) scrollBy(step, limit int64, to Destination) (sent int64, err error) {
	c := p.scroll
	err = p.scrolling(func() error {
		for ; sent < limit; sent++ {
			if c.at += step; c.at > c.rows.count {
				if err := p.spoolUpTo(c.rows.count + min(limit-sent, scrollChunk)); err != nil {
					return err
				}
			}
			if c.at < 1 || c.at > c.rows.count {
				c.at = min(max(c.at, 0), c.rows.count+1)
				return nil
			}
			batch, row, err := c.rows.row(c.at - 1)
			if err == nil {
				err = to.Row(batch, row)
			}
			if err != nil {
				return err
			}
			if sent%scrollChunk == 0 && p.ctx.Err() != nil {
				return p.ctx.Err()
			}
		}
		return nil
	})
	return sent, err
}

// scrollTo moves to a row, or as near to it as there are rows.
func (p *Portal) scrollTo(row int64) error {
	return p.scrolling(func() error {
		err := p.spoolUpTo(row)
		p.scroll.at = min(max(row, 0), p.scroll.rows.count+1)
		return err
	})
}

// scrollCourse moves to where a FETCH or MOVE starts, and says which way it then takes how many rows.
func (p *Portal) scrollCourse(stmt *pg.FetchStmt) (step, take int64, err error) {
	c, n := p.scroll, stmt.HowMany
	switch stmt.Direction {
	case pg.FetchDirection_FETCH_BACKWARD:
		n = -n
	case pg.FetchDirection_FETCH_ABSOLUTE:
		if n > 0 {
			return 1, 1, p.scrollTo(n - 1)
		} else if n == 0 {
			return 1, 0, p.scrollTo(0)
		} else if err := p.scrollTo(math.MaxInt64); err != nil {
			return 0, 0, err
		}
		return -1, 1, p.scrollTo(c.at + n + 1)
	case pg.FetchDirection_FETCH_RELATIVE:
		if n > 0 {
			return 1, 1, p.scrollTo(c.at + n - 1)
		} else if n < 0 {
			return -1, 1, p.scrollTo(c.at + n + 1)
		}
	}
	switch {
	case n < 0:
		return -1, -n, nil
	case n == 0 && c.at >= 1 && c.at <= c.rows.count: // The current row is taken again.
		c.at--
		return 1, 1, nil
	}
	return 1, n, nil
}

// course moves a cursor to where a FETCH or MOVE starts, and returns what is left to do.
func (p *Portal) course(ctx context.Context, stmt *pg.FetchStmt) (*fetch, error) {
	f := &fetch{cursor: p, step: 1}
	return f, p.run(ctx, func() (err error) {
		if p.scroll != nil {
			f.step, f.left, err = p.scrollCourse(stmt)
			return err
		}
		skip, take, forward := p.forwardCourse(stmt)
		if !forward {
			return types.Errorf(types.ObjectNotInPrerequisiteState, "cursor can only scan forward").
				WithHint("Declare it with SCROLL option to enable backward scan.")
		}
		f.left = take
		_, err = p.transfer(skip, nowhere{})
		return err
	})
}

// move sends up to limit rows from where the portal stands. Only a SCROLL cursor's step can be other than 1.
func (p *Portal) move(step, limit int64, to Destination) (int64, error) {
	if p.scroll != nil {
		return p.scrollBy(step, limit, to)
	}
	return p.transfer(limit, to)
}
