package session

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/types"
)

func init() { commandSets = append(commandSets, (*Session).functionCommand) }

func isFunction(kind pg.ObjectType) bool {
	return kind == pg.ObjectType_OBJECT_FUNCTION || kind == pg.ObjectType_OBJECT_ROUTINE
}

func (s *Session) functionCommand(ctx context.Context, st *Statement) (*result, error) {
	tree := st.syntax.Tree
	alter := func(named *pg.ObjectWithArgs, change func(*catalog.Function) error) (*result, error) {
		return s.changing("ALTER FUNCTION", func() error { return s.alterFunction(ctx, named, change) })
	}
	switch {
	case tree.GetCreateFunctionStmt() != nil && !tree.GetCreateFunctionStmt().IsProcedure:
		return s.changing("CREATE FUNCTION", func() error { return s.createFunction(ctx, st.syntax.Text, tree.GetCreateFunctionStmt()) })
	case isFunction(tree.GetDropStmt().GetRemoveType()):
		return s.changing("DROP FUNCTION", func() error { return s.dropFunctions(ctx, tree.GetDropStmt()) })
	case isFunction(tree.GetAlterFunctionStmt().GetObjtype()):
		stmt := tree.GetAlterFunctionStmt()
		return alter(stmt.Func, func(f *catalog.Function) error { return applyFunctionOptions(f, stmt.Actions) })
	case isFunction(tree.GetRenameStmt().GetRenameType()):
		stmt := tree.GetRenameStmt()
		return alter(stmt.Object.GetObjectWithArgs(), func(f *catalog.Function) error { f.Name = stmt.Newname; return nil })
	case isFunction(tree.GetAlterObjectSchemaStmt().GetObjectType()):
		stmt := tree.GetAlterObjectSchemaStmt()
		return alter(stmt.Object.GetObjectWithArgs(), func(f *catalog.Function) error { f.Schema = stmt.Newschema; return nil })
	case isFunction(tree.GetAlterOwnerStmt().GetObjectType()):
		stmt := tree.GetAlterOwnerStmt()
		owner := s.roleName(stmt.Newowner)
		return alter(stmt.Object.GetObjectWithArgs(), func(f *catalog.Function) error { f.Owner = owner; return nil })
	}
	return nil, nil
}

func (s *Session) createFunction(ctx context.Context, text string, stmt *pg.CreateFunctionStmt) error {
	f, err := functionOf(text, stmt)
	if err != nil {
		return err
	}
	name, err := s.functionName(stmt.Funcname)
	if err != nil {
		return err
	}
	f.Database, f.Name = s.services.Database, name.Name
	if f.Schema, err = s.creationSchema(ctx, &pg.RangeVar{Schemaname: name.Schema, Relname: name.Name}); err != nil {
		return err
	}
	if f.Language == catalog.SQL {
		env := s.bindEnv(s.newResolver(ctx), nil)
		env.Reads = func(source catalog.Source) {
			if f.Reads = append(f.Reads, source.Meant); f.Form != "" {
				f.Sources = append(f.Sources, catalog.Source{Written: source.Written, Meant: source.Meant, IsView: source.IsView})
			}
		}
		if f.Form != "" {
			env.Calls = func(call catalog.Call) { f.Calls = catalog.AddCall(f.Calls, call) }
		}
		if err := bind.CheckFunction(f, env); err != nil {
			return err
		}
	}
	return s.editor().CreateFunction(ctx, f, stmt.Replace)
}

func (s *Session) alterFunction(ctx context.Context, named *pg.ObjectWithArgs, change func(*catalog.Function) error) error {
	f, err := s.newResolver(ctx).findFunction(named)
	if err != nil {
		return err
	}
	return s.editor().AlterFunction(ctx, f.Key(), change)
}

func (s *Session) dropFunctions(ctx context.Context, stmt *pg.DropStmt) error {
	var keys []catalog.Key
	for _, object := range stmt.Objects {
		switch f, err := s.newResolver(ctx).findFunction(object.GetObjectWithArgs()); {
		case stmt.MissingOk && types.CodeOf(err) == types.UndefinedFunction:
			s.notice("%s, skipping", err)
		case err != nil:
			return err
		default:
			keys = append(keys, f.Key())
		}
	}
	return s.editor().DropFunctions(ctx, keys, stmt.Behavior == pg.DropBehavior_DROP_CASCADE)
}

// functionOf returns what a statement says of a function, but for its name.
func functionOf(text string, stmt *pg.CreateFunctionStmt) (*catalog.Function, error) {
	f := &catalog.Function{}
	for _, node := range stmt.Parameters {
		if err := addParameter(f, node.GetFunctionParameter()); err != nil {
			return nil, err
		}
	}
	if err := applyFunctionOptions(f, stmt.Options); err != nil {
		return nil, err
	}
	switch {
	case stmt.ReturnType == nil:
		return nil, types.Errorf(types.InvalidFunctionDefinition, "function result type must be specified")
	case stmt.ReturnType.Setof:
		return nil, types.Errorf(types.FeatureNotSupported, "functions that return sets are not supported").WithHint("Create a view, or return an array.")
	case stmt.SqlBody == nil && f.Language == "":
		return nil, types.Errorf(types.InvalidFunctionDefinition, "no language specified")
	case stmt.SqlBody == nil && f.Body == "":
		return nil, types.Errorf(types.InvalidFunctionDefinition, "no function body specified")
	case stmt.SqlBody != nil && f.Body != "":
		return nil, types.Errorf(types.InvalidFunctionDefinition, "duplicate function body specified")
	case stmt.SqlBody != nil && f.Language != "" && f.Language != catalog.SQL:
		return nil, types.Errorf(types.InvalidFunctionDefinition, "inline SQL function body only valid for language SQL")
	}
	result, err := bind.DeclaredType(stmt.ReturnType)
	if f.Result = result.String(); err == nil && stmt.SqlBody != nil {
		f.Language = catalog.SQL
		f.Form, f.Body, err = inlineBody(text)
	}
	return f, err
}

func addParameter(f *catalog.Function, p *pg.FunctionParameter) error {
	const maxParameters = 100
	switch {
	case p.Mode != pg.FunctionParameterMode_FUNC_PARAM_IN && p.Mode != pg.FunctionParameterMode_FUNC_PARAM_DEFAULT:
		return types.Errorf(types.FeatureNotSupported, "OUT, INOUT and VARIADIC parameters and RETURNS TABLE are not supported")
	case p.ArgType.Setof:
		return types.Errorf(types.InvalidFunctionDefinition, "functions cannot accept set arguments")
	case len(f.Parameters) == maxParameters:
		return types.Errorf(types.TooManyArguments, "functions cannot have more than %d arguments", maxParameters)
	case p.Name != "" && slices.ContainsFunc(f.Parameters, func(c catalog.Column) bool { return c.Name == p.Name }):
		return types.Errorf(types.InvalidFunctionDefinition, `parameter name "%s" used more than once`, p.Name)
	case p.Defexpr == nil && len(f.Defaults) > 0:
		return types.Errorf(types.InvalidFunctionDefinition, "input parameters after one with a default value must also have defaults")
	case p.Defexpr != nil:
		empty, err := pg.Parse("")
		if err != nil {
			return err
		}
		empty.Stmts = []*pg.RawStmt{{Stmt: &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: selectOf(p.Defexpr)}}}}
		text, err := pg.Deparse(empty)
		if err != nil {
			return err
		}
		f.Defaults = append(f.Defaults, strings.TrimPrefix(text, "SELECT "))
	}
	t, err := bind.DeclaredType(p.ArgType)
	f.Parameters = append(f.Parameters, catalog.Column{Name: p.Name, Type: t.String()})
	return err
}

func applyFunctionOptions(f *catalog.Function, options []*pg.Node) error {
	var given []string
	for _, node := range options {
		option := node.GetDefElem()
		if slices.Contains(given, option.Defname) {
			return types.Errorf(types.SyntaxError, "conflicting or redundant options")
		}
		given = append(given, option.Defname)
		switch on := option.Arg.GetBoolean().GetBoolval(); option.Defname {
		case "as":
			items := option.Arg.GetList().Items
			if f.Body = constantText(items[0]); len(items) > 1 {
				return types.Errorf(types.InvalidFunctionDefinition, "only one AS item is needed")
			}
		case "language":
			f.Language = constantText(option.Arg)
		case "strict":
			f.Strict = on
		case "volatility":
			f.Volatility = strings.TrimPrefix(constantText(option.Arg), "volatile")
		case "security":
			if on {
				return types.Errorf(types.FeatureNotSupported, "SECURITY DEFINER is not supported: a function has its caller's privileges").
					WithHint("Create a view, which has its owner's.")
			}
		case "cost", "parallel", "leakproof": // These advise a planner that cannot see the body.
		default:
			return types.Errorf(types.FeatureNotSupported, "the option %s of a function is not supported", strings.ToUpper(option.Defname))
		}
	}
	return nil
}

// inlineBody returns, as it was written, what follows RETURN or stands between BEGIN ATOMIC and END.
func inlineBody(text string) (catalog.Form, string, error) {
	scanned, err := pg.Scan(text)
	if err != nil {
		return "", "", err
	}
	tokens := slices.DeleteFunc(scanned.Tokens, func(t *pg.ScanToken) bool {
		return t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT || t.Token == pg.Token_ASCII_59
	})
	// Either word may also be the name of the function or of a parameter.
	depth, begun := 0, false
	for i, token := range tokens {
		switch last := len(tokens) - 1; {
		case token.Token == pg.Token_ASCII_40:
			depth, begun = depth+1, true
		case token.Token == pg.Token_ASCII_41:
			depth--
		case !begun || depth > 0:
		case token.Token == pg.Token_RETURN:
			return catalog.Returned, text[tokens[i+1].Start:tokens[last].End], nil
		case token.Token == pg.Token_ATOMIC && i+1 < last:
			return catalog.Atomic, text[tokens[i+1].Start:tokens[last-1].End], nil
		}
	}
	return "", "", types.Errorf(types.FeatureNotSupported, "the body of a function must be one SELECT")
}
