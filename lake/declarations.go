package lake

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// declarations are those in force, by name.
type declarations struct {
	lock   sync.RWMutex
	byName map[TableName]*declared
	claims atomic.Pointer[claims]
}

func (ds *declarations) named(name TableName) *declared {
	ds.lock.RLock()
	defer ds.lock.RUnlock()
	return ds.byName[name]
}

// all returns a copy.
func (ds *declarations) all() map[TableName]*declared {
	ds.lock.RLock()
	defer ds.lock.RUnlock()
	return maps.Clone(ds.byName)
}

// Declare replaces all the declarations in force. A faulty one makes a table whose Snapshot fails.
func (l *Lake) Declare(declarations []Declaration) {
	l.Redeclare(slices.Collect(maps.Keys(l.declarations.all())), declarations)
}

// Redeclare withdraws some declarations and makes others, in one step. A table that is declared as it was keeps what is known of its files.
func (l *Lake) Redeclare(withdrawn []TableName, made []Declaration) {
	ds, old := &l.declarations, map[TableName]*declared{}
	ds.lock.Lock()
	if ds.byName == nil {
		ds.byName = map[TableName]*declared{}
	}
	claiming := slices.ContainsFunc(made, func(d Declaration) bool { return d.Claims })
	withdraw := func(name TableName) {
		if d := ds.byName[name]; d != nil {
			old[name], claiming = d, claiming || d.Claims
			delete(ds.byName, name)
		}
	}
	for _, name := range withdrawn {
		withdraw(name)
	}
	for _, d := range made {
		withdraw(d.Name)
		kept := old[d.Name]
		if kept == nil || !kept.equal(d) {
			ds.byName[d.Name] = l.newDeclared(d)
			continue
		}
		delete(old, d.Name)
		if ds.byName[d.Name] = kept; kept.registered != nil {
			kept.registered.registry.Store(d.Registry)
		}
	}
	if claiming {
		ds.claims.Store(claimsOf(ds.byName))
	}
	ds.lock.Unlock()
	for _, d := range old {
		d.close()
	}
}
