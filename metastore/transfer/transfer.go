// Package transfer copies and compares the definitions of two metastores.
//
//	Hive, a dump ─Copy─▶ Dowser      import
//	Dowser ─Copy─▶ Hive              export
//
// Every side speaks Hive's protocol, Dowser through the handler of its own metastore, so there is one mapping.
// Copy keeps no state. It writes what the target lacks or has otherwise, so running it again resumes it.
package transfer

import (
	"context"
	"errors"
	"iter"

	"github.com/apache/thrift/lib/go/thrift"
	hive "github.com/beltran/gohive/hive_metastore"
)

// Source is a metastore that can be read. The Get methods are those of Hive's protocol, and fail with its exceptions.
type Source interface {
	GetAllDatabases(ctx context.Context) ([]string, error)
	GetDatabase(ctx context.Context, name string) (*hive.Database, error)
	GetAllTables(ctx context.Context, database string) ([]string, error)
	GetTable(ctx context.Context, database, name string) (*hive.Table, error)
	GetPartitionsByNames(ctx context.Context, database, table string, names []string) ([]*hive.Partition, error)
	GetFunctions(ctx context.Context, database, pattern string) ([]string, error)
	GetFunction(ctx context.Context, database, name string) (*hive.Function, error)
	GetTableStatisticsReq(context.Context, *hive.TableStatsRequest) (*hive.TableStatsResult_, error)
	GetPartitionsStatisticsReq(context.Context, *hive.PartitionsStatsRequest) (*hive.PartitionsStatsResult_, error)

	// PartitionNames lists a table's partitions in bounded memory. Other calls may be made between two names.
	PartitionNames(ctx context.Context, database, table string) iter.Seq2[string, error]
	// Extras tells of what no copy carries, where wanted says so. The names are empty for what belongs to no table or database.
	Extras(ctx context.Context, wanted func(database, table string) bool, tell func(database, table, what string)) error
}

// Target is a metastore that can be written too. Nothing here deletes.
type Target interface {
	Source
	CreateDatabase(context.Context, *hive.Database) error
	AlterDatabase(ctx context.Context, name string, database *hive.Database) error
	CreateTable(context.Context, *hive.Table) error
	AlterTableWithEnvironmentContext(ctx context.Context, database, name string, table *hive.Table, env *hive.EnvironmentContext) error
	AddPartitions(context.Context, []*hive.Partition) (int32, error)
	AlterPartitionsWithEnvironmentContext(ctx context.Context, database, table string, partitions []*hive.Partition, env *hive.EnvironmentContext) error
	CreateFunction(context.Context, *hive.Function) error
	AlterFunction(ctx context.Context, database, name string, function *hive.Function) error
	UpdateTableColumnStatistics(context.Context, *hive.ColumnStatistics) (bool, error)
	SetAggrStatsFor(context.Context, *hive.SetPartitionsStatsRequest) (bool, error)
}

const (
	// defaultDatabase and defaultCatalog are in every metastore.
	defaultDatabase = "default"
	defaultCatalog  = "hive"
	// statisticsEngine is whose statistics Hive 4 is asked for. Earlier versions have only one set.
	statisticsEngine = "hive"
)

// conflict is Copy's own refusal to write an object.
type conflict string

func (c conflict) Error() string { return string(c) }

// refusal returns the cause of an error that concerns only the objects of one call. Any other error ends the work.
func refusal(err error) (cause string, ok bool) {
	if c, ok := errors.AsType[conflict](err); ok {
		return string(c), true
	}
	type declared interface {
		thrift.TException
		GetMessage() string
	}
	if e, ok := errors.AsType[declared](err); ok {
		return e.GetMessage(), true
	}
	// Hive answers so when its handler throws what the call does not declare.
	if e, ok := errors.AsType[thrift.TApplicationException](err); ok && e.TypeId() == thrift.INTERNAL_ERROR {
		return e.Error(), true
	}
	return "", false
}

// orNil turns the answer for a missing object into nil.
func orNil[T any](object *T, err error) (*T, error) {
	if _, missing := errors.AsType[*hive.NoSuchObjectException](err); missing {
		return nil, nil
	}
	return object, err
}
