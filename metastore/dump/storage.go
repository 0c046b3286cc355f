package dump

import (
	"maps"
	"slices"

	hive "github.com/beltran/gohive/hive_metastore"
)

func flat(groups map[int64][]row) []row { return slices.Concat(slices.Collect(maps.Values(groups))...) }

// referred returns the row that a column refers to, among some of a table. ok is false for NULL, and for a dangling reference, which fails.
func (q *reading) referred(from row, column, table string, among map[int64][]row) (r row, ok bool) {
	if !from.has(column) {
		return row{}, false
	}
	found := among[from.int64(column)]
	if len(found) == 0 {
		q.damaged("%s has no row with %s %s", table, column, from.text(column))
		return row{}, false
	}
	return found[0], true
}

// storage returns the storage descriptor of each table or partition, or nil for one that has none.
func (q *reading) storage(owners []row) []*hive.StorageDescriptor {
	byID := q.related("SDS", owners, "SD_ID")
	all := flat(byID)
	var (
		settings, buckets, order = q.related("SD_PARAMS", all, "SD_ID"), q.related("BUCKETING_COLS", all, "SD_ID"), q.related("SORT_COLS", all, "SD_ID")
		lists, columns           = q.related("CDS", all, "CD_ID"), q.related("COLUMNS_V2", all, "CD_ID")
		serdes, serdeSettings    = q.related("SERDES", all, "SERDE_ID"), q.related("SERDE_PARAMS", all, "SERDE_ID")
		skewed, skews            = q.related("SKEWED_COL_NAMES", all, "SD_ID"), q.related("SKEWED_VALUES", all, "SD_ID")
		skewValues               = q.related("SKEWED_STRING_LIST_VALUES", flat(skews), "STRING_LIST_ID_EID")
	)
	descriptors := make([]*hive.StorageDescriptor, len(owners))
	for i, owner := range owners {
		r, ok := q.referred(owner, "SD_ID", "SDS", byID)
		if !ok {
			continue
		}
		id := r.int64("SD_ID")
		sd := &hive.StorageDescriptor{
			Location: r.text("LOCATION"), InputFormat: r.text("INPUT_FORMAT"), OutputFormat: r.text("OUTPUT_FORMAT"),
			Compressed: r.bit("IS_COMPRESSED"), StoredAsSubDirectories: new(r.bit("IS_STOREDASSUBDIRECTORIES")), Parameters: parameters(settings[id]),
			NumBuckets: r.int32("NUM_BUCKETS"), BucketCols: texts(buckets[id], "BUCKET_COL_NAME"),
			SortCols: mapped(order[id], func(o row) *hive.Order { return &hive.Order{Col: o.text("COLUMN_NAME"), Order: o.int32("ORDER")} }),
			SkewedInfo: &hive.SkewedInfo{
				SkewedColNames: texts(skewed[id], "SKEWED_COL_NAME"),
				SkewedColValues: mapped(skews[id], func(skew row) []string {
					return texts(skewValues[skew.int64("STRING_LIST_ID_EID")], "STRING_LIST_VALUE")
				}),
			},
		}
		if list, ok := q.referred(r, "CD_ID", "CDS", lists); ok {
			sd.Cols = mapped(columns[list.int64("CD_ID")], func(c row) *hive.FieldSchema {
				return &hive.FieldSchema{Name: c.text("COLUMN_NAME"), Type: c.text("TYPE_NAME"), Comment: c.text("COMMENT")}
			})
		}
		if serde, ok := q.referred(r, "SERDE_ID", "SERDES", serdes); ok {
			sd.SerdeInfo = serdeInfo(serde, serdeSettings[serde.int64("SERDE_ID")])
		}
		descriptors[i] = sd
	}
	return descriptors
}

func serdeInfo(r row, settings []row) *hive.SerDeInfo {
	info := &hive.SerDeInfo{
		Name: r.text("NAME"), SerializationLib: r.text("SLIB"), Parameters: parameters(settings), Description: optional(r, "DESCRIPTION", row.text),
		SerializerClass: optional(r, "SERIALIZER_CLASS", row.text), DeserializerClass: optional(r, "DESERIALIZER_CLASS", row.text),
	}
	// Hive 3 keeps 0 for no type.
	if t := r.int64("SERDE_TYPE"); t > 0 {
		info.SerdeType = new(hive.SerdeType(t))
	}
	return info
}
