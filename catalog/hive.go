package catalog

// The types of Hive's tables that Dowser tells apart.
const (
	HiveManaged  = "MANAGED_TABLE"
	HiveExternal = "EXTERNAL_TABLE"
	HiveView     = "VIRTUAL_VIEW"
)

// HiveChangeTime is the property in which Hive notes the second of a table's or a partition's last change.
const HiveChangeTime = "transient_lastDdlTime"

// HiveTable is what Hive knows of a table and SQL does not.
type HiveTable struct {
	Type    string      `json:"type"`
	Storage HiveStorage `json:"storage"`
	// Keys are the partition columns, as the client spelled them.
	Keys []HiveColumn `json:"keys,omitempty"`
	// Location is the one that the client stated. The table's option differs if Spark keeps the true one among the serde's parameters.
	Location string    `json:"location,omitempty"`
	Owner    HiveOwner `json:"owner,omitzero"`
	// Folder is set if the metastore may move and remove the table's files. It is the place that they had when it took them on.
	Folder string `json:"folder,omitempty"`
	// ViewText is a view's query as it was written, and ViewExpanded has its names qualified. Only other engines can run them.
	ViewText     string `json:"view_text,omitempty"`
	ViewExpanded string `json:"view_expanded,omitempty"`
	Rewrites     bool   `json:"rewrites,omitempty"`
	LastAccess   int32  `json:"last_access,omitempty"`
	Retention    int32  `json:"retention,omitempty"`
}

// HiveSchema is what Hive knows of a schema and SQL does not.
type HiveSchema struct {
	Owner HiveOwner `json:"owner,omitzero"`
	// Folder is the schema's place, if that was empty when the metastore took it on.
	Folder string `json:"folder,omitempty"`
}

// HiveOwner is the owner that a client named. It need not be a role, and has no rights.
type HiveOwner struct {
	Name string `json:"name,omitempty"`
	// Type is USER, ROLE or GROUP.
	Type string `json:"type,omitempty"`
}

// HiveColumn is a column with its type as Hive spells it.
type HiveColumn struct {
	Name    string `json:"name"`
	Type    string `json:"type"`
	Comment string `json:"comment,omitempty"`
}

// HiveStorage is Hive's description of the files of a table or a partition, less their location.
type HiveStorage struct {
	// Columns leaves out the partition columns. A partition has none if they are the table's.
	Columns         []HiveColumn      `json:"columns,omitempty"`
	InputFormat     string            `json:"input_format,omitempty"`
	OutputFormat    string            `json:"output_format,omitempty"`
	SerDe           string            `json:"serde,omitempty"`
	SerDeName       string            `json:"serde_name,omitempty"`
	SerDeParameters map[string]string `json:"serde_parameters,omitempty"`
	Parameters      map[string]string `json:"parameters,omitempty"`
	Compressed      bool              `json:"compressed,omitempty"`
	// Buckets is 0 or -1 if there are none.
	Buckets        int32       `json:"buckets,omitempty"`
	BucketColumns  []string    `json:"bucket_columns,omitempty"`
	SortColumns    []HiveOrder `json:"sort_columns,omitempty"`
	SkewedColumns  []string    `json:"skewed_columns,omitempty"`
	SkewedValues   [][]string  `json:"skewed_values,omitempty"`
	Subdirectories bool        `json:"subdirectories,omitempty"`
}

// HiveOrder is a column by which each bucket is sorted.
type HiveOrder struct {
	Column     string `json:"column"`
	Descending bool   `json:"descending,omitempty"`
}
