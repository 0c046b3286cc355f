package dump

import (
	"context"
	"database/sql"
	"fmt"
)

const (
	grantee     = " || ' of ' || lower(PRINCIPAL_TYPE) || ' ' || PRINCIPAL_NAME"
	ofTable     = " JOIN TBLS USING (TBL_ID) JOIN hive_databases USING (DB_ID)"
	ofPartition = " JOIN PARTITIONS USING (PART_ID)" + ofTable
)

// extraQueries each give a database, a table and a description. Every metastore has the roles admin and public, and the privilege of admin.
var extraQueries = []string{
	"SELECT '', '', 'the catalog ' || NAME FROM CTLGS WHERE NAME <> 'hive'",
	"SELECT '', '', 'the role ' || ROLE_NAME FROM ROLES WHERE ROLE_NAME NOT IN ('admin', 'public')",
	"SELECT '', '', 'the privilege ' || USER_PRIV" + grantee + " FROM GLOBAL_PRIVS WHERE (PRINCIPAL_NAME, PRINCIPAL_TYPE) <> ('admin', 'ROLE')",
	"SELECT NAME, '', 'the privilege ' || DB_PRIV" + grantee + " FROM DB_PRIVS JOIN hive_databases USING (DB_ID)",
	"SELECT NAME, TBL_NAME, 'the privilege ' || TBL_PRIV" + grantee + " FROM TBL_PRIVS" + ofTable,
	"SELECT NAME, TBL_NAME, 'the privilege ' || TBL_COL_PRIV" + grantee + " || ' on the column ' || COLUMN_NAME FROM TBL_COL_PRIVS" + ofTable,
	"SELECT NAME, TBL_NAME, 'the privilege ' || PART_PRIV" + grantee + " || ' on a partition' FROM PART_PRIVS" + ofPartition,
	"SELECT NAME, TBL_NAME, 'the privilege ' || PART_COL_PRIV" + grantee + " || ' on the column ' || COLUMN_NAME || ' on a partition' FROM PART_COL_PRIVS" + ofPartition,
	`SELECT NAME, TBL_NAME, 'the constraint ' || CONSTRAINT_NAME
		FROM (SELECT DISTINCT coalesce(CHILD_TBL_ID, PARENT_TBL_ID) AS TBL_ID, CONSTRAINT_NAME FROM KEY_CONSTRAINTS)` + ofTable,
	"SELECT NAME, TBL_NAME, 'the index ' || INDEX_NAME FROM (SELECT ORIG_TBL_ID AS TBL_ID, INDEX_NAME FROM IDXS)" + ofTable,
	"SELECT NAME, TBL_NAME, 'a partition without a name' FROM PARTITIONS" + ofTable + " WHERE coalesce(PART_NAME, '') = ''",
}

// references are those by which a row belongs to another. A row whose reference dangles is part of no object.
var references = []struct{ table, column, parent string }{
	{"DATABASE_PARAMS", "DB_ID", "DBS"}, {"TBLS", "DB_ID", "DBS"}, {"FUNCS", "DB_ID", "DBS"}, {"FUNC_RU", "FUNC_ID", "FUNCS"},
	{"TABLE_PARAMS", "TBL_ID", "TBLS"}, {"PARTITION_KEYS", "TBL_ID", "TBLS"}, {"TAB_COL_STATS", "TBL_ID", "TBLS"}, {"PARTITIONS", "TBL_ID", "TBLS"},
	{"PARTITION_KEY_VALS", "PART_ID", "PARTITIONS"}, {"PARTITION_PARAMS", "PART_ID", "PARTITIONS"}, {"PART_COL_STATS", "PART_ID", "PARTITIONS"},
	{"SD_PARAMS", "SD_ID", "SDS"}, {"BUCKETING_COLS", "SD_ID", "SDS"}, {"SORT_COLS", "SD_ID", "SDS"}, {"SKEWED_COL_NAMES", "SD_ID", "SDS"},
	{"COLUMNS_V2", "CD_ID", "CDS"}, {"SERDE_PARAMS", "SERDE_ID", "SERDES"},
}

// Extras tells of what the dump holds beside its objects, where wanted says so. The names are empty for what belongs to no table or database.
func (d *Dump) Extras(ctx context.Context, wanted func(database, table string) bool, tell func(database, table, what string)) error {
	q := d.read(ctx)
	for _, query := range extraQueries {
		q.each(query, nil, func(v []sql.NullString) {
			if wanted(v[0].String, v[1].String) {
				tell(v[0].String, v[1].String, v[2].String)
			}
		})
	}
	for _, name := range d.absent {
		tell("", "", "the rows of "+name+", a table that the dump lacks")
	}
	for _, r := range references {
		query := fmt.Sprintf("SELECT count(*), min(%[2]s) FROM %[1]s c WHERE NOT EXISTS (SELECT 1 FROM %[3]s p WHERE p.%[2]s = c.%[2]s) HAVING count(*) > 0",
			r.table, r.column, r.parent)
		q.each(query, nil, func(v []sql.NullString) {
			tell("", "", fmt.Sprintf("rows of %s whose %s is not in %s: %s in all, the first with %q", r.table, r.column, r.parent, v[0].String, v[1].String))
		})
	}
	return q.err
}
