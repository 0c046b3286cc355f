package pgcatalog

import (
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// question is a call of has_table_privilege or its like.
type question struct {
	*model.Model
	// user is asked about, and may be catalog.Public.
	user string
	// subject names the object, and perhaps a column.
	subject []value
}

// answer tells whether the user has the privilege that a word names, or the option to pass it on. It is nil if the object does not exist.
type answer func(word string, option bool) bool

func init() {
	const onColumns = "select insert update references"
	privilege("has_table_privilege", 1, onColumns+" delete truncate trigger maintain", question.table)
	privilege("has_any_column_privilege", 1, onColumns, question.anyColumn)
	privilege("has_column_privilege", 2, onColumns, question.column)
	privilege("has_schema_privilege", 1, "usage create", question.schema)
	privilege("has_function_privilege", 1, "execute", question.function)
	privilege("has_database_privilege", 1, "connect create temporary temp", question.database)
	privilege("has_server_privilege", 1, "usage", question.server)
	privilege("pg_has_role", 1, "member usage set", question.role)
	privilege("has_type_privilege", 1, "usage", alike(types.Regtype, true))
	privilege("has_sequence_privilege", 1, "usage select update", alike(types.Regclass, false))
	nobody := func(question) (answer, error) { return func(string, bool) bool { return false }, nil }
	privilege("has_tablespace_privilege", 1, "create", nobody)
	privilege("has_language_privilege has_foreign_data_wrapper_privilege", 1, "usage", nobody)
}

// privilege adds functions that take an optional user, so many arguments for the subject, and a list of some of the words.
func privilege(names string, subjects int, words string, ask func(question) (answer, error)) {
	signature := strings.Repeat("any, ", subjects) + "text -> bool"
	fallible(names, signature+"; any, "+signature, func(m *model.Model, args []value) (_ value, err error) {
		last := len(args) - 1
		q := question{Model: m, user: m.Rights.Role(), subject: args[last-subjects : last]}
		if last > subjects {
			if q.user, err = roleIn(m, args[0]); err != nil {
				return types.Null, err
			}
		}
		has, err := ask(q)
		if err != nil {
			return types.Null, err
		}
		holds := false
		for text := range strings.SplitSeq(args[last].Str(), ",") {
			word, grantOption := strings.CutSuffix(strings.ToLower(strings.TrimSpace(text)), " with grant option")
			word, adminOption := strings.CutSuffix(word, " with admin option")
			if !slices.Contains(strings.Fields(words), word) || adminOption && names != "pg_has_role" {
				return types.Null, types.Errorf(types.InvalidParameterValue, `unrecognized privilege type: "%s"`, strings.TrimSpace(text))
			}
			holds = holds || has != nil && has(word, grantOption || adminOption)
		}
		if has == nil {
			return types.Null, nil
		}
		return types.NewBool(holds), nil
	})
}

// roleIn reads a role's name or OID. An OID that no role has stands for PUBLIC.
func roleIn(m *model.Model, v value) (string, error) {
	if v.Kind().IsString() && v.Str() != catalog.Public {
		r, err := m.FindRole(v.Str())
		if err != nil {
			return "", err
		}
		return r.Name, nil
	}
	if v.Kind().IsString() {
		return catalog.Public, nil
	}
	found, err := toReference(m, types.Regrole, v)
	if r := m.Role(oidOf(found)); r != nil {
		return r.Name, nil
	}
	return catalog.Public, err
}

// on answers for an object, and is true if it is for any of the columns. The empty one is the whole object.
func (q question) on(o catalog.Object, columns ...string) answer {
	rights := q.State.RightsOf(q.user)
	return func(word string, option bool) bool {
		p, _ := catalog.PrivilegeNamed(word)
		return slices.ContainsFunc(columns, func(column string) bool {
			if model.Idle(p, o) {
				roles := append(q.State.Reached(q.user, catalog.Membership.Inherits), catalog.Public)
				return slices.ContainsFunc(o.Common().Grants, func(g catalog.Grant) bool {
					return g.Privilege == p && (g.Column == "" || g.Column == column) && (g.Grantable || !option) && slices.Contains(roles, g.Grantee)
				})
			}
			_, passesOn := rights.Grantor(p, o, column)
			return passesOn || !option && rights.CanColumn(p, o, column)
		})
	}
}

// find returns the OID of the subject.
func (q question) find(k types.Kind) (uint32, error) {
	subject := q.subject[0]
	if k == types.Regnamespace && subject.Kind().IsString() {
		subject = model.Text(parser.Quote(subject.Str()))
	}
	found, err := toReference(q.Model, k, subject)
	return oidOf(found), err
}

// alike answers the same for every user, if the object exists.
func alike(k types.Kind, granted bool) func(question) (answer, error) {
	return func(q question) (answer, error) {
		found, err := q.find(k)
		if !q.Exists(k, found) {
			return nil, err
		}
		return func(_ string, option bool) bool { return granted && !option }, nil
	}
}

func (q question) table() (answer, error) {
	found, err := q.find(types.Regclass)
	if r := q.Relation(found); r != nil {
		return q.on(r.Object, ""), nil
	}
	return nil, err
}

func (q question) anyColumn() (answer, error) {
	found, err := q.find(types.Regclass)
	r := q.Relation(found)
	if r == nil {
		return nil, err
	}
	granted, columns := r.Granted(), []string{""}
	for _, g := range granted.Common().Grants {
		if g.Column != "" && (q.user == q.Rights.Role() || q.Rights.CanColumn(catalog.Select, granted, g.Column)) {
			columns = append(columns, g.Column)
		}
	}
	return q.on(granted, columns...), nil
}

func (q question) column() (answer, error) {
	found, err := q.find(types.Regclass)
	r, wanted := q.Relation(found), q.subject[1]
	if r == nil {
		return nil, err
	}
	for _, c := range r.Columns() {
		if wanted.Kind().IsString() && c.Name == wanted.Str() || wanted.Kind().IsInteger() && int64(c.Number) == wanted.Int() {
			return q.on(r.Granted(), c.Name), nil
		}
	}
	if wanted.Kind().IsString() {
		return nil, types.Errorf(types.UndefinedColumn, `column "%s" of relation "%s" does not exist`, wanted.Str(), r.Name)
	}
	return nil, nil
}

func (q question) schema() (answer, error) {
	found, err := q.find(types.Regnamespace)
	if s := q.Schema(found); s != nil {
		return q.on(s.Object, ""), nil
	}
	return nil, err
}

func (q question) function() (answer, error) {
	found, err := q.find(types.Regprocedure)
	switch p := q.Procedure(found); {
	case p == nil:
		return nil, err
	case p.Function == nil:
		return func(_ string, option bool) bool { return !option }, nil
	default:
		return q.on(p.Function, ""), nil
	}
}

func (q question) database() (answer, error) {
	subject := q.subject[0]
	byName := subject.Kind().IsString()
	for _, d := range q.Databases() {
		if byName && (subject.Str() == d.Name || subject.Str() == d.Object.Name) || !byName && oidOf(subject) == d.OID {
			return q.on(d.Object, ""), nil
		}
	}
	if byName {
		return nil, types.Errorf(types.InvalidCatalogName, `database "%s" does not exist`, subject.Str())
	}
	return nil, nil
}

func (q question) server() (answer, error) {
	switch subject := q.subject[0]; {
	case subject.Kind().IsString() && subject.Str() != catalog.ServerName:
		return nil, types.Errorf(types.UndefinedObject, `server "%s" does not exist`, subject.Str())
	case !subject.Kind().IsString() && oidOf(subject) != model.ServerOID:
		return nil, nil
	}
	return q.on(q.State.Server(), ""), nil
}

func (q question) role() (answer, error) {
	rights, memberOf := q.State.RightsOf(q.user), q.State.Reached(q.user, nil)
	// Tools ask about Postgres's predefined roles, whose names no other role can have.
	if subject := q.subject[0]; subject.Kind().IsString() && strings.HasPrefix(subject.Str(), "pg_") {
		return func(string, bool) bool { return rights.Superuser() }, nil
	}
	target, err := roleIn(q.Model, q.subject[0])
	return func(word string, admin bool) bool {
		switch {
		case rights.Superuser() || target == catalog.Public:
			return rights.Superuser()
		case admin:
			return q.State.AdminOf(target, memberOf) != ""
		case word == "usage":
			return rights.Has(target)
		case word == "set":
			return rights.CanBecome(target)
		}
		return slices.Contains(memberOf, target)
	}, err
}
