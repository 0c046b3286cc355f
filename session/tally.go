package session

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dowser/dowser/catalog"
)

// DurationBounds part statements by how long they took.
var DurationBounds = [...]time.Duration{
	100 * time.Microsecond, 250 * time.Microsecond, time.Millisecond, 2500 * time.Microsecond, 10 * time.Millisecond, 25 * time.Millisecond,
	100 * time.Millisecond, 250 * time.Millisecond, time.Second, 2500 * time.Millisecond, 10 * time.Second, time.Minute,
}

// sessionDoors are those that open sessions.
var sessionDoors = [...]catalog.Door{catalog.SQLDoor, catalog.HTTPDoor}

func (c Client) door() catalog.Door { return cmp.Or(c.Door, catalog.SQLDoor) }

// Tally is what a door's sessions have done, in all databases, since the server started.
type Tally struct {
	Door                          catalog.Door
	Open, Opened, Errors, Lookups int64
	// Statements counts those up to each of DurationBounds, and then the longer ones. Time is what they took in all.
	Statements [len(DurationBounds) + 1]uint64
	Time       time.Duration
}

// counters are a Tally in the making. A lookup costs them three additions.
type counters struct {
	open, opened, errors, lookups, time atomic.Int64
	statements                          [len(DurationBounds) + 1]atomic.Uint64
}

func (s *Session) counters() *counters {
	return &s.services.server().registry.counters[slices.Index(sessionDoors[:], s.client.door())]
}

func (c *counters) ran(took time.Duration) {
	place, _ := slices.BinarySearch(DurationBounds[:], took)
	c.statements[place].Add(1)
	c.time.Add(int64(took))
}

// Tallies returns one for each door.
func (s *Services) Tallies() (all []Tally) {
	for place, door := range sessionDoors {
		c := &s.server().registry.counters[place]
		t := Tally{Door: door, Open: c.open.Load(), Opened: c.opened.Load(), Errors: c.errors.Load(), Lookups: c.lookups.Load(), Time: time.Duration(c.time.Load())}
		for i := range c.statements {
			t.Statements[i] = c.statements[i].Load()
		}
		all = append(all, t)
	}
	return all
}
