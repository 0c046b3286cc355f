package dump

import (
	"context"
	"database/sql"
	"fmt"
	"iter"

	hive "github.com/beltran/gohive/hive_metastore"
)

const (
	// inDatabase is the condition that a row belongs to the database of a name.
	inDatabase = "DB_ID IN (SELECT DB_ID FROM hive_databases WHERE NAME = ?)"
	namesPage  = 10_000
)

// one returns the only row, or else fails and returns a row of NULLs.
func (q *reading) one(table, name, condition string, args ...any) row {
	rows := q.where(table, condition, args...)
	if len(rows) == 0 {
		q.fail(&hive.NoSuchObjectException{Message: name + " is not in the dump"})
		return row{tables[table], make([]sql.NullString, len(tables[table].columns))}
	}
	if len(rows) > 1 {
		q.damaged("%s has %d rows for it", table, len(rows))
	}
	return rows[0]
}

// damaged fails one object, as Hive would, and leaves the others readable.
func (q *reading) damaged(format string, args ...any) {
	q.fail(&hive.MetaException{Message: "the dump is inconsistent: " + fmt.Sprintf(format, args...)})
}

// parts returns the rows of a table that belong to one row.
func (q *reading) parts(table string, of row) []row {
	key := of.table.columns[0].name
	return q.related(table, []row{of}, key)[of.int64(key)]
}

func (q *reading) names(query string, args ...any) (names []string) {
	q.each(query, args, func(values []sql.NullString) { names = append(names, values[0].String) })
	return names
}

func (q *reading) table(database, name string) row {
	return q.one("TBLS", database+"."+name, inDatabase+" AND TBL_NAME = ?", database, name)
}

func (q *reading) partitions(table row, names []string) []row {
	return q.where("PARTITIONS", "TBL_ID = ? AND PART_NAME IN (SELECT value FROM json_each(?))", table.int64("TBL_ID"), jsonList(names))
}

// ownerType is USER where the column is NULL or absent.
func ownerType(r row) hive.PrincipalType {
	if t, err := hive.PrincipalTypeFromString(r.text("OWNER_TYPE")); err == nil {
		return t
	}
	return hive.PrincipalType_USER
}

// GetAllDatabases lists the databases of the catalog "hive".
func (d *Dump) GetAllDatabases(ctx context.Context) ([]string, error) {
	q := d.read(ctx)
	names := q.names("SELECT NAME FROM hive_databases ORDER BY 1")
	return names, q.err
}

// GetDatabase returns a database.
func (d *Dump) GetDatabase(ctx context.Context, name string) (*hive.Database, error) {
	q := d.read(ctx)
	r := q.one("DBS", name, inDatabase, name)
	database := &hive.Database{
		Name: name, Description: r.text("DESC"), LocationUri: r.text("DB_LOCATION_URI"), Parameters: parameters(q.parts("DATABASE_PARAMS", r)),
		OwnerName: optional(r, "OWNER_NAME", row.text), OwnerType: new(ownerType(r)),
	}
	return database, q.err
}

// GetAllTables lists a database's tables and views.
func (d *Dump) GetAllTables(ctx context.Context, database string) ([]string, error) {
	q := d.read(ctx)
	names := q.names("SELECT TBL_NAME FROM TBLS WHERE "+inDatabase+" ORDER BY 1", database)
	return names, q.err
}

// GetTable returns a table or a view.
func (d *Dump) GetTable(ctx context.Context, database, name string) (*hive.Table, error) {
	q := d.read(ctx)
	r := q.table(database, name)
	t := hive.NewTable()
	t.DbName, t.TableName, t.TableType, t.Owner, t.OwnerType = database, name, r.text("TBL_TYPE"), r.text("OWNER"), ownerType(r)
	t.CreateTime, t.LastAccessTime, t.Retention = r.int32("CREATE_TIME"), r.int32("LAST_ACCESS_TIME"), r.int32("RETENTION")
	t.ViewOriginalText, t.ViewExpandedText = r.text("VIEW_ORIGINAL_TEXT"), r.text("VIEW_EXPANDED_TEXT")
	t.RewriteEnabled = optional(r, "IS_REWRITE_ENABLED", row.bit)
	t.Parameters, t.Sd = parameters(q.parts("TABLE_PARAMS", r)), q.storage([]row{r})[0]
	t.PartitionKeys = mapped(q.parts("PARTITION_KEYS", r), func(key row) *hive.FieldSchema {
		return &hive.FieldSchema{Name: key.text("PKEY_NAME"), Type: key.text("PKEY_TYPE"), Comment: key.text("PKEY_COMMENT")}
	})
	return t, q.err
}

// PartitionNames lists a table's partitions. The dump may be read between two names.
func (d *Dump) PartitionNames(ctx context.Context, database, table string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		q := d.read(ctx)
		id := q.table(database, table).int64("TBL_ID")
		for after := ""; ; {
			names := q.names("SELECT DISTINCT PART_NAME FROM PARTITIONS WHERE TBL_ID = ? AND PART_NAME > ? ORDER BY 1 LIMIT ?", id, after, namesPage)
			if q.err != nil {
				yield("", q.err)
				return
			}
			for _, after = range names {
				if !yield(after, nil) {
					return
				}
			}
			if len(names) < namesPage {
				return
			}
		}
	}
}

// GetPartitionsByNames returns those of the partitions that exist.
func (d *Dump) GetPartitionsByNames(ctx context.Context, database, table string, names []string) ([]*hive.Partition, error) {
	q := d.read(ctx)
	t := q.table(database, table)
	rows, keys := q.partitions(t, names), len(q.parts("PARTITION_KEYS", t))
	values, settings := q.related("PARTITION_KEY_VALS", rows, "PART_ID"), q.related("PARTITION_PARAMS", rows, "PART_ID")
	partitions := make([]*hive.Partition, len(rows))
	for i, storage := range q.storage(rows) {
		r, p := rows[i], hive.NewPartition()
		id := r.int64("PART_ID")
		p.DbName, p.TableName, p.CreateTime, p.LastAccessTime = database, table, r.int32("CREATE_TIME"), r.int32("LAST_ACCESS_TIME")
		p.Values, p.Parameters, p.Sd = texts(values[id], "PART_KEY_VAL"), parameters(settings[id]), storage
		if len(p.Values) != keys {
			q.damaged("PARTITION_KEY_VALS has %d values for %d partition columns", len(p.Values), keys)
		}
		partitions[i] = p
	}
	return partitions, q.err
}

// GetFunctions lists those of a database's functions that match a pattern with *.
func (d *Dump) GetFunctions(ctx context.Context, database, pattern string) ([]string, error) {
	q := d.read(ctx)
	names := q.names("SELECT FUNC_NAME FROM FUNCS WHERE "+inDatabase+" AND FUNC_NAME GLOB ? ORDER BY 1", database, pattern)
	return names, q.err
}

// GetFunction returns a function.
func (d *Dump) GetFunction(ctx context.Context, database, name string) (*hive.Function, error) {
	q := d.read(ctx)
	r := q.one("FUNCS", database+"."+name, inDatabase+" AND FUNC_NAME = ?", database, name)
	function := &hive.Function{
		DbName: database, FunctionName: name, ClassName: r.text("CLASS_NAME"), FunctionType: hive.FunctionType(r.int64("FUNC_TYPE")),
		OwnerName: r.text("OWNER_NAME"), OwnerType: ownerType(r), CreateTime: r.int32("CREATE_TIME"),
		ResourceUris: mapped(q.parts("FUNC_RU", r), func(resource row) *hive.ResourceUri {
			return &hive.ResourceUri{ResourceType: hive.ResourceType(resource.int64("RESOURCE_TYPE")), URI: resource.text("RESOURCE_URI")}
		}),
	}
	return function, q.err
}
