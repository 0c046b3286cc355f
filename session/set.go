package session

import (
	"regexp"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// set runs SET and RESET.
func (s *Session) set(stmt *pg.VariableSetStmt) (*result, error) {
	if stmt.IsLocal && s.status == Idle {
		s.notify(Warning, types.Errorf(types.NoActiveSQLTransaction, "SET LOCAL can only be used in transaction blocks"))
	}
	switch stmt.Kind {
	case pg.VariableSetKind_VAR_SET_VALUE:
		return &result{tag: "SET"}, s.Assign(stmt.Name, settingText(stmt), stmt.IsLocal)
	case pg.VariableSetKind_VAR_SET_DEFAULT:
		return &result{tag: "SET"}, s.Reset(stmt.Name, stmt.IsLocal)
	case pg.VariableSetKind_VAR_RESET:
		return &result{tag: "RESET"}, s.Reset(stmt.Name, false)
	case pg.VariableSetKind_VAR_RESET_ALL:
		s.settings, s.kept = s.initial, s.initial
		return &result{tag: "RESET"}, nil
	case pg.VariableSetKind_VAR_SET_CURRENT:
		return nil, types.Errorf(types.FeatureNotSupported, "SET FROM CURRENT is not supported")
	default:
		return nil, types.Errorf(types.FeatureNotSupported, "SET %s is not supported", stmt.Name)
	}
}

// Assign changes a setting, as SET and set_config do. A local change ends with the transaction.
func (s *Session) Assign(name, value string, local bool) error {
	p, err := findParameter(name)
	if err != nil {
		return err
	}
	changed, err := s.settings.with(p, value)
	if err != nil {
		return err
	}
	if s.settings = changed; !local && !p.perTransaction {
		s.kept, err = s.kept.with(p, value)
	}
	return err
}

// Reset gives a setting the value that it had when the session began.
func (s *Session) Reset(name string, local bool) error {
	p, err := findParameter(name)
	if err != nil {
		return err
	}
	return s.Assign(name, s.initial.text[p.name], local)
}

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// settingText joins the values of a SET. Those of search_path are names, and keep their case.
func settingText(stmt *pg.VariableSetStmt) string {
	values := make([]string, len(stmt.Args))
	for i, arg := range stmt.Args {
		values[i] = constantText(arg)
		if strings.EqualFold(stmt.Name, "search_path") && !plainName.MatchString(values[i]) {
			values[i] = `"` + strings.ReplaceAll(values[i], `"`, `""`) + `"`
		}
	}
	return strings.Join(values, ", ")
}

// constantText returns the value of an option, which the grammar may hold in any of several nodes.
func constantText(node *pg.Node) string {
	switch c := node.GetAConst(); {
	case c.GetIval() != nil:
		return strconv.Itoa(int(c.GetIval().Ival))
	case c != nil:
		return c.GetSval().GetSval() + c.GetFval().GetFval()
	case node.GetInteger() != nil:
		return strconv.Itoa(int(node.GetInteger().Ival))
	case node.GetTypeName() != nil:
		return constantText(node.GetTypeName().Names[0])
	}
	return node.GetString_().GetSval() + node.GetFloat().GetFval()
}

func (s *Session) show(stmt *pg.VariableShowStmt) (*result, error) {
	if stmt.Name == "all" {
		var table types.Table
		for _, p := range parameters {
			table = append(table, []types.Value{types.NewText(p.name), types.NewText(s.settings.text[p.name])})
		}
		return &result{tag: "SHOW", columns: textColumns("name", "setting"), rows: table.Rows()}, nil
	}
	p, err := findParameter(stmt.Name)
	if err != nil {
		return nil, err
	}
	return &result{tag: "SHOW", columns: textColumns(p.name), rows: types.Table{{types.NewText(s.settings.text[p.name])}}.Rows()}, nil
}

func textColumns(names ...string) []plan.Output {
	columns := make([]plan.Output, len(names))
	for i, name := range names {
		columns[i] = plan.Output{Name: name, Type: types.Of(types.Text)}
	}
	return columns
}
