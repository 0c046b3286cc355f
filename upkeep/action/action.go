// Package action is the meeting place of the table service and the work that a rule can ask for.
//
//	rule ─▶ service (trigger, rights, the table's turn) ─Request─▶ Action ─Steps─▶ caller, dowser.jobs, dowser.history
//
// An Action knows its files and nothing of rules, roles or other servers. upkeep/service/actions.go lists them.
package action

import (
	"context"
	"errors"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/upkeep/profile"
)

// ErrLater is returned, with its steps, by a run that has begun something which storage has yet to finish.
// It is no failure. A job without a rule is then run again in the background, until it returns nil.
var ErrLater = errors.New("the work goes on later")

// Action is something that can be done to a table's files.
type Action struct {
	// Name is what dowser.create_rule calls it.
	Name string
	// Options names those that it takes. Each is a named argument of dowser.create_rule.
	Options []string
	// ByPartition is set if Run heeds Request.Partitions.
	ByPartition bool
	// Once is set if it has a procedure of its own, and no user's rule may name it. It needs no Check.
	Once bool
	// Check refuses options, or a table, that Run would refuse. It is called when a rule is made or altered, and changes nothing.
	Check func(context.Context, Target) error
	// Run returns what it did, or in a dry run would do. With an error, it returns the steps that took effect all the same.
	// Having nothing to do is no step. The table may have changed in any way since Check.
	Run func(context.Context, Request) ([]Step, error)
}

// Tools are what a database lends to its actions.
type Tools struct {
	Database string
	Lake     *lake.Lake
	Engine   *duckdb.Engine
	Catalog  *catalog.Store
	Profiler *profile.Profiler
}

// Target is a table, and what a rule says is to be done to it.
type Target struct {
	Tools
	// Table is the present version. That of a Request was read after the table's turn was had.
	Table   *lake.Snapshot
	Options Options
	// Notice tells the user something. In background work it goes nowhere.
	Notice func(message string)
}

// Request is one run of an Action.
type Request struct {
	Target
	// Partitions, unless nil, are the only ones to work on, spelled as in dowser.partitions.
	Partitions []string
	// DryRun forbids any change to storage.
	DryRun bool
	// Progress reports to dowser.jobs. It is cheap.
	Progress func(message string)
	// Pause waits while heavy queries work, if this is background work. Call it between pieces of heavy work.
	Pause func(context.Context) error
	// Held fails unless the job still has the table's turn, and its rule and its rights still stand.
	// It asks the catalog, and renews the lease. Call it just before each commit, and each batch of deletes or moves.
	Held func(context.Context) error
}

// Covers reports whether a partition is to be worked on.
func (r Request) Covers(partition string) bool {
	return r.Partitions == nil || slices.Contains(r.Partitions, partition)
}

// Step is something done to some files.
type Step struct {
	// Partition is empty for a step on the whole table.
	Partition string `json:"partition,omitempty"`
	// What is a verb or two, such as "merge" or "delete".
	What string `json:"what"`
	// Files and Bytes count what the step took in.
	Files  int64  `json:"files"`
	Bytes  int64  `json:"bytes"`
	Detail string `json:"detail,omitempty"`
	// Remark is set if the step changes nothing even in a real run: it tells of something left alone, or only reported.
	Remark bool `json:"-"`
	// Commits counts the versions that the step added to the table. They are not counted towards any rule's trigger.
	Commits int `json:"commits,omitempty"`
}
