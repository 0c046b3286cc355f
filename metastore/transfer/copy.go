package transfer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"

	hive "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
)

// Options say what Copy does.
type Options struct {
	Only Filter
	// DryRun reports what would be written, and writes nothing.
	DryRun bool
	// Replace overwrites a different object of the same name, and one that was changed later than its source.
	Replace bool
	// Unreadable, if set, says why the target cannot query a table that it keeps, or "" if it can.
	Unreadable func(ctx context.Context, database, table string) (string, error)
}

// outcome is what became of an object.
type outcome int

const (
	created outcome = iota
	updated
	unchanged
	outcomes
)

// asGiven stops Hive from counting the files of what it alters.
var asGiven = &hive.EnvironmentContext{Properties: map[string]string{"DO_NOT_UPDATE_STATS": "true"}}

type copier struct {
	Options
	printer
	from     Source
	to       Target
	counts   [outcomes]map[kind]int
	failures int
}

// Copy makes the target hold what the source does, and writes a report. It returns how many objects failed; the others are copied.
func Copy(ctx context.Context, from Source, to Target, options Options, report io.Writer) (failures int, err error) {
	c := &copier{Options: options, printer: printer{out: report, ended: ctx.Err}, from: from, to: to, counts: [outcomes]map[kind]int{{}, {}, {}}}
	names, err := from.GetAllDatabases(ctx)
	if err != nil {
		return 0, err
	}
	for _, name := range c.Only.databases(names) {
		o := object{kind: databaseKind, database: name}
		if err := c.check(o, c.database(ctx, o)); err != nil {
			return c.failures, fmt.Errorf("%w. What was copied stays, and another run resumes", err)
		}
	}
	if err := from.Extras(ctx, c.Only.wants, c.notCarried); err != nil {
		return c.failures, err
	}
	c.summarize()
	return c.failures, cmp.Or(c.err, c.Only.checkUsed())
}

func (c *copier) check(o object, err error) error { return c.guard("failed", &c.failures, o, err) }

func (c *copier) notCarried(database, name, what string) {
	if database != "" {
		what = object{database: database, name: name}.path() + ": " + what
	}
	c.line("not carried: %s", what)
}

func (c *copier) verb(what outcome) string {
	if c.DryRun {
		return [...]string{"would create", "would update", "unchanged"}[what]
	}
	return [...]string{"created", "updated", "unchanged"}[what]
}

func (c *copier) summarize() {
	for what := range outcomes {
		var parts []string
		for _, k := range kinds {
			if n := c.counts[what][k]; n > 0 {
				parts = append(parts, k.counted(n))
			}
		}
		c.line("in all, %s: %s", c.verb(what), cmp.Or(strings.Join(parts, ", "), "nothing"))
	}
	if c.failures > 0 {
		c.line("in all, failed: %d", c.failures)
	}
}

// single is how one database, table or function is copied.
type single[T any] struct {
	object
	want  *T
	facts func(*T) facts
	// get reads it from the target.
	get           func() (*T, error)
	create, alter func() error
	// objection says why the target's must not be overwritten, or "".
	objection func(have *T) conflict
}

// copyOne reports whether the target has the object afterwards, which in a dry run it may not. Nor has it, if its parent is absent.
func copyOne[T any](c *copier, s single[T], parentPresent bool) (present bool, err error) {
	var have *T
	if parentPresent {
		if have, err = orNil(s.get()); err != nil {
			return false, err
		}
	}
	what, write, detail := created, s.create, ""
	if have != nil {
		changes := s.facts(s.want).changes(s.facts(have))
		if len(changes) == 0 {
			c.counts[unchanged][s.kind]++
			return true, nil
		}
		what, write, detail = updated, s.alter, ": "+changeNames(changes)
		if why := s.objection(have); why != "" && !c.Replace {
			return true, why + conflict(" (they differ in"+detail+"); --replace overwrites it")
		}
	}
	if !c.DryRun {
		if err := write(); err != nil {
			return have != nil, err
		}
		if have, err = s.get(); err != nil {
			return true, err
		}
		if lost := s.facts(s.want).changes(s.facts(have)); len(lost) > 0 {
			c.failures++
			c.line("failed: %s: the target did not take: %s", s.object, changeNames(lost))
			return true, nil
		}
	}
	c.counts[what][s.kind]++
	c.line("%s: %s%s", c.verb(what), s.object, detail)
	return have != nil, nil
}

func (c *copier) database(ctx context.Context, o object) error {
	d, err := c.from.GetDatabase(ctx, o.database)
	if err != nil {
		return err
	}
	d.CatalogName, d.Privileges = nil, nil
	get := func() (*hive.Database, error) { return c.to.GetDatabase(ctx, o.database) }
	if o.database == defaultDatabase {
		own, err := get()
		if err != nil {
			return err
		}
		own.Parameters, d = d.Parameters, own
	}
	present, err := copyOne(c, single[hive.Database]{
		object: o, want: d, facts: databaseFacts, get: get,
		create:    func() error { return c.to.CreateDatabase(ctx, d) },
		alter:     func() error { return c.to.AlterDatabase(ctx, o.database, d) },
		objection: func(*hive.Database) conflict { return "" },
	}, true)
	if err != nil && !present {
		return withConsequence(err, "nothing in it is copied")
	}
	if err := c.check(o, err); err != nil {
		return err
	}
	return c.contents(ctx, o.database, present)
}

// withConsequence adds to a refusal.
func withConsequence(err error, consequence string) error {
	if cause, refused := refusal(err); refused {
		return conflict(cause + "; " + consequence)
	}
	return err
}

func (c *copier) contents(ctx context.Context, database string, present bool) error {
	tables, err := c.from.GetAllTables(ctx, database)
	if err != nil {
		return err
	}
	for _, name := range c.Only.within(database, tables) {
		o := object{kind: tableKind, database: database, name: name}
		t, err := c.from.GetTable(ctx, database, name)
		if err == nil {
			o.kind = kindOf(t)
			err = c.table(ctx, o, t, present)
		}
		if err := c.check(o, err); err != nil {
			return err
		}
	}
	functions, err := c.from.GetFunctions(ctx, database, "*")
	if err != nil {
		return err
	}
	for _, name := range c.Only.within(database, functions) {
		o := object{kind: functionKind, database: database, name: name}
		if err := c.check(o, c.function(ctx, o, present)); err != nil {
			return err
		}
	}
	return nil
}

func (c *copier) function(ctx context.Context, o object, databasePresent bool) error {
	f, err := c.from.GetFunction(ctx, o.database, o.name)
	if err != nil {
		return err
	}
	f.CatName = nil
	_, err = copyOne(c, single[hive.Function]{
		object: o, want: f, facts: functionFacts,
		get:    func() (*hive.Function, error) { return c.to.GetFunction(ctx, o.database, o.name) },
		create: func() error { return c.to.CreateFunction(ctx, f) },
		alter:  func() error { return c.to.AlterFunction(ctx, o.database, o.name, f) },
		objection: func(have *hive.Function) conflict {
			if have.ClassName == f.ClassName || sameOrigin(have.CreateTime, f.CreateTime, have.OwnerName, f.OwnerName) {
				return ""
			}
			return "the target has a different function of this name"
		},
	}, databasePresent)
	return err
}

// sameOrigin reports whether two objects were made in the same second by the same owner, as an object and its import were.
func sameOrigin(timeA, timeB int32, ownerA, ownerB string) bool {
	return timeA != 0 && timeA == timeB && ownerA == ownerB
}

// changedLater objects if the target's properties say that it was changed after the source was.
func changedLater(have, want map[string]string) conflict {
	target, targetErr := strconv.ParseInt(have[catalog.HiveChangeTime], 10, 64)
	source, sourceErr := strconv.ParseInt(want[catalog.HiveChangeTime], 10, 64)
	if targetErr == nil && sourceErr == nil && target > source {
		return "the target's was changed later than the source's"
	}
	return ""
}

func (c *copier) table(ctx context.Context, o object, t *hive.Table, databasePresent bool) error {
	t.CatName, t.Privileges, t.ID, t.WriteId = nil, nil, nil, hive.Table_WriteId_DEFAULT
	if t.TableType == catalog.HiveExternal && t.Parameters[externalKey] == "" {
		// Hive goes by the property alone. It would take the table for managed, and delete its files with it.
		properties := map[string]string{}
		maps.Copy(properties, t.Parameters)
		properties[externalKey], t.Parameters = "TRUE", properties
	}
	if t.CreationMetadata != nil {
		t.CreationMetadata = nil
		c.notCarried(o.database, o.name, "the record of when the materialized view was built")
	}
	present, err := copyOne(c, single[hive.Table]{
		object: o, want: t, facts: tableFacts,
		get:       func() (*hive.Table, error) { return c.to.GetTable(ctx, o.database, o.name) },
		create:    func() error { return c.to.CreateTable(ctx, t) },
		alter:     func() error { return c.to.AlterTableWithEnvironmentContext(ctx, o.database, o.name, t, asGiven) },
		objection: func(have *hive.Table) conflict { return tableObjection(have, t) },
	}, databasePresent)
	if err != nil {
		return err
	}
	if strings.EqualFold(t.Parameters["transactional"], "true") {
		c.notCarried(o.database, o.name, "the transactions, write IDs and compactions of the ACID table")
	}
	if t.Sd != nil && t.Sd.GetStoredAsSubDirectories() {
		c.notCarried(o.database, o.name, "the map from skewed values to their folders")
	}
	if err := (&tableCopy{copier: c, object: o, table: t, present: present}).run(ctx); err != nil || !present || c.Unreadable == nil {
		return err
	}
	why, err := c.Unreadable(ctx, o.database, o.name)
	if why != "" {
		c.line("cannot query: %s: %s", o, why)
	}
	return err
}

// tableObjection takes two tables for one if they have the same files, the same query, or the same origin.
func tableObjection(have, want *hive.Table) conflict {
	a, b := tableFacts(have), tableFacts(want)
	if a["location"] == b["location"] && a["query"] == b["query"] || sameOrigin(have.CreateTime, want.CreateTime, have.Owner, want.Owner) {
		return changedLater(have.Parameters, want.Parameters)
	}
	return conflict(fmt.Sprintf("the target has a different %s of this name", kindOf(have)))
}
