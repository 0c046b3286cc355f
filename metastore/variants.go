package metastore

import (
	"context"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/types"
)

// Hive has added a call for each further argument. These take one that changes nothing here, or leave one out.

// CreateTableWithEnvironmentContext is CreateTable.
func (h *Handler) CreateTableWithEnvironmentContext(ctx context.Context, sent *hms.Table, _ *hms.EnvironmentContext) error {
	return h.CreateTable(ctx, sent)
}

// CreateTableWithConstraints is CreateTable. It refuses constraints, which would not be kept.
func (h *Handler) CreateTableWithConstraints(ctx context.Context, sent *hms.Table, primary []*hms.SQLPrimaryKey, foreign []*hms.SQLForeignKey,
	unique []*hms.SQLUniqueConstraint, notNull []*hms.SQLNotNullConstraint, defaults []*hms.SQLDefaultConstraint, checks []*hms.SQLCheckConstraint,
) (err error) {
	if len(primary)+len(foreign)+len(unique)+len(notNull)+len(defaults)+len(checks) == 0 {
		return h.CreateTable(ctx, sent)
	}
	defer onlyMeta.raise(&err)
	return types.Errorf(types.FeatureNotSupported, "constraints are not supported")
}

// AlterTable is AlterTableWithEnvironmentContext.
func (h *Handler) AlterTable(ctx context.Context, database, name string, sent *hms.Table) error {
	return h.AlterTableWithEnvironmentContext(ctx, database, name, sent, nil)
}

// AlterTableWithCascade is AlterTable. Partitions always follow their table's columns, unless they were given their own.
func (h *Handler) AlterTableWithCascade(ctx context.Context, database, name string, sent *hms.Table, _ bool) error {
	return h.AlterTable(ctx, database, name, sent)
}

// GetFieldsWithEnvironmentContext is GetFields.
func (h *Handler) GetFieldsWithEnvironmentContext(ctx context.Context, database, name string, _ *hms.EnvironmentContext) ([]*hms.FieldSchema, error) {
	return h.GetFields(ctx, database, name)
}

// GetSchemaWithEnvironmentContext is GetSchema.
func (h *Handler) GetSchemaWithEnvironmentContext(ctx context.Context, database, name string, _ *hms.EnvironmentContext) ([]*hms.FieldSchema, error) {
	return h.GetSchema(ctx, database, name)
}

// GetPartitionWithAuth is GetPartition.
func (h *Handler) GetPartitionWithAuth(ctx context.Context, database, name string, values []string, _ string, _ []string) (*hms.Partition, error) {
	return h.GetPartition(ctx, database, name, values)
}

// AddPartitionWithEnvironmentContext is AddPartition.
func (h *Handler) AddPartitionWithEnvironmentContext(ctx context.Context, sent *hms.Partition, _ *hms.EnvironmentContext) (*hms.Partition, error) {
	return h.AddPartition(ctx, sent)
}

// AppendPartitionWithEnvironmentContext is AppendPartition.
func (h *Handler) AppendPartitionWithEnvironmentContext(ctx context.Context, database, name string, values []string, _ *hms.EnvironmentContext) (*hms.Partition, error) {
	return h.AppendPartition(ctx, database, name, values)
}

// AppendPartitionByNameWithEnvironmentContext is AppendPartitionByName.
func (h *Handler) AppendPartitionByNameWithEnvironmentContext(ctx context.Context, database, name, partition string, _ *hms.EnvironmentContext) (*hms.Partition, error) {
	return h.AppendPartitionByName(ctx, database, name, partition)
}

// AlterPartition is AlterPartitions for one.
func (h *Handler) AlterPartition(ctx context.Context, database, name string, sent *hms.Partition) error {
	return h.AlterPartitions(ctx, database, name, []*hms.Partition{sent})
}

// AlterPartitionWithEnvironmentContext is AlterPartition.
func (h *Handler) AlterPartitionWithEnvironmentContext(ctx context.Context, database, name string, sent *hms.Partition, _ *hms.EnvironmentContext) error {
	return h.AlterPartition(ctx, database, name, sent)
}

// AlterPartitionsWithEnvironmentContext is AlterPartitions.
func (h *Handler) AlterPartitionsWithEnvironmentContext(ctx context.Context, database, name string, sent []*hms.Partition, _ *hms.EnvironmentContext) error {
	return h.AlterPartitions(ctx, database, name, sent)
}

// DropPartition is DropPartitionWithEnvironmentContext.
func (h *Handler) DropPartition(ctx context.Context, database, name string, values []string, deleteData bool) (bool, error) {
	return h.DropPartitionWithEnvironmentContext(ctx, database, name, values, deleteData, nil)
}

// DropPartitionByName is DropPartitionByNameWithEnvironmentContext.
func (h *Handler) DropPartitionByName(ctx context.Context, database, name, partition string, deleteData bool) (bool, error) {
	return h.DropPartitionByNameWithEnvironmentContext(ctx, database, name, partition, deleteData, nil)
}

// UpdatePartitionColumnStatistics is UpdateTableColumnStatistics, whose argument names the partition.
func (h *Handler) UpdatePartitionColumnStatistics(ctx context.Context, sent *hms.ColumnStatistics) (bool, error) {
	return h.UpdateTableColumnStatistics(ctx, sent)
}

// GetTableColumnStatistics is GetPartitionColumnStatistics for the whole table.
func (h *Handler) GetTableColumnStatistics(ctx context.Context, database, name, column string) (*hms.ColumnStatistics, error) {
	return h.GetPartitionColumnStatistics(ctx, database, name, "", column)
}

// DeleteTableColumnStatistics is DeletePartitionColumnStatistics for the whole table.
func (h *Handler) DeleteTableColumnStatistics(ctx context.Context, database, name, column, engine string) (bool, error) {
	return h.DeletePartitionColumnStatistics(ctx, database, name, "", column, engine)
}
