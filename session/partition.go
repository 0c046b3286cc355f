package session

import (
	"context"
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/types"
)

// partitionKey reads PARTITION BY. Unlike Postgres's, a list may have several columns, as Hive's does.
func partitionKey(spec *pg.PartitionSpec) (columns []string, _ error) {
	if spec != nil && spec.Strategy != pg.PartitionStrategy_PARTITION_STRATEGY_LIST {
		return nil, types.Errorf(types.FeatureNotSupported, "only PARTITION BY LIST is supported").
			WithDetail("A partition has one value of each partition column, which its files need not hold.")
	}
	for _, node := range spec.GetPartParams() {
		element := node.GetPartitionElem()
		if element.Expr != nil || len(element.Collation) > 0 || len(element.Opclass) > 0 {
			return nil, types.Errorf(types.FeatureNotSupported, "a partition key can have only the names of columns")
		}
		columns = append(columns, element.Name)
	}
	return columns, nil
}

// findTable returns the table that a command on partitions names.
func (s *Session) findTable(ctx context.Context, name *pg.RangeVar) (*catalog.Table, error) {
	found, err := s.requireDefined(ctx, name, false)
	if err != nil {
		return nil, err
	}
	if table, ok := found.record.(*catalog.Table); ok {
		return table, nil
	}
	return nil, types.Errorf(types.WrongObjectType, `"%s" is not a partitioned table`, found.name.Name)
}

// createPartition runs CREATE [FOREIGN] TABLE ... PARTITION OF, of which asked has the name and the options.
func (s *Session) createPartition(ctx context.Context, stmt *pg.CreateStmt, asked *catalog.Table) error {
	parent, err := s.findTable(ctx, stmt.InhRelations[0].GetRangeVar())
	if err != nil {
		return err
	}
	state, err := s.services.Catalog.State(ctx)
	if err != nil {
		return err
	}
	if err := state.Rights(s.actor()).RequireOwner(parent); err != nil {
		return err
	}
	switch bound := stmt.Partbound; {
	case len(parent.PartitionBy) == 0:
		return types.Errorf(types.InvalidObjectDefinition, `"%s" is not partitioned`, parent.Name)
	case bound.IsDefault || stmt.Partspec != nil || len(stmt.TableElts) > 0:
		return types.Errorf(types.FeatureNotSupported, "a partition cannot be the default, have constraints, or be partitioned itself")
	case bound.Strategy != "l":
		return types.Errorf(types.InvalidTableDefinition, "invalid bound specification for a list partition")
	case len(bound.Listdatums) != len(parent.PartitionBy):
		return types.Errorf(types.FeatureNotSupported, "FOR VALUES IN must have one value for each partition column")
	}
	p := catalog.Partition{Values: slices.Repeat([]string{catalog.NullPartition}, len(parent.PartitionBy))}
	for i, key := range define.KeyTypes(parent) {
		if datum := stmt.Partbound.Listdatums[i]; !datum.GetAConst().GetIsnull() {
			if p.Values[i], err = s.partitionConstant(datum, key); err != nil {
				return err
			}
		}
	}
	if p.Location, err = partitionLocation(asked.Options); err != nil {
		return err
	}
	return s.editor().CreatePartition(ctx, asked.FullName(), parent.FullName(), p)
}

func partitionLocation(options map[string]string) (string, error) {
	for name := range options {
		if name != "location" {
			return "", types.Errorf(types.InvalidParameterValue, `a partition has no option "%s"`, name).
				WithHint("Its only option is location. It has the others of its table.")
		}
	}
	return options["location"], nil
}

// partitionConstant returns the text of a constant that is given for a partition column.
func (s *Session) partitionConstant(node *pg.Node, key types.Type) (string, error) {
	written := key
	if cast := node.GetTypeCast(); cast != nil {
		var err error
		if written, err = bind.Type(cast.TypeName); err != nil {
			return "", err
		}
		node = cast.Arg
	}
	constant, text := node.GetAConst(), constantText(node)
	switch {
	case constant == nil || constant.Isnull || constant.GetBsval() != nil:
		return "", types.Errorf(types.FeatureNotSupported, "a partition column can be compared only with a constant that is not NULL")
	case constant.GetBoolval() != nil:
		written, text = types.Of(types.Bool), strconv.FormatBool(constant.GetBoolval().Boolval)
	case constant.GetSval() == nil && !key.Kind.IsExact() && !key.Kind.IsFloat():
		written = types.Of(types.Numeric)
	}
	if !written.Equal(key) {
		return "", types.Errorf(types.DatatypeMismatch, "a partition column of type %s cannot take a constant of type %s", key, written)
	}
	if key.Kind != types.TimestampTZ {
		return text, nil
	}
	moment, err := types.Parse(text, key, s.Zone())
	if err != nil {
		return "", err
	}
	return string(types.AppendText(nil, moment, key, nil)), nil
}

func (s *Session) detachPartition(ctx context.Context, table definedRelation, name *pg.RangeVar) error {
	partition, err := s.requireDefined(ctx, name, false)
	if err != nil {
		return err
	}
	return s.editor().DetachPartition(ctx, table.name, partition.name)
}

// alterNamedPartition changes the location and the properties of a partition that has a name.
func (s *Session) alterNamedPartition(ctx context.Context, found definedRelation, cmds []*pg.Node) error {
	view := found.record.(*catalog.View)
	return s.editor().AlterPartition(ctx, view.Sources[0].Meant, view.Partition, func(p *catalog.Partition) error {
		return eachAction(cmds, func(cmd *pg.AlterTableCmd) (err error) {
			switch cmd.Subtype {
			case pg.AlterTableType_AT_SetRelOptions, pg.AlterTableType_AT_ResetRelOptions:
				p.Properties, err = alterProperties(p.Properties, cmd)
			case pg.AlterTableType_AT_GenericOptions:
				var options map[string]string
				if options, err = alterOptions(map[string]string{"location": p.Location}, cmd); err == nil {
					p.Location, err = partitionLocation(options)
				}
			default:
				err = types.Errorf(types.WrongObjectType, `this ALTER action cannot be performed on partition "%s"`, view.Name).
					WithHint("A partition takes OPTIONS, SET and RESET, or OWNER TO alone. Its columns are those of its table.")
			}
			return err
		})
	})
}
