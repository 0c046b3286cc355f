package model

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/types"
)

// noObject is how a reference with OID 0 is printed.
const noObject = "-"

// Reference returns the regclass, or its like, with an OID. One that no object has prints as its number.
func (m *Model) Reference(k types.Kind, oid uint32) types.Value {
	name := m.nameOf(k, oid)
	if oid == 0 {
		name = noObject
	} else if name == "" {
		name = strconv.FormatUint(uint64(oid), 10)
	}
	return types.NewReference(k, oid, name)
}

// Exists reports whether a reference of the given kind names an object.
func (m *Model) Exists(k types.Kind, oid uint32) bool { return m.nameOf(k, oid) != "" }

func (m *Model) nameOf(k types.Kind, oid uint32) string {
	switch {
	case k == types.Regclass && m.Relation(oid) != nil:
		return m.Relation(oid).ShortestName()
	case k == types.Regtype && TypeOf(oid) != nil:
		return TypeOf(oid).SQLName
	case k == types.Regnamespace && m.Schema(oid) != nil:
		return parser.Quote(m.Schema(oid).Name)
	case k == types.Regrole && m.Role(oid) != nil:
		return parser.Quote(m.Role(oid).Shown)
	case k == types.Regproc && m.Procedure(oid) != nil:
		return m.Procedure(oid).ShortestName()
	case k == types.Regprocedure && m.Procedure(oid) != nil:
		return m.Procedure(oid).ShortestName() + "(" + m.Procedure(oid).Arguments(",") + ")"
	}
	return ""
}

// Lookup returns the OID that text stands for as a reference of the given kind.
func (m *Model) Lookup(k types.Kind, text string) (uint32, error) {
	if text == noObject {
		return 0, nil
	}
	if text != "" && strings.Trim(text, "0123456789") == "" {
		oid, err := types.Parse(text, types.Of(types.OID), nil)
		return uint32(oid.Int()), err
	}
	switch k {
	case types.Regclass:
		r, err := m.findRelation(text)
		if err != nil {
			return 0, err
		}
		return r.OID, nil
	case types.Regtype:
		t, err := findType(text)
		if err != nil {
			return 0, err
		}
		return t.OID, nil
	case types.Regproc, types.Regprocedure:
		return m.findProcedure(text, k == types.Regprocedure)
	case types.Regoperator:
		return 0, types.Errorf(types.FeatureNotSupported, "operators are not listed in the catalog")
	}
	parts, err := SplitName(text)
	switch {
	case err != nil || len(parts) > 1:
		return 0, types.Errorf(types.InvalidName, "invalid name syntax")
	case k == types.Regrole:
		role, err := m.FindRole(parts[0])
		if err != nil {
			return 0, err
		}
		return role.OID, nil
	}
	s, err := m.FindSchema(parts[0])
	if err != nil {
		return 0, err
	}
	return s.OID, nil
}

// findType leaves the many spellings of a type to the grammar.
func findType(text string) (*Type, error) {
	var name *pg.TypeName
	if parsed, err := parser.Parse("SELECT NULL::" + text); err == nil && len(parsed) == 1 {
		stmt := parsed[0].Tree.GetSelectStmt()
		if targets := stmt.GetTargetList(); len(targets) == 1 && targets[0].GetResTarget().Name == "" &&
			proto.Equal(stmt, &pg.SelectStmt{TargetList: targets, LimitOption: stmt.LimitOption, Op: stmt.Op}) {
			if cast := targets[0].GetResTarget().Val.GetTypeCast(); cast.GetArg().GetAConst() != nil {
				name = cast.TypeName
			}
		}
	}
	if name == nil {
		return nil, types.Errorf(types.SyntaxError, `invalid type name "%s"`, text)
	}
	last := len(name.Names) - 1
	t := TypeNamed(name.Names[last].GetString_().Sval)
	if t != nil && len(name.ArrayBounds) > 0 {
		t = TypeOf(t.Array)
	}
	if t == nil || last > 0 && name.Names[last-1].GetString_().Sval != PGCatalog {
		return nil, types.Errorf(types.UndefinedObject, `type "%s" does not exist`, text)
	}
	return t, nil
}

func (m *Model) findProcedure(text string, withParams bool) (uint32, error) {
	name, params := text, []*Type(nil)
	if withParams {
		var list string
		name, list, _ = strings.Cut(text, "(")
		list, closed := strings.CutSuffix(strings.TrimSpace(list), ")")
		if !closed {
			return 0, types.Errorf(types.InvalidTextRepresentation, "expected a list of types in parentheses")
		}
		for _, word := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' }) {
			t, err := findType(word)
			if err != nil {
				return 0, err
			}
			params = append(params, t)
		}
	}
	parts, err := SplitName(name)
	if err != nil {
		return 0, err
	}
	var oid uint32
	for _, p := range m.Procedures() {
		if !p.isNamed(parts) || withParams && !slices.Equal(p.Params, params) {
			continue
		}
		if oid != 0 {
			return 0, types.Errorf(types.AmbiguousFunction, `more than one function named "%s"`, text)
		}
		oid = p.OID
	}
	if oid == 0 {
		return 0, types.Errorf(types.UndefinedFunction, `function "%s" does not exist`, text)
	}
	return oid, nil
}
