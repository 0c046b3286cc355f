package session

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/types"
)

// grantsSetting switches a database's checks of grants.
const grantsSetting = "dowser.grants"

func init() { commandSets = append(commandSets, (*Session).databaseCommand) }

func (s *Session) databaseCommand(ctx context.Context, st *Statement) (*result, error) {
	const kind = pg.ObjectType_OBJECT_DATABASE
	tree := st.syntax.Tree
	alter := func(name string, change func(*catalog.Database) error) (*result, error) {
		return s.changing("ALTER DATABASE", func() error { return s.editor().AlterDatabase(ctx, name, change) })
	}
	switch {
	case tree.GetCreatedbStmt() != nil:
		return s.outsideBlock("CREATE DATABASE", func() error { return s.createDatabase(ctx, tree.GetCreatedbStmt()) })
	case tree.GetDropdbStmt() != nil:
		return s.outsideBlock("DROP DATABASE", func() error { return s.dropDatabase(ctx, tree.GetDropdbStmt()) })
	case tree.GetRenameStmt().GetRenameType() == kind:
		stmt := tree.GetRenameStmt()
		return alter(stmt.Subname, func(d *catalog.Database) error { d.Name = stmt.Newname; return nil })
	case tree.GetAlterOwnerStmt().GetObjectType() == kind:
		stmt := tree.GetAlterOwnerStmt()
		owner := s.roleName(stmt.Newowner)
		return alter(constantText(stmt.Object), func(d *catalog.Database) error { d.Owner = owner; return nil })
	case tree.GetAlterDatabaseSetStmt() != nil:
		stmt := tree.GetAlterDatabaseSetStmt()
		return alter(stmt.Dbname, func(d *catalog.Database) error { return setOnDatabase(d, stmt.Setstmt) })
	}
	return nil, nil
}

// outsideBlock runs a command that Postgres refuses in a transaction block.
func (s *Session) outsideBlock(command string, work func() error) (*result, error) {
	if s.status == InBlock {
		return nil, types.Errorf(types.ActiveSQLTransaction, "%s cannot run inside a transaction block", command)
	}
	return s.changing(command, work)
}

// fixedDatabaseOptions are those of CREATE DATABASE that can only say how every database is, with the values that do.
var fixedDatabaseOptions = map[string][]string{
	"template": {"template0", "template1"}, "encoding": {"utf8", "utf-8", "unicode"}, "tablespace": {"pg_default"},
	"locale": bytewiseLocales, "lc_collate": bytewiseLocales, "lc_ctype": bytewiseLocales, "connection_limit": {"-1"},
}

var bytewiseLocales = []string{"c", "posix", "c.utf-8", "c.utf8"}

func (s *Session) createDatabase(ctx context.Context, stmt *pg.CreatedbStmt) error {
	d := &catalog.Database{Name: stmt.Dbname}
	for _, node := range stmt.Options {
		option := node.GetDefElem()
		switch value := constantText(option.Arg); {
		case option.Arg == nil: // DEFAULT
		case option.Defname == "owner":
			d.Owner = s.roleName(&pg.RoleSpec{Rolename: value})
		case option.Defname == "location":
			d.Location = value
		case !slices.Contains(fixedDatabaseOptions[option.Defname], strings.ToLower(value)):
			return types.Errorf(types.FeatureNotSupported, "CREATE DATABASE does not support %s = %s", strings.ToUpper(option.Defname), value).
				WithHint("A new database is empty, holds UTF8, and compares text by its bytes.")
		}
	}
	return s.editor().CreateDatabase(ctx, d)
}

func (s *Session) dropDatabase(ctx context.Context, stmt *pg.DropdbStmt) error {
	// FORCE is the grammar's only option.
	err := s.editor().DropDatabase(ctx, stmt.Dbname, define.DropDatabaseOptions{Force: len(stmt.Options) > 0})
	if stmt.MissingOk && types.CodeOf(err) == types.InvalidCatalogName {
		s.notice("%s, skipping", err)
		return nil
	}
	return err
}

// setOnDatabase does ALTER DATABASE … SET or RESET.
func setOnDatabase(d *catalog.Database, stmt *pg.VariableSetStmt) error {
	name, reset := strings.ToLower(stmt.Name), stmt.Kind == pg.VariableSetKind_VAR_RESET || stmt.Kind == pg.VariableSetKind_VAR_SET_DEFAULT
	switch {
	case stmt.Kind == pg.VariableSetKind_VAR_RESET_ALL:
		d.Unchecked = false
	case name != grantsSetting:
		return types.Errorf(types.FeatureNotSupported, `parameter "%s" cannot be set for a database`, stmt.Name).
			WithHint("The only setting of a database is " + grantsSetting + ".")
	case reset:
		d.Unchecked = false
	case len(stmt.Args) != 1:
		return types.Errorf(types.InvalidParameterValue, "SET %s takes only one argument", stmt.Name)
	default:
		checked, err := types.Parse(constantText(stmt.Args[0]), types.Of(types.Bool), nil)
		if err != nil {
			return types.Errorf(types.InvalidParameterValue, `parameter "%s" requires a Boolean value`, grantsSetting)
		}
		d.Unchecked = !checked.Bool()
	}
	return nil
}
