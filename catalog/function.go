package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

// The languages of functions.
const (
	SQL = "sql"
	// Java is for a function that only other engines can run.
	Java = "java"
)

// Function is a function that a user has defined, or what has been said of one that is Builtin.
type Function struct {
	Database string `json:"database"`
	Schema   string `json:"schema"`
	Name     string `json:"name"`
	Meta
	// Builtin is set for the procedures and functions of the schema dowser.
	Builtin bool `json:"builtin,omitempty"`
	// Language is SQL or Java.
	Language string `json:"language,omitempty"`
	// Parameters may lack names. A function from Hive has none, and no Result.
	Parameters []Column `json:"parameters,omitempty"`
	// Defaults are expressions, for the last of the Parameters.
	Defaults []string `json:"defaults,omitempty"`
	// Result is a type, as SQL spells it.
	Result string `json:"result,omitempty"`
	// Body is SQL, or the name of a Java class.
	Body string `json:"body,omitempty"`
	// Form is empty if the Body was a string, whose names are looked up at each call. Otherwise those of relations and functions keep the meanings in Sources and Calls.
	Form    Form     `json:"form,omitempty"`
	Sources []Source `json:"sources,omitempty"`
	Calls   []Call   `json:"calls,omitempty"`
	// Reads are the relations that the Body named when it was created, whatever its Form.
	Reads []Name `json:"reads,omitempty"`
	// Strict is set if any NULL argument makes the result NULL.
	Strict bool `json:"strict,omitempty"`
	// Volatility is immutable or stable, if its maker said so. Nothing relies on it.
	Volatility string `json:"volatility,omitempty"`
	// Resources are the files that a Java function needs.
	Resources []Resource `json:"resources,omitempty"`
	// HiveOwner is set if a client of the metastore described the function.
	HiveOwner HiveOwner `json:"hive_owner,omitzero"`
}

// Form is the way in which a function's body was written.
type Form string

// The forms.
const (
	// Returned is an expression after RETURN.
	Returned Form = "return"
	// Atomic is a query between BEGIN ATOMIC and END.
	Atomic Form = "atomic"
)

// Query returns the body of an SQL function as a SELECT.
func (f *Function) Query() string {
	if f.Form == Returned {
		return "SELECT " + f.Body
	}
	return f.Body
}

// Call fixes which function a name meant when a view or a function was created.
type Call struct {
	// Written has no schema if the text gives none.
	Written Name `json:"written"`
	// Function is an ID.
	Function int64 `json:"function"`
}

// AddCall returns calls with one more, unless they have it.
func AddCall(calls []Call, call Call) []Call {
	if slices.Contains(calls, call) {
		return calls
	}
	return append(calls, call)
}

// Resource is a file that a function needs.
type Resource struct {
	// Type is jar, file or archive.
	Type string `json:"type"`
	URI  string `json:"uri"`
}

// Key implements Object.
func (f *Function) Key() Key {
	parameters := make([]string, len(f.Parameters))
	for i, p := range f.Parameters {
		parameters[i] = p.Type
	}
	return Key{Kind: FunctionKind, Database: f.Database, Schema: f.Schema, Name: f.Name, Variant: strings.Join(parameters, ", ")}
}

// Functions lists a database's records of functions, by schema, name and argument types.
func (s *State) Functions(database string) []*Function { return list[*Function](s, database) }

// Signature returns the function's name and argument types, as messages give them.
func (f *Function) Signature() string { return f.Name + "(" + f.Key().Variant + ")" }

// DropFunctions removes functions of one database. With cascade it also removes, and returns,
// the views and functions that depend on them. Without, those are an error.
func (tx *Tx) DropFunctions(functions []*Function, cascade bool) (dependents []Object, err error) {
	if len(functions) == 0 {
		return nil, nil
	}
	if dependents = tx.callers(functions); len(dependents) > 0 && !cascade {
		return nil, tx.stillCalled(functions, dependents)
	}
	doomed := slices.Clone(dependents)
	for _, f := range functions {
		doomed = append(doomed, f)
	}
	for _, o := range doomed {
		if tx.ByID(o.Common().ID) == nil {
			continue // It was named twice.
		}
		if err := tx.Remove(o); err != nil {
			return nil, err
		}
	}
	return dependents, nil
}

// callers returns the other functions, and the views, that need some functions, directly or not.
func (s *State) callers(functions []*Function) (callers []Object) {
	database, reached := functions[0].Database, map[int64]bool{}
	for _, f := range functions {
		reached[f.ID] = true
	}
	isReached := func(c Call) bool { return reached[c.Function] }
	for all, count := s.Functions(database), -1; count < len(callers); {
		count = len(callers)
		for _, f := range all {
			if !reached[f.ID] && slices.ContainsFunc(f.Calls, isReached) {
				reached[f.ID], callers = true, append(callers, f)
			}
		}
	}
	var views []Name
	for _, v := range s.Views(database) {
		if slices.ContainsFunc(v.Calls, isReached) {
			views = append(views, v.FullName())
		}
	}
	for _, name := range slices.Concat(views, s.Dependents(database, views)) {
		callers = append(callers, s.View(database, name))
	}
	return callers
}

// stillCalled names only the dependents that the actor may see.
func (tx *Tx) stillCalled(functions []*Function, dependents []Object) error {
	err := types.Errorf(types.DependentObjectsStillExist, "cannot drop function %s because other objects depend on it", functions[0].Signature())
	if len(functions) > 1 {
		err.Message = "cannot drop desired object(s) because other objects depend on them"
	}
	var lines []string
	rights := tx.Rights(tx.Actor)
	for _, o := range dependents {
		if key := o.Key(); rights.Sees(o) {
			lines = append(lines, fmt.Sprintf("%s %s.%s depends on it", key.Kind, key.Schema, key.Name))
		}
	}
	return err.WithDetail(strings.Join(lines, "\n")).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
}

// CheckCalls fails if a function has been dropped since a view or another function was bound to it.
func (s *State) CheckCalls(calls []Call) error {
	for _, call := range calls {
		if s.ByID(call.Function) == nil {
			return types.Errorf(types.SerializationFailure, `function "%s" was dropped meanwhile`, call.Written.Name)
		}
	}
	return nil
}
