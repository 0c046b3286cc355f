package session

import (
	"runtime"
	"sync"
	"weak"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/session/access"
)

// guard returns the access of the session's role, which is the same throughout the statement.
func (r *resolver) guard() (access.Guard, error) {
	if r.own.State == nil {
		if _, err := r.state(); err != nil {
			return r.own, err
		}
		r.own = r.cleared.own
	}
	return r.own, nil
}

// roleResolver looks up names with the rights of a role, such as the owner of a view. The empty name is the session's.
type roleResolver struct {
	*resolver
	role string
}

func (r *resolver) as(role string) bind.Catalog { return roleResolver{r, role} }

func (r roleResolver) guard() (access.Guard, error) {
	g, err := r.resolver.guard()
	if err == nil && r.role != "" {
		g.Rights = r.cleared.rightsOf(r.role)
	}
	return g, err
}

// Relation implements bind.Catalog.
func (r roleResolver) Relation(schema, name string, at format.At) (bind.Relation, bool, error) {
	g, err := r.guard()
	if err != nil {
		return bind.Relation{}, false, err
	}
	return r.relation(g, schema, name, at)
}

// requireExecute checks the privilege to call a procedure or function of the schema dowser.
func (r *resolver) requireExecute(name string) error {
	g, err := r.guard()
	if err != nil {
		return err
	}
	return g.Rights.Require(catalog.Execute, g.State.Builtin(g.Database, name))
}

// tableLimits says what of a snapshot is kept from a role that sees its table.
func (r *resolver) tableLimits(g access.Guard, table *lake.Snapshot) (bind.Limits, error) {
	if g.Rights.Superuser() {
		return bind.Limits{}, nil
	}
	record := g.Table(table.Table)
	if err := r.checkFiles(g, record, table); err != nil || g.Reads(record) {
		return bind.Limits{}, err
	}
	if table.At == (format.At{}) {
		return bind.Hiding(g.Hidden(table)), nil
	}
	present, err := r.session.services.Lake.Snapshot(r.ctx, table.Table)
	if err != nil {
		return bind.Limits{}, veiledFailure(err)
	}
	return bind.Hiding(g.HiddenIn(table, present)), nil
}

// viewLimits says what of a view is kept from a role that sees it. record has the view's owner and grants.
func (r *resolver) viewLimits(g access.Guard, view *catalog.View, record catalog.Object) (limits bind.Limits) {
	if !g.Rights.Can(catalog.Select, record) {
		hidden := make([]bool, len(view.Columns))
		for i, name := range view.Columns {
			hidden[i] = !g.Rights.CanColumn(catalog.Select, record, name)
		}
		limits = bind.Hiding(hidden)
		limits.Opaque = true
	}
	// A view within another must also be kept from the session's role, whose conditions reach it through the outer one.
	for _, reader := range [...]access.Guard{g, r.own} {
		limits.Opaque = limits.Opaque || !reader.Rights.Owns(record) && !reader.ReadsSources(view)
	}
	return limits
}

// checkedFiles has, for as long as each snapshot is in memory, the revision of the catalog at which its files were found to be its own.
var checkedFiles sync.Map

// checkFiles is define.Editor.CheckFiles, once for a snapshot and a state of the catalog.
func (r *resolver) checkFiles(g access.Guard, record *catalog.Table, table *lake.Snapshot) error {
	if record.Found || record.Owner == catalog.Administrator {
		return nil
	}
	key := weak.Make(table)
	if revision, known := checkedFiles.Load(key); known && revision == g.State.Revision {
		return nil
	}
	if err := r.session.editor().CheckFiles(r.ctx, g.State, record, table); err != nil {
		return err
	}
	if _, known := checkedFiles.Swap(key, g.State.Revision); !known {
		runtime.AddCleanup(table, func(key weak.Pointer[lake.Snapshot]) { checkedFiles.Delete(key) }, key)
	}
	return nil
}

// grounds are the privileges by which a result was begun.
type grounds struct {
	state *catalog.State
	names []resolution
	actor catalog.Actor
}

// recheck fails if the result's role has since lost any of them.
func (r *resolver) recheck(was *grounds) error {
	state, err := r.state()
	if err != nil || state == was.state {
		return err
	}
	r.own = access.Guard{State: state, Rights: state.Rights(was.actor), Database: r.session.services.Database}
	for _, name := range was.names {
		g, _ := roleResolver{r, name.role}.guard()
		if g.Unlimited() || name.relation.System != nil {
			continue
		}
		var record catalog.Object
		var limits bind.Limits
		if name.relation.Table != nil {
			record = g.Table(name.relation.Table.Table)
			if limits, err = r.tableLimits(g, name.relation.Table); err != nil {
				return err
			}
		} else if record = state.ByID(name.relation.Record); record != nil {
			limits = r.viewLimits(g, name.relation.View, record)
		}
		if record == nil || !g.Rights.Sees(record) || !limits.Within(name.relation.Limits) {
			return was.names[0].relation.Denial().WithDetail("A privilege that the query needs was revoked after it began.")
		}
	}
	was.state = state
	return nil
}
