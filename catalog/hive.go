package catalog

// HiveTable is what Hive knows of a table and SQL does not.
type HiveTable struct {
	// Type is MANAGED_TABLE, EXTERNAL_TABLE or VIRTUAL_VIEW.
	Type    string      `json:"type"`
	Storage HiveStorage `json:"storage"`
}

// HiveStorage is Hive's description of the files of a table or a partition, less their location.
type HiveStorage struct {
	InputFormat     string            `json:"input_format,omitempty"`
	OutputFormat    string            `json:"output_format,omitempty"`
	SerDe           string            `json:"serde,omitempty"`
	SerDeParameters map[string]string `json:"serde_parameters,omitempty"`
}
