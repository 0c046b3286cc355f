package dump

import (
	"strings"
)

// kind is what a column holds.
type kind string

const (
	textKind    kind = ""
	integerKind kind = "integer"
	numberKind  kind = "number"
	bitKind     kind = "bit"
	bytesKind   kind = "bytes"
)

// need says what it means when a dump lacks a table.
type need int

const (
	// required tables are in every metastore's database.
	required need = iota
	// expected tables hold definitions, so their absence is reported.
	expected
	// incidental tables hold what is only reported, or belong to one version of Hive.
	incidental
)

type column struct {
	name string
	kind kind
	// optional is set if some version of Hive lacks it.
	optional bool
}

// table is the part of one of Hive's tables that is read. Rows are found by the first column.
type table struct {
	need     need
	columns  []column
	position map[string]int
}

// define reads columns spelled NAME[:kind][?], where ? marks an optional one.
func define(need need, columns string) *table {
	t := &table{need: need, position: map[string]int{}}
	for i, spelled := range strings.Fields(columns) {
		spelled, optional := strings.CutSuffix(spelled, "?")
		name, k, _ := strings.Cut(spelled, ":")
		t.columns, t.position[name] = append(t.columns, column{name, kind(k), optional}), i
	}
	return t
}

const (
	parameterColumns  = " PARAM_KEY PARAM_VALUE"
	principalColumns  = " PRINCIPAL_NAME PRINCIPAL_TYPE"
	statisticsColumns = ` COLUMN_NAME COLUMN_TYPE LONG_LOW_VALUE:integer LONG_HIGH_VALUE:integer DOUBLE_LOW_VALUE:number DOUBLE_HIGH_VALUE:number
		BIG_DECIMAL_LOW_VALUE BIG_DECIMAL_HIGH_VALUE NUM_NULLS:integer NUM_DISTINCTS:integer AVG_COL_LEN:number MAX_COL_LEN:integer
		NUM_TRUES:integer NUM_FALSES:integer BIT_VECTOR:bytes?`
)

var tables = map[string]*table{
	"DBS":             define(required, "DB_ID:integer NAME DESC DB_LOCATION_URI OWNER_NAME OWNER_TYPE CTLG_NAME?"),
	"DATABASE_PARAMS": define(required, "DB_ID:integer"+parameterColumns),
	"TBLS": define(required, `TBL_ID:integer DB_ID:integer SD_ID:integer TBL_NAME TBL_TYPE OWNER OWNER_TYPE? CREATE_TIME:integer
		LAST_ACCESS_TIME:integer RETENTION:integer VIEW_ORIGINAL_TEXT VIEW_EXPANDED_TEXT IS_REWRITE_ENABLED:bit?`),
	"TABLE_PARAMS":       define(required, "TBL_ID:integer"+parameterColumns),
	"PARTITION_KEYS":     define(required, "TBL_ID:integer PKEY_NAME PKEY_TYPE PKEY_COMMENT INTEGER_IDX:integer"),
	"PARTITIONS":         define(required, "PART_ID:integer TBL_ID:integer SD_ID:integer PART_NAME CREATE_TIME:integer LAST_ACCESS_TIME:integer"),
	"PARTITION_KEY_VALS": define(required, "PART_ID:integer PART_KEY_VAL INTEGER_IDX:integer"),
	"PARTITION_PARAMS":   define(required, "PART_ID:integer"+parameterColumns),

	"SDS": define(required, `SD_ID:integer CD_ID:integer SERDE_ID:integer LOCATION INPUT_FORMAT OUTPUT_FORMAT NUM_BUCKETS:integer
		IS_COMPRESSED:bit IS_STOREDASSUBDIRECTORIES:bit`),
	"SD_PARAMS":                 define(required, "SD_ID:integer"+parameterColumns),
	"CDS":                       define(required, "CD_ID:integer"),
	"COLUMNS_V2":                define(required, "CD_ID:integer COLUMN_NAME TYPE_NAME COMMENT INTEGER_IDX:integer"),
	"SERDES":                    define(required, "SERDE_ID:integer NAME SLIB DESCRIPTION? SERIALIZER_CLASS? DESERIALIZER_CLASS? SERDE_TYPE:integer?"),
	"SERDE_PARAMS":              define(required, "SERDE_ID:integer"+parameterColumns),
	"BUCKETING_COLS":            define(required, "SD_ID:integer BUCKET_COL_NAME INTEGER_IDX:integer"),
	"SORT_COLS":                 define(required, "SD_ID:integer COLUMN_NAME ORDER:integer INTEGER_IDX:integer"),
	"SKEWED_COL_NAMES":          define(required, "SD_ID:integer SKEWED_COL_NAME INTEGER_IDX:integer"),
	"SKEWED_VALUES":             define(required, "SD_ID_OID:integer STRING_LIST_ID_EID:integer INTEGER_IDX:integer"),
	"SKEWED_STRING_LIST_VALUES": define(required, "STRING_LIST_ID:integer STRING_LIST_VALUE INTEGER_IDX:integer"),

	"FUNCS":          define(expected, "FUNC_ID:integer DB_ID:integer FUNC_NAME CLASS_NAME FUNC_TYPE:integer OWNER_NAME OWNER_TYPE CREATE_TIME:integer"),
	"FUNC_RU":        define(expected, "FUNC_ID:integer RESOURCE_TYPE:integer RESOURCE_URI INTEGER_IDX:integer"),
	"TAB_COL_STATS":  define(expected, "TBL_ID:integer"+statisticsColumns),
	"PART_COL_STATS": define(expected, "PART_ID:integer"+statisticsColumns),

	"VERSION":         define(incidental, "VER_ID:integer SCHEMA_VERSION"),
	"CTLGS":           define(incidental, "CTLG_ID:integer NAME"),
	"ROLES":           define(incidental, "ROLE_ID:integer ROLE_NAME"),
	"GLOBAL_PRIVS":    define(incidental, "USER_GRANT_ID:integer USER_PRIV"+principalColumns),
	"DB_PRIVS":        define(incidental, "DB_ID:integer DB_PRIV"+principalColumns),
	"TBL_PRIVS":       define(incidental, "TBL_ID:integer TBL_PRIV"+principalColumns),
	"TBL_COL_PRIVS":   define(incidental, "TBL_ID:integer COLUMN_NAME TBL_COL_PRIV"+principalColumns),
	"PART_PRIVS":      define(incidental, "PART_ID:integer PART_PRIV"+principalColumns),
	"PART_COL_PRIVS":  define(incidental, "PART_ID:integer COLUMN_NAME PART_COL_PRIV"+principalColumns),
	"KEY_CONSTRAINTS": define(incidental, "PARENT_TBL_ID:integer CHILD_TBL_ID:integer CONSTRAINT_NAME"),
	"IDXS":            define(incidental, "ORIG_TBL_ID:integer INDEX_NAME"),
}

// entities are the tables whose first column is their primary key, and whose rows others refer to.
var entities = []string{"DBS", "TBLS", "PARTITIONS", "SDS", "CDS", "SERDES", "FUNCS"}

// createStatement makes the table in SQLite. Only integers are converted, so that other numbers keep their digits.
func (t *table) createStatement(name string) string {
	columns := make([]string, len(t.columns))
	for i, c := range t.columns {
		columns[i] = `"` + c.name + `"`
		if c.kind == integerKind {
			columns[i] += " INTEGER"
		}
	}
	return "CREATE TABLE " + name + " (" + strings.Join(columns, ", ") + ")"
}
